package repro

import (
	"iter"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// WithResults returns a copy of events in which each call has its result, even if that came later.
func WithResults(events []event.Event) []event.Event {
	s := (&Replayer{Rules: noRules}).scene(event.Run{})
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

// Read evaluates a probe there.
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
