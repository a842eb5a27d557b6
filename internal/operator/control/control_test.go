package control

import (
	"context"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/config/datadir"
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

func TestAnOperationWaitsForTheRetestThatItQueues(t *testing.T) {
	receive := func(s *Service, ctx context.Context, sealed *capsule.Sealed) (registry.Entry, error) {
		return s.Registry.Receive(ctx, sealed)
	}
	op := define("test/receive", receive)
	t.Cleanup(func() {
		delete(routes, "POST "+Prefix+op.name)
		delete(types, "POST "+Prefix+op.name)
	})
	client := testkit.Must(Connect(t.Context(), datadir.Dir(t.TempDir()), Create))
	defer client.Close()

	queued := testkit.Must(op.Call(t.Context(), client, testkit.Variant(1, capsule.NewKey())))
	testkit.Equal(t, "the status that the work left", queued.Status, registry.Pending)
	stored := testkit.Must(client.local.Registry.Get(t.Context(), queued.CID))
	testkit.Equal(t, "the verdict on return", stored.Verdict, capsule.Untested)
	testkit.Equal(t, "nothing waits", testkit.Must(client.local.Registry.Settled(t.Context())), true)
}
