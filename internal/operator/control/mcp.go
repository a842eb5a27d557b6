package control

import (
	"context"
	"errors"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// The operations of the MCP server, each of which is safe to repeat. They need the operator's
// token: the history is not open to agents, and it is the server that keeps them to a scope.
var (
	ReportFailure = define("mcp/report", as(actor.MCP, (*Service).reportFailure))
	ReadState     = define("mcp/read", as(actor.MCP, (*Service).readState))
	WriteState    = define("mcp/write", as(actor.MCP, (*Service).writeState))

	// By these an agent looks into its own mistake. They read only masked runs within
	// a scope. The last stores a proposal, and none changes a rule or an outcome.
	RecentCalls  = define("mcp/recent", inArchive((*inquiry.Archive).Recent))
	ReadRun      = define("mcp/run", inArchive((*inquiry.Archive).Read))
	ToolShapes   = define("mcp/shapes", inArchive((*inquiry.Archive).Shapes))
	QueryCalls   = define("mcp/query", inArchive((*inquiry.Archive).Query))
	BacktestRule = define("mcp/backtest", inArchive((*inquiry.Archive).Backtest))
	ExplainRule  = define("mcp/explain", inArchive((*inquiry.Archive).Explain))
	ProposeRule  = define("mcp/propose", as(actor.MCP, inWorkflow(proposeRule)))
)

// A Failure is an agent's own account of what went wrong, as a run.
type Failure struct {
	Namespace string    `json:"ns"`
	Run       event.Run `json:"run"`
}

func (s *Service) reportFailure(ctx context.Context, f Failure) (statecore.Imported, error) {
	f.Run.Outcome = event.Failed
	return s.Store.Import(ctx, f.Namespace, f.Run)
}

// A Reading asks for one object by ID, or else for a page of those with some tags and values.
type Reading struct {
	Namespace string            `json:"ns"`
	ID        string            `json:"id,omitempty"`
	Tags      map[string]string `json:"tags,omitempty"`
	Equals    map[string]any    `json:"equals,omitempty"`
	Limit     int               `json:"limit,omitempty"`
	Cursor    string            `json:"cursor,omitempty"`
}

type Objects struct {
	Objects []statecore.Object `json:"objects"`
	Cursor  string             `json:"cursor,omitempty"`
}

func (s *Service) readState(ctx context.Context, r Reading) (Objects, error) {
	if err := s.Store.NoteRead(ctx, r.Namespace, map[string]any{"op": "read", "query": r}); err != nil {
		return Objects{}, err
	}
	return statecore.Read(ctx, s.Store, func(v statecore.View) (p Objects, err error) {
		if r.ID != "" {
			object, err := v.Object(r.Namespace, r.ID)
			return Objects{Objects: []statecore.Object{object}}, err
		}
		q := statecore.Query{Tags: r.Tags, Equals: r.Equals, Limit: &r.Limit, After: r.Cursor}
		p.Objects, p.Cursor, err = v.Query(r.Namespace, q)
		return p, err
	})
}

type Writing struct {
	Namespace string            `json:"ns"`
	Op        event.Op          `json:"op"`
	Run       string            `json:"run,omitempty"`
	Type      string            `json:"type,omitempty"`
	ID        string            `json:"id"`
	Body      any               `json:"body"`
	Tags      map[string]string `json:"tags,omitempty"`
	IfCommit  string            `json:"if_commit,omitempty"`
	Key       string            `json:"idempotency_key"`
}

type Written struct {
	AgentDecision
	Object *statecore.Object `json:"object,omitempty"`
}

func (s *Service) writeState(ctx context.Context, w Writing) (Written, error) {
	terms := statecore.Terms{IdempotencyKey: w.Key}
	if w.IfCommit != "" {
		terms.Assume = []statecore.Assumption{{IDs: []string{w.ID}, Hash: w.IfCommit}}
	}
	e := event.Event{Op: w.Op, Run: w.Run, Type: w.Type, ID: w.ID, Body: w.Body, Tags: w.Tags}
	decisions, err := s.Store.Commit(ctx, w.Namespace, terms, statecore.Write{Event: e})
	if refusal, ok := errors.AsType[*statecore.Refusal](err); ok {
		decisions = []statecore.Decision{refusal.Decision}
	} else if err != nil {
		return Written{}, err
	}
	return Written{AgentDecision{Decision: decisionOf(decisions[0])}, decisions[0].Object}, nil
}

// Asked is an agent's question, and the runs that it may be answered from.
type Asked[In any] struct {
	Scope    inquiry.Scope `json:"scope"`
	Question In            `json:"question"`
}

func inArchive[In, Out any](ask func(*inquiry.Archive, context.Context, In) (Out, error)) work[Asked[In], Out] {
	return func(s *Service, ctx context.Context, in Asked[In]) (Out, error) {
		return statecore.Read(ctx, s.Store, func(v statecore.View) (out Out, _ error) {
			masker, err := mask.Open(s.Store.Dir())
			if err != nil {
				return out, err
			}
			archive, err := inquiry.Open(v, in.Scope, masker)
			if err != nil {
				return out, err
			}
			return ask(archive, ctx, in.Question)
		})
	}
}

func proposeRule(w *incident.Workflow, ctx context.Context, in Asked[incident.Answer]) (incident.Proved, error) {
	return w.ProveUnasked(ctx, in.Scope, in.Question)
}
