package statecore

import (
	"context"
	"hash/maphash"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/thymus-network/thymus/statecore/ledger"
)

// How much of what was lately got by id is kept decoded.
const (
	maxCachedObjects     = 20_000
	maxCachedObjectBytes = 8 << 20 // as stored
)

// An objectCache holds only current versions. A write takes its object out before
// it is committed, and a reader may put one in only if no write to it can have
// been under way since the reader began.
type objectCache struct {
	mu      sync.Mutex
	objects *simplelru.LRU[ledger.ObjectKey, storedObject]
	bytes   int
	// written has the last batch that wrote any object of each hash.
	written [1 << 12]int64
	seed    maphash.Seed
}

// A storedObject is a version, and what the cache must know of it.
type storedObject struct {
	Object
	expires int64
	bytes   int
}

func newObjectCache() *objectCache {
	c := &objectCache{seed: maphash.MakeSeed()}
	// NewLRU fails only for a size that is not positive.
	c.objects, _ = simplelru.NewLRU(maxCachedObjects, func(_ ledger.ObjectKey, o storedObject) { c.bytes -= o.bytes })
	return c
}

func (c *objectCache) lastWrite(of ledger.ObjectKey) *int64 {
	return &c.written[maphash.Comparable(c.seed, of)%uint64(len(c.written))]
}

func (c *objectCache) get(of ledger.ObjectKey) (storedObject, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.objects.Get(of)
}

// add takes an object that was read after the given batch had ended.
func (c *objectCache) add(of ledger.ObjectKey, o storedObject, batch int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if *c.lastWrite(of) > batch || o.bytes > maxCachedObjectBytes/64 || c.objects.Contains(of) {
		return
	}
	c.objects.Add(of, o)
	c.bytes += o.bytes
	for c.bytes > maxCachedObjectBytes {
		c.objects.RemoveOldest()
	}
}

func (c *objectCache) drop(of ledger.ObjectKey, batch int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects.Remove(of)
	*c.lastWrite(of) = batch
}

func (c *objectCache) dropAll(batch int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects.Purge()
	for i := range c.written {
		c.written[i] = batch
	}
}

// Object is [View.Object] at this moment, and much quicker for one that is read
// often. Its body, tags and parents are shared, and must not be changed.
func (s *Store) Object(ctx context.Context, ns, id string) (Object, error) {
	batch := s.db.Batches()
	if o, known := s.objects.get(ledger.ObjectKey{Namespace: ns, ID: id}); known && o.expires >= ledger.Nanos(s.db.Now()) {
		return o.Object, nil
	}
	put, err := ReadLedger(ctx, s, func(r ledger.Reader) (*ledger.Event, error) { return r.CurrentPut(ns, id) })
	o, err := foundObject(put, err)
	if err != nil {
		return o, err
	}
	// The request's own strings could keep much more alive.
	s.objects.add(ledger.ObjectKey{Namespace: o.Namespace, ID: o.ID}, storedObject{o, put.Expires(), put.Size}, batch)
	return o, nil
}
