package alias

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// IsGlob reports whether pattern can fit more than one name.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?") }

// MatchAny reports whether name fits one of the patterns, in which * stands
// for any text and ? for one character. Unlike path.Match, * crosses slashes.
func MatchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return match(pattern, name) })
}

func match(pattern, name string) bool {
	p, n := 0, 0
	afterStar, starEnd := -1, 0 // where to resume if the latest * must take more
	for n < len(name) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar, starEnd = p, n
		case p < len(pattern) && pattern[p] == '?':
			_, size := utf8.DecodeRuneInString(name[n:])
			p, n = p+1, n+size
		case p < len(pattern) && pattern[p] == name[n]:
			p, n = p+1, n+1
		case afterStar >= 0:
			_, size := utf8.DecodeRuneInString(name[starEnd:])
			starEnd += size
			p, n = afterStar, starEnd
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
