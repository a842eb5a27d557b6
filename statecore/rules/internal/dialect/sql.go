package dialect

import (
	"regexp"
	"strings"

	"cel.dev/cel-go/common/types/ref"
)

// sqlToken matches a comment, a string, a name with its qualifiers, or any one
// other character. What is left open runs to the end.
var sqlToken = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^'\\]|''|\\.)*'?|\$\$.*?(?:\$\$|$)|` +
	"(?:\"[^\"]*\"|`[^`]*`|\\[\\w[\\w ]*\\]|[\\w.#@\\x{80}-\\x{10FFFF}]+)+|\\S")

// sqlStatements splits SQL into statements that differ only where their meaning
// does: in lower case, without comments, with strings emptied and one space
// between tokens.
func sqlStatements(s *scope, args []string) ref.Val {
	s.spend(4 * len(args[0]))
	var statements, tokens []string
	for _, token := range append(sqlToken.FindAllString(args[0], -1), ";") {
		switch {
		case token == ";":
			if len(tokens) > 0 {
				statements, tokens = append(statements, strings.Join(tokens, " ")), nil
			}
		case strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"):
		case token[0] == '\'', strings.HasPrefix(token, "$$"):
			tokens = append(tokens, "''")
		default:
			tokens = append(tokens, strings.ReplaceAll(strings.ToLower(token), " ", "_"))
		}
	}
	return stringList(statements)
}
