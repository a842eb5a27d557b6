package upkeep

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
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
	return testkit.Must(statecore.Read(t.Context(), k.store,
		func(v statecore.View) (statecore.Verification, error) { return v.Verify("default") })).Erased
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

const day = 24 * time.Hour

// passAt does a pass as a new process would, whose clock is some way ahead.
func passAt(t *testing.T, k *Keeper, ahead time.Duration) {
	testkit.OK(k.retention(func() time.Time { return time.Now().Add(ahead) }).Work(t.Context()))
}

func TestAClockFarAheadFromTheStartErasesNothing(t *testing.T) {
	for _, passedBefore := range []bool{false, true} {
		k, ctx := retaining(t), t.Context()
		testkit.OK(k.store.Update(ctx, func(tx *statecore.Tx) error {
			return tx.Retain(statecore.Retention{Namespace: "default", Seconds: int64(30 * day / time.Second)})
		}))
		testkit.Must(k.store.Gate(ctx, "default", testkit.Event(testkit.Refund("A"))))
		if passedBefore {
			passAt(t, k, 0)
		}
		for days := range time.Duration(10) {
			passAt(t, k, (3650+days)*day)
		}
		testkit.Equal(t, "erased while the clock is wrong", erased(t, k), 0)
		feed := testkit.Must(alerts.Subscribe(ctx, k.store, alerts.Subscription{}))
		raised := testkit.Must(feed.Next(ctx))
		testkit.Equal(t, "alerts", []any{len(raised), raised[0].Kind}, "[1 retention]")

		for days := range time.Duration(30) {
			passAt(t, k, days*day)
		}
		testkit.Equal(t, "erased before its time, once it is right", erased(t, k), 0)
		passAt(t, k, 31*day)
		testkit.Equal(t, "erased in its time", erased(t, k), 1)
	}
}

func TestALongGapIsMadeUpFor(t *testing.T) {
	start := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	lagAfter := func(days ...time.Duration) time.Duration {
		r := trustedTime{start, start}
		for _, d := range days {
			r, _ = r.advance(start.Add(d*day), usualGap)
		}
		return r.Wall.Sub(r.Believed) / day
	}
	testkit.Equal(t, "in daily use", int(lagAfter(1, 2, 3)), 0)
	testkit.Equal(t, "after a weekend", int(lagAfter(3)), 3)
	testkit.Equal(t, "three days later", int(lagAfter(3, 4, 5, 6)), 0)
	testkit.Equal(t, "in weekly use", int(lagAfter(7, 14, 21, 28)), 7)
	testkit.Equal(t, "after a start in the distant past", int(lagAfter(1, -20000, 2)), 0)
}

func TestRetentionRunsWithNoNode(t *testing.T) {
	k, ctx := retaining(t), t.Context()
	testkit.Must(k.Retain(ctx, statecore.Retention{Namespace: "default", Seconds: 1}, false))
	testkit.Must(k.store.Gate(ctx, "default", testkit.Event(testkit.Refund("A"))))
	testkit.Eventually(t, "the erasure", func() bool {
		testkit.OK(k.ApplyDueRetention(ctx))
		return erased(t, k) == 1
	})
}
