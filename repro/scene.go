package repro

import (
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A scene is the scratch state of one replay, and the world that its rules see.
type scene struct {
	*Replayer
	run runID

	trails  map[string]*rules.Trail
	objects map[objectID]any // bodies
	calls   map[rules.Key][]*event.Event
}

type objectID struct{ typ, id string }

func (r *Replayer) scene(run event.Run) *scene {
	return &scene{
		Replayer: r, run: runID{run.Namespace, run.Name},
		trails: map[string]*rules.Trail{}, objects: map[objectID]any{}, calls: map[rules.Key][]*event.Event{},
	}
}

func (s *scene) trail(run string) *rules.Trail {
	if s.trails[run] == nil {
		s.trails[run] = new(rules.Trail)
	}
	return s.trails[run]
}

// play judges and records one event, and returns the trail's own copy of it.
func (s *scene) play(e event.Event) (rules.Decision, *event.Event) {
	d := s.Rules.Judge(e, s.trail(e.Run), s)
	return d, s.record(e, d)
}

// admit records an event whatever the rules would say of it.
func (s *scene) admit(e event.Event) { s.record(e, noRules.Judge(e, s.trail(e.Run), s)) }

func (s *scene) record(e event.Event, d rules.Decision) *event.Event {
	own := s.trail(e.Run).Record(e, d)
	if !happens(e, d, own) {
		return own
	}
	switch e.Op {
	case event.Put:
		s.objects[objectID{e.Type, e.ID}] = own.Body
	case event.Delete:
		delete(s.objects, objectID{e.Type, e.ID})
	case event.Call:
		for _, key := range s.Rules.Keys(own) {
			s.calls[key] = append(s.calls[key], own)
		}
	}
	return own
}

// happens reports whether e is something new that went ahead.
func happens(e event.Event, d rules.Decision, own *event.Event) bool {
	return e.Op != event.Result && e.Op != event.End && !d.Retry && !own.Gate.Stopped
}

func (s *scene) Object(before *event.Event, typ, id string) (any, error) {
	if s.Objects != nil && before.Gate.Live {
		return s.Objects.ObjectBefore(s.run.namespace, before, typ, id)
	}
	return s.objects[objectID{typ, id}], nil
}

func (s *scene) Calls(before *event.Event, key rules.Key, since time.Time) (calls []*event.Event, _ error) {
	for _, call := range s.calls[key] {
		if call.Run != before.Run {
			calls = append(calls, call)
		}
	}
	own := int32(s.order[s.run])
	for _, filed := range s.remembered[filing{s.run.namespace, key}] {
		if filed.run == own || filed.second < since.Unix() || filed.run > own && filed.second > before.Time.Unix() {
			continue
		}
		call, err := s.recall(filed)
		if err != nil {
			return nil, err
		}
		// Of two calls at the same instant, the earlier run's came first.
		if filed.run < own || call.Time.Before(before.Time) {
			calls = append(calls, call)
		}
	}
	return calls, nil
}
