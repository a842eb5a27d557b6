package repro

import (
	"iter"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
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

// WithResults returns a copy of events in which each call has its result, even if that came later.
func WithResults(events []event.Event) []event.Event {
	s := newScene(noRules)
	recorded := make([]*event.Event, len(events))
	for i, e := range events {
		_, recorded[i] = s.play(e)
	}
	complete := make([]event.Event, len(events))
	for i, e := range events {
		if own := recorded[i]; e.Op == event.Call {
			e.Result, e.Returned, e.Error = own.Result, own.Returned, own.Error
		}
		complete[i] = e
	}
	return complete
}

// A Viewpoint is one event of a run as a rule would have met it. It holds only until the next.
type Viewpoint struct {
	Index int
	// Event has its result, even if that came later.
	Event event.Event
	scene *scene
}

func (v Viewpoint) Read(p *rules.Probe) rules.Probed {
	return v.scene.Rules.Read(p, v.Event, v.scene.trail(v.Event.Run), v.scene)
}

// Viewpoints yields one for each event of a run. What the replayer's rules stop
// is left out of what later ones see.
func (r *Replayer) Viewpoints(run event.Run) iter.Seq[Viewpoint] {
	return func(yield func(Viewpoint) bool) {
		s := r.scene(run)
		for i, complete := range WithResults(run.Events) {
			if !yield(Viewpoint{Index: i, Event: complete, scene: s}) {
				return
			}
			s.play(run.Events[i])
		}
	}
}
