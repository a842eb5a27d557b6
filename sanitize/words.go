package sanitize

import (
	"regexp"
	"strings"
)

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
				found, from = append(found, [2]int{from, to}), to-1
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
