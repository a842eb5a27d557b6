package control

import (
	"testing"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
)

// Package settings cannot import the cycle, so it spells out the cycle's defaults.
func TestDefaultSettingsAreTheCyclesOwn(t *testing.T) {
	testkit.Equal(t, "defaults", CycleSettings(testkit.Must(settings.Load(t.TempDir(), nil))), immune.Settings{
		MinEvents: harness.DefaultMinEvents, RetestBudget: harness.DefaultBudget,
		Policy: registry.Policy{
			DailyEnforcements: registry.DefaultDailyEnforcements, StormRuns: registry.DefaultStormRuns,
			StrangerBytes: registry.DefaultStrangerBytes, StrangerRules: registry.DefaultStrangerRules,
		},
	})
}
