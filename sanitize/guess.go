package sanitize

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// These moves serve numbers and times that are bound to each other, as in a sum
// or a deadline, and so cannot move one at a time.

// How many joint assignments are sampled from the pool.
const (
	blindGuesses   = 300
	orderedGuesses = 3_000
)

// A ranking is slots in some order, and the rank of each; equals share one.
type ranking struct{ indexes, ranks []int }

func (s *search) rank(wanted func(slot) bool, compare func(a, b slot) int) ranking {
	r := ranking{indexes: s.where(wanted)}
	slices.SortStableFunc(r.indexes, func(a, b int) int { return compare(s.slots[a], s.slots[b]) })
	r.ranks = make([]int, len(r.indexes))
	for n := 1; n < len(r.indexes); n++ {
		r.ranks[n] = r.ranks[n-1]
		if compare(s.slots[r.indexes[n]], s.slots[r.indexes[n-1]]) != 0 {
			r.ranks[n]++
		}
	}
	return r
}

func byTime(a, b slot) int   { return a.time.Compare(b.time) }
func byNumber(a, b slot) int { return compareNumbers(a.original, b.original) }

func compareNumbers(a, b string) int { return cmp.Compare(float(a), float(b)) }

func float(s string) float64 {
	f, _ := strconv.ParseFloat(s, 64)
	return f
}

func (s *search) anyPrivate(r ranking) bool {
	return slices.ContainsFunc(r.indexes, func(i int) bool { return s.values[i].private() })
}

// rankTimes moves all times at once, keeping at most their order.
func (s *search) rankTimes() {
	times := s.rank(slot.isTime, byTime)
	for _, start := range s.pool.epochs {
		for _, gap := range s.pool.gaps {
			if s.assign(times.indexes, func(n int) string {
				return start.Add(time.Duration(times.ranks[n]) * gap).Format(s.slots[times.indexes[n]].layout)
			}) {
				return
			}
		}
	}
}

// rankNumbers moves all numbers at once, keeping only their order.
func (s *search) rankNumbers() {
	numbers := s.rank(slot.isNumber, byNumber)
	for _, start := range []int{1, 11} {
		if s.anyPrivate(numbers) {
			s.assign(numbers.indexes, func(n int) string { return strconv.Itoa(start + numbers.ranks[n]) })
		}
	}
}

// guessBlindly does not look at the originals, so what it finds cannot echo them.
func (s *search) guessBlindly() {
	s.guess(blindGuesses, inOrder(s.where(slot.isNumber)), inOrder(s.where(slot.isTime)))
}

// guessInOrder keeps the originals' order. It first leaves alone what is solved,
// which may be tied to text, and then lets that move too.
func (s *search) guessInOrder() {
	numbers, times := s.rank(slot.isNumber, byNumber), s.rank(slot.isTime, byTime)
	s.guess(orderedGuesses, s.unsolved(numbers), s.unsolved(times))
	s.guess(orderedGuesses, numbers, times)
}

func (s *search) unsolved(r ranking) ranking {
	return inOrder(slices.DeleteFunc(slices.Clone(r.indexes), func(i int) bool { return !s.values[i].private() }))
}

// inOrder ranks slots as they stand.
func inOrder(indexes []int) ranking {
	r := ranking{indexes: indexes}
	for n := range indexes {
		r.ranks = append(r.ranks, n)
	}
	return r
}

// guess samples the pool for the numbers, the times, and both, in turn.
func (s *search) guess(guesses int, numbers, times ranking) {
	random := rand.New(rand.NewPCG(1, 1))
	for turn := 0; turn < guesses && !s.spent() && (s.anyPrivate(numbers) || s.anyPrivate(times)); turn++ {
		var indexes []int
		var picked []string
		together := turn%3 == 2
		if together || s.anyPrivate(numbers) && (turn%3 == 0 || !s.anyPrivate(times)) {
			drawn := draw(random, s.pool.numbers, len(numbers.indexes), compareNumbers)
			if len(drawn) > 2 && random.IntN(2) == 0 {
				makeTotal(random, drawn)
			}
			for n, i := range numbers.indexes {
				indexes = append(indexes, i)
				picked = append(picked, drawn[numbers.ranks[n]])
			}
		}
		if together || len(indexes) == 0 {
			drawn := draw(random, s.pool.times, len(times.indexes), time.Time.Compare)
			for n, i := range times.indexes {
				indexes = append(indexes, i)
				picked = append(picked, drawn[times.ranks[n]].Format(s.slots[i].layout))
			}
		}
		s.assign(indexes, func(n int) string { return picked[n] })
	}
}

// draw picks n items, mostly from the front of the pool and mostly in order.
func draw[T any](random *rand.Rand, from []T, n int, compare func(a, b T) int) []T {
	reach := min(len(from), 4<<random.IntN(7))
	picked := make([]T, n)
	for i := range picked {
		picked[i] = from[random.IntN(reach)]
	}
	if random.IntN(3) > 0 {
		slices.SortFunc(picked, compare)
	}
	return picked
}

// maxTotal keeps a total small enough to be told from real data.
const maxTotal = 9999

// makeTotal makes one of the numbers the sum of two others, which chance seldom does.
func makeTotal(random *rand.Rand, numbers []string) {
	at := random.Perm(len(numbers))
	if total := float(numbers[at[1]]) + float(numbers[at[2]]); 0 <= total && total <= maxTotal {
		numbers[at[0]] = strconv.Itoa(int(total))
	}
}
