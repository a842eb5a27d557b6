package starter_test

import (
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
