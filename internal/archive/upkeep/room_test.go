package upkeep

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

func TestTheBoundIsKeptAsResultsComeAndDaysPass(t *testing.T) {
	ctx, store := t.Context(), testkit.Store(t, t.TempDir())
	k := New(store, capsule.NewKey, snapshot.Policy{}, prometheus.NewRegistry())
	now, ttl := time.Now(), uint64(1)
	testkit.Must(store.Commit(ctx, "default", statecore.Terms{},
		statecore.Write{Event: testkit.Event("op: put, type: t, id: x"), Meta: ledger.Meta{TTL: &ttl}}))
	used := func() int64 {
		testkit.OK(k.keepWithinBound(ctx, now))
		return testkit.Must(statecore.Read(ctx, store, func(v statecore.View) (statecore.Usage, error) {
			return v.UsageSince(statecore.Usage{})
		})).Bytes
	}
	work := func() {
		call := testkit.Must(store.Gate(ctx, "default", testkit.Event("op: call, run: r, tool: Read")))
		testkit.OK(store.Report(ctx, "default", call.Seq, event.Event{Op: event.Result, Result: rand.Text(), Returned: true}))
	}
	const bound = 2000
	for range 30 {
		work()
	}
	testkit.Equal(t, "with no bound, all is kept", used() > 2*bound, true)
	testkit.Must(k.Bound(ctx, statecore.Bound{ResultBytes: bound}, false))
	for range 30 {
		work()
		if n := used(); n > bound || n < bound/2 {
			t.Fatalf("the results take %d bytes", n)
		}
	}

	swept := func(later time.Duration) bool {
		now = now.Add(later)
		used()
		return testkit.Must(statecore.ReadLedger(ctx, store, func(r ledger.Reader) (bool, error) { return r.IsErased("default", 1) }))
	}
	const day = 24 * time.Hour
	testkit.Equal(t, "after a jump of a year", swept(365*day), false)
	testkit.Equal(t, "as days pass", []bool{swept(day), swept(day), swept(day), swept(day)}, "[false false false true]")
}
