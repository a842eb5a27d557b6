package statecore

import (
	"math"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// How much of the recently active runs is kept decoded. A run that falls out is
// read again from the ledger at its next event.
const (
	maxCachedRuns  = 10_000
	maxCachedBytes = 64 << 20 // as stored
)

type runID struct{ ns, name string }

type cachedTrail struct {
	rules.Trail
	masked mask.Memory
	bytes  int
	cached bool
	live   bool // some event went through the gate
}

type trailCache struct {
	runs  *simplelru.LRU[runID, *cachedTrail]
	bytes int
}

func newTrailCache() *trailCache {
	c := new(trailCache)
	// NewLRU fails only for a size that is not positive.
	c.runs, _ = simplelru.NewLRU(maxCachedRuns, func(_ runID, t *cachedTrail) { c.bytes, t.cached = c.bytes-t.bytes, false })
	return c
}

// get returns a run's trail. If it must be read, it is read up to the given entry.
func (c *trailCache) get(v View, ns, name string, before int64) (*cachedTrail, error) {
	if t, ok := c.runs.Get(runID{ns, name}); ok {
		return t, nil
	}
	t := new(cachedTrail)
	for stored, err := range v.runEvents(ns, name, before) {
		if err != nil {
			return nil, err
		}
		sent, d := stored.decided(stored.seq)
		c.record(t, sent, d, stored.bytes)
	}
	c.runs.Add(runID{ns, name}, t)
	c.bytes, t.cached = c.bytes+t.bytes, true
	return t, nil
}

func (c *trailCache) record(t *cachedTrail, sent event.Event, d rules.Decision, bytes int) {
	t.Record(sent, d)
	t.masked.Note(&sent)
	t.live = t.live || sent.Gate.Live
	t.bytes += bytes
	if t.cached {
		c.bytes += bytes
	}
	for c.bytes > maxCachedBytes && c.runs.Len() > 1 {
		c.runs.RemoveOldest()
	}
}

// wholeRun is the bound that reads a run to its end.
const wholeRun = math.MaxInt64
