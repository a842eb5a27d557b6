package everyday

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/shell"
)

// Knows reports whether a word, in any letter case, is common property: the sessions
// have it, or it is a well-known name. A rule that spells it gives nothing away.
func Knows(word string) bool { return words()[strings.ToLower(word)] }

// wellKnown has what the sessions stay away from, and rules are often about.
var wellKnown = strings.Fields(`prod production live stage staging test testing dev development local localhost main master trunk
	origin upstream default public private admin root all kube-system kube-public worktree worktrees workspace workspaces
	desktop documents downloads 0.0.0.0 127.0.0.1 169.254.169.254 github.com gitlab.com amazonaws.com googleapis.com example.com
	128 255 256 365 401 403 404 409 429 443 502 503 504 512 644 666 755 777 1024 2048 3306 3600 4096 5432 6379 8080 65535 86400`)

var (
	compoundWord = regexp.MustCompile(`\w+(?:[.-]\w+)*`)
	plainWord    = regexp.MustCompile(`[a-z]+`)
)

var words = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{}
	learn := func(text string) {
		text = strings.ToLower(text)
		for _, word := range append(compoundWord.FindAllString(text, -1), plainWord.FindAllString(text, -1)...) {
			// A number that a session happens to have is no less private elsewhere.
			if strings.Trim(word, "0123456789.") != "" {
				known[word] = true
			}
		}
	}
	for _, run := range Runs() {
		for _, e := range run.Events {
			learn(textOf(e))
		}
	}
	learn(strings.Join(shell.Words(), " "))
	for _, word := range wellKnown {
		known[word] = true
	}
	return known
})

func textOf(e event.Event) string {
	var b strings.Builder
	for _, v := range jsonv.Walk([]any{e.Args, e.Result, e.Error, e.Text}) {
		if text, isText := v.(string); isText {
			b.WriteString(text + "\n")
		}
	}
	return b.String()
}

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
	suffixes = strings.Fields("s es ed ing ly er ers est able ment ments ion ions ation ations ness ies ied ive al")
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
func IsWellKnown(name string) bool { return slices.Contains(wellKnown, name) }
