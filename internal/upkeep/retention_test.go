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

func TestRetentionGoesOnAfterTheClockIsPutBack(t *testing.T) {
	k, ctx := New(testkit.Store(t, t.TempDir()), capsule.NewKey, snapshot.Policy{}, prometheus.NewRegistry()), t.Context()
	testkit.OK(k.store.Update(ctx, func(tx *statecore.Tx) error {
		return tx.Retain(statecore.Retention{Namespace: "default", Seconds: 3600})
	}))
	ahead := 365 * 24 * time.Hour
	retention := k.retention(func() time.Time { return time.Now().Add(ahead) })
	testkit.OK(retention.Work(ctx))
	testkit.Must(k.store.Gate(ctx, "default", testkit.Event(testkit.Refund("A"))))
	ahead = 2 * time.Hour
	testkit.OK(retention.Work(ctx))
	v := testkit.Must(statecore.Read(ctx, k.store, func(v statecore.View) (statecore.Verification, error) { return v.Verify("default") }))
	testkit.Equal(t, "erased", v.Erased, 1)
}
