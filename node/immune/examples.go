package immune

import (
	"context"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
)

// BuildFromExamples is [Build] for a rule that has examples in place of recorded runs. A failing
// one becomes the reproduction, and the healthy ones the look-alikes. Every example must hold.
func BuildFromExamples(ctx context.Context, r Recipe, examples []ruletest.Example, key *capsule.Key) (*Built, error) {
	if !slices.ContainsFunc(examples, func(x ruletest.Example) bool { return x.Failing }) {
		return nil, refuse("rule %q has no failing example", r.Failure.Name)
	}
	var history harness.Runs
	for _, x := range examples {
		if err := x.Check(r.Failure); err != nil {
			return nil, refuse("rule %q fails its example %q: %w", r.Failure.Name, x.Name, err)
		}
		if !x.Failing {
			r.LookAlikes = append(r.LookAlikes, x.Events)
		}
		// A property is built from whole traces, the healthy one too.
		if !x.Failing && r.Failure.Property != nil {
			history = append(history, event.Run{Name: x.Name, Outcome: event.OK, Events: x.Events})
		}
	}

	// Each is tried by itself, or a rule that looks across runs would see one example from another.
	var first error
	for _, x := range examples {
		if !x.Failing {
			continue
		}
		r.History = append(failedRuns(x), history...)
		built, err := Build(ctx, r, key)
		if err == nil || ctx.Err() != nil {
			return built, err
		}
		if first == nil {
			first = fmt.Errorf("rule %q: %w", r.Failure.Name, err)
		}
	}
	return nil, first
}

// failedRuns splits an example into the runs that its events name.
func failedRuns(x ruletest.Example) (runs harness.Runs) {
	for _, e := range x.Events {
		name := x.Name
		if e.Run != "" {
			name += "/" + e.Run
		}
		i := slices.IndexFunc(runs, func(run event.Run) bool { return run.Name == name })
		if i < 0 {
			i = len(runs)
			runs = append(runs, event.Run{Name: name, Outcome: event.Failed})
		}
		runs[i].Events = append(runs[i].Events, e)
	}
	return runs
}
