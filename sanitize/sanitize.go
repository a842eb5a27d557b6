// Package sanitize makes a reproduction safe to publish.
//
// It works by allow-list. Every value starts out private, and a result is
// returned only when nothing private is left. What may stand in a value's place
// comes from a pool that is a function of the rule alone: the rule's own
// literals, the words that its functions read, samples of its regular
// expressions, punctuation, and filler. The original only steers which of these
// are tried, and replay decides which are kept.
//
// Start with [New], then [Sanitizer.Scenario]; [Sanitizer.Check] reads the
// finished capsule once more.
package sanitize

import (
	"fmt"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Sanitizer prepares the scenarios of one capsule. It is deterministic, and
// not safe for concurrent use.
type Sanitizer struct {
	pool    *pool
	sources sources
}

// New returns a sanitizer that lets only what these rules spell out survive.
func New(programs ...*rules.Program) *Sanitizer {
	return &Sanitizer{pool: newPool(programs), sources: sources{seen: map[string]bool{}, byStart: map[string][]string{}}}
}

// A Refusal says why something cannot be published. It names a place, and
// never the value that stands there.
type Refusal struct {
	Place  string
	Reason string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s: %s", r.Place, r.Reason) }

// Scenario returns events in which every value has been replaced, and of which
// holds is still true. If no replacement works for some value, the error is a
// [*Refusal] that names its field.
func (s *Sanitizer) Scenario(events []event.Event, holds func([]event.Event) bool) ([]event.Event, error) {
	s.Protect(events)
	search := newSearch(s, events, holds)
	if !search.try(search.values) {
		return nil, &Refusal{Place: "the scenario", Reason: "it does not replay as it was recorded"}
	}
	search.replaceAll()
	if len(search.private()) > 0 {
		path := publicPath(search.slots[search.private()[0]].path, s.pool.Words)
		return nil, &Refusal{
			Place: fmt.Sprintf("event %d, %s", path[0], path[1:]),
			Reason: "no made-up value keeps the rule's answer, and the real one is never published; " +
				"if the value is no secret, write it in the rule",
		}
	}
	search.canonicalize()
	return search.events, nil
}
