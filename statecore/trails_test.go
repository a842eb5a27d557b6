package statecore

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// keepRuns adds runs that each count for a megabyte beside their outlines.
func keepRuns(c *trailCache, name string, count int) (ids []ledger.RunID) {
	for n := range count {
		id, trail := ledger.RunID{Name: fmt.Sprint(name, n)}, newCachedTrail()
		for seq := range int64(100) {
			call := &ledger.Event{Sent: event.Event{Op: event.Call, Tool: "Read"}, Decision: rules.Allow}
			call.Seq = seq + 1
			trail.add(call)
		}
		c.keep(id, trail, 1<<20)
		ids = append(ids, id)
	}
	return ids
}

func countFolded(c *trailCache) int { return c.runs.Len() - c.unfolded.Len() }

func TestRunsAreFoldedOnlyForWantOfRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newTrailCache(func() int64 { return 0 })
		keepRuns(c, "early", 20)
		if folded := countFolded(c); folded != 0 {
			t.Errorf("%d of 20 runs are folded, with room to spare", folded)
		}

		keepRuns(c, "crowd", 50)
		if kept, folded := c.runs.Len(), countFolded(c); kept != 70 || folded != 67 {
			t.Errorf("%d runs are kept and %d folded, want 70 and 67", kept, folded)
		}

		// The crowd has gone, and must not keep those who come later folding each other.
		time.Sleep(abandonedAfter + time.Second)
		for _, id := range keepRuns(c, "late", 20) {
			if trail, _ := c.runs.Peek(id); !c.unfolded.Contains(trail) {
				t.Errorf("%s is folded, beside abandoned runs", id.Name)
			}
		}
	})
}

func TestARunInUseCountsWithItsUnfoldedSize(t *testing.T) {
	c := newTrailCache(func() int64 { return 0 })
	id := keepRuns(c, "run", 1)[0]
	unfolded := c.bytes
	c.unfolded.Purge()
	folded := c.bytes
	c.find(id)
	if folded >= unfolded || c.bytes != unfolded {
		t.Errorf("a run of %d bytes counts %d when folded, and %d when it is asked for again", unfolded, folded, c.bytes)
	}
}
