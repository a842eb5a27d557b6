package inquiry

import (
	"context"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const maxHits = 20

// Backtested is what some rules would have done to an archive's runs.
type Backtested struct {
	Runs  map[event.Outcome]int `json:"runs"`
	Rules []RuleResult          `json:"rules"`
	// Hits are the latest of the rules together, and MoreHits counts the rest.
	Hits     []Hit `json:"hits"`
	MoreHits int   `json:"more_hits,omitempty"`
	Coverage
}

type RuleResult struct {
	harness.RuleTotals
	Everyday *capsule.Everyday `json:"everyday"`
}

// A Hit is an event that a rule objects to, or cannot be evaluated on.
type Hit struct {
	Event        string        `json:"event"`
	Rule         string        `json:"rule"`
	Outcome      event.Outcome `json:"run_outcome"`
	Call         Brief         `json:"call"`
	FailedAnyway bool          `json:"failed_anyway,omitempty"`
	Error        string        `json:"error,omitempty"`
}

// Backtest replays the archive, and everyday work, through some rules.
func (a *Archive) Backtest(ctx context.Context, tried []rules.Rule) (Backtested, error) {
	programs := make([]*rules.Program, len(tried))
	for i, r := range tried {
		var err error
		if programs[i], err = compile(r); err != nil {
			return Backtested{}, err
		}
	}
	checked, err := harness.CheckEach(ctx, rules.NewSet(a.aliases, programs...), a)
	if err != nil {
		return Backtested{}, err
	}
	trials, err := harness.Try(ctx, a.aliases, programs, harness.Runs{})
	if err != nil {
		return Backtested{}, err
	}
	b := Backtested{Runs: checked.Outcomes, Coverage: a.Coverage}
	for i, totals := range checked.Rules {
		b.Rules = append(b.Rules, RuleResult{totals, trials[i].Backtest.Everyday})
	}
	all := slices.Concat(checked.Violations, checked.Errors)
	b.MoreHits = max(0, len(all)-maxHits)
	for _, v := range slices.Backward(all[b.MoreHits:]) {
		run, err := a.Run(v.Run)
		if err != nil {
			return b, err
		}
		b.Hits = append(b.Hits, Hit{
			Event: Ref(v.Run, v.Index), Rule: v.Rule, Outcome: v.Outcome,
			Call: Abridge(run.Events[v.Index], listRoom), FailedAnyway: v.FailedAnyway, Error: v.Error,
		})
	}
	return b, nil
}

func compile(r rules.Rule) (*rules.Program, error) {
	p, err := rules.Compile(r)
	if err != nil {
		return nil, invalid("rule %.80q: %w", r.Name, err)
	}
	return p, nil
}

// valueRoom is how much of each text an explanation shows.
const valueRoom = 400

// An Explanation says why one rule did or did not hit one event.
type Explanation struct {
	Hit bool `json:"hit"`
	// InScope is set if the rule's match selects the event.
	InScope bool                    `json:"in_scope"`
	When    rules.Probed            `json:"when"`
	Let     map[string]rules.Probed `json:"let,omitempty"`
	// Commands are what shell() makes of a call's command, if the rule uses that.
	Commands any `json:"shell,omitempty"`
	// Does has the call's effects by their function, if the rule is of the dialect that sees them.
	Does any `json:"does,omitempty"`
}

const (
	shellProbe   = `shell(args.command).map(c, {"name": c.name, "args": c.args, "flags": c.flags})`
	effectsProbe = `{
		"commands": commands().map(c, {"name": c.name, "args": c.args, "flags": c.flags, "dir": c.dir}),
		"reads":    reads().map(f, f.path),
		"writes":   writes().map(f, {"path": f.path, "by": f.by, "whole": f.whole}),
		"deletes":  deletes().map(f, {"path": f.path, "by": f.by, "recursive": f.recursive}),
		"requests": requests().map(r, r.method + " " + r.url),
		"queries":  queries().map(q, q.text)
	}`
)

type RuleQuestion struct {
	Rule  rules.Rule `json:"rule"`
	Event string     `json:"event"`
}

func (a *Archive) Explain(_ context.Context, q RuleQuestion) (Explanation, error) {
	p, err := compile(q.Rule)
	if err != nil {
		return Explanation{}, err
	}
	run, index, err := a.Event(q.Event)
	if err != nil {
		return Explanation{}, err
	}
	return Explain(p, a.aliases, a, run, index)
}

// Explain evaluates a rule and each of its named parts on one event of a run, as
// the gate would have with that rule alone. Objects may be nil.
func Explain(p *rules.Program, aliases []rules.Alias, objects repro.Objects, run event.Run, index int) (Explanation, error) {
	replayer := repro.Replayer{Rules: rules.NewSet(aliases, p), Objects: objects}
	for at := range replayer.Viewpoints(run) {
		if at.Index == index {
			return explainAt(p, replayer.Rules.Covers(&at.Event), at)
		}
	}
	return Explanation{}, noEvent(run, index)
}

func explainAt(p *rules.Program, inScope bool, at repro.Viewpoint) (Explanation, error) {
	x := Explanation{InScope: inScope, Let: map[string]rules.Probed{}}
	var err error
	if x.When, err = read(p.Rule, "", at); err != nil {
		return x, err
	}
	x.Hit = inScope && x.When.Value == true
	for _, name := range jsonv.Keys(p.Let) {
		if x.Let[name], err = read(p.Rule, name, at); err != nil {
			return x, err
		}
	}
	var found rules.Probed
	switch {
	case p.Dialect() > 1 && at.Event.Op == event.Call:
		found, err = read(rules.Rule{}, effectsProbe, at)
		x.Does = found.Value
	case p.Calls("shell"):
		found, err = read(rules.Rule{}, shellProbe, at)
		x.Commands = found.Value
	}
	return x, err
}

func read(r rules.Rule, expression string, at repro.Viewpoint) (rules.Probed, error) {
	probe, err := r.Probe(expression)
	if err != nil {
		return rules.Probed{}, err
	}
	found := at.Read(probe)
	found.Value = Clip(found.Value, valueRoom)
	return found, nil
}
