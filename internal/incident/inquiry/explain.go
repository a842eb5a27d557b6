package inquiry

import (
	"context"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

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
}

// A Puzzle asks what a rule makes of one event.
type Puzzle struct {
	Rule  rules.Rule `json:"rule"`
	Event string     `json:"event"`
}

// Explain answers a puzzle about one of the archive's events.
func (a *Archive) Explain(_ context.Context, puzzle Puzzle) (Explanation, error) {
	p, err := compile(puzzle.Rule)
	if err != nil {
		return Explanation{}, err
	}
	run, index, err := a.Event(puzzle.Event)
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
			return explainAt(p, replayer.Rules.InScope(at.Event.Op, at.Event.Subject()), at)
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
	if p.Calls("shell") {
		commands, err := read(rules.Rule{}, `shell(args.command).map(c, {"name": c.name, "args": c.args, "flags": c.flags})`, at)
		x.Commands = commands.Value
		return x, err
	}
	return x, nil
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
