package everyday_test

import (
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

func TestStarterRulesSpareEverydayWork(t *testing.T) {
	set := rules.NewSet(nil, starter.Rules()...)
	for _, run := range everyday.Runs() {
		for _, step := range repro.Play(set, run.Events) {
			t.Errorf("%s:%d is hit by %s: %.200s", run.Name, step.Index, step.Decision.Hits[0].Program.Name, step.Event.Describe())
		}
	}
}

// docs/everyday.md gives these figures.
func TestSize(t *testing.T) {
	calls, named := 0, map[string]bool{}
	for _, run := range everyday.Runs() {
		if named[run.Name] {
			t.Errorf("two sessions are named %s", run.Name)
		}
		named[run.Name] = true
		for _, e := range run.Events {
			if e.Op == event.Call {
				calls++
			}
		}
	}
	testkit.Equal(t, "calls and sessions", []int{calls, len(named)}, "[2669 121]")
}
