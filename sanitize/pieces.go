package sanitize

import (
	"encoding/json"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/shrink"
)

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

func (s *search) keepNeeded(i int, pieces value) {
	if len(pieces) <= maxPieces {
		shrink.Slice(pieces, func(kept []span) bool { return !s.spent() && s.try(with(s.values, i, value(kept).joined())) })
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
