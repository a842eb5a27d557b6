package dialect

import (
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"
)

func TestNeedlesNeverRuleOutAMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	joined := func(parts ...string) string {
		var b strings.Builder
		for range 1 + random.IntN(6) {
			b.WriteString(parts[random.IntN(len(parts))])
		}
		return b.String()
	}
	ruledOut := 0
	for range 3000 {
		source := joined("ab", "ks", "Ab", "(?i)", "|", "(ab|ks)", "(sk)?", "(ba)+", "(ab)*", "(ks){0,2}", ".", "^", "$", "[ab]", "éa")
		tree, err := syntax.Parse(source, syntax.Perl)
		if err != nil {
			continue
		}
		re, found := regexp.MustCompile(source), needlesOf(tree)
		for range 30 {
			text := joined("a", "b", "ab", "AB", "ks", "sk", "\u212a", "ſ", "É", "é", "\xff")
			if found.ruleOut(text) {
				ruledOut++
				if re.MatchString(text) {
					t.Fatalf("%q matches %q, which has none of %q", source, text, found)
				}
			}
		}
	}
	if ruledOut < 10_000 {
		t.Errorf("only %d texts were ruled out", ruledOut)
	}
}
