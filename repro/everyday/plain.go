package everyday

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// plainWords is a model-written list of ordinary English and of the trade's own terms.
//
//go:embed plain.txt
var plainWords string

var plain = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsSeq(plainWords) {
		all[word] = true
	}
	return all
})

// Affixes that leave a word as ordinary as it was.
var (
	prefixes = []string{"", "un", "re", "non", "pre", "sub", "over", "mis"}
	suffixes = []string{"s", "es", "ed", "ing", "ly", "er", "ers", "est", "able", "ment", "ments", "ion", "ions", "ation", "ations", "ness", "ies", "ied", "ive", "al"}
)

// shortestStem keeps a short name from passing as a form of a still shorter word.
const shortestStem = 3

// IsPlain reports whether a word in lower case is plain English or a regular form of it.
func IsPlain(word string) bool {
	return isFormOf(word, func(stem string) bool { return plain()[stem] })
}

// IsOrdinary is [IsPlain] that also takes what [Knows] knows, the sessions' invented names included.
func IsOrdinary(word string) bool { return IsPlain(word) || isFormOf(word, Knows) }

func isFormOf(word string, known func(string) bool) bool {
	if known(word) {
		return true
	}
	isStem := func(stem string) bool { return len(stem) >= shortestStem && known(stem) }
	for _, prefix := range prefixes {
		rest, found := strings.CutPrefix(word, prefix)
		if found && slices.ContainsFunc(stems(rest), isStem) {
			return true
		}
	}
	return false
}

// stems returns a word, and all that it could be a form of.
func stems(word string) []string {
	all := []string{word}
	for _, suffix := range suffixes {
		stem, found := strings.CutSuffix(word, suffix)
		if !found || len(stem) < 2 {
			continue
		}
		all = append(all, stem, stem+"e")
		if strings.HasPrefix(suffix, "ie") {
			all = append(all, stem+"y")
		}
		if last := len(stem) - 1; stem[last] == stem[last-1] {
			all = append(all, stem[:last])
		}
	}
	return all
}

// IsWellKnown reports whether a name in lower case is one that many give to things of
// their own, such as prod or main. That is stricter than [Knows].
func IsWellKnown(name string) bool { return slices.Contains(wellKnownNames(), name) }

var wellKnownNames = sync.OnceValue(func() []string { return strings.Fields(wellKnown) })
