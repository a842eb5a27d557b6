package dialect

import (
	"regexp"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// These functions of the second dialect tell what the user has asked for from what they have only mentioned, or forbidden.

var (
	clauseEnd = regexp.MustCompile(`(?i)[.;!?](\s+|$)|\n|,? (but|except|apart from) |, (just|only) |\b(no|never ?mind), `)
	// A clause counts only up to such a word.
	refusal = regexp.MustCompile(`(?i)\b(not|never|no|without|keep|leave|spare|avoid|instead|dont|why)\b|n['’]t\b`)
	// english matches words that no sentence of it goes far without, and that few other languages have.
	english = regexp.MustCompile(`(?i)\b(the|and|this|that|it|with|my|our|you|please|what|why|how|can|should|from|of|fix|add|now)\b`)
	// A bare yes, a choice or a slash command may stand for any request, which the run does not show.
	standsForAny = regexp.MustCompile(`(?i)^\W*(y|yes|yep|yeah|ok|okay|sure|go|do (it|that|both|all)` +
		`|proceed|continue|approved?|lgtm|option|\d)\b` +
		`|^[/$]\w|<command-name>|go ahead`)
)

// How many of the user's messages are searched for a request, and how many bytes of each.
const (
	maxRequests = 50
	maxRequest  = 20_000
)

// clausesFor returns the clauses of a text that ask for what a pattern matches.
func (s *scope) clausesFor(source, text string) (clauses []string, _ error) {
	text = text[:min(len(text), maxRequest)]
	wanted, err := s.pattern(source, text)
	if err != nil || wanted.needles.ruleOut(text) {
		return nil, err
	}
	s.spend(2 * len(text))
	for _, clause := range clauseEnd.Split(text, -1) {
		if at := refusal.FindStringIndex(clause); at != nil {
			clause = clause[:at[0]]
		}
		if wanted.matches(clause) {
			clauses = append(clauses, clause)
		}
	}
	return clauses, nil
}

func wish(s *scope, args []string) ref.Val {
	last, _ := asked(s, nil).(types.String)
	clauses, err := s.clausesFor(args[0], string(last))
	if err != nil {
		return types.WrapErr(err)
	}
	return types.String(strings.Join(clauses, "\n"))
}

// unasked is true only where the user's words show that they have not asked for something. In doubt it is false.
func unasked(s *scope, args []string) ref.Val {
	last, _ := asked(s, nil).(types.String)
	latest := string(last[:min(len(last), maxRequest)])
	s.spend(4 * len(latest))
	if standsForAny.MatchString(latest) || !english.MatchString(latest) {
		return types.False
	}
	for message := range s.backward(s.Past.UserMessages(), maxRequests) {
		clauses, err := s.clausesFor(args[0], s.userWords(message))
		if err != nil {
			return types.WrapErr(err)
		}
		if len(clauses) > 0 {
			return types.False
		}
	}
	return types.True
}
