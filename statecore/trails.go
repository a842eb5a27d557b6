package statecore

import (
	"bytes"
	"context"
	"hash/maphash"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/blake3"
	"golang.org/x/sync/singleflight"

	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// How many of the recently active runs have their outlines in memory. A run that
// falls out is read again from the ledger at its next event.
const (
	maxCachedRuns  = 10_000
	maxCachedBytes = 80 << 20
	// Past crowdedBytes, abandoned runs are dropped. If that is not enough, all are
	// folded but the latest few, though each then has to unfold at its next event.
	crowdedBytes   = maxCachedBytes / 2
	abandonedAfter = time.Hour
	latestBytes    = 4 << 20
)

// A cachedTrail is what is kept of a run, without what its events carry. A [trailCache]'s owner adds to it, and anyone may read it.
type cachedTrail struct {
	rules.Outline
	// id tells it from any other reading of the same run.
	id     int64
	masked mask.Memory
	events atomic.Int64
	live   atomic.Bool // some event went through the gate
	// turn keeps the run still while a costly event is prepared. The writer never takes it.
	turn sync.RWMutex

	// These are the owner's alone.
	lastHash []byte
	// byEventID has the latest entry under each id that a client has given.
	byEventID map[eventKey]int64

	// These are under the cache's lock.
	bytes, besideOutline int
	// beforeFolding is the size that the outline goes back to when it is used.
	beforeFolding int
	used          time.Time
	cached        bool
	// trusted is unset while it may differ from the ledger as the owner sees that.
	trusted bool
}

type eventKey [16]byte

func eventKeyOf(eventID string) eventKey {
	sum := blake3.Sum256([]byte(eventID))
	return eventKey(sum[:])
}

var trailIDs atomic.Int64

func newCachedTrail() *cachedTrail { return &cachedTrail{id: trailIDs.Add(1)} }

func (t *cachedTrail) add(e *ledger.Event) {
	sent := e.AsSent()
	t.Add(sent, e.Decided())
	t.masked.Note(&sent)
	t.lastHash = bytes.Clone(e.Hash)
	if sent.Gate.Live {
		t.live.Store(true)
	}
	t.events.Add(1)
	if e.EventID != "" {
		if t.byEventID == nil {
			t.byEventID = map[eventKey]int64{}
		}
		t.byEventID[eventKeyOf(e.EventID)] = e.Seq
	}
}

// ownSize estimates the bytes of all but the outline.
func (t *cachedTrail) ownSize() int {
	const perRun, perEventID, perStandIn = 1000, 48, 80
	return perRun + perEventID*len(t.byEventID) + perStandIn*t.masked.Len()
}

func readTrail(r ledger.Reader, id ledger.RunID, before int64) (*cachedTrail, error) {
	t := newCachedTrail()
	for e, err := range r.RunEvents(id.Namespace, id.Name, before) {
		if err != nil {
			return nil, err
		}
		t.add(e)
	}
	return t, nil
}

// catchUp adds the events that t lacks. It fails if t has any that the ledger has lost, by a rollback
// or an erasure: its last is then no longer the ledger's event at the same place in the run.
func (t *cachedTrail) catchUp(r ledger.Reader, id ledger.RunID) (ok bool, _ error) {
	had := int(t.events.Load())
	ok = had == 0
	for e, err := range r.RunPage(id.Namespace, id.Name, max(had-1, 0), math.MaxInt32) {
		switch {
		case err != nil:
			return false, err
		case ok:
			t.add(e)
		case bytes.Equal(e.Hash, t.lastHash):
			ok = true
		default:
			return false, nil
		}
	}
	return ok, nil
}

// A trailCache has one owner, such as the writer, which alone calls get and record.
type trailCache struct {
	mu      sync.Mutex
	runs    *simplelru.LRU[ledger.RunID, *cachedTrail]
	bytes   int
	reading singleflight.Group

	// unfolded has the latest of the runs, each with its bytes. It folds those that leave it.
	unfolded      *simplelru.LRU[*cachedTrail, int]
	unfoldedBytes int

	// batches counts those that the writer has ended. A run is in the cache while it is written, so
	// one that is not there was last written by the batch in which it was dropped, at the latest.
	batches func() int64
	// dropped has that batch for the runs of each hash.
	dropped [1 << 12]int64
	seed    maphash.Seed
}

func newTrailCache(batches func() int64) *trailCache {
	c := &trailCache{batches: batches, seed: maphash.MakeSeed()}
	// NewLRU fails only for a size that is not positive.
	c.runs, _ = simplelru.NewLRU(maxCachedRuns, func(id ledger.RunID, t *cachedTrail) {
		c.bytes -= t.bytes
		t.cached = false
		c.unfolded.Remove(t)
		*c.lastDrop(id) = c.batches() + 1
	})
	c.unfolded, _ = simplelru.NewLRU(math.MaxInt32, func(t *cachedTrail, bytes int) {
		c.unfoldedBytes -= bytes
		if t.cached {
			t.beforeFolding = max(t.beforeFolding, t.Size())
			t.Fold()
			c.weigh(t, t.Size())
		}
	})
	return c
}

func (c *trailCache) lastDrop(id ledger.RunID) *int64 {
	return &c.dropped[maphash.Comparable(c.seed, id)%uint64(len(c.dropped))]
}

// find returns nil if the run is not at hand.
func (c *trailCache) find(id ledger.RunID) (_ *cachedTrail, trusted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, found := c.runs.Get(id)
	if !found {
		return nil, false
	}
	t.used = time.Now()
	if _, inUse := c.unfolded.Get(t); !inUse {
		c.resize(t, t.besideOutline) // it is about to unfold
	}
	return t, t.trusted
}

// get returns a run as r has it. If it must be read, it is read up to the given entry.
func (c *trailCache) get(r ledger.Reader, id ledger.RunID, before int64) (_ *cachedTrail, err error) {
	t, trusted := c.find(id)
	if trusted {
		return t, nil
	}
	if t != nil {
		if trusted, err = t.catchUp(r, id); err != nil {
			return nil, err
		}
	}
	if !trusted {
		if t, err = readTrail(r, id, before); err != nil {
			return nil, err
		}
	}
	size := t.ownSize()
	c.mu.Lock()
	defer c.mu.Unlock()
	t.trusted = true
	c.keep(id, t, size)
	return t, nil
}

// warm returns a run as it lately was, and reads it if need be, so that the writer does not have to.
func (c *trailCache) warm(ctx context.Context, db *ledger.DB, id ledger.RunID) (*cachedTrail, error) {
	if t, _ := c.find(id); t != nil {
		return t, nil
	}
	// It is not given up with one caller, or a run that takes longer than a hook waits would never be read.
	read := c.reading.DoChan(id.Namespace+"/"+id.Name, func() (any, error) {
		seen := c.batches()
		t, err := ledger.Read(context.WithoutCancel(ctx), db, func(r ledger.Reader) (*cachedTrail, error) {
			return readTrail(r, id, ledger.End)
		})
		if err != nil {
			return nil, err
		}
		size := t.ownSize()
		c.mu.Lock()
		defer c.mu.Unlock()
		if meanwhile, found := c.runs.Get(id); found {
			return meanwhile, nil
		}
		// If no write to it can have been under way, the writer need not look for one.
		t.trusted = *c.lastDrop(id) <= seen
		c.keep(id, t, size)
		return t, nil
	})
	select {
	case done := <-read:
		t, _ := done.Val.(*cachedTrail)
		return t, done.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *trailCache) keep(id ledger.RunID, t *cachedTrail, size int) {
	c.runs.Remove(id)
	// The names may be part of a large event's text, which must not be kept alive.
	c.runs.Add(ledger.RunID{Namespace: strings.Clone(id.Namespace), Name: strings.Clone(id.Name)}, t)
	t.cached, t.bytes = true, 0
	t.used = time.Now()
	c.resize(t, size)
}

func (c *trailCache) weigh(t *cachedTrail, outline int) {
	c.bytes -= t.bytes
	t.bytes = t.besideOutline + outline
	c.bytes += t.bytes
}

// resize counts a run as in use, and makes room for it.
func (c *trailCache) resize(t *cachedTrail, besideOutline int) {
	if !t.cached {
		return
	}
	t.besideOutline = besideOutline
	c.weigh(t, max(t.Size(), t.beforeFolding))
	before, _ := c.unfolded.Peek(t)
	c.unfolded.Add(t, t.bytes)
	c.unfoldedBytes += t.bytes - before
	c.makeRoom()
}

func (c *trailCache) makeRoom() {
	for c.bytes > crowdedBytes && c.oldestIsAbandoned() {
		c.runs.RemoveOldest()
	}
	for c.bytes > crowdedBytes && c.unfoldedBytes > latestBytes && c.unfolded.Len() > 1 {
		c.unfolded.RemoveOldest()
	}
	for c.bytes > maxCachedBytes && c.runs.Len() > 1 {
		c.runs.RemoveOldest()
	}
}

func (c *trailCache) oldestIsAbandoned() bool {
	_, oldest, found := c.runs.GetOldest()
	return found && time.Since(oldest.used) > abandonedAfter
}

func (c *trailCache) record(t *cachedTrail, e *ledger.Event) {
	t.add(e)
	size := t.ownSize()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resize(t, size)
}

// doubt has each run held against the ledger when it is next needed.
func (c *trailCache) doubt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.runs.Values() {
		t.trusted = false
	}
}

func (c *trailCache) remove(id ledger.RunID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runs.Remove(id)
	*c.lastDrop(id) = c.batches() + 1
}

func (c *trailCache) removeAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.runs.Purge()
	for i := range c.dropped {
		c.dropped[i] = c.batches() + 1
	}
}
