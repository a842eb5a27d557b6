package incident

import (
	"context"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// contrastEvents is how much of the history an incident is contrasted with.
const contrastEvents = 20_000

// Search looks for rules against an event with no model. Those among the waiting
// proposals that have one of some names come first.
func (d *Desk) Search(ctx context.Context, ref Ref, proposed []string) (Diagnosis, error) {
	return statecore.Read(ctx, d.Store, func(v statecore.View) (Diagnosis, error) {
		in, err := locate(v, ref)
		if err != nil {
			return Diagnosis{}, err
		}
		found := Diagnosis{Place: placeOf(in), Event: in.Run.Events[in.Index], Outcome: in.Run.Outcome}
		for _, name := range proposed {
			p, err := waiting(v, name)
			if err != nil {
				return found, err
			}
			found.Candidates = append(found.Candidates, p.Candidate)
		}
		searched, err := search(ctx, v, in)
		for _, c := range searched {
			if !slices.Contains(proposed, c.Rule.Name) {
				found.Candidates = append(found.Candidates, c)
			}
		}
		return found, err
	})
}

func search(ctx context.Context, v statecore.View, in learn.Incident) ([]Candidate, error) {
	history, err := recentAlike(v, in)
	if err != nil {
		return nil, err
	}
	offered, err := learn.FromIncident(ctx, in, history, v)
	if err != nil {
		return nil, err
	}
	var candidates []Candidate
	for _, c := range offered {
		tried, err := trial(ctx, v, in, c.Rule)
		if err != nil {
			return nil, err
		}
		// The search has seen only the latest runs, of only this tool.
		if backtest := tried.Backtest; backtest.OK.Hit == 0 && backtest.Errors == 0 && harness.Harm(backtest) == "" {
			candidates = append(candidates, Candidate{Candidate: c, Trial: tried})
		}
	}
	return candidates, nil
}

// trial tries a rule for an incident on the node's whole history.
func trial(ctx context.Context, v statecore.View, in learn.Incident, r rules.Rule) (harness.Trial, error) {
	p, err := rules.Compile(r)
	if err != nil {
		return harness.Trial{}, fmt.Errorf("%w: rule %.80q: %w", statecore.ErrInvalid, r.Name, err)
	}
	aliases, err := v.Aliases()
	if err != nil {
		return harness.Trial{}, err
	}
	trials, err := harness.Try(ctx, aliases, []*rules.Program{p}, withIncident{v, in})
	if err != nil {
		return harness.Trial{}, err
	}
	return trials[0], nil
}

// recentAlike returns the latest other runs that use the incident's tool or type.
func recentAlike(history harness.History, in learn.Incident) ([]event.Run, error) {
	scope, err := rules.Compile(rules.Rule{Name: "scope", Match: in.Match(), Action: rules.Watch})
	if err != nil {
		return nil, err
	}
	var runs []event.Run
	events := 0
	for run, err := range history.History(rules.NewSet(nil, scope)) {
		if err != nil {
			return nil, err
		}
		if isRunOf(in, run) {
			continue
		}
		runs = append(runs, run)
		events += len(run.Events)
		for events > contrastEvents && len(runs) > 1 {
			events -= len(runs[0].Events)
			runs = runs[1:]
		}
	}
	return runs, nil
}

func isRunOf(in learn.Incident, run event.Run) bool {
	return run.Name == in.Run.Name && run.Namespace == in.Run.Namespace
}
