package rulebook

import (
	"context"
	"slices"

	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/catalogue"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// A Call is one that nobody has made, with its facts.
type Call struct {
	Namespace string      `json:"ns"`
	Event     event.Event `json:"event"`
}

// An Explanation says what the gate would do with a call that stands alone, and why.
type Explanation struct {
	Decision rules.Action `json:"decision"`
	Reasons  []Reason     `json:"reasons"`
	// Off are those of the catalogue's rules that are not at the gate, and would object.
	Off []Reason `json:"off"`
	// Rules counts those at the gate.
	Rules int `json:"rules"`
}

// A Reason is one rule's objection.
type Reason struct {
	Rule    string        `json:"rule"`
	Capsule string        `json:"capsule,omitempty"`
	Action  rules.Action  `json:"action"`
	Things  []rules.Thing `json:"things,omitempty"`
	Message string        `json:"message"`
	Error   string        `json:"error,omitempty"`

	// These are set for a rule of the catalogue.
	Pack        string   `json:"pack,omitempty"`
	Description string   `json:"description,omitempty"`
	Reports     []string `json:"reports,omitempty"`
}

// Explain records nothing.
func Explain(ctx context.Context, s *immune.System, call Call) (Explanation, error) {
	d, err := s.Store.Preview(ctx, call.Namespace, call.Event)
	if err != nil {
		return Explanation{}, err
	}
	installed, err := statecore.Read(ctx, s.Store, statecore.View.Rules)
	if err != nil {
		return Explanation{}, err
	}
	installed = slices.DeleteFunc(installed, func(r statecore.Installed) bool { return r.Shadow || !r.AppliesIn(call.Namespace) })
	off := slices.DeleteFunc(starter.RulesOf(starter.Packs()...), func(p *rules.Program) bool {
		return slices.ContainsFunc(installed, func(r statecore.Installed) bool { return r.Name == p.Name })
	})

	x := Explanation{Decision: d.Action, Reasons: reasons(d.Hits), Off: []Reason{}, Rules: len(installed)}
	for _, step := range repro.Play(rules.NewSet(nil, off...), []event.Event{call.Event}) {
		x.Off = reasons(step.Decision.Hits)
	}
	return x, nil
}

func reasons(hits []rules.Hit) []Reason {
	all := []Reason{}
	for _, h := range hits {
		p := h.Program
		r := Reason{Rule: p.Name, Capsule: p.Capsule, Action: h.Action, Things: h.Things, Message: p.Message}
		if h.Err != nil {
			r.Error = h.Err.Error()
		}
		if entry, found := catalogue.Find(p.Name); found && p.Capsule == "" {
			r.Pack, r.Description = entry.Pack, entry.Description
			for _, x := range entry.Reports() {
				r.Reports = append(r.Reports, x.Report)
			}
		}
		all = append(all, r)
	}
	return all
}

// A Request to allow names a call that nobody has made or, by Seq, one that the gate has stopped.
type Request struct {
	Namespace string       `json:"ns"`
	Event     *event.Event `json:"event,omitempty"`
	Seq       int64        `json:"seq,omitempty"`
	// Force also lifts a rule that denies.
	Force bool `json:"force,omitempty"`
}

// Allow lifts what the rules have against a call, in its project.
func Allow(ctx context.Context, s *immune.System, in Request) ([]statecore.Allowance, error) {
	packs, err := statecore.Read(ctx, s.Store, Packs)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(packs, func(p PackStatus) bool { return p.Name == "guard" && p.Outdated > 0 }) {
		return nil, ledger.Conflict("the rules here are an earlier release's, under which an agent could run this too; " +
			"first run: thymus rule add --starter")
	}
	if in.Event == nil {
		return s.Store.AllowStopped(ctx, in.Namespace, in.Seq, in.Force)
	}
	// What is safe just now may not be later, so the call is also tried with nothing known of its files.
	unknown := *in.Event
	if facts := unknown.Context.Facts; facts != nil {
		unknown.Context.Facts = &event.Facts{Root: facts.Root, Worktree: facts.Worktree, Branch: facts.Branch, Remote: facts.Remote}
	}
	return s.Store.Allow(ctx, in.Namespace, in.Force, *in.Event, unknown)
}

// An AllowanceRef names one.
type AllowanceRef struct {
	ID string `json:"id"`
}

// Disallow takes an allowance back.
func Disallow(ctx context.Context, s *immune.System, ref AllowanceRef) (a statecore.Allowance, _ error) {
	err := s.Store.Update(ctx, func(tx *statecore.Tx) (err error) {
		a, err = tx.Disallow(ref.ID)
		return err
	})
	return a, err
}
