package everyday

import (
	"regexp"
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
const wellKnown = `prod production live stage staging test testing dev development local localhost main master trunk origin upstream
	default public private admin root all kube-system kube-public worktree worktrees workspace workspaces desktop documents downloads
	0.0.0.0 127.0.0.1 169.254.169.254 github.com gitlab.com amazonaws.com googleapis.com example.com
	128 255 256 365 401 403 404 409 429 443 502 503 504 512 644 666 755 777 1024 2048 3306 3600 4096 5432 6379 8080 65535 86400`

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
	for word := range strings.FieldsSeq(wellKnown) {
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
