package immune_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Whichever candidate an operator chooses, its capsule must come about.
func TestEveryCandidateMakesACapsule(t *testing.T) {
	key := capsule.NewKey()
	for _, file := range testkit.Must(filepath.Glob("../../examples/cases/*.json")) {
		var story struct {
			Failing []event.Event
			Healthy [][]event.Event
		}
		testkit.OK(json.Unmarshal(testkit.Must(os.ReadFile(file)), &story))
		var history harness.Runs
		for i, events := range story.Healthy {
			history = append(history, event.Run{Name: fmt.Sprint("healthy ", i), Outcome: event.OK, Events: events})
		}
		failing := event.Run{Name: "failing", Outcome: event.Failed, Events: story.Failing}
		for _, c := range testkit.Must(learn.FromIncident(t.Context(), learn.Incident{Run: failing, Index: len(story.Failing) - 1}, history,
			nil)) {
			for _, r := range []*rules.Rule{&c.Rule, c.Patched} {
				if r == nil {
					continue
				}
				if _, err := immune.Build(t.Context(),
					immune.Recipe{Failure: testkit.Must(rules.Compile(*r)), Violation: &failing, History: history}, key); err != nil {
					t.Errorf("%s, %s as %s: %v", filepath.Base(file), r.Name, r.Action, err)
				}
			}
		}
	}
}
