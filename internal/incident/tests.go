package incident

import (
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// keptTests has the tests that came with local rules, by the rules' names.
const keptTests table.Of[ruleTests] = ledger.AboutRun + "tests"

type ruleTests struct {
	Place
	Tests []ruletest.Example `json:"tests"`
}

// LookAlikes returns the healthy ones among a local rule's tests.
func LookAlikes(v statecore.View, rule string) ([][]event.Event, error) {
	kept, _, err := keptTests.Get(v, rule)
	return lookAlikes(kept.Tests), err
}

// RunTests tries a local rule, or a new version of one, on the tests that came with it.
func RunTests(v statecore.View, p *rules.Program) ([]ruletest.Result, error) {
	kept, _, err := keptTests.Get(v, p.Name)
	results := make([]ruletest.Result, len(kept.Tests))
	for i, test := range kept.Tests {
		results[i] = test.Result(p)
	}
	return results, err
}

// ForgetTests drops those of a rule that is being removed.
func ForgetTests(tx *statecore.Tx, rule string) error { return keptTests.Remove(tx, rule) }
