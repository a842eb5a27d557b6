package dialect

import (
	"iter"
	"time"

	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/statecore/event"
)

// Past is what was let through before the event. Lists are oldest first.
//
// An event from a list may have no more than its op, tool, role and status until it is loaded.
// Loading is not charged for: its cost depends on what was cached, and an answer must not.
type Past interface {
	Events() Events
	// UserMessages returns what the user has said in this run.
	UserMessages() Events
	// Calls returns this run's calls that the lookup selects.
	Calls(Lookup) Events
	// Across is Calls for all runs, from a time on.
	Across(l Lookup, since time.Time) ([]*event.Event, error)
	Object(typ, id string) (any, error)
	// Load fills in all of some events but their results, and LoadResult all of one.
	Load(...*event.Event)
	LoadResult(*event.Event)
}

// Events is a list of earlier ones. An event has the same address in every list.
type Events interface {
	Len() int
	At(i int) *event.Event
	Op(i int) event.Op
}

// Loaded is a list whose events are at hand.
type Loaded []*event.Event

func (l Loaded) Len() int              { return len(l) }
func (l Loaded) At(i int) *event.Event { return l[i] }
func (l Loaded) Op(i int) event.Op     { return l[i].Op }

// Last returns up to n events from the end of a list, loaded.
func Last(past Past, of Events, n int) []*event.Event {
	events := make([]*event.Event, min(n, of.Len()))
	for i := range events {
		events[i] = of.At(of.Len() - len(events) + i)
	}
	past.Load(events...)
	return events
}

// backward yields up to n events, from the end of a list, and loads each in its turn.
func (s *scope) backward(of Events, n int) iter.Seq[*event.Event] {
	return func(yield func(*event.Event) bool) {
		for i := of.Len() - 1; i >= max(0, of.Len()-n); i-- {
			if !yield(s.load(of.At(i))) {
				return
			}
		}
	}
}

// anySaid reports whether one of the user's messages passes a test, trying the oldest first.
func (s *scope) anySaid(test func(*event.Event) bool) bool {
	messages := s.Past.UserMessages()
	for i := range messages.Len() {
		if test(s.load(messages.At(i))) {
			return true
		}
	}
	return false
}

func (s *scope) steps(events Events) ref.Val {
	return view(events.Len(), func(i int) ref.Val { return s.step(events.At(i)) })
}

func (s *scope) load(e *event.Event) *event.Event {
	if e != s.Event {
		s.Past.Load(e)
	}
	return e
}

func (s *scope) loadResult(e *event.Event) *event.Event {
	if e != s.Event {
		s.Past.LoadResult(e)
	}
	return e
}

// now returns the event's time. See [Result.Timely].
func (s *scope) now() time.Time {
	s.timely = true
	return s.Event.Time
}
