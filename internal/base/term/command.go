package term

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command writes words so that they can be pasted into a shell.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			quoted[i] = "''" // only a NUL cannot be quoted, and no program could be given one
		}
	}
	return strings.Join(quoted, " ")
}
