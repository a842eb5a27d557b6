package sanitize

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/internal/shrink"
)

// These moves serve text that cannot be replaced whole, because the rule looks
// inside it: a shell command, a path, a message that names an account.

// A word is a run of anything but ASCII punctuation and white space. Those are
// the only characters that can stay without being written in the rule.
const (
	punctuation = " -/._:,;=\n\"'$~*|&><(){}[]@#+%?!^`\\\t\r"
	wordClass   = "[^[:punct:] \t\r\n]"
)

var (
	word  = regexp.MustCompile(wordClass + `+`)
	token = regexp.MustCompile(`(?s)` + wordClass + `+|.`)
	chunk = regexp.MustCompile(`\s*\S+|\s+`)
	line  = regexp.MustCompile(`.*\n|.+`)
)

// trim drops the lines, then the words, that the failure does not need.
func (s *search) trim() {
	for i := range s.values {
		for _, unit := range []*regexp.Regexp{line, chunk, token} {
			if s.slots[i].kind == textKind && s.values[i].untouched() {
				shrink.Slice(unit.FindAllString(s.values[i].String(), -1), func(kept []string) bool {
					return s.budget > 0 && s.try(s.with(i, secret(strings.Join(kept, ""))))
				})
			}
		}
	}
}

// A finder reports where something stands in a text.
type finder = func(text string) [][]int

// occurrences finds part in any letter case, where accept agrees.
func occurrences(part string, accept func(text string, from, to int) bool) finder {
	return func(text string) (found [][]int) {
		for from := 0; part != "" && from+len(part) <= len(text); from++ {
			if to := from + len(part); strings.EqualFold(text[from:to], part) && accept(text, from, to) {
				found, from = append(found, []int{from, to}), to-1
			}
		}
		return found
	}
}

func wholeWords(part string) finder {
	return occurrences(part, func(text string, from, to int) bool { return !splitsWord(text, from) && !splitsWord(text, to) })
}

func anywhere(part string) finder {
	return occurrences(part, func(string, int, int) bool { return true })
}

func splitsWord(text string, at int) bool {
	inWord := func(c byte) bool { return strings.IndexByte(punctuation, c) < 0 }
	return 0 < at && at < len(text) && inWord(text[at-1]) && inWord(text[at])
}

// everywhere replaces what find reports in all private values.
func (s *search) everywhere(values []value, find finder, with string) (_ []value, changed bool) {
	values = slices.Clone(values)
	for i, v := range values {
		if !v.private() || s.slots[i].kind == boolKind {
			continue
		}
		replaced := v.replace(find, with)
		if s.slots[i].kind == numberKind {
			// A number goes whole or not at all, and 50.0 goes with 50.
			replaced = secret(jsonv.Key(json.Number(v.String()))).replace(find, with)
			if len(replaced) != 1 || replaced.private() || !jsonv.IsNumber(with) || !s.pool.admits(s.slots[i], with) {
				continue
			}
		}
		changed = changed || !slices.Equal(replaced, v)
		values[i] = replaced
	}
	return values, changed
}

// privateTokens lists the distinct private matches of unit, shortest first.
func (s *search) privateTokens(unit *regexp.Regexp) (tokens []string) {
	for i, v := range s.values {
		for _, part := range v {
			if part.private && s.slots[i].kind == textKind {
				tokens = append(tokens, unit.FindAllString(part.text, -1)...)
			}
		}
	}
	slices.SortFunc(tokens, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) })
	return slices.Compact(tokens)
}

// replaceWords gives each word one stand-in wherever it stands, which keeps what
// values have in common. Failing that, each occurrence gets its own.
func (s *search) replaceWords() {
	for _, w := range s.privateTokens(word) {
		s.lastLabel++
		candidates := s.pool.wordCandidates(w, len(s.slots)+s.lastLabel)
		if !s.replaceAll(wholeWords(w), candidates) && !s.replaceAll(anywhere(w), candidates) {
			s.replaceEach(wholeWords(w), candidates)
		}
	}
}

// replacePunctuation keeps a mark only if it is the first in a fixed order to work.
func (s *search) replacePunctuation() {
	candidates := append([]string{"", padding}, strings.Split(punctuation, "")...)
	for _, mark := range s.privateTokens(token) {
		if strings.Contains(punctuation, mark) && !s.replaceAll(anywhere(mark), candidates[:2]) {
			s.replaceEach(anywhere(mark), candidates)
		}
	}
}

func (s *search) replaceAll(find finder, candidates []string) bool {
	for _, candidate := range candidates {
		if values, changed := s.everywhere(s.values, find, candidate); !changed || s.budget < 0 || s.try(values) {
			return true
		}
	}
	return false
}

func (s *search) replaceEach(find finder, candidates []string) {
	for i := range s.values {
		for skip := 0; s.slots[i].kind == textKind && s.budget > 0; {
			before, found := s.values[i], false
			nth := func(n int) finder {
				return func(text string) [][]int {
					all := find(text)
					if n -= len(all); n < 0 && n+len(all) >= 0 {
						found = true
						return all[n+len(all):][:1]
					}
					return nil
				}
			}
			if before.replace(nth(skip), ""); !found {
				break
			}
			if !slices.ContainsFunc(candidates, func(c string) bool { return s.try(s.with(i, before.replace(nth(skip), c))) }) {
				skip++
			}
		}
	}
}

// fillAlike replaces all private words at once by filler of their length, for
// rules that compare lengths, or the starts or ends of words.
func (s *search) fillAlike() {
	words := s.privateTokens(word)
	for _, shape := range []func(pad, label string) string{
		func(pad, _ string) string { return pad + padding },
		func(pad, label string) string { return pad + label },
		func(pad, label string) string { return label + pad },
	} {
		values := s.values
		for n, w := range words {
			stand := shape(strings.Repeat(padding, utf8.RuneCountInString(w)-1), string(rune('a'+n%23)))
			values, _ = s.everywhere(values, wholeWords(w), stand)
		}
		if len(words) == 0 || s.try(values) {
			return
		}
	}
}
