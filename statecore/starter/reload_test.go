package starter_test

import (
	"slices"
	"testing"

	"github.com/thymus-network/thymus/statecore/rules"
)

// The catalogue's rules are reloaded, which skips the check of their types.
func TestCompiledRulesJudgeAlike(t *testing.T) {
	for _, e := range entries() {
		compiled := must(rules.Compile(e.Rule))
		for _, x := range e.Examples {
			if err := x.Check(compiled); err != nil {
				t.Errorf("%s: %s: %v", x.Rule, x.Name, err)
			}
		}
		want, got := rules.NewSet(nil, compiled).KeyScheme(), rules.NewSet(nil, e.Program).KeyScheme()
		if got != want {
			t.Errorf("%s files calls under %q, want %q", e.Rule.Name, got, want)
		}
	}
}

// The gate passes over a rule whose programs a call does not run, and Explain never does.
func TestNoRuleIsPassedOverThatWouldMatch(t *testing.T) {
	for _, e := range entries() {
		for _, x := range e.Examples {
			if x.Command == "" {
				continue
			}
			hits := everything.Judge(x.Events[0], new(rules.Trail), emptyWorld{}).Hits
			for _, p := range everything.Programs() {
				judged := slices.ContainsFunc(hits, func(h rules.Hit) bool { return h.Program == p })
				if why := p.Explain(x.Events[0], new(rules.Trail), emptyWorld{}); why.Match != judged {
					t.Errorf("%s on %q: the gate says %v", p.Name, x.Command, judged)
				}
			}
		}
	}
}
