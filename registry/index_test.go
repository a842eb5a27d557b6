package registry

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/statecore"
)

func TestACensusAgreesWithAList(t *testing.T) {
	store, statuses := testkit.Store(t, t.TempDir()), []Status{Pending, Shadow, Held}
	var kept Census
	property.Check(t, func(r *rapid.T) {
		changes := rapid.SliceOfN(rapid.IntRange(0, 23), 0, 6).Draw(r, "changes")
		testkit.OK(store.Update(t.Context(), func(tx *statecore.Tx) error {
			for _, n := range changes {
				cid, status := fmt.Sprint(n/4), n%4
				if status == len(statuses) {
					testkit.OK(records.Remove(tx, cid))
					testkit.OK(lanes[Strangers].Remove(tx, cid))
				} else {
					testkit.OK(records.Set(tx, cid, record{Entry: Entry{Status: statuses[status]}}))
					testkit.OK(enqueue(tx, cid, false))
				}
			}
			return nil
		}))
		all, want := testkit.Must(statecore.Read(t.Context(), store, inOrderOfArrival)), map[Status]int{}
		for _, c := range all {
			want[c.Status]++
		}
		for _, c := range []*Census{&kept, {}} {
			testkit.OK(store.View(t.Context(), c.Update))
			for _, s := range statuses {
				if c.Capsules(s) != want[s] || c.Queued(Strangers) != len(all) {
					r.Fatalf("got %+v, want %v", c, want)
				}
			}
		}
	})
}

// BenchmarkCensus compares the first scrape of 100,000 capsules with a later one, after 100 have changed.
func BenchmarkCensus(b *testing.B) {
	store := testkit.Store(b, b.TempDir())
	save := func(n int) {
		testkit.OK(store.Update(b.Context(), func(tx *statecore.Tx) error {
			for i := range n {
				testkit.OK(records.Set(tx, fmt.Sprintf("%059d", i), record{Entry: Entry{Status: Shadow, Title: fmt.Sprintf("%280d", i)}}))
			}
			return nil
		}))
	}
	save(100_000)
	var c Census
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			c = Census{}
			testkit.OK(store.View(b.Context(), c.Update))
		}
	})
	b.Run("later", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			save(100)
			b.StartTimer()
			testkit.OK(store.View(b.Context(), c.Update))
		}
	})
}
