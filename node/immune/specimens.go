package immune

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Bounds on the search for healthy look-alikes.
const (
	maxLookAlikes   = 300  // events examined
	lookAlikesInRun = 4    // of which from one run
	longRun         = 2000 // events, past which a run is not replayed just for these
)

// A specimen is one event of a private run, with all that a rule saw of it.
type specimen struct {
	run      event.Run
	index    int
	scenario []event.Event
	// For a healthy one, the repair's rule that it is in scope of, and how close that came.
	rule *rules.Program
	why  rules.Explanation
	// written is set if the rule's author made it up.
	written bool
}

type findings struct{ failures, healthy []specimen }

// survey goes through the history for failures and healthy look-alikes, the best of each first.
func (b *builder) survey(ctx context.Context) (found findings, err error) {
	failure := b.Failure.As(rules.Watch)
	all := rules.NewSet(b.Aliases, append([]*rules.Program{failure}, watching(b.Repair)...)...)
	replayer, err := harness.Replayer(ctx, all, b.History)
	if err != nil {
		return found, err
	}
	isolate := func(run event.Run, index int) specimen {
		return specimen{run: run, index: index, scenario: replayer.Isolate(run, index)}
	}
	if b.Violation != nil {
		found.failures = []specimen{isolate(*b.Violation, len(b.Violation.Events)-1)}
	}
	examined := 0
	for run, err := range b.History.History(all) {
		if b.Violation != nil && len(run.Events) > longRun {
			continue
		}
		var steps []repro.Step
		if err == nil {
			steps, err = replayer.Replay(ctx, run)
		}
		if err != nil {
			return found, err
		}
		first := slices.IndexFunc(steps, func(s repro.Step) bool { return s.Decision.Hits[0].Program == failure && s.Decision.Hits[0].Err == nil })
		if first >= 0 && b.Violation == nil {
			found.failures = keepBest(append(found.failures, specimen{run: run, index: steps[first].Index}), maxFailures, failureOrder)
		}
		if len(steps) == 0 && run.Outcome != event.Failed && (examined < maxLookAlikes || run.Outcome == event.OK && examined < 2*maxLookAlikes) {
			for _, index := range lastInScope(all, run) {
				examined++
				found.healthy = keepBest(append(found.healthy, b.asHealthy(isolate(run, index))...), 4*maxRegressions, healthyOrder)
			}
		}
		if b.Violation != nil && examined >= 2*maxLookAlikes {
			break
		}
	}
	for i, s := range found.failures {
		if s.scenario == nil {
			found.failures[i] = isolate(s.run, s.index)
		}
	}
	return found, nil
}

// written returns a specimen for the last event in scope of each of the recipe's look-alikes.
func (b *builder) written() (specimens []specimen) {
	replayer := repro.Replayer{Rules: rules.NewSet(b.Aliases, watching(b.Repair)...)}
	for _, events := range b.LookAlikes {
		run := event.Run{Events: events}
		if inScope := lastInScope(replayer.Rules, run); len(inScope) > 0 {
			s := specimen{run: run, index: inScope[0], scenario: replayer.Isolate(run, inScope[0]), written: true}
			specimens = append(specimens, b.asHealthy(s)...)
		}
	}
	return specimens
}

func watching(programs []*rules.Program) (watchers []*rules.Program) {
	for _, p := range programs {
		watchers = append(watchers, p.As(rules.Watch))
	}
	return watchers
}

func lastInScope(set *rules.Set, run event.Run) (indexes []int) {
	for i, e := range slices.Backward(run.Events) {
		if len(indexes) < lookAlikesInRun && set.InScope(e.Op, e.Subject()) && !e.Gate.Stopped && !e.Refused() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// asHealthy returns s once for each rule of the repair that looks at it and spares it.
func (b *builder) asHealthy(s specimen) (spared []specimen) {
	for _, p := range b.Repair {
		s.rule, s.why = p, repro.Explain(p, s.scenario)
		if s.why.InScope && !s.why.Match && s.why.Err == nil {
			s.why.Facts = repro.Reached(s.why)
			spared = append(spared, s)
		}
	}
	return spared
}

// keepBest sorts specimens, drops healthy ones that teach the same, and keeps n.
func keepBest(specimens []specimen, n int, order func(a, b specimen) int) (best []specimen) {
	slices.SortStableFunc(specimens, order)
	for _, s := range specimens {
		repeat := s.rule != nil && slices.ContainsFunc(best, func(kept specimen) bool {
			return kept.rule == s.rule && kept.why.Absent == s.why.Absent && maps.Equal(kept.why.Facts, s.why.Facts)
		})
		if !repeat && len(best) < n {
			best = append(best, s)
		}
	}
	return best
}

// trueFirst orders by a wish: those that fulfil it come first.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func failureOrder(a, b specimen) int {
	return trueFirst(a.run.Outcome == event.Failed, b.run.Outcome == event.Failed)
}

func healthyOrder(a, b specimen) int {
	return cmp.Or(trueFirst(a.run.Outcome == event.OK, b.run.Outcome == event.OK), closer(a.why, b.why))
}

// closer orders near misses by how much of the rule they exercise.
func closer(a, b rules.Explanation) int {
	return cmp.Or(trueFirst(!a.Absent, !b.Absent), cmp.Compare(len(b.Facts), len(a.Facts)), cmp.Compare(held(b.Facts), held(a.Facts)))
}

func held(facts rules.Facts) (n int) {
	for fact := range facts {
		if fact.Holds {
			n++
		}
	}
	return n
}
