package upkeep

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// retaining returns a keeper of a store that keeps payloads for an hour.
func retaining(t *testing.T) *Keeper {
	k := New(testkit.Store(t, t.TempDir()), capsule.NewKey, snapshot.Policy{}, prometheus.NewRegistry())
	testkit.OK(k.store.Update(t.Context(), func(tx *statecore.Tx) error {
		return tx.Retain(statecore.Retention{Namespace: "default", Seconds: 3600})
	}))
	return k
}

func erased(t *testing.T, k *Keeper) int64 {
	return testkit.Must(statecore.Read(t.Context(), k.store, func(v statecore.View) (statecore.Verification, error) { return v.Verify("default") })).Erased
}

func TestRetentionGoesOnAfterTheClockIsPutBack(t *testing.T) {
	k, ctx := retaining(t), t.Context()
	ahead := 365 * 24 * time.Hour
	retention := k.retention(func() time.Time { return time.Now().Add(ahead) })
	testkit.OK(retention.Work(ctx))
	testkit.Must(k.store.Gate(ctx, "default", testkit.Event(testkit.Refund("A"))))
	ahead = 2 * time.Hour
	testkit.OK(retention.Work(ctx))
	testkit.Equal(t, "erased", erased(t, k), 1)
}

func TestAJumpAheadErasesNothingAtOnce(t *testing.T) {
	k, ctx := retaining(t), t.Context()
	var ahead time.Duration
	retention := k.retention(func() time.Time { return time.Now().Add(ahead) })
	testkit.Must(k.store.Gate(ctx, "default", testkit.Event(testkit.Refund("A"))))
	for _, ahead = range []time.Duration{0, 365 * 24 * time.Hour, 0} {
		testkit.OK(retention.Work(ctx))
	}
	testkit.Equal(t, "erased", erased(t, k), 0)
}
