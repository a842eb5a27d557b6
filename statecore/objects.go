package statecore

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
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
	Cause      *Cause            `json:"cause,omitempty"`
}

// Meta is what a put carries that rules do not see.
type Meta struct {
	TTL     *uint64  `json:"ttl_seconds,omitempty"`
	Parents []string `json:"parents,omitempty"` // commits, unchecked
	Cause   *Cause   `json:"cause,omitempty"`
}

// A Cause is the writer's own account of why it wrote.
type Cause struct {
	Actor   string `json:"actor,omitempty"`
	Trigger string `json:"trigger,omitempty"`
	Note    string `json:"note,omitempty"`
}

var errNoObject = fmt.Errorf("object %w", ErrNotFound)

// never is the expiry of an object with no TTL.
const never = math.MaxInt64

// nanos is UnixNano, held within the years that it can count.
func nanos(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

func (v View) nanosNow() int64 { return nanos(v.store.now()) }

// expires returns the last instant of a put's life, in nanoseconds.
func (p *eventPayload) expires() int64 {
	if p.TTL == nil || *p.TTL > never/uint64(time.Second) {
		return never
	}
	return nanos(p.written().Add(time.Duration(*p.TTL) * time.Second))
}

// Object returns an object's current version. [Store.Commit] writes objects.
func (v View) Object(ns, id string) (Object, error) {
	o, err := v.current(ns, id)
	return o.Object, err
}

func (v View) current(ns, id string) (storedObject, error) {
	return v.firstObject(selectCurrent+`WHERE ns = ? AND id = ? AND expires >= ?`, ns, id, v.nanosNow())
}

// ObjectAt returns the version that an object had at a time, unless that has since expired.
func (v View) ObjectAt(ns, id string, at time.Time) (Object, error) {
	return v.objectAt(ns, id, at, v.store.now())
}

func (v View) objectAt(ns, id string, at, aliveAt time.Time) (Object, error) {
	var seq int64
	var op event.Op
	_, err := ledger.Get(v.reader, `SELECT seq, op FROM versions WHERE ns = ? AND id = ? AND at <= ? AND op != 'idle' ORDER BY seq DESC LIMIT 1`,
		[]any{ns, id, nanos(at)}, &seq, &op)
	if op != event.Put {
		return Object{}, cmp.Or(err, errNoObject)
	}
	p, _, err := v.event(ns, seq)
	if err != nil || p.expires() < nanos(aliveAt) {
		return Object{}, cmp.Or(err, errNoObject)
	}
	return v.version(ns, seq)
}

// Objects yields the current objects of a namespace, or of all if ns is empty.
func (v View) Objects(ns string) iter.Seq2[Object, error] {
	if ns == "" {
		return v.versions(selectCurrent+`WHERE expires >= ? ORDER BY ns, id`, v.nanosNow())
	}
	return v.versions(selectCurrent+`WHERE ns = ? AND expires >= ? ORDER BY id`, ns, v.nanosNow())
}

// selectObjects starts a query for [View.versions]. What follows must have "entries".
const selectObjects = `SELECT ns, seq, hash, payload FROM `

const selectCurrent = selectObjects + `current CROSS JOIN entries USING (ns, seq) `

// versions yields the objects of a query that starts with selectObjects.
func (v View) versions(query string, args ...any) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for o, err := range v.storedVersions(query, args) {
			if !yield(o.Object, err) {
				return
			}
		}
	}
}

func (v View) storedVersions(query string, args []any) iter.Seq2[storedObject, error] {
	return func(yield func(storedObject, error) bool) {
		var row struct {
			ns            string
			seq           int64
			hash, payload []byte
		}
		for err := range ledger.Rows(v.reader, query, args, &row.ns, &row.seq, &row.hash, &row.payload) {
			var p eventPayload
			if err == nil {
				err = decode(row.ns, row.seq, row.payload, &p)
			}
			if !yield(storedObject{p.object(row.ns, row.seq, row.hash), p.expires(), len(row.payload)}, err) || err != nil {
				return
			}
		}
	}
}

func (v View) firstObject(query string, args ...any) (storedObject, error) {
	for o, err := range v.storedVersions(query, args) {
		return o, err
	}
	return storedObject{}, errNoObject
}

// version returns the object that an entry has put.
func (v View) version(ns string, seq int64) (Object, error) {
	o, err := v.firstObject(selectObjects+`entries WHERE ns = ? AND seq = ? AND payload IS NOT NULL`, ns, seq)
	return o.Object, err
}

// object returns what a put has stored.
func (p *eventPayload) object(ns string, seq int64, hash []byte) Object {
	put := cmp.Or(p.Patched, &p.Sent)
	o := Object{
		ID: put.ID, Namespace: ns, Type: put.Type, Body: put.Body, Tags: put.Tags, TTL: p.TTL, Parents: append([]string{}, p.Parents...),
		Commit: hex.EncodeToString(hash), PrevCommit: p.PrevCommit, Time: p.written(), Seq: seq, Cause: p.Cause,
	}
	if o.Tags == nil {
		o.Tags = map[string]string{}
	}
	return o
}

// ObjectBefore returns the body that an object had just before an event of the history, or nil.
func (v View) ObjectBefore(ns string, before *event.Event, typ, id string) (any, error) {
	if fact, reserved := strings.CutPrefix(typ, event.ClaimPrefix); reserved {
		return v.provedBefore(ns, before.Gate.Seq, fact, id)
	}
	p, err := v.putBefore(ns, before.Gate.Seq, typ, id)
	if p == nil || err != nil {
		return nil, err
	} else if p.TTL != nil {
		// Expiry goes by the node's clock, now or as it was, whatever time the event claims.
		judged := v.nanosNow()
		_, err = ledger.Get(v.reader, `SELECT time FROM entries WHERE ns = ? AND seq = ?`, []any{ns, before.Gate.Seq}, &judged)
		if p.expires() < judged {
			return nil, err
		}
	}
	if err != nil {
		return nil, err
	}
	return cmp.Or(p.Patched, &p.Sent).Body, nil
}

// putBefore returns the last write of an object before an entry, if that is a put.
func (v View) putBefore(ns string, before int64, typ, id string) (_ *eventPayload, err error) {
	known := new(latest)
	if v.replaced != nil && v.replaced.of == (ledger.Subject{Namespace: ns, ID: id}) {
		known = v.replaced
		if known.seq == 0 {
			return nil, nil
		}
	}
	var seq int64
	var op event.Op
	_, err = ledger.Get(v.about(ns, id), `SELECT seq, op FROM versions WHERE ns = ? AND id = ? AND seq < ? AND type = ? ORDER BY seq DESC LIMIT 1`,
		[]any{ns, id, before, typ}, &seq, &op)
	if op != event.Put {
		return nil, err
	} else if seq == known.seq {
		return known.event()
	}
	p, _, err := v.event(ns, seq)
	return &p, err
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
	seqs, err := v.seqs(`SELECT seq FROM versions WHERE ns = ? AND id = ? AND seq < ? AND op != 'idle' ORDER BY seq DESC LIMIT ?`, ns, id, cmp.Or(before, never), limit)
	revisions := make([]Revision, len(seqs))
	for i, seq := range seqs {
		p, _, err := v.event(ns, seq)
		if err == nil {
			revisions[i].Object, err = v.version(ns, seq)
		}
		if err != nil {
			return nil, err
		}
		revisions[i].Deleted, revisions[i].Run = p.Sent.Op == event.Delete, p.Sent.Run
	}
	return revisions, err
}
