package control

import (
	"context"
	"errors"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
)

// The operations that the MCP proxy and server do for an agent. Each is safe to repeat.
var (
	GateCall      = define("mcp/gate", forAgent((*Service).gateCall))
	PollCall      = define("mcp/poll", forAgent((*Service).pollCall))
	ConcludeCall  = define("mcp/result", forAgent((*Service).concludeCall))
	PreviewCall   = define("mcp/preview", forAgent((*Service).previewCall))
	NoteCall      = define("mcp/witness", forAgent((*Service).noteCall))
	ReportFailure = define("mcp/report", forAgent((*Service).reportFailure))
	ReadState     = define("mcp/read", forAgent((*Service).readState))
	WriteState    = define("mcp/write", forAgent((*Service).writeState))
)

// forAgent keeps the ledger from naming the operator, whose token is only borrowed.
func forAgent[In, Out any](do work[In, Out]) work[In, Out] {
	return func(s *Service, ctx context.Context, in In) (Out, error) {
		return do(s, statecore.WithActor(ctx, actor.MCP), in)
	}
}

// An AgentCall is a call or its result, with its secrets still in it.
type AgentCall struct {
	Namespace string      `json:"ns"`
	Event     event.Event `json:"event"`
	Seq       int64       `json:"seq,omitempty"` // of a call that has been judged
}

func (s *Service) gateCall(ctx context.Context, c AgentCall) (Judgement, error) {
	return s.judgeForAgent(ctx, c.Namespace, c.Event, func() (statecore.Decision, error) { return s.Store.Gate(ctx, c.Namespace, c.Event) })
}

func (s *Service) pollCall(ctx context.Context, c AgentCall) (Judgement, error) {
	r, err := statecore.Read(ctx, s.Store, func(v statecore.View) (statecore.Decision, error) { return v.Decision(c.Namespace, c.Seq) })
	if err != nil {
		return Judgement{}, err
	}
	r, err = s.Store.Unmask(c.Namespace, r, &c.Event)
	return judgementOf(r), err
}

func (s *Service) previewCall(ctx context.Context, c AgentCall) (Judgement, error) {
	d, err := s.Store.Preview(ctx, c.Namespace, c.Event)
	return judgementOf(statecore.Decision{Decision: d}), err
}

func (s *Service) concludeCall(ctx context.Context, c AgentCall) (None, error) {
	err := s.Store.Report(ctx, c.Namespace, c.Seq, c.Event)
	if errors.Is(err, statecore.ErrNotAwaited) {
		return None{}, nil // an earlier try got through
	}
	return None{}, err
}

func (s *Service) noteCall(ctx context.Context, c AgentCall) (None, error) {
	return None{}, s.Store.Witness(ctx, c.Namespace, c.Event)
}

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

// Objects are one page, with the cursor for any more.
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
		p.Objects, p.Cursor, err = v.Query(r.Namespace, statecore.Query{Tags: r.Tags, Equals: r.Equals, Limit: &r.Limit, After: r.Cursor})
		return p, err
	})
}

// A Writing is a put or a delete.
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

// Written is the gate's answer on a write, and what a put has stored.
type Written struct {
	Judgement
	Object *statecore.Object `json:"object,omitempty"`
}

func (s *Service) writeState(ctx context.Context, w Writing) (Written, error) {
	terms := statecore.Terms{IdempotencyKey: w.Key}
	if w.IfCommit != "" {
		terms.Assume = []statecore.Assumption{{IDs: []string{w.ID}, Hash: w.IfCommit}}
	}
	e := event.Event{Op: w.Op, Run: w.Run, Type: w.Type, ID: w.ID, Body: w.Body, Tags: w.Tags}
	rulings, err := s.Store.Commit(ctx, w.Namespace, terms, statecore.Write{Event: e})
	if refusal, ok := errors.AsType[*statecore.Refusal](err); ok {
		rulings = []statecore.Decision{refusal.Decision}
	} else if err != nil {
		return Written{}, err
	}
	r := rulings[0]
	return Written{Judgement{Seq: r.Seq, Decision: r.Action, Reason: r.Reason}, r.Object}, nil
}
