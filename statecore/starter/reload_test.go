package starter_test

import (
	"testing"

	"github.com/thymus-network/thymus/statecore/rules"
)

func TestReloadedRulesJudgeAlike(t *testing.T) {
	for _, x := range examples() {
		compiled := ruleNamed(t, x.Rule)
		reloaded := must(rules.Reload(compiled.Rule))
		if err := x.Check(reloaded); err != nil {
			t.Errorf("%s: %s: %v", x.Rule, x.Name, err)
		}
		want, got := rules.NewSet(nil, compiled).KeyScheme(), rules.NewSet(nil, reloaded).KeyScheme()
		if got != want {
			t.Errorf("%s files calls under %q, want %q", x.Rule, got, want)
		}
	}
}
