package immune

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

// A traceBuilder makes a capsule of a temporal property, whose failure is a
// whole trace and not its last event.
type traceBuilder struct {
	*builder
	property rules.Reader // under the built-in aliases, as a peer will run it
	local    *rules.Set
}

func (b *traceBuilder) fromTrace() (*Built, error) {
	failure, healthy, err := b.traces()
	if err != nil {
		return nil, err
	}
	if failure.Events == nil {
		return nil, refuse("no trace of these runs violates property %q, as it is written now", b.Failure.Name)
	}
	b.sanitizer.Protect(failure.Events)
	b.sanitizer.Protect(healthy)
	reproduction, err := b.shortest(failure.Events, b.failsLike(failure.Events))
	if err != nil {
		return nil, refuse("%w", err)
	}
	p := Provenance{Run: failure.Name, EventsBefore: len(failure.Events)}
	var regression []event.Event
	if healthy != nil {
		regression, _ = b.shortest(healthy, b.holdsLike(healthy)) // one that cannot be sanitized is passed over
	}
	if score := b.score(regression); score < b.fullScore() {
		if madeUp := b.madeUpTrace(reproduction); b.score(madeUp) > score {
			regression, p.NearMiss = madeUp, true
		}
	}
	if len(regression) == 0 {
		return nil, refuse("no trace on which the property holds was found or could be made; add a healthy run")
	}
	return b.seal(p, reproduction, [][]event.Event{regression})
}

// traces returns a trace that fails, from a failed run if there is one, and the best healthy one.
func (b *traceBuilder) traces() (failure event.Run, healthy []event.Event, _ error) {
	if b.Violation != nil {
		if run := b.portable(*b.Violation); b.violation(run.Events) != nil {
			failure = run
		}
	}
	best, examined := 0, 0
	for run, err := range b.candidates() {
		if err != nil {
			return failure, nil, err
		}
		if err := b.ctx.Err(); err != nil {
			return failure, nil, err
		}
		run = b.portable(run)
		better := failure.Events == nil || run.Outcome == event.Failed
		if b.Violation == nil && failure.Outcome != event.Failed && better && b.violation(run.Events) != nil {
			failure = run
		} else if score := b.score(run.Events); score > best && run.Outcome != event.Failed {
			healthy, best = run.Events, score
		}
		examined++
		if b.Violation != nil && (best == b.fullScore() || examined > 2*maxLookAlikes) {
			break
		}
	}
	return failure, healthy, nil
}

// candidates yields the first live objects, whose versions span runs, and then the runs.
func (b *traceBuilder) candidates() iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		if ledger, ok := b.History.(harness.Ledger); ok && b.Failure.Property.Each == rules.EachObject {
			objects, err := b.liveObjects(ledger)
			if err != nil {
				yield(event.Run{}, err)
				return
			}
			for _, object := range objects {
				if !yield(object, nil) {
					return
				}
			}
		}
		b.History.History(b.local)(yield)
	}
}

func (b *traceBuilder) liveObjects(ledger harness.Ledger) (objects []event.Run, _ error) {
	positions := map[[3]string]int{}
	for e, err := range ledger.Happenings("") {
		if err != nil {
			return nil, err
		}
		if err := b.ctx.Err(); err != nil {
			return nil, err
		}
		if !e.Gate.Live || !b.property.Covers(&e.Event) {
			continue
		}
		name := [3]string{e.Namespace, e.Type, e.ID}
		if _, known := positions[name]; !known && len(objects) < maxLookAlikes {
			positions[name] = len(objects)
			objects = append(objects, event.Run{Name: e.Run})
		}
		if i, known := positions[name]; known && len(objects[i].Events) < capsule.MaxEvents {
			objects[i].Events = append(objects[i].Events, e.Event)
		}
	}
	return objects, nil
}

// portable returns what went ahead in a run, as it would play on any node.
func (b *traceBuilder) portable(run event.Run) event.Run {
	run.Events = b.local.Translate(slices.DeleteFunc(slices.Clone(run.Events), func(e event.Event) bool { return e.Gate.Stopped }))
	for i := range run.Events {
		run.Events[i].Run, run.Events[i].Gate = "", event.GateRecord{}
	}
	return run
}

func (b *traceBuilder) play(scenario []event.Event) monitor.Played {
	played, err := monitor.Play(b.ctx, b.property, event.Run{Events: scenario})
	if err != nil {
		return monitor.Played{} // which is neither a failure nor healthy, so the search ends
	}
	return played
}

func (b *traceBuilder) violation(scenario []event.Event) *monitor.Violation {
	if found := b.play(scenario).Violations; len(found) > 0 && found[0].Err == nil {
		return &found[0]
	}
	return nil
}

// failsLike returns a test for scenarios that fail for the original's reason.
// Without that care, "the status is wrong" would shrink to "there is no status".
func (b *traceBuilder) failsLike(original []event.Event) func([]event.Event) bool {
	hasFieldsOf := func(want, got monitor.Step) bool {
		wanted, _ := b.property.Read(want.Event, false) // both have been read without error
		found, _ := b.property.Read(got.Event, false)
		return wanted.Decided&^found.Decided == 0
	}
	want := b.violation(original)
	return func(scenario []event.Event) bool {
		got := b.violation(scenario)
		switch {
		case got == nil || want == nil || got.Part != want.Part || !hasFieldsOf(want.At, got.At):
			return false
		case got.Manner == monitor.Broken:
			return hasFieldsOf(want.Steps[len(want.Steps)-1], got.Steps[len(got.Steps)-1])
		}
		// An answer that comes late is well shown by none. A hold that breaks is not.
		return got.Manner == want.Manner || want.Operator != "until"
	}
}

// score is how much a healthy trace shows: more if it has the fields that are
// looked at, and for each predicate that it makes true. It is zero for any other trace.
func (b *traceBuilder) score(scenario []event.Event) int {
	played := b.play(scenario)
	inRepair := slices.ContainsFunc(scenario, func(e event.Event) bool { return b.repair.Covers(&e) })
	if played.Steps == 0 || len(played.Violations) > 0 || !inRepair || !b.spares(scenario) {
		return 0
	}
	return 1 + min(bits.OnesCount32(played.Decided), 1) + bits.OnesCount32(played.True)
}

func (b *traceBuilder) fullScore() int { return 2 + len(monitor.FormulaOf(b.Failure).Predicates) }

func (b *traceBuilder) holdsLike(original []event.Event) func([]event.Event) bool {
	want := b.score(original)
	return func(scenario []event.Event) bool { return b.score(scenario) >= want }
}

// shortest is [builder.reduce] for a scenario whose last event may go too.
func (b *traceBuilder) shortest(scenario []event.Event, holds func([]event.Event) bool) ([]event.Event, error) {
	return b.reduce(shrink.Slice(scenario, holds), holds)
}

// madeUpTrace returns the best healthy variation of the reproduction, or of it
// with one more event, or nil.
func (b *traceBuilder) madeUpTrace(reproduction []event.Event) (best []event.Event) {
	bestScore := 0
	longer := slices.Concat(reproduction, reproduction[len(reproduction)-1:])
	for _, round := range append(b.sanitizer.Variations(longer), b.sanitizer.Variations(reproduction)...) {
		tries := variationsFor(reproduction)
		for variation := range round {
			tries--
			if tries < 0 || bestScore == b.fullScore() {
				break
			}
			if score := b.score(variation); score > bestScore {
				best, bestScore = variation, score
			}
		}
	}
	if best == nil {
		return nil
	}
	holds := b.holdsLike(best)
	return repro.Minimize(shrink.Slice(best, holds), holds)
}
