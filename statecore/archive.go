package statecore

import (
	"cmp"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// An archive gives rules the events of one run that they look into: from memory, or else from the ledger.
type archive struct {
	ns     string
	trail  *cachedTrail
	recent *eventCache
	view   func(read func(ledger.Reader) error) error
	// failure takes the first error, which voids whatever was made of the trail.
	failure *error
}

// A runSoFar is a run as rules look back on it.
type runSoFar struct {
	*cachedTrail
	*rules.Trail
}

// lookBack opens a run in a view. An event that cannot be loaded fails that view as a whole.
func (v View) lookBack(ns string, t *cachedTrail, r *rules.Rehearsal) runSoFar {
	view := func(read func(ledger.Reader) error) error { return read(v.db) }
	return archive{ns, t, v.store.recent, view, v.unread}.open(r)
}

// unlessUnread returns the error of some work in v, or the failure to load an event, which voids that work.
func (v View) unlessUnread(err error) error {
	if *v.unread != nil {
		return *v.unread
	}
	return err
}

func (a archive) open(r *rules.Rehearsal) runSoFar { return runSoFar{a.trail, a.trail.Trail(a, r)} }

func (a archive) Decisions(seqs ...int64) ([]*rules.Decision, error) {
	found, missing := make([]*rules.Decision, len(seqs)), false
	for i, seq := range seqs {
		found[i] = a.recent.get(partKey{a.trail.id, seq, false})
		missing = missing || found[i] == nil
	}
	if !missing {
		return found, nil
	}
	return found, a.read(func(r ledger.Reader) error {
		for i, seq := range seqs {
			if found[i] != nil {
				continue
			}
			e, err := r.Event(a.ns, seq)
			if err != nil {
				return err
			}
			found[i] = a.recent.addDecision(a.trail, e)
		}
		return nil
	})
}

func (a archive) Outcome(seq int64) (outcome *event.Event, _ error) {
	if known := a.recent.get(partKey{a.trail.id, seq, true}); known != nil {
		return &known.Event, nil
	}
	err := a.read(func(r ledger.Reader) error {
		e, err := r.Event(a.ns, seq)
		if err == nil {
			outcome = a.recent.addOutcome(a.trail, e)
		}
		return err
	})
	return outcome, err
}

func (a archive) read(read func(ledger.Reader) error) error {
	if *a.failure == nil {
		*a.failure = a.view(read)
	}
	return *a.failure
}

// How much of what events carry is kept decoded, in estimated bytes of memory.
const (
	maxSmallParts = 24 << 20
	maxLargeParts = 16 << 20
	smallPart     = 8 << 10
)

// An eventCache has the events that were lately recorded or read. Results and other large
// parts are kept apart from the rest, which rules read far more often, so as not to push that out.
type eventCache struct {
	mu           sync.Mutex
	small, large partCache
}

// A partKey names an event without its outcome, or that outcome. It goes by a trail and not
// by a namespace, so that what a rollback or an erasure has undone goes with the trail.
type partKey struct {
	trail, seq int64
	outcome    bool
}

type part struct {
	*rules.Decision
	bytes int
}

type partCache struct {
	*simplelru.LRU[partKey, part]
	bytes, most int
}

func newEventCache() *eventCache {
	c := &eventCache{small: partCache{most: maxSmallParts}, large: partCache{most: maxLargeParts}}
	for _, parts := range []*partCache{&c.small, &c.large} {
		// NewLRU fails only for a size that is not positive.
		parts.LRU, _ = simplelru.NewLRU(math.MaxInt32, func(_ partKey, p part) { parts.bytes -= p.bytes })
	}
	return c
}

func (c *eventCache) get(key partKey) *rules.Decision {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, found := c.small.Get(key)
	if !found {
		p, _ = c.large.Get(key)
	}
	return p.Decision
}

// put takes the length of the text that a part was decoded from, which its strings keep alive.
func (c *eventCache) put(key partKey, d *rules.Decision, text int) {
	const perPart = 800
	size := perPart + text + footprint(&d.Event)
	parts := &c.small
	if key.outcome || size > smallPart {
		parts = &c.large
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	parts.Remove(key)
	parts.Add(key, part{d, size})
	parts.bytes += size
	for parts.bytes > parts.most {
		parts.RemoveOldest()
	}
}

// add keeps an event that has just been recorded.
func (c *eventCache) add(t *cachedTrail, e *ledger.Event) {
	if e.Sent.Op != event.Result {
		c.addDecision(t, e)
	}
	if e.Sent.Status() != event.Pending {
		c.addOutcome(t, e)
	}
}

func (c *eventCache) addDecision(t *cachedTrail, e *ledger.Event) *rules.Decision {
	d, text := e.Decided(), e.Size
	if d.Event.Status() != event.Pending && text > smallPart/4 {
		// Decoded anew, the call no longer keeps its result's text alive.
		call := d.Event
		call.Result, call.Returned, call.Error = nil, false, ""
		if alone, err := call.Normalize(); err == nil {
			alone.Gate, alone.Time = call.Gate, call.Time
			d.Event, text = alone, footprint(&alone)
		}
	}
	c.put(partKey{t.id, e.Seq, false}, &d, text)
	return &d
}

func (c *eventCache) addOutcome(t *cachedTrail, e *ledger.Event) *event.Event {
	of := cmp.Or(e.Patched, &e.Sent)
	d := &rules.Decision{Event: event.Event{Result: of.Result, Returned: of.Returned, Error: of.Error}}
	c.put(partKey{t.id, e.Seq, true}, d, e.Size)
	return &d.Event
}

func (c *eventCache) removeAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.small.Purge()
	c.large.Purge()
}

// footprint estimates the bytes of memory that an event's values take.
func footprint(e *event.Event) int {
	return sizeOf(e.Args) + sizeOf(e.Result) + sizeOf(e.Body) + len(e.Error) + len(e.Text)
}

func sizeOf(v any) (size int) {
	const perValue, perObject = 32, 300
	switch v := v.(type) {
	case string:
		size = len(v)
	case []any:
		for _, item := range v {
			size += sizeOf(item)
		}
	case map[string]any:
		size = perObject
		for key, member := range v {
			size += len(key) + sizeOf(member)
		}
	}
	return perValue + size
}
