package sanitize

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
)

// moveBudget is how much replay one move may do. One unit is one replay of a
// small scenario; a large one costs more.
const moveBudget = 30_000

// A search turns private values into the pool's, one accepted step at a time.
// Throughout, events is values rendered, and holds is true of it.
type search struct {
	*Sanitizer
	template
	holds func([]event.Event) bool

	values []value
	events []event.Event
	budget int
	// Words are labelled after the slots, so that their stand-ins differ.
	lastLabel int
}

func newSearch(s *Sanitizer, events []event.Event, holds func([]event.Event) bool) *search {
	t := newTemplate(events, s.pool.Words)
	values := make([]value, len(t.slots))
	for i, slot := range t.slots {
		values[i] = secret(slot.original)
	}
	return &search{Sanitizer: s, template: t, holds: holds, values: values, budget: moveBudget, lastLabel: len(values)}
}

// replaceAll goes from the moves that take least from the original to those
// that take most, until nothing is private or no move is left.
func (s *search) replaceAll() {
	for _, move := range []func(){
		s.shorten, s.rankTimes, s.guessBlindly, s.replacePlainly, s.rankNumbers, s.replaceWhole,
		s.trim, s.replacePlainly, s.replaceWhole, s.rankTexts, s.guessInOrder, s.replacePairs,
		s.replaceWords, s.padWords, s.replaceMarks, s.replaceWords, s.replaceWhole,
	} {
		s.budget = moveBudget
		if len(s.private()) > 0 {
			move()
		}
	}
}

// try adopts values if the scenario still holds with them.
func (s *search) try(values []value) bool {
	s.budget -= 1 + len(values)>>5
	for _, v := range values {
		s.budget -= v.size() >> 9
	}
	if s.spent() {
		return false
	}
	events, valid := s.render(values)
	if !valid || !s.holds(events) {
		return false
	}
	for i, v := range values {
		// A stand-in that happens to spell a real value would be that value.
		if !v.private() && !slices.Equal(v, s.values[i]) && s.sources.within(v.String()) {
			return false
		}
	}
	s.values, s.events = values, events
	return true
}

func (s *search) spent() bool { return s.budget < 0 }

func with(values []value, i int, v value) []value {
	values = slices.Clone(values)
	values[i] = v
	return values
}

// assign tries the pool's text for several slots at once; pick gets a position in indexes.
func (s *search) assign(indexes []int, pick func(n int) string) bool {
	if len(indexes) == 0 || s.spent() {
		return false
	}
	values := slices.Clone(s.values)
	for n, i := range indexes {
		picked := pick(n)
		if !s.pool.admits(s.slots[i], picked) {
			return false
		}
		values[i] = public(picked)
	}
	return s.try(values)
}

func (s *search) where(wanted func(slot) bool) (indexes []int) {
	for i, slot := range s.slots {
		if wanted(slot) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// private returns the slots that still hold some of their original.
func (s *search) private() (indexes []int) {
	for i, v := range s.values {
		if v.private() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (s *search) privateTexts() []int {
	return slices.DeleteFunc(s.private(), func(i int) bool { return !s.slots[i].isText() })
}

// candidates yields the pool's values for a slot while the budget lasts. The
// original is among them only once something else has worked in its place:
// until then it could be forced, and from then on skipping it would give it away.
func (s *search) candidates(i int) iter.Seq[string] {
	slot, current := s.slots[i], s.values[i]
	return func(yield func(string) bool) {
		for candidate := range s.pool.candidates(slot, current.String(), i) {
			if s.spent() || (!current.private() || s.pool.admits(slot, candidate)) && !yield(candidate) {
				return
			}
		}
	}
}

// replacePlainly gives as many slots as it can their plainest stand-in, or the
// rule's word that they are. It goes by halves, so a long list costs few replays.
func (s *search) replacePlainly() {
	indexes := s.private()
	plain := make([]string, len(s.slots))
	for _, i := range indexes {
		if literal, ok := s.pool.literal(s.values[i].String()); ok && s.slots[i].isText() {
			plain[i] = literal
		} else if first := take(s.candidates(i), 1); len(first) > 0 {
			plain[i] = first[0]
		}
	}
	var byHalves func(indexes []int)
	byHalves = func(indexes []int) {
		if !s.assign(indexes, func(n int) string { return plain[indexes[n]] }) && len(indexes) > 1 {
			byHalves(indexes[:len(indexes)/2])
			byHalves(indexes[len(indexes)/2:])
		}
	}
	byHalves(indexes)
}

// replaceWhole tries the pool on each private value: together with its
// occurrences inside other values, and alone.
func (s *search) replaceWhole() {
	indexes := s.private()
	// A value comes before those that contain it.
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(s.values[a].size(), s.values[b].size()) })
	for _, i := range indexes {
		if !s.values[i].private() || s.spent() {
			continue
		}
		current := s.values[i].String()
		find := wholeWords(current)
		_, recurs := s.everywhere(with(s.values, i, nil), edit{find: find, with: "0"})
		for candidate := range s.candidates(i) {
			alone := with(s.values, i, public(candidate))
			if recurs && s.tryEverywhere(alone, current, find, candidate) || s.try(alone) {
				break
			}
		}
	}
}

// rankTexts serves rules that compare strings with < and >.
func (s *search) rankTexts() {
	indexes := s.privateTexts()
	slices.SortFunc(indexes, func(a, b int) int { return strings.Compare(s.values[a].String(), s.values[b].String()) })
	s.assign(indexes, func(n int) string { return fresh(1000 + n) })
}

// replacePairs serves values that cannot move alone, such as a text and its stated length.
func (s *search) replacePairs() {
	for _, i := range s.private() {
		if s.values[i].private() {
			s.tryPairs(i, take(s.candidates(i), pairReach), 0)
		}
	}
}

// pairReach is how many candidates of each slot are tried in pairs.
const pairReach = 12

// tryPairs tries candidates for slot i, each beside a change in one other slot from first on.
func (s *search) tryPairs(i int, candidates []string, first int) bool {
	for _, candidate := range candidates {
		moved := with(s.values, i, public(candidate))
		for j := first; j < len(s.slots) && !s.spent(); j++ {
			if j == i || s.isLiteral(j) {
				continue
			}
			for _, other := range take(s.candidates(j), pairReach) {
				if s.try(with(moved, j, public(other))) {
					return true
				}
			}
		}
	}
	return false
}

func (s *search) isLiteral(i int) bool {
	_, ok := s.pool.literal(s.values[i].String())
	return ok && !s.values[i].private()
}

func take[T any](all iter.Seq[T], n int) (first []T) {
	for item := range all {
		first = append(first, item)
		if len(first) == n {
			break
		}
	}
	return first
}

// canonicalize removes all trace of how the stand-ins were found. One that was chosen
// beside private values echoes them: it was, say, the first to exceed one. Once
// nothing private is left, and only then, each moves to the first candidate that works.
func (s *search) canonicalize() {
	s.budget = moveBudget
	for moved := true; moved; {
		moved = s.moveEach(s.moveAlone) || s.moveEach(s.moveInPairs)
	}
	s.budget = moveBudget
	s.trimStandIns()
	s.budget = moveBudget
	s.renumber()
}

func (s *search) moveEach(move func(i int) bool) (moved bool) {
	for i := range s.slots {
		moved = move(i) || moved
	}
	return moved
}

func (s *search) moveAlone(i int) bool {
	current := s.values[i].String()
	for candidate := range s.candidates(i) {
		if candidate == current {
			break
		}
		if s.try(with(s.values, i, public(candidate))) {
			return true
		}
	}
	return false
}

// moveInPairs lets a later slot give way, so that it always ends.
func (s *search) moveInPairs(i int) bool {
	earlier := take(s.candidates(i), pairReach/2)
	if at := slices.Index(earlier, s.values[i].String()); at >= 0 {
		earlier = earlier[:at]
	}
	return !s.isLiteral(i) && s.tryPairs(i, earlier, i+1)
}

// trimStandIns drops the pieces that only private ones had made necessary.
func (s *search) trimStandIns() {
	for i, v := range s.values {
		if len(v) < 2 {
			continue
		}
		for _, unit := range []*regexp.Regexp{chunk, token} {
			var pieces value
			for _, text := range unit.FindAllString(s.values[i].String(), -1) {
				pieces = append(pieces, span{text: text})
			}
			s.keepNeeded(i, pieces)
		}
	}
}

var labelled = regexp.MustCompile(filler + `\d+`)

// renumber counts the stand-ins from 1, so that gaps say nothing of what was dropped.
func (s *search) renumber() {
	labels, values := map[string]string{}, make([]value, len(s.values))
	for i, v := range s.values {
		values[i] = public(labelled.ReplaceAllStringFunc(v.String(), func(label string) string {
			if labels[label] == "" {
				labels[label] = fresh(len(labels))
			}
			return labels[label]
		}))
	}
	s.try(values)
}
