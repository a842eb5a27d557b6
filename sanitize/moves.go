package sanitize

import (
	"cmp"
	"encoding/json"
	"iter"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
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

// These moves serve text that cannot be replaced whole, because the rule looks
// inside it: a shell command, a path, a message that names an account.

const (
	// longText is the size past which text is cut into blocks before words.
	longText = 1 << 10
	blocks   = 8
	// maxPieces bounds the pieces that are dropped one by one.
	maxPieces = 4 << 10
)

// shorten drops the blocks of long text that the failure does not need, which
// makes every later replay cheap.
func (s *search) shorten() {
	for _, i := range s.privateTexts() {
		for before := 0; s.values[i].size() > longText && s.values[i].size() != before; {
			text := s.values[i].String()
			before = len(text)
			var pieces value
			for block := range slices.Chunk([]rune(text), len(text)/blocks+1) {
				pieces = append(pieces, span{string(block), true})
			}
			s.keepNeeded(i, pieces)
		}
	}
}

// trim drops the lines, then the words and marks, that the failure does not need.
func (s *search) trim() {
	for _, i := range s.privateTexts() {
		for _, unit := range []*regexp.Regexp{line, chunk, token} {
			s.keepNeeded(i, s.values[i].split(unit))
		}
	}
}

// fusesWords reports whether some pieces would make one word of two, which the pool could not spell.
func fusesWords(pieces []span) bool {
	for i := 1; i < len(pieces); i++ {
		before, after := pieces[i-1], pieces[i]
		if before.private && after.private && wholeWord.MatchString(before.text) && wholeWord.MatchString(after.text) {
			return true
		}
	}
	return false
}

func (s *search) keepNeeded(i int, pieces value) {
	if len(pieces) <= maxPieces {
		apart := !fusesWords(pieces)
		shrink.Slice(pieces, func(kept []span) bool {
			fuses := apart && fusesWords(kept)
			return !s.spent() && !fuses && s.try(with(s.values, i, value(kept).joined()))
		})
	}
}

// everywhere applies an edit to all private values.
func (s *search) everywhere(values []value, e edit) (_ []value, changed bool) {
	values = slices.Clone(values)
	for i, v := range values {
		if !v.private() || s.slots[i].kind == boolKind {
			continue
		}
		s.budget -= v.size() >> 10
		edited := v.apply(e)
		if s.slots[i].isNumber() {
			// A number goes whole or not at all, and 50.0 goes with 50.
			edited = secret(jsonv.Key(json.Number(v.String()))).apply(e)
			if len(edited) != 1 || edited.private() || !jsonv.IsNumber(e.with) || !s.pool.admits(s.slots[i], e.with) {
				continue
			}
		}
		changed = changed || !slices.Equal(edited, v)
		values[i] = edited
	}
	return values, changed
}

// tryEverywhere tries one stand-in for each occurrence of part, and then again
// with those in another letter case kept apart.
func (s *search) tryEverywhere(values []value, part string, find finder, standIn string) bool {
	alike, changed := s.everywhere(values, edit{find: find, with: standIn})
	if !changed || s.try(alike) {
		return changed
	}
	apart, _ := s.everywhere(values, edit{find, standIn, func(stretch string) bool { return stretch != part }})
	return !slices.EqualFunc(alike, apart, slices.Equal) && s.try(apart)
}

// privatePieces lists the distinct private matches of unit, as they appear.
func (s *search) privatePieces(unit *regexp.Regexp) (pieces []string) {
	for _, i := range s.privateTexts() {
		for _, piece := range s.values[i].split(unit) {
			if piece.private {
				pieces = append(pieces, piece.text)
			}
		}
	}
	return shrink.Distinct(pieces)
}

// replaceWords gives each word one stand-in wherever it stands, which keeps what
// values have in common. Failing that, each occurrence gets its own.
func (s *search) replaceWords() {
	for _, w := range s.privatePieces(word) {
		s.lastLabel++
		candidates := s.pool.wordCandidates(w, s.lastLabel)
		if !s.replaceAlike(w, wholeWords(w), candidates) && !s.replaceAlike(w, anywhere(w), candidates) {
			s.replaceEach(wholeWords(w), candidates)
		}
	}
}

// replaceMarks keeps a mark only if it is the first in a fixed order to work.
func (s *search) replaceMarks() {
	marks := append([]string{"", padding}, strings.Split(punctuation, "")...)
	for _, m := range s.privatePieces(mark) {
		// All of them at once first: a mark that two values share cannot change in one alone.
		if !s.replaceAlike(m, anywhere(m), slices.Values(marks[:slices.Index(marks, m)])) {
			s.replaceEach(anywhere(m), slices.Values(marks))
		}
	}
}

// replaceAlike reports whether one candidate took the place of all occurrences.
func (s *search) replaceAlike(part string, find finder, candidates iter.Seq[string]) bool {
	if s.spent() {
		return false
	}
	if _, occurs := s.everywhere(s.values, edit{find: find}); !occurs {
		return true
	}
	for candidate := range candidates {
		if s.spent() || s.tryEverywhere(s.values, part, find, candidate) {
			break
		}
	}
	_, remains := s.everywhere(s.values, edit{find: find})
	return !remains
}

func (s *search) replaceEach(find finder, candidates iter.Seq[string]) {
	for _, i := range s.privateTexts() {
		for stuck := 0; !s.spent(); {
			before := s.values[i]
			if slices.Equal(before.apply(edit{find: find.nth(stuck)}), before) {
				break
			}
			for candidate := range candidates {
				if s.spent() || s.try(with(s.values, i, before.apply(edit{find: find.nth(stuck), with: candidate}))) {
					break
				}
			}
			if slices.Equal(s.values[i], before) {
				stuck++
			}
		}
	}
}

// padWords gives all private words the same long start or end, for rules that
// compare parts of them. The lengths are the pool's, never the words' own.
func (s *search) padWords() {
	words, first := s.privatePieces(word), s.lastLabel+1
	s.lastLabel += len(words)
	for _, length := range s.pool.lengths {
		pad := strings.Repeat(padding, length)
		for _, around := range [][2]string{{pad, ""}, {"", pad}} {
			values := s.values
			for n := 0; n < len(words) && !s.spent(); n++ {
				values, _ = s.everywhere(values, edit{find: wholeWords(words[n]), with: around[0] + fresh(first+n) + around[1]})
			}
			if len(words) == 0 || length > longText || s.try(values) {
				return
			}
		}
	}
}
