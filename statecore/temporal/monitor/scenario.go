package monitor

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// recorded yields what went ahead in a run, with its events numbered from 1.
func recorded(run event.Run) iter.Seq2[*event.Happening, error] {
	return func(yield func(*event.Happening, error) bool) {
		for i, e := range run.Events {
			stopped := e.Gate.Stopped
			e.Run = cmp.Or(run.Name, e.Run)
			e.Gate = event.GateRecord{Seq: int64(i) + 1}
			if !stopped && !yield(&event.Happening{Event: e}, nil) {
				return
			}
		}
	}
}

// Played is what a property makes of a scenario.
type Played struct {
	Violations []Violation // their entries count the events from 1
	Stats
}

// Play checks a recorded run, or a scenario as a run with no name. Either is
// complete: what it leaves undone is never done. The only error is the cause of
// the context's end.
func Play(ctx context.Context, property rules.Reader, run event.Run) (p Played, _ error) {
	c := New(property, func(v Violation) { p.Violations = append(p.Violations, v) })
	err := Feed(ctx, recorded(run), c)
	c.Finish(time.Time{})
	p.Stats = c.Stats
	return p, err
}

// Feed gives every event of a source to each of some checkers.
func Feed(ctx context.Context, source iter.Seq2[*event.Happening, error], checkers ...*Checker) error {
	for e, err := range source {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for _, c := range checkers {
			if only := c.property.Labels.Namespace; err == nil && (only == "" || e.Namespace == "" || only == e.Namespace) {
				err = c.Add(e)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
