package statecore

import (
	"strconv"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// How much of the recently active runs is kept decoded. A run that falls out is
// read again from the ledger at its next event.
const (
	maxCachedRuns  = 10_000
	maxCachedBytes = 64 << 20 // as stored
)

// A cachedTrail is a run so far, as rules look back on it.
type cachedTrail struct {
	rules.Trail
	masked mask.Memory
	bytes  int
	cached bool
	live   bool // some event went through the gate
	// byEventID has the latest entry under each id that a client has given.
	byEventID map[string]int64
}

type trailCache struct {
	runs  *simplelru.LRU[ledger.RunID, *cachedTrail]
	bytes int
}

func newTrailCache() *trailCache {
	c := new(trailCache)
	// NewLRU fails only for a size that is not positive.
	c.runs, _ = simplelru.NewLRU(maxCachedRuns, func(_ ledger.RunID, t *cachedTrail) {
		c.bytes -= t.bytes
		t.cached = false
	})
	return c
}

// get returns a run's trail. If it must be read, it is read up to the given entry.
func (c *trailCache) get(r ledger.Reader, ns, name string, before int64) (*cachedTrail, error) {
	id := ledger.RunID{Namespace: ns, Name: name}
	if t, ok := c.runs.Get(id); ok {
		return t, nil
	}
	t := new(cachedTrail)
	for e, err := range r.RunEvents(ns, name, before) {
		if err != nil {
			return nil, err
		}
		c.record(t, e)
	}
	c.runs.Add(id, t)
	c.bytes += t.bytes
	t.cached = true
	return t, nil
}

func (c *trailCache) record(t *cachedTrail, e *ledger.Event) {
	sent := e.AsSent()
	t.Record(sent, e.Decided())
	t.masked.Note(&sent)
	t.live = t.live || sent.Gate.Live
	if e.EventID != "" {
		if t.byEventID == nil {
			t.byEventID = map[string]int64{}
		}
		t.byEventID[e.EventID] = e.Seq
	}
	t.bytes += e.Size
	if t.cached {
		c.bytes += e.Size
	}
	for c.bytes > maxCachedBytes && c.runs.Len() > 1 {
		c.runs.RemoveOldest()
	}
}

// place gives an event its entry's number, a time and a run, and returns the run so far.
func (tx *Tx) place(ns string, e *event.Event) (run *cachedTrail, err error) {
	if e.Gate.Seq, err = tx.w.NextSeq(ns); err != nil {
		return nil, err
	}
	e.Gate.Live = true
	if e.Time.IsZero() {
		e.Time = tx.db.Now()
	}
	if solo := soloRun(e.Gate.Seq); e.Run == "" || e.Run == solo {
		e.Run = solo
		return &cachedTrail{}, nil
	}
	e.Run, run, err = tx.liveRun(ns, e.Run)
	return run, err
}

func soloRun(seq int64) string { return ledger.SoloPrefix + strconv.FormatInt(seq, 10) }

// liveRun returns the run that an agent's event belongs to. An agent may carry on
// an imported run, but one that has its outcome is over, and only shares the name.
func (tx *Tx) liveRun(ns, name string) (string, *cachedTrail, error) {
	run, err := tx.store.trails.get(tx.db, ns, name, ledger.End)
	if err != nil || run.live || run.bytes == 0 {
		return name, run, err
	}
	if outcome, err := tx.db.Outcome(ns, name); err != nil || outcome == event.Unknown {
		return name, run, err
	}
	return tx.liveRun(ns, name+"@live")
}

// A world shows rules one namespace as it stood before an event.
type world struct {
	View
	ns string
}

func (w world) Object(before *event.Event, typ, id string) (any, error) {
	return w.ObjectBefore(w.ns, before, typ, id)
}

func (w world) Calls(before *event.Event, key rules.Key, since time.Time) (calls []*event.Event, _ error) {
	seqs, err := w.db.FiledCalls(w.ns, key, since, before)
	for _, seq := range seqs {
		call, err := w.db.SettledCall(w.ns, seq, before.Gate.Seq)
		if err != nil {
			return nil, err
		}
		calls = append(calls, call)
	}
	return calls, err
}

// indexCall indexes a call for the rules that look across runs.
func (tx *Tx) indexCall(ns string, call *event.Event, set *rules.Set) error {
	return tx.w.Insert(ns, call.Gate.Seq, callKeyRows(call, set))
}

func callKeyRows(call *event.Event, set *rules.Set) (rows []ledger.Row) {
	if call.Op != event.Call || call.Gate.Stopped {
		return nil
	}
	for _, key := range set.Keys(call) {
		rows = append(rows, ledger.CallKeys.Row(key[:], call.Time.Unix(), call.Run))
	}
	return rows
}

// reindexCalls rebuilds that index if the rules now ask for other keys, so that a
// new rule sees the calls made before it.
func (tx *Tx) reindexCalls(set *rules.Set) error {
	if scheme, err := tx.db.KeyScheme(); err != nil || scheme == set.KeyScheme() {
		return err
	}
	if err := tx.w.SetKeyScheme(set.KeyScheme()); err != nil {
		return err
	}
	tools, err := tx.db.Subjects(func(op event.Op, tool string) bool { return op == event.Call && set.Remembers(tool) })
	if err != nil {
		return err
	}
	for call, err := range tx.db.EventsAbout(tools) {
		if err != nil {
			return err
		}
		if err := tx.indexCall(call.Namespace, new(call.Happened()), set); err != nil {
			return err
		}
	}
	return nil
}
