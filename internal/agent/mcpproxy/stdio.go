package mcpproxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/thymus-network/thymus/internal/base/textfile"
)

const (
	// exitGrace is how long a server has to end once its input has, and again once it is told to.
	exitGrace = 5 * time.Second
	// After that, what it has written is relayed until nothing comes for a while.
	quiet, longestDrain = 500 * time.Millisecond, 30 * time.Second
)

var errTooLong = fmt.Errorf("it is longer than the limit of %d MiB", maxMessage>>20)

func askToEnd(p *os.Process) error {
	if runtime.GOOS == "windows" { // which has no such signal
		return p.Kill()
	}
	return p.Signal(syscall.SIGTERM)
}

// Stdio starts a server, and relays between it and the client on in and out
// until either ends. The server's standard error is this process's.
func (p *Proxy) Stdio(ctx context.Context, in io.Reader, out io.Writer, argv []string) error {
	alive, terminate := context.WithCancel(ctx)
	defer terminate()
	server := exec.CommandContext(alive, argv[0], argv[1:]...)
	server.Cancel, server.WaitDelay = func() error { return askToEnd(server.Process) }, exitGrace
	toServer, err := server.StdinPipe()
	if err != nil {
		return err
	}
	// Wait would close a pipe of its own with the last replies still in it.
	pipe, serverOut, err := os.Pipe()
	if err != nil {
		return err
	}
	defer pipe.Close()
	fromServer := &output{pipe: pipe}
	server.Stdout, server.Stderr = serverOut, os.Stderr
	if err := errors.Join(server.Start(), serverOut.Close()); err != nil {
		return fmt.Errorf("cannot start the server: %w", err)
	}

	r := relay{session: newSession(p.newRun()), client: &lineWriter{w: out}, server: &lineWriter{w: toServer}}
	p.Log.Info("guarding an MCP server", "run", r.name)
	p.warnIfIdle(ctx)
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		if r.replies(alive, fromServer) != nil {
			terminate()
		}
	}()
	go func() {
		r.requests(alive, in)
		toServer.Close()
		time.AfterFunc(exitGrace, terminate)
	}()
	err = server.Wait()
	told := alive.Err() != nil
	fromServer.endWhenQuiet()
	select {
	case <-drained:
	case <-ctx.Done():
	case <-time.After(longestDrain):
	}
	if err != nil && !told {
		return fmt.Errorf("the server ended: %w", err)
	}
	return nil
}

// An output is a server's standard output, which a child of the server may keep open after it.
type output struct {
	pipe     *os.File
	orphaned atomic.Bool
}

func (o *output) endWhenQuiet() {
	o.orphaned.Store(true)
	_ = o.pipe.SetReadDeadline(time.Now().Add(quiet)) // where pipes have no deadlines, longestDrain ends it
}

func (o *output) Read(p []byte) (n int, err error) {
	// A deadline that passed while this process was stalled says nothing of the pipe, so it looks twice.
	for range 2 {
		if o.orphaned.Load() {
			o.endWhenQuiet()
		}
		if n, err = o.pipe.Read(p); !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return n, err
}

type relay struct {
	*session
	client, server *lineWriter
}

// requests judges calls in the order that they were sent. Only those that are held are overtaken.
func (r relay) requests(ctx context.Context, in io.Reader) {
	ctx, dropHeld := context.WithCancel(ctx)
	defer dropHeld()
	for lines := bufio.NewReader(textfile.NewReader(in)); ; {
		line, err := textfile.ReadLine(lines, maxMessage)
		line = bytes.TrimSpace(line)
		if errors.Is(err, textfile.ErrLongLine) {
			r.take(r.refuse(nil, errTooLong))
			err = textfile.CopyLine(io.Discard, lines)
		} else if len(line) > 0 {
			r.take(r.fromClient(ctx, line))
		}
		if err != nil {
			return
		}
	}
}

// take does a step. If a write fails, that side has gone, which ends the proxy by other ways.
func (r relay) take(s step) {
	switch {
	case s.wait != nil:
		go func() { r.take(s.wait()) }()
	case s.answer != nil:
		_ = r.client.write(append(s.answer, '\n'), nil)
	case s.forward != nil:
		// To JSON a carriage return is a space, but some servers start a message there.
		_ = r.server.write(append(bytes.ReplaceAll(s.forward, []byte("\r"), []byte(" ")), '\n'), nil)
	}
}

// replies returns nil at the end of the server's output.
func (r relay) replies(ctx context.Context, from io.Reader) error {
	for lines := bufio.NewReaderSize(from, 64<<10); ; {
		line, err := textfile.ReadLine(lines, maxMessage)
		var rest *bufio.Reader
		if errors.Is(err, textfile.ErrLongLine) {
			rest, err = lines, nil
		} else {
			r.fromServer(ctx, line)
		}
		if writeErr := r.client.write(line, rest); writeErr != nil || err != nil {
			return writeErr
		}
	}
}

// A lineWriter keeps the lines of several goroutines whole.
type lineWriter struct {
	mu sync.Mutex
	w  io.Writer
}

// write writes a line, or its start and then the remainder from rest.
func (l *lineWriter) write(line []byte, rest *bufio.Reader) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := l.w.Write(line); err != nil || rest == nil {
		return err
	}
	return textfile.CopyLine(l.w, rest)
}
