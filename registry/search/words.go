package search

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

const maxWord = 64 // bytes; what is longer is a hash or a blob

// filler says nothing of a failure.
var filler = strings.Fields("a an and are as at be by for from has have i in is it its my of on or that the this to was were with")

// distinctWords returns the first words of some texts that are worth looking up, in lower case.
func distinctWords(most int, texts ...string) (found []string) {
	seen := map[string]bool{}
	for _, text := range texts {
		for word := range words(text) {
			word = strings.ToLower(word)
			if seen[word] || len(word) > maxWord || slices.Contains(filler, word) {
				continue
			}
			seen[word], found = true, append(found, word)
			if len(found) == most {
				return found
			}
		}
	}
	return found
}

// words yields runs of letters and digits, and then the parts of one like writeFile or HTTPError.
// Scripts that are written without spaces go a character at a time.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		between := func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }
		for run := range strings.FieldsFuncSeq(text, between) {
			letters, start := []rune(run), 0
			if !slices.ContainsFunc(letters, unspaced) && !yield(run) {
				return
			}
			for i := 1; i <= len(letters); i++ {
				if i == len(letters) || startsPart(letters, i) {
					if !yield(string(letters[start:i])) {
						return
					}
					start = i
				}
			}
		}
	}
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func startsPart(letters []rune, i int) bool {
	before, here := letters[i-1], letters[i]
	lowerNext := i+1 < len(letters) && unicode.IsLower(letters[i+1])
	return unspaced(before) || unspaced(here) || unicode.IsUpper(here) && (unicode.IsLower(before) || lowerNext)
}
