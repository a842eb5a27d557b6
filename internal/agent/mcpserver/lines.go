package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/worker"
)

const (
	maxLine = 16 << 20
	// lastAnswers is how long requests under way may take once the input has ended.
	lastAnswers = 5 * time.Second
)

// lines carries one message a line. The SDK's own transport ends the session at
// the first line that it cannot read, and drops unanswered requests with the input.
type lines struct {
	in       io.Reader
	messages chan jsonrpc.Message
	readErr  error // set before messages is closed
	open     atomic.Int64
	closed   context.Context
	close    context.CancelFunc

	writing sync.Mutex
	out     io.Writer
}

func (l *lines) Connect(ctx context.Context) (mcp.Connection, error) {
	l.closed, l.close = context.WithCancel(ctx)
	l.messages = make(chan jsonrpc.Message)
	go func() {
		defer close(l.messages)
		from := bufio.NewReader(textfile.NewReader(l.in))
		for l.readErr == nil {
			l.readErr = l.next(from)
		}
		grace, cancel := context.WithTimeout(l.closed, lastAnswers)
		defer cancel()
		for waiting := true; waiting && l.open.Load() > 0; {
			waiting = worker.Sleep(grace, 5*time.Millisecond)
		}
	}()
	return l, nil
}

// next passes one line on, or answers it with what is wrong.
func (l *lines) next(from *bufio.Reader) error {
	line, readErr := textfile.ReadLine(from, maxLine)
	if errors.Is(readErr, textfile.ErrLongLine) {
		readErr = textfile.CopyLine(io.Discard, from)
	}
	if len(bytes.TrimSpace(line)) == 0 {
		return readErr
	}
	m, err := decode(line)
	if err != nil {
		refusal := map[string]any{"code": jsonrpc.CodeInvalidRequest, "message": "Thymus could not read this message: " + err.Error()}
		data, _ := jsonv.Marshal(map[string]any{"jsonrpc": "2.0", "id": nil, "error": refusal}) // it is all plain JSON
		if err := l.writeLine(data); err != nil {
			return err
		}
		return readErr
	}
	// A subscription lasts as long as the session.
	if request, ok := m.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		l.open.Add(1)
	}
	select {
	case l.messages <- m:
		return readErr
	case <-l.closed.Done():
		return io.EOF
	}
}

func decode(line []byte) (jsonrpc.Message, error) {
	if len(line) > maxLine {
		return nil, fmt.Errorf("it is longer than the limit of %d MiB", maxLine>>20)
	}
	if bytes.TrimSpace(line)[0] == '[' {
		return nil, errors.New("send each message alone, not in a batch")
	}
	return jsonrpc.DecodeMessage(line)
}

func (l *lines) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case m, more := <-l.messages:
		if !more {
			return nil, l.readErr
		}
		return m, nil
	case <-l.closed.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *lines) Write(_ context.Context, m jsonrpc.Message) error {
	if _, answers := m.(*jsonrpc.Response); answers {
		defer l.open.Add(-1)
	}
	data, err := jsonrpc.EncodeMessage(m)
	if err != nil {
		return err
	}
	return l.writeLine(data)
}

func (l *lines) writeLine(data []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err := l.out.Write(append(data, '\n'))
	return err
}

func (l *lines) Close() error {
	l.close()
	return nil
}

func (*lines) SessionID() string { return "" }
