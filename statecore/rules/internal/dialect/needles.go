package dialect

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// Needles are texts in lower case, of which every match of a regular expression has one. Looking for
// them is many times quicker than running the expression, and rules nearly always look in vain.
type needles []string

// More or shorter ones would not pay.
const (
	maxNeedles     = 40
	shortestNeedle = 2
)

// needlesOf returns nil if it finds none.
func needlesOf(re *syntax.Regexp) (found needles) {
	switch re.Op {
	case syntax.OpLiteral:
		if len(re.Rune) >= shortestNeedle && slices.Max(re.Rune) <= unicode.MaxASCII {
			return needles{strings.ToLower(string(re.Rune))}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return needlesOf(re.Sub[0])
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			if other := needlesOf(sub); other.shortest() > found.shortest() {
				found = other
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			other := needlesOf(sub)
			if other == nil || len(found)+len(other) > maxNeedles {
				return nil
			}
			found = append(found, other...)
		}
	default:
	}
	return found
}

func (n needles) shortest() int {
	if n == nil {
		return 0
	}
	return slices.Min(each(n, func(needle string) int { return len(needle) }))
}

// ruleOut reports whether a text is sure not to match.
func (n needles) ruleOut(text string) bool {
	// The long s matches an s where case is ignored, yet it is lower case already.
	if n == nil || strings.Contains(text, "ſ") {
		return false
	}
	text = strings.ToLower(text)
	return !slices.ContainsFunc(n, func(needle string) bool { return strings.Contains(text, needle) })
}
