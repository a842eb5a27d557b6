package repro

import (
	"iter"

	"github.com/thymus-network/thymus/statecore/event"
)

// A Moment is an event with what the gate knew when it came.
type Moment struct {
	Index int // within the run, from 0
	Event *event.Event
	// Past is what had happened before. Late results are written into it as
	// the run goes on, so it holds only until the next moment.
	Past []*event.Event
	// Prev is the body that a put or delete replaces, or nil.
	Prev any
}

// Moments yields the calls, puts and deletes of a run, other than retries. No
// rule has a say.
func (r *Replayer) Moments(run event.Run) iter.Seq[Moment] {
	return func(yield func(Moment) bool) {
		s := (&Replayer{Rules: noRules, Objects: r.Objects}).scene(run)
		past := map[string][]*event.Event{}
		for i, e := range run.Events {
			m := Moment{Index: i, Event: &run.Events[i], Past: past[e.Run]}
			writes := e.Op == event.Put || e.Op == event.Delete
			if writes {
				m.Prev, _ = s.Object(&e, e.Type, e.ID) // one that cannot be read is as good as new
			}
			d, own := s.play(e)
			if (writes || e.Op == event.Call) && !d.Retry && !yield(m) {
				return
			}
			if happens(e, d, own) {
				past[e.Run] = append(m.Past, own)
			}
		}
	}
}
