// Package hookclient is the quick way of a hook: it hands the payload to the node on the data directory, and prints
// what that answers. It decides nothing. Whatever the node does not answer is left to the whole program, which
// starts a node or reads the rules itself.
//
// Every tool call pays for this package's imports, and a test lists those that it may have.
package hookclient

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/config/socket"
)

// Program is the name of the program that is nothing but this package. It lies beside thymus.
const Program = "thymus-hook"

// DefaultPatience is how long a decision may take.
const DefaultPatience = 20 * time.Second

// SpentVariable tells the whole program that the node has been tried, and how much of the hook's patience that took.
const SpentVariable = "THYMUS_HOOK_SPENT"

// pickUp is how long a node has to show that it is alive.
const pickUp = 2 * time.Second

// Hosts has each name by which a host's hook is run.
var Hosts = []string{
	"claude-code", "claude", "codex", "gemini-cli", "gemini", "cursor", "cursor-agent", "copilot-cli", "copilot", "opencode",
	"qwen-code", "qwen",
}

// An Outcome is how a try has ended.
type Outcome struct {
	Answered bool
	Code     int // to exit with, if it is answered

	// These are for the whole program, if it is not.
	Stdin io.Reader
	Spent time.Duration
}

// Try answers the payload on standard input if a running node does.
// The arguments are those after 'thymus hook', and program is the file of thymus.
func Try(args []string, program string) Outcome {
	began := time.Now()
	call, dir, usual := parseArguments(args)
	if !usual || stdinIsDevice() {
		return Outcome{Stdin: os.Stdin}
	}
	token := agentToken(dir)
	if token == "" {
		return Outcome{Stdin: os.Stdin}
	}
	payload, whole := readWithin(call.Patience)
	if !whole {
		return Outcome{Stdin: bytes.NewReader(nil), Spent: time.Since(began)}
	}
	if len(payload) > socket.MaxPayload {
		return Outcome{Stdin: io.MultiReader(bytes.NewReader(payload), os.Stdin), Spent: time.Since(began)}
	}
	call.Payload = payload
	call.Surroundings = Here()
	answer, answered := parseAnswer(exchange(dir, request(call, token, program), began.Add(call.Patience)))
	if !answered {
		return Outcome{Stdin: bytes.NewReader(payload), Spent: time.Since(began)}
	}
	_, _ = os.Stdout.Write(answer.Stdout) // if the host has gone, there is nobody to tell
	_, _ = os.Stderr.Write(answer.Stderr)
	return Outcome{Answered: true, Code: answer.Code}
}

// parseArguments reads the usual ones. Any other, and any mistake, is for the whole program.
func parseArguments(args []string) (call Call, dir string, usual bool) {
	if len(args) == 0 || !slices.Contains(Hosts, args[0]) {
		return call, "", false
	}
	call = Call{Host: args[0], Namespace: "default", Patience: DefaultPatience}
	if os.Getenv("THYMUS_NODE") == "" {
		dir = os.Getenv("THYMUS_DATA")
	}
	flags := slices.DeleteFunc(slices.Clone(args[1:]), func(word string) bool { return word == "--json" })
	for pair := range slices.Chunk(flags, 2) {
		if len(pair) < 2 {
			return call, "", false
		}
		switch name, value := pair[0], pair[1]; {
		case name == "--data":
			dir = value
		case name == "--ns":
			call.Namespace = value
		case name == "--timeout":
			call.Patience, _ = time.ParseDuration(value) // it is zero after an error
		case name == "--config", name == "--fail" && (value == "open" || value == "closed"):
			// These count only where no node answers.
		default:
			return call, "", false
		}
	}
	return call, dir, dir != "" && call.Patience > 0
}

func stdinIsDevice() bool {
	info, err := os.Stdin.Stat()
	return err != nil || info.Mode()&os.ModeDevice != 0
}

// agentToken is empty if no node has announced itself. A JSON decoder would cost more than all the rest.
func agentToken(dir string) string {
	announced, _ := os.ReadFile(dir + string(os.PathSeparator) + socket.Announcement)
	_, rest, _ := bytes.Cut(announced, []byte(`"agent_token":"`))
	token, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(token)
}

// readWithin reads standard input to its end, or until it is past the limit.
func readWithin(patience time.Duration) (payload []byte, ok bool) {
	var read []byte
	done := make(chan error, 1)
	go func() {
		var err error
		read, err = io.ReadAll(io.LimitReader(os.Stdin, socket.MaxPayload+1))
		done <- err
	}()
	select {
	case err := <-done:
		return read, err == nil
	case <-time.After(patience):
		return nil, false
	}
}

// request is in HTTP/1.0, whose answer simply ends with the connection.
func request(call Call, token, program string) []byte {
	body := call.encode()
	head := "POST " + socket.HookPath + " HTTP/1.0\r\n" +
		"Authorization: Bearer " + token + "\r\n" +
		socket.BuiltHeader + ": " + strconv.FormatInt(socket.Built(program), 10) + "\r\n" +
		"Content-Length: " + strconv.Itoa(len(body)) + "\r\n\r\n"
	return append([]byte(head), body...)
}

type connection interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
}

// exchange returns as much of the body of a good answer as has come in time.
func exchange(dir string, request []byte, deadline time.Time) []byte {
	var conn connection
	err := socket.At(dir, func(address string) (err error) {
		conn, err = dial(address)
		return err
	})
	if err != nil {
		return nil
	}
	defer conn.Close()

	// A node sends the head of its answer before it does anything, and does nothing if nobody takes that.
	if conn.SetDeadline(time.Now().Add(min(pickUp, time.Until(deadline)))) != nil {
		return nil
	}
	if _, err := conn.Write(request); err != nil {
		return nil
	}
	const good = "HTTP/1.0 200"
	status := make([]byte, len(good))
	if _, err := io.ReadFull(conn, status); err != nil || string(status) != good || conn.SetDeadline(deadline) != nil {
		return nil
	}
	rest, _ := io.ReadAll(conn) // an answer shows by itself whether it is whole
	_, body, _ := bytes.Cut(rest, []byte("\r\n\r\n"))
	return body
}
