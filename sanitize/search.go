package sanitize

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

// The search gives up, and so refuses, past this much replay. One unit is one
// replay of a small scenario.
const (
	searchBudget = 300_000
	guesses      = 6_000 // joint assignments of numbers and times
)

// A search turns private values into the pool's, one accepted step at a time.
// Throughout, events is values rendered, and holds is true of it.
type search struct {
	*Sanitizer
	template
	holds func([]event.Event) bool

	values []value
	events []event.Event
	budget int
	// Pieces of text are numbered after the slots, so that their stand-ins differ.
	lastLabel int
}

func newSearch(s *Sanitizer, events []event.Event, holds func([]event.Event) bool) *search {
	t := newTemplate(events, s.pool.Words)
	values := make([]value, len(t.slots))
	for i, slot := range t.slots {
		values[i] = secret(slot.original)
	}
	return &search{Sanitizer: s, template: t, holds: holds, values: values, budget: searchBudget}
}

// solve goes from the moves that keep least of the original to those that keep most.
func (s *search) solve() {
	s.rankTimes()
	s.rankNumbers()
	s.replaceWhole()
	for _, move := range []func(){s.trim, s.replaceWhole, s.rankTexts, s.guessTogether, s.replaceWords, s.fillAlike, s.replacePunctuation, s.replaceWhole} {
		if slices.ContainsFunc(s.values, value.private) {
			move()
		}
	}
	// A stand-in chosen beside private values echoes them: it was, say, the first
	// to exceed one. Now that none is left, each moves to the first that works.
	for round := 0; round < 8 && s.settle(); round++ {
	}
}

// try adopts values if the scenario still holds with them.
func (s *search) try(values []value) bool {
	s.budget--
	for _, v := range values {
		for _, part := range v {
			s.budget -= len(part.text) >> 9
		}
	}
	if s.budget -= len(values) >> 5; s.budget < 0 {
		return false
	}
	events, valid := s.render(values)
	if !valid || !s.holds(events) {
		return false
	}
	for i, v := range values {
		// A stand-in that happens to spell a real value would be that value.
		if !v.private() && v.String() != s.values[i].String() && s.sources.within(v.String()) {
			return false
		}
	}
	s.values, s.events = values, events
	return true
}

func (s *search) with(i int, v value) []value {
	values := slices.Clone(s.values)
	values[i] = v
	return values
}

// shortestFirst orders the slots so that a value comes before those that contain it.
func (s *search) shortestFirst() []int {
	order := s.where(func(slot) bool { return true })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(s.values[a].String()), len(s.values[b].String())) })
	return order
}

func (s *search) where(wanted func(slot) bool) (indexes []int) {
	for i, slot := range s.slots {
		if wanted(slot) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// replaceWhole tries the pool on each private value: alone, and together with
// its occurrences inside other values.
func (s *search) replaceWhole() {
	for _, i := range s.shortestFirst() {
		if !s.values[i].private() {
			continue
		}
		current := s.values[i].String()
		for candidate := range s.pool.candidates(s.slots[i], current, i) {
			alone := s.with(i, public(candidate))
			if together, changed := s.everywhere(alone, wholeWords(current), candidate); changed && s.try(together) || s.try(alone) {
				break
			}
		}
	}
}

// settle moves each value to an earlier candidate if it can, and reports whether any moved.
func (s *search) settle() (moved bool) {
	for i, slot := range s.slots {
		current := s.values[i].String()
		for candidate := range s.pool.candidates(slot, current, i) {
			if candidate == current && !s.values[i].private() {
				break
			}
			if s.try(s.with(i, public(candidate))) {
				moved = true
				break
			}
		}
	}
	return moved
}

// assign tries new values for several slots at once.
func (s *search) assign(indexes []int, pick func(n int, slot slot) string) bool {
	values := slices.Clone(s.values)
	for n, i := range indexes {
		picked := pick(n, s.slots[i])
		if !s.pool.admits(s.slots[i], picked) {
			return false
		}
		values[i] = public(picked)
	}
	return len(indexes) > 0 && s.try(values)
}

// ranked returns the wanted slots in order, and the rank of each; equals share one.
func (s *search) ranked(wanted func(slot) bool, compare func(a, b slot) int) (indexes, ranks []int) {
	indexes = s.where(wanted)
	slices.SortStableFunc(indexes, func(a, b int) int { return compare(s.slots[a], s.slots[b]) })
	ranks = make([]int, len(indexes))
	for n := 1; n < len(indexes); n++ {
		ranks[n] = ranks[n-1] + min(1, compare(s.slots[indexes[n]], s.slots[indexes[n-1]]))
	}
	return indexes, ranks
}

func isTime(s slot) bool   { return s.layout != "" }
func isNumber(s slot) bool { return s.kind == numberKind }

func byTime(a, b slot) int   { return a.time.Compare(b.time) }
func byNumber(a, b slot) int { return cmp.Compare(float(a.original), float(b.original)) }

func float(s string) float64 { f, _ := strconv.ParseFloat(s, 64); return f }

// rankTimes moves all times at once, keeping only their order. One at a time,
// none could leave the others behind.
func (s *search) rankTimes() {
	indexes, ranks := s.ranked(isTime, byTime)
	for _, start := range s.pool.epochs {
		for _, gap := range s.pool.gaps {
			if s.assign(indexes, func(n int, slot slot) string { return start.Add(time.Duration(ranks[n]) * gap).Format(slot.layout) }) {
				return
			}
		}
	}
}

func (s *search) rankNumbers() {
	indexes, ranks := s.ranked(isNumber, byNumber)
	for _, start := range []int{1, 2, 11} {
		if s.assign(indexes, func(n int, _ slot) string { return strconv.Itoa(start + ranks[n]) }) {
			return
		}
	}
}

// rankTexts serves rules that compare strings with < and >.
func (s *search) rankTexts() {
	indexes := slices.DeleteFunc(s.shortestFirst(), func(i int) bool { return !s.values[i].private() || s.slots[i].kind != textKind })
	slices.SortFunc(indexes, func(a, b int) int { return strings.Compare(s.values[a].String(), s.values[b].String()) })
	s.assign(indexes, func(n int, _ slot) string { return filler + strconv.Itoa(1000+n) })
}

// guessTogether samples the pool for numbers and times that are bound to each
// other, as in a sum or a deadline, and so cannot move one at a time.
func (s *search) guessTogether() {
	numbers, numberRanks := s.ranked(isNumber, byNumber)
	times, timeRanks := s.ranked(isTime, byTime)
	stuck := func(indexes []int) bool {
		return slices.ContainsFunc(indexes, func(i int) bool { return s.values[i].private() })
	}
	random := rand.New(rand.NewPCG(1, 1))
	for guess := 0; guess < guesses && (stuck(numbers) || stuck(times)); guess++ {
		ns := draw(random, s.pool.numbers, len(numbers), func(a, b string) int { return cmp.Compare(float(a), float(b)) })
		ts := draw(random, s.pool.times, len(times), time.Time.Compare)
		moving := numbers
		// Every other guess leaves alone the kind that is already solved.
		switch {
		case guess%2 == 0 || stuck(numbers) && stuck(times):
			moving = slices.Concat(numbers, times)
		case stuck(times):
			s.assign(times, func(n int, slot slot) string { return ts[timeRanks[n]].Format(slot.layout) })
			continue
		}
		s.assign(moving, func(n int, slot slot) string {
			if n < len(numbers) {
				return ns[numberRanks[n]]
			}
			return ts[timeRanks[n-len(numbers)]].Format(slot.layout)
		})
	}
}

// draw picks n items, mostly from the front of the pool and mostly in order.
func draw[T any](random *rand.Rand, from []T, n int, compare func(a, b T) int) []T {
	reach := min(len(from), 4<<random.IntN(7))
	picked := make([]T, n)
	for i := range picked {
		picked[i] = from[random.IntN(reach)]
	}
	if random.IntN(4) > 0 {
		slices.SortFunc(picked, compare)
	}
	return picked
}
