package statecore

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"hash/maphash"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// An Object is one version of a piece of agent state. Rules know an object by
// its type and id; a reader gives the id alone, and gets whichever was put last.
type Object struct {
	ID         string            `json:"id"`
	Namespace  string            `json:"ns"`
	Type       string            `json:"type"`
	Body       any               `json:"body"`
	Tags       map[string]string `json:"tags"`
	TTL        *uint64           `json:"ttl_seconds"`
	Parents    []string          `json:"parents"`
	Commit     string            `json:"commit"` // the hash of its ledger entry
	PrevCommit string            `json:"prev_commit,omitempty"`
	Time       time.Time         `json:"ts"`
	Seq        int64             `json:"commit_seq"`
	Cause      *ledger.Cause     `json:"cause,omitempty"`
}

var errNoObject = fmt.Errorf("object %w", ErrNotFound)

func objectOf(stored *ledger.Event) Object {
	put := cmp.Or(stored.Patched, &stored.Sent)
	o := Object{
		ID: put.ID, Namespace: stored.Namespace, Type: put.Type, Body: put.Body, Tags: put.Tags,
		TTL: stored.TTL, Parents: append([]string{}, stored.Parents...), Cause: stored.Cause,
		Commit: hex.EncodeToString(stored.Hash), PrevCommit: stored.PrevCommit, Time: stored.Written(), Seq: stored.Seq,
	}
	if o.Tags == nil {
		o.Tags = map[string]string{}
	}
	return o
}

// foundObject is objectOf for what a query has found, which may be nothing.
func foundObject(put *ledger.Event, err error) (Object, error) {
	if err != nil {
		return Object{}, err
	}
	if put == nil {
		return Object{}, errNoObject
	}
	return objectOf(put), nil
}

// Object returns an object's current version. [Store.Commit] writes objects.
func (v View) Object(ns, id string) (Object, error) { return foundObject(v.db.CurrentPut(ns, id)) }

// ObjectAt returns the version that an object had at a time, unless that has since expired.
func (v View) ObjectAt(ns, id string, at time.Time) (Object, error) {
	return foundObject(v.db.PutAt(ns, id, at, v.db.Now()))
}

// Objects yields the current objects of a namespace, or of all if ns is empty.
func (v View) Objects(ns string) iter.Seq2[Object, error] { return objectsOf(v.db.CurrentPuts(ns, "")) }

func objectsOf(puts iter.Seq2[*ledger.Event, error]) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for put, err := range puts {
			if !yield(foundObject(put, err)) {
				return
			}
		}
	}
}

// ObjectBefore returns the body that an object had just before an event of the history, or nil.
func (v View) ObjectBefore(ns string, before *event.Event, typ, id string) (any, error) {
	if fact, reserved := strings.CutPrefix(typ, event.ClaimPrefix); reserved {
		return v.Claims().ProvedBefore(ns, before.Gate.Seq, fact, id)
	}
	put, err := v.putBefore(ns, before.Gate.Seq, typ, id)
	if err != nil || put == nil {
		return nil, err
	}
	if put.TTL != nil {
		// Expiry goes by the node's clock, now or as it was, whatever time the event claims.
		judged, err := v.db.Stamp(ns, before.Gate.Seq)
		if err != nil || put.Expires() < ledger.Nanos(cmp.Or(judged.Time, v.db.Now())) {
			return nil, err
		}
	}
	return cmp.Or(put.Patched, &put.Sent).Body, nil
}

// putBefore returns the last write of an object before an entry, if that is a put.
func (v View) putBefore(ns string, before int64, typ, id string) (*ledger.Event, error) {
	atHand := v.replaced != nil && v.replaced.Of == ledger.ObjectKey{Namespace: ns, ID: id}
	if atHand && v.replaced.Op == "" {
		return nil, nil
	}
	last, err := v.db.VersionOfType(ns, typ, id, before)
	if err != nil || last.Op != event.Put {
		return nil, err
	}
	if atHand && last.Seq == v.replaced.Entry.Seq {
		return v.replaced.Event()
	}
	return v.db.Event(ns, last.Seq)
}

// A Revision is a put or a delete of an object. A delete has no body.
type Revision struct {
	Object
	Deleted bool
	Run     string
}

// Revisions returns up to limit of an object's revisions before an entry, newest first.
// With 0 it starts at the newest.
func (v View) Revisions(ns, id string, before int64, limit int) ([]Revision, error) {
	versions, err := v.db.Versions(ns, id, cmp.Or(before, ledger.End), limit)
	revisions := make([]Revision, len(versions))
	for i, version := range versions {
		e, err := v.db.Event(ns, version.Seq)
		if err != nil {
			return nil, err
		}
		revisions[i] = Revision{objectOf(e), version.Op == event.Delete, e.Sent.Run}
	}
	return revisions, err
}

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
	if s.term != nil {
		// Only the server knows whether this process is still the writer, and so has seen every write.
		return Read(ctx, s, func(v View) (Object, error) { return v.Object(ns, id) })
	}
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
