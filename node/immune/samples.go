package immune

import (
	"cmp"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	maxLookAlikes   = 300  // events examined
	lookAlikesInRun = 4    // of which from one run
	longRun         = 2000 // events, past which a run is not replayed just for these
)

// A sample is one event of a private run, with all that a rule saw of it.
type sample struct {
	run      event.Run
	index    int
	scenario []event.Event
	// For a healthy one, the repair's rule that it is in scope of, and how close that came.
	rule *rules.Program
	why  rules.Explanation
	// written is set if the rule's author made it up.
	written bool
}

type surveyed struct{ failures, healthy []sample }

// survey goes through the history for failures and healthy look-alikes, the best of each first.
func (b *builder) survey() (found surveyed, err error) {
	failure := b.Failure.As(rules.Watch)
	all := rules.NewSet(b.Aliases, append([]*rules.Program{failure}, harness.Watching(b.Repair)...)...)
	replayer, err := harness.Replayer(b.ctx, all, b.History)
	if err != nil {
		return found, err
	}
	isolate := func(run event.Run, index int) sample {
		return sample{run: run, index: index, scenario: replayer.Isolate(run, index)}
	}
	if b.Violation != nil {
		found.failures = []sample{isolate(*b.Violation, len(b.Violation.Events)-1)}
	}
	examined := 0
	for run, err := range b.History.History(all) {
		if b.Violation != nil && len(run.Events) > longRun {
			continue
		}
		if err != nil {
			return found, err
		}
		steps, err := replayer.Replay(b.ctx, run)
		if err != nil {
			return found, err
		}
		first := slices.IndexFunc(steps, func(s repro.Step) bool {
			return s.Decision.Hits[0].Program == failure && s.Decision.Hits[0].Err == nil
		})
		if first >= 0 && b.Violation == nil {
			found.failures = keepBest(append(found.failures, sample{run: run, index: steps[first].Index}), maxFailures, failureOrder)
		}
		wanted := examined < maxLookAlikes || run.Outcome == event.OK && examined < 2*maxLookAlikes
		if len(steps) == 0 && run.Outcome != event.Failed && wanted {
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

// written returns a sample for the last event in scope of each of the recipe's look-alikes.
func (b *builder) written() (samples []sample) {
	replayer := repro.Replayer{Rules: rules.NewSet(b.Aliases, harness.Watching(b.Repair)...)}
	for _, events := range b.LookAlikes {
		run := event.Run{Events: events}
		if inScope := lastInScope(replayer.Rules, run); len(inScope) > 0 {
			s := sample{run: run, index: inScope[0], scenario: replayer.Isolate(run, inScope[0]), written: true}
			samples = append(samples, b.asHealthy(s)...)
		}
	}
	return samples
}

func lastInScope(set *rules.Set, run event.Run) (indexes []int) {
	for i, e := range slices.Backward(run.Events) {
		if len(indexes) < lookAlikesInRun && set.Covers(&e) && !e.Gate.Stopped && !e.Refused() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// asHealthy returns s once for each rule of the repair that looks at it and spares it.
func (b *builder) asHealthy(s sample) (spared []sample) {
	for _, p := range b.Repair {
		s.rule, s.why = p, repro.Explain(p, s.scenario)
		if s.why.InScope && !s.why.Match && s.why.Err == nil {
			s.why.Facts = repro.Reached(s.why)
			spared = append(spared, s)
		}
	}
	return spared
}

// keepBest sorts samples, drops healthy ones that teach the same, and keeps n.
func keepBest(samples []sample, n int, order func(a, b sample) int) (best []sample) {
	slices.SortStableFunc(samples, order)
	for _, s := range samples {
		repeat := s.rule != nil && slices.ContainsFunc(best, func(kept sample) bool {
			return kept.rule == s.rule && kept.why.Absent == s.why.Absent && maps.Equal(kept.why.Facts, s.why.Facts)
		})
		if !repeat && len(best) < n {
			best = append(best, s)
		}
	}
	return best
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func failureOrder(a, b sample) int {
	return trueFirst(a.run.Outcome == event.Failed, b.run.Outcome == event.Failed)
}

func healthyOrder(a, b sample) int {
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

const (
	maxRegressions = 3
	// maxWritten is the most that there are if the rule's author has written them.
	maxWritten = 8
	// maxVariations is how many near misses of a small reproduction are tried in a round.
	maxVariations = 10_000
)

// regressions reduces the best healthy samples, within a number of events.
// One that cannot be sanitized is passed over.
func (b *builder) regressions(healthy []sample, room int) (scenarios [][]event.Event) {
	var shown []sample
	for _, s := range healthy {
		most := maxRegressions
		if s.written {
			most = maxWritten
		}
		covered := slices.ContainsFunc(shown, func(earlier sample) bool {
			return earlier.rule == s.rule && s.why.Facts.Within(earlier.why.Facts)
		})
		same := repro.SameNearMiss(s.rule, s.scenario)
		holds := func(scenario []event.Event) bool { return b.ctx.Err() == nil && same(scenario) && b.spares(scenario) }
		if covered || len(scenarios) >= most || !holds(s.scenario) {
			continue
		}
		if scenario, err := b.reduce(s.scenario, holds); err == nil && len(scenario) <= room {
			scenarios = append(scenarios, scenario)
			shown = append(shown, s)
			room -= len(scenario)
		}
	}
	return scenarios
}

func (b *builder) spares(scenario []event.Event) bool {
	return len(repro.Play(b.repair, scenario)) == 0
}

// nearMiss returns the variation of the reproduction that comes closest to
// being stopped and is not, or nil.
func (b *builder) nearMiss(reproduction []event.Event) []event.Event {
	var best sample
	for _, round := range b.sanitizer.Variations(reproduction) {
		tries := variationsFor(reproduction)
		for variation := range round {
			tries--
			if tries < 0 || b.ctx.Err() != nil {
				break
			}
			for _, s := range b.asHealthy(sample{scenario: variation}) {
				if (best.rule == nil || closer(s.why, best.why) < 0) && b.spares(variation) {
					best = s
				}
			}
		}
		// One that is spared only for want of a field shows little, so the search goes on.
		if best.rule != nil && !best.why.Absent {
			break
		}
	}
	if best.rule == nil {
		return nil
	}
	same := repro.SameNearMiss(best.rule, best.scenario)
	return repro.Minimize(best.scenario, func(scenario []event.Event) bool { return same(scenario) && b.spares(scenario) })
}

// variationsFor returns how many to try in a round: fewer for a large scenario.
func variationsFor(scenario []event.Event) int {
	bytes := 0
	for _, e := range scenario {
		bytes += len(jsonv.Encode(e.Value()))
	}
	return maxVariations / (1 + bytes>>10)
}
