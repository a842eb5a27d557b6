// Package mcpserver offers a node's failure memory, history and state to an agent,
// as MCP tools. Of a capsule's text it shows only what the node vouches for.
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
	"github.com/thymus-network/thymus/internal/base/version"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/event"
)

// patience is how long a tool waits for the store, which is about as long as a client waits for the tool.
const patience = 45 * time.Second

const instructions = `Thymus remembers how agents have failed, here and at teams that this one trusts.
Before a risky or irreversible call, use check_call. When a call fails or you are stuck, use search_failures.
When the user says that something must never happen again, turn it into a rule: find the call with recent_calls,
read rule_reference, and send a rule with its tests to propose_rule. Only the user can accept a proposal.
When you have made a mistake that was not recorded here, use report_failure.`

type Server struct {
	Link      *control.Link
	Namespace string
	Run       string // whose earlier calls rules see; if empty, each event stands alone
	Context   event.Context

	// Project has the spellings of the directory whose runs the agent may read, unless it may read those of AllProjects.
	Project     []string
	AllProjects bool
	// Agent says who has made a proposal.
	Agent string
	// Command spells one of Thymus's for the user to paste.
	Command func(words ...string) string
}

// Serve serves one client until it leaves or ctx ends.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	self := &mcp.Implementation{Name: "thymus", Title: "Thymus", Version: version.Number}
	server := mcp.NewServer(self, &mcp.ServerOptions{Instructions: instructions})
	s.addMemory(server)
	s.addRules(server)
	s.addState(server)
	if err := server.Run(ctx, &lines{in: in, out: out}); ctx.Err() == nil {
		return err
	}
	return nil
}

// What a tool may do, for hosts that ask before a change.
var (
	reads    = &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	adds     = &mcp.ToolAnnotations{DestructiveHint: new(false), OpenWorldHint: new(false)}
	replaces = &mcp.ToolAnnotations{OpenWorldHint: new(false)}
)

// add defines a tool whose schema comes from In, and whose answer is JSON unless it is text.
func add[In any](server *mcp.Server, name string, hints *mcp.ToolAnnotations, about string, do func(context.Context, In) (any, error)) {
	tool := &mcp.Tool{Name: name, Description: about, Annotations: hints}
	mcp.AddTool(server, tool, func(ctx context.Context, req *mcp.CallToolRequest, _ In) (*mcp.CallToolResult, any, error) {
		// The SDK's own decoding and encoding would round long integers.
		var in In
		sent := req.Params.Arguments
		if len(sent) > event.MaxSize {
			return nil, nil, fmt.Errorf("the arguments are larger than the limit of %d MiB", event.MaxSize>>20)
		}
		if err := jsonv.Unmarshal(sent, &in); err != nil && len(sent) > 0 {
			return nil, nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		answer, err := do(ctx, in)
		if err != nil {
			return nil, nil, err
		}
		if text, isText := answer.(string); isText {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
		}
		text, err := jsonv.Marshal(control.Plain(answer))
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil, err
	})
}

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
