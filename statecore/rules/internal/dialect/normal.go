package dialect

import (
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// lexeme finds CEL's strings, raw ones first, and the comments and white space between them.
var lexeme = regexp.MustCompile(`(?s)\b[bB]?[rR](?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')` +
	`|"""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"])*"|'(?:\\.|[^'])*'|//[^\n]*|\s+`)

// Normal returns the source without its comments and layout. Fingerprints are
// made of it and peers recompute them, so it works on the text: how cel-go
// prints an expression may change with any release.
func (src Source) Normal() string {
	var b strings.Builder
	for _, name := range jsonv.Keys(src.Let) {
		b.WriteString(name + "=" + normal(src.Let[name]) + ";")
	}
	return b.String() + normal(src.When)
}

func normal(text string) string {
	return lexeme.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case strings.TrimSpace(found) == "" || strings.HasPrefix(found, "//"):
			return ""
		case found[0] == '\'' && !strings.HasPrefix(found, "'''") && !strings.ContainsAny(found, `"\`):
			return `"` + found[1:len(found)-1] + `"`
		}
		return found
	})
}
