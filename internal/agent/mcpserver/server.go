// Package mcpserver offers a node's failure memory, history and state to an agent,
// as MCP tools. Of a capsule's text it shows only what the node vouches for.
package mcpserver

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/version"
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
