package mask

import (
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// MayBeShared reports whether any of the secrets is long enough for [Masker.Agree] to ask if it is known.
func (o Originals) MayBeShared() bool {
	for _, secret := range o {
		if len(secret) >= shortestShared {
			return true
		}
	}
	return false
}

// A Search looks for all the values that [Masker.Agree] will ask about, in one pass over other events.
type Search struct {
	// byStart has those that are yet to be found, by their first bytes.
	byStart map[string][]string
	found   map[string]bool
}

func NewSearch(originals Originals, run *Memory) *Search {
	s := &Search{byStart: map[string][]string{}, found: map[string]bool{}}
	for standIn, secret := range originals {
		if run.mayKnow(standIn, secret) {
			start := secret[:shortestShared]
			s.byStart[start] = append(s.byStart[start], secret)
		}
	}
	return s
}

// Done reports whether nothing is left to look for.
func (s *Search) Done() bool { return len(s.byStart) == 0 }

func (s *Search) FoundAny() bool { return len(s.found) > 0 }

func (s *Search) Found(value string) bool { return s.found[value] }

// In looks through all that an event carries, and reports whether the search is done.
func (s *Search) In(e *event.Event) bool {
	for _, v := range jsonv.Walk(carried(e)) {
		if s.Done() {
			break
		}
		text, _ := v.(string)
		s.inText(text)
	}
	return s.Done()
}

// fewValues are quicker to look for one by one.
const fewValues = 32

func (s *Search) inText(text string) {
	if len(s.byStart) <= fewValues {
		for start := range s.byStart {
			if strings.Contains(text, start) {
				s.take(start, func(value string) bool { return strings.Contains(text, value) })
			}
		}
		return
	}
	for ; len(text) >= shortestShared; text = text[1:] {
		if start := text[:shortestShared]; s.byStart[start] != nil {
			s.take(start, func(value string) bool { return strings.HasPrefix(text, value) })
		}
	}
}

// take moves those of the values with one start that are there among the found.
func (s *Search) take(start string, isThere func(value string) bool) {
	s.byStart[start] = slices.DeleteFunc(s.byStart[start], func(value string) bool {
		if isThere(value) {
			s.found[value] = true
		}
		return s.found[value]
	})
	if len(s.byStart[start]) == 0 {
		delete(s.byStart, start)
	}
}
