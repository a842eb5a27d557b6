package mcpserver

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry/search"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (s *Server) addMemory(server *mcp.Server) {
	add(server, "search_failures", reads, "Find known failures, and what to do instead. Give at least one of text, tool and error.",
		s.searchFailures)
	add(server, "check_call", reads, "Ask whether the rules would let a tool call through. Nothing is run or recorded.", s.checkCall)
	add(server, "report_failure", adds, "Record a failure for the operator to make a rule from. It stays on this node.", s.reportFailure)
}

type searchInput struct {
	Text  string         `json:"text,omitempty" jsonschema:"words about what you are doing, or what went wrong"`
	Error string         `json:"error,omitempty" jsonschema:"an error message, as you got it"`
	Tool  string         `json:"tool,omitempty" jsonschema:"only failures of this tool"`
	Args  map[string]any `json:"args,omitempty" jsonschema:"with tool: the arguments of an example call"`
	Limit int            `json:"limit,omitempty" jsonschema:"at most 100; by default 10"`
}

type knownFailure struct {
	Title   string      `json:"title"`
	Advice  string      `json:"advice,omitempty"`
	Scope   rules.Match `json:"scope"`
	Matches bool        `json:"matches_your_call,omitempty"`
	CID     string      `json:"cid,omitempty"` // a built-in one has none
}

func (s *Server) call(tool string, args map[string]any) event.Event {
	if args == nil {
		args = map[string]any{}
	}
	return event.Event{Op: event.Call, Run: s.Run, Context: s.Context, Tool: tool, Args: args}
}

func (s *Server) searchFailures(ctx context.Context, in searchInput) (any, error) {
	q := search.Query{Text: in.Text, Error: in.Error, Tool: in.Tool, Limit: in.Limit, Vouched: true}
	if in.Args != nil && in.Tool == "" {
		return nil, errors.New("args need their tool")
	}
	if in.Args != nil {
		q.Event = new(s.call(in.Tool, in.Args))
	}
	hits, err := control.Search(ctx, s.Link, q)
	known := []knownFailure{}
	for _, h := range hits {
		known = append(known, knownFailure{h.Title, h.Message, h.Scope, h.Matches, h.CID})
	}
	return map[string]any{"failures": known}, err
}

type checkInput struct {
	Tool string         `json:"tool" jsonschema:"the tool that you plan to call"`
	Args map[string]any `json:"args,omitempty" jsonschema:"its arguments"`
}

type checked struct {
	Decision rules.Action `json:"decision"`
	Rule     string       `json:"rule,omitempty"`
	Message  string       `json:"message,omitempty"`
	Args     any          `json:"patched_args,omitempty"`
}

func (s *Server) checkCall(ctx context.Context, in checkInput) (any, error) {
	d, err := control.PreviewCall.Over(ctx, s.Link, control.AgentCall{Namespace: s.Namespace, Event: s.call(in.Tool, in.Args)})
	return checked{d.Action, d.Rule, d.Message, d.Args}, err
}

type reportInput struct {
	Summary string         `json:"summary" jsonschema:"what went wrong, and what should have happened"`
	Calls   []reportedCall `json:"calls,omitempty" jsonschema:"the calls that led to it, oldest first"`
}

type reportedCall struct {
	Tool   string         `json:"tool"`
	Args   map[string]any `json:"args,omitempty"`
	Result string         `json:"result,omitempty" jsonschema:"what it returned, as text or JSON"`
	Error  string         `json:"error,omitempty"`
}

// reportFailure makes a run of its own: an agent that could relabel a real one could sway retests.
func (s *Server) reportFailure(ctx context.Context, in reportInput) (any, error) {
	if strings.TrimSpace(in.Summary) == "" {
		return nil, errors.New("say in the summary what went wrong")
	}
	run := event.Run{Name: "report-" + strings.ToLower(rand.Text()[:10])}
	for _, c := range in.Calls {
		e := s.call(c.Tool, c.Args)
		e.Run, e.Error = run.Name, c.Error
		if c.Result != "" {
			e.Result = c.Result
		}
		run.Events = append(run.Events, e)
	}
	run.Events = append(run.Events, event.Event{Op: event.Message, Run: run.Name, Role: "assistant", Text: in.Summary})
	_, err := control.ReportFailure.Over(ctx, s.Link, control.Failure{Namespace: s.Namespace, Run: run})
	return map[string]any{"run": run.Name}, err
}
