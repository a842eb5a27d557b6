package immune

import (
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
)

func TestRetentionGoesOnAfterTheClockIsPutBack(t *testing.T) {
	s, ctx := New(testkit.Store(t, t.TempDir()), capsule.NewKey(), Settings{}), t.Context()
	testkit.OK(s.Store.Update(ctx, func(tx *statecore.Tx) error {
		return tx.Retain(statecore.Retention{Namespace: "default", Seconds: 3600})
	}))
	ahead := 365 * 24 * time.Hour
	retention := s.retention(func() time.Time { return time.Now().Add(ahead) })
	testkit.OK(retention.Work(ctx))
	testkit.Must(s.Store.Gate(ctx, "default", testkit.Event(testkit.Refund("A"))))
	ahead = 2 * time.Hour
	testkit.OK(retention.Work(ctx))
	v := testkit.Must(statecore.Read(ctx, s.Store, func(v statecore.View) (statecore.Verification, error) { return v.Verify("default") }))
	testkit.Equal(t, "erased", v.Erased, 1)
}
