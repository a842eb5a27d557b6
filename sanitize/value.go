package sanitize

import (
	"regexp"
	"slices"
	"strings"
)

// A value is what fills a slot for now. Each span of it is either a piece of
// the original or was taken from the pool, and only the pool's can leave.
// Nothing turns a private span public: it can only be cut, or replaced.
type value []span

type span struct {
	text    string
	private bool
}

func secret(s string) value { return value{{text: s, private: true}} }

func public(s string) value { return value{{text: s}} }

func (v value) private() bool {
	return slices.ContainsFunc(v, func(s span) bool { return s.private })
}

func (v value) size() (bytes int) {
	for _, s := range v {
		bytes += len(s.text)
	}
	return bytes
}

func (v value) String() string {
	if len(v) == 1 {
		return v[0].text
	}
	var b strings.Builder
	b.Grow(v.size())
	for _, s := range v {
		b.WriteString(s.text)
	}
	return b.String()
}

// split cuts the private spans into the matches of unit.
func (v value) split(unit *regexp.Regexp) (pieces value) {
	for _, s := range v {
		if !s.private {
			pieces = append(pieces, s)
			continue
		}
		for _, text := range unit.FindAllString(s.text, -1) {
			pieces = append(pieces, span{text, true})
		}
	}
	return pieces
}

// joined merges neighbouring private spans, so that words in them are whole again.
func (v value) joined() (out value) {
	for len(v) > 0 {
		n := 1
		for n < len(v) && v[0].private && v[n].private {
			n++
		}
		out = append(out, span{v[:n].String(), v[0].private})
		v = v[n:]
	}
	return out
}

// An edit gives stretches of private text over to the pool's.
type edit struct {
	find finder
	with string
	// respelled, if set, picks the stretches that get with in upper case.
	respelled func(stretch string) bool
}

func (v value) apply(e edit) (out value) {
	for _, s := range v {
		var stretches [][2]int
		if s.private {
			stretches = e.find(s.text)
		}
		from := 0
		for _, at := range stretches {
			if at[0] > from {
				out = append(out, span{s.text[from:at[0]], true})
			}
			with := e.with
			if e.respelled != nil && e.respelled(s.text[at[0]:at[1]]) {
				with = strings.ToUpper(with)
			}
			out = append(out, span{text: with})
			from = at[1]
		}
		if from < len(s.text) || len(stretches) == 0 {
			out = append(out, span{s.text[from:], s.private})
		}
	}
	return out
}

// A word is a run of anything but ASCII punctuation and white space. Those
// marks are the only characters that can stay without being written in the rule.
const (
	punctuation = " -/._:,;=\n\"'$~*|&><(){}[]@#+%?!^`\\\t\r"
	wordClass   = "[^[:punct:] \t\r\n]"
)

var (
	word  = regexp.MustCompile(wordClass + `+`)
	mark  = regexp.MustCompile("[[:punct:] \t\r\n]")
	token = regexp.MustCompile(`(?s)` + wordClass + `+|.`)
	chunk = regexp.MustCompile(`\s*\S+|\s+`)
	line  = regexp.MustCompile(`.*\n|.+`)
)

// A finder reports where something stands in a text.
type finder func(text string) [][2]int

// anywhere finds part in any letter case.
func anywhere(part string) finder {
	return occurrences(part, func(string, int) bool { return true })
}

// wholeWords finds part in any letter case, unless it starts or ends within a word.
func wholeWords(part string) finder {
	inWord := func(c byte) bool { return strings.IndexByte(punctuation, c) < 0 }
	return occurrences(part, func(text string, at int) bool {
		return at == 0 || at == len(text) || !inWord(text[at-1]) || !inWord(text[at])
	})
}

func occurrences(part string, isEdge func(text string, at int) bool) finder {
	return func(text string) (found [][2]int) {
		for from := 0; part != "" && from+len(part) <= len(text); from++ {
			if to := from + len(part); strings.EqualFold(text[from:to], part) && isEdge(text, from) && isEdge(text, to) {
				found = append(found, [2]int{from, to})
				from = to - 1
			}
		}
		return found
	}
}

// nth narrows find to one occurrence, counted from 0 over the texts that it is given in turn.
func (find finder) nth(n int) finder {
	return func(text string) [][2]int {
		all, skip := find(text), n
		n -= len(all)
		if skip < 0 || skip >= len(all) {
			return nil
		}
		return all[skip : skip+1]
	}
}
