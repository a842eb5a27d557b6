package harness

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

// A Ledger is a history whose objects outlive its runs. statecore.View is one.
type Ledger interface {
	Happenings(ns string) temporal.Source
}

// An examiner takes runs through rules and temporal properties alike.
type examiner struct {
	*repro.Replayer
	// lapses has what the properties find in a [Ledger], by the entry that each points at.
	lapses map[entry][]rules.Hit
}

type entry struct {
	ns  string
	seq int64
}

func newExaminer(ctx context.Context, set *rules.Set, history History) (*examiner, error) {
	replayer, err := Replayer(ctx, set, history)
	x := &examiner{Replayer: replayer}
	ledger, isLedger := history.(Ledger)
	if err != nil || !isLedger {
		return x, err
	}
	x.lapses = map[entry][]rules.Hit{}
	for _, p := range set.Properties() {
		now := time.Now()
		c := monitor.New(p, func(v monitor.Violation) {
			at := entry{v.Namespace, v.At.Seq}
			x.lapses[at] = append(x.lapses[at], hitOf(p, v))
		})
		if err := monitor.Feed(ctx, ledger.Happenings(""), c); err != nil {
			return nil, err
		}
		c.Tick(now)
	}
	return x, nil
}

func hitOf(p rules.Reader, v monitor.Violation) rules.Hit {
	if v.Err != nil {
		return rules.Hit{Program: p.Program, Action: rules.Allow, Err: v.Err}
	}
	return rules.Hit{Program: p.Program, Action: rules.Watch}
}

// objections returns the steps of a run that a rule objects to, or at which a
// property's violation points, in order.
func (x *examiner) objections(ctx context.Context, run event.Run) ([]repro.Step, error) {
	steps, err := x.Replay(ctx, run)
	add := func(index int, hits ...rules.Hit) {
		if e := run.Events[index]; len(hits) > 0 {
			steps = append(steps, repro.Step{Index: index, Event: e, Decision: rules.Decision{Action: rules.Allow, Event: e, Hits: hits}})
		}
	}
	if x.lapses != nil {
		for i, e := range run.Events {
			add(i, x.lapses[entry{run.Namespace, e.Gate.Seq}]...)
		}
	} else {
		for _, p := range x.Rules.Properties() {
			played, playErr := monitor.Play(ctx, p, run)
			for _, v := range played.Violations {
				add(int(v.At.Seq)-1, hitOf(p, v))
			}
			err = cmp.Or(err, playErr)
		}
	}
	slices.SortStableFunc(steps, func(a, b repro.Step) int { return cmp.Compare(a.Index, b.Index) })
	return steps, err
}
