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
	maxRegressions  = 3
	maxLookAlikes   = 300 // events examined
	lookAlikesInRun = 4   // of which from one run
	maxVariations   = 50_000
)

// A specimen is one event of a private run, with all that a rule saw of it.
type specimen struct {
	run      event.Run
	index    int
	scenario []event.Event
	// For a healthy one, the repair's rule that it is in scope of, and how close that came.
	rule *rules.Program
	why  rules.Explanation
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
		if s.rule, s.why = p, repro.Explain(p, s.scenario); s.why.InScope && !s.why.Match && s.why.Err == nil {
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

// regressions distils the best healthy specimens, within a number of events.
// One that cannot be sanitized is passed over.
func (b *builder) regressions(ctx context.Context, healthy []specimen, room int) (scenarios [][]event.Event) {
	var shown []specimen
	for _, s := range healthy {
		covered := slices.ContainsFunc(shown, func(earlier specimen) bool { return earlier.rule == s.rule && s.why.Facts.Within(earlier.why.Facts) })
		same := repro.SameNearMiss(s.rule, s.scenario)
		holds := func(scenario []event.Event) bool { return ctx.Err() == nil && same(scenario) && b.spares(scenario) }
		if covered || len(scenarios) == maxRegressions || !holds(s.scenario) {
			continue
		}
		if scenario, err := b.distil(s, holds); err == nil && len(scenario) <= room {
			scenarios, shown, room = append(scenarios, scenario), append(shown, s), room-len(scenario)
		}
	}
	return scenarios
}

func (b *builder) spares(scenario []event.Event) bool {
	return len(repro.Play(b.repair, scenario)) == 0
}

// nearMiss returns the variation of the reproduction that comes closest to
// being stopped and is not, or nil.
func (b *builder) nearMiss(ctx context.Context, reproduction []event.Event) []event.Event {
	var best specimen
	tried := 0
	for variation := range b.sanitizer.Variations(reproduction) {
		// Small changes come first, and a good one among them beats any addition.
		goodEnough := best.rule != nil && !best.why.Absent && len(variation) > len(reproduction)
		if tried++; tried > maxVariations || goodEnough || ctx.Err() != nil {
			break
		}
		for _, s := range b.asHealthy(specimen{scenario: variation}) {
			if (best.rule == nil || closer(s.why, best.why) < 0) && b.spares(variation) {
				best = s
			}
		}
	}
	if best.rule == nil {
		return nil
	}
	same := repro.SameNearMiss(best.rule, best.scenario)
	return repro.Minimize(best.scenario, func(scenario []event.Event) bool { return same(scenario) && b.spares(scenario) })
}
