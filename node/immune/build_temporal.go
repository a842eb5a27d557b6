package immune

import (
	"cmp"
	"context"
	"iter"
	"math/bits"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/shrink"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

// A traceBuilder makes a capsule of a temporal property, whose failure is a
// whole trace and not its last event.
type traceBuilder struct {
	builder
	ctx      context.Context
	property rules.Reader // under the built-in aliases, as a peer will run it
	local    *rules.Set
}

func buildTemporal(ctx context.Context, r Recipe, key *capsule.Key) (*Built, error) {
	if len(r.Repair) == 0 {
		r.Repair = r.Failure.Guards()
		if r.Repair == nil {
			r.Repair = []*rules.Program{r.Failure}
		}
	}
	all := append([]*rules.Program{r.Failure}, r.Repair...)
	b := &traceBuilder{
		builder: builder{Recipe: r, repair: rules.NewSet(nil, r.Repair...), sanitizer: sanitize.New(all...)},
		ctx:     ctx, property: rules.NewSet(nil, r.Failure).Properties()[0], local: rules.NewSet(r.Aliases, all...),
	}
	failure, healthy, err := b.traces()
	if err != nil {
		return nil, err
	} else if failure.Events == nil {
		return nil, refuse("no trace of these runs violates property %q, as it is written now", r.Failure.Name)
	}
	b.sanitizer.Protect(failure.Events)
	b.sanitizer.Protect(healthy)
	reproduction, err := b.shortest(failure.Events, b.failsLike(failure.Events))
	if err != nil {
		return nil, cmp.Or(ctx.Err(), refuse("%w", err))
	}
	built := &Built{Provenance: Provenance{Run: failure.Name, EventsBefore: len(failure.Events), EventsAfter: len(reproduction)}}
	var regression []event.Event
	if healthy != nil {
		regression, _ = b.shortest(healthy, b.holdsLike(healthy)) // one that cannot be sanitized is passed over
	}
	if merit := b.merit(regression); merit < b.fullMerit() {
		if madeUp := b.madeUpTrace(reproduction); b.merit(madeUp) > merit {
			regression, built.NearMiss = madeUp, true
		}
	}
	if len(regression) == 0 {
		return nil, cmp.Or(ctx.Err(), refuse("no trace on which the property holds was found or could be made; add a healthy run"))
	}
	return b.seal(ctx, built, reproduction, [][]event.Event{regression}, key)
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
		if err = cmp.Or(err, b.ctx.Err()); err != nil {
			return failure, nil, err
		}
		run = b.portable(run)
		if b.Violation == nil && failure.Outcome != event.Failed && (failure.Events == nil || run.Outcome == event.Failed) && b.violation(run.Events) != nil {
			failure = run
		} else if merit := b.merit(run.Events); merit > best && run.Outcome != event.Failed {
			healthy, best = run.Events, merit
		}
		examined++
		if b.Violation != nil && (best == b.fullMerit() || examined > 2*maxLookAlikes) {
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
		if err = cmp.Or(err, b.ctx.Err()); err != nil {
			return nil, err
		} else if !e.Gate.Live || !b.property.Covers(&e.Event) {
			continue
		}
		name := [3]string{e.Namespace, e.Type, e.ID}
		if _, known := positions[name]; !known && len(objects) < maxLookAlikes {
			positions[name], objects = len(objects), append(objects, event.Run{Name: e.Run})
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
		run.Events[i].Run, run.Events[i].Gate = "", event.Passage{}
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

// merit is how much a healthy trace shows: more if it has the fields that are
// looked at, and for each predicate that it makes true. It is zero for any other trace.
func (b *traceBuilder) merit(scenario []event.Event) int {
	played := b.play(scenario)
	inRepair := slices.ContainsFunc(scenario, func(e event.Event) bool { return b.repair.InScope(e.Op, e.Subject()) })
	if played.Steps == 0 || len(played.Violations) > 0 || !inRepair || !b.spares(scenario) {
		return 0
	}
	return 1 + min(bits.OnesCount32(played.Decided), 1) + bits.OnesCount32(played.True)
}

func (b *traceBuilder) fullMerit() int { return 2 + len(monitor.FormulaOf(b.Failure).Predicates) }

func (b *traceBuilder) holdsLike(original []event.Event) func([]event.Event) bool {
	want := b.merit(original)
	return func(scenario []event.Event) bool { return b.merit(scenario) >= want }
}

// shortest is [builder.distil] for a scenario whose last event may go too.
func (b *traceBuilder) shortest(scenario []event.Event, holds func([]event.Event) bool) ([]event.Event, error) {
	return b.distil(specimen{scenario: shrink.Slice(scenario, holds)}, holds)
}

// madeUpTrace returns the best healthy variation of the reproduction, or of it
// with one more event, or nil.
func (b *traceBuilder) madeUpTrace(reproduction []event.Event) (best []event.Event) {
	bestMerit := 0
	for _, round := range slices.Concat(
		b.sanitizer.Variations(slices.Concat(reproduction, reproduction[len(reproduction)-1:])), b.sanitizer.Variations(reproduction),
	) {
		tries := maxVariations / (1 + encodedSize(reproduction)>>10)
		for variation := range round {
			tries--
			if tries < 0 || bestMerit == b.fullMerit() {
				break
			} else if merit := b.merit(variation); merit > bestMerit {
				best, bestMerit = variation, merit
			}
		}
	}
	if best == nil {
		return nil
	}
	holds := b.holdsLike(best)
	return repro.Minimize(shrink.Slice(best, holds), holds)
}
