package ledger

import (
	"iter"
	"time"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

type ObjectKey = engine.Subject

// about returns a reader for the rows of one object, which need not wait for others' to be written.
func (r Reader) about(ns, id string) Reader {
	return Reader{r.db, engine.About(r.rows, ObjectKey{Namespace: ns, ID: id})}
}

const selectCurrent = selectEvents + `current CROSS JOIN entries USING (ns, seq) `

// CurrentPut returns the put of an object that has not expired, or nil.
func (r Reader) CurrentPut(ns, id string) (*Event, error) {
	return r.firstEvent(selectCurrent+`WHERE ns = ? AND id = ? AND expires >= ?`, ns, id, r.nanosNow())
}

// CurrentPuts yields those of a namespace in order of id, from after one. With ns empty, it yields those of all.
func (r Reader) CurrentPuts(ns, after string) iter.Seq2[*Event, error] {
	if ns == "" {
		return r.events(selectCurrent+`WHERE expires >= ? ORDER BY ns, id`, r.nanosNow())
	}
	return r.events(selectCurrent+`WHERE ns = ? AND id > ? AND expires >= ? ORDER BY id`, ns, after, r.nanosNow())
}

const tagged = `ns = ?1 AND /*hashed*/ key = ?2 AND /*hashed*/ value = ?3`

// TaggedPuts is [Reader.CurrentPuts] for the objects with a tag.
func (r Reader) TaggedPuts(ns, key, value, after string) iter.Seq2[*Event, error] {
	return r.events(selectEvents+`tags CROSS JOIN entries USING (ns, seq)
		WHERE `+tagged+` AND id > ?4 AND expires >= ?5 ORDER BY id`, ns, key, value, after, r.nanosNow())
}

func (r Reader) CountTagged(ns, key, value string, limit int) (int, error) {
	return one[int](r, `SELECT count(*) FROM (SELECT 1 FROM tags WHERE `+tagged+` LIMIT ?4) AS found`, ns, key, value, limit)
}

// A Standing is an object's latest put.
type Standing struct {
	Seq     int64
	Type    string
	Expires int64
}

// Standing returns an object's, whether or not it has expired.
func (r Reader) Standing(ns, id string) (Standing, error) {
	return one[Standing](r.about(ns, id), `SELECT seq, type, expires FROM current WHERE ns = ? AND id = ?`, ns, id)
}

// A Version is a put or a delete that took effect.
type Version struct {
	Seq  int64
	Op   event.Op
	Time time.Time
}

// Versions returns up to limit of an object's before an entry, newest first. A limit of 0 is none.
func (r Reader) Versions(ns, id string, before int64, limit int) ([]Version, error) {
	return all[Version](r, `SELECT seq, op, at FROM versions WHERE ns = ? AND id = ? AND seq < ? AND op != 'idle'
		ORDER BY seq DESC LIMIT ?`, ns, id, before, orAll(limit))
}

// VersionOfType returns the last write before an entry of an object as rules know it, by its type and id.
func (r Reader) VersionOfType(ns, typ, id string, before int64) (Version, error) {
	return one[Version](r.about(ns, id), `SELECT seq, op, at FROM versions WHERE ns = ? AND id = ? AND seq < ? AND type = ?
		ORDER BY seq DESC LIMIT 1`, ns, id, before, typ)
}

// PutAt returns the put that an object stood at, at a time. It is nil if there was none, or that has expired by aliveAt.
func (r Reader) PutAt(ns, id string, at, aliveAt time.Time) (*Event, error) {
	v, err := one[Version](r, `SELECT seq, op, at FROM versions WHERE ns = ? AND id = ? AND at <= ? AND op != 'idle'
		ORDER BY seq DESC LIMIT 1`, ns, id, Nanos(at))
	if err != nil || v.Op != event.Put {
		return nil, err
	}
	put, err := r.Event(ns, v.Seq)
	if err != nil || put.Expires() < Nanos(aliveAt) {
		return nil, err
	}
	return put, nil
}

// Commits yields the entries of an object's puts, newest first.
func (r Reader) Commits(ns, id string) iter.Seq2[Head, error] {
	return each[Head](r, `SELECT ns, seq, lower(hex(hash)) FROM versions CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND id = ? AND op = 'put' ORDER BY versions.seq DESC`, ns, id)
}

const versionsInOrder = `versions INDEXED BY versions_in_order`

// WritesAfter yields a namespace's puts and deletes that took effect after an entry.
func (r Reader) WritesAfter(ns string, after int64, limit int) iter.Seq2[*Event, error] {
	return r.events(selectEvents+versionsInOrder+` CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND versions.seq > ? AND op != 'idle' ORDER BY versions.seq LIMIT ?`, ns, after, limit)
}

// IsLatest reports whether an event is a put that nothing has replaced or deleted.
func (r Reader) IsLatest(e *Event) (bool, error) {
	if e.Sent.Op != event.Put || !e.WentAhead() {
		return false, nil
	}
	superseded, err := one[bool](r, `SELECT 1 FROM versions WHERE ns = ?1 AND id = ?2 AND seq > ?3 AND op != 'idle'
		UNION ALL SELECT 1 FROM current WHERE ns = ?1 AND id = ?2 AND seq > ?3 LIMIT 1`, e.Namespace, e.Sent.ID, e.Seq)
	return !superseded, err
}

// A Latest is the version of an object that a write replaces. A put has several
// questions about it, and one lookup answers them all.
type Latest struct {
	Of   ObjectKey
	Op   event.Op // empty if the id has no version
	Type string

	Entry   chain.Entry
	decoded *Event
}

func (r Reader) Latest(ns, id string) (Latest, error) {
	l := Latest{Of: ObjectKey{Namespace: ns, ID: id}, Entry: chain.Entry{Namespace: ns}}
	_, err := engine.Get(r.about(ns, id).rows, `SELECT op, type, seq, hash, payload FROM versions CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND id = ? AND op != 'idle' ORDER BY versions.seq DESC LIMIT 1`,
		[]any{ns, id}, &l.Op, &l.Type, &l.Entry.Seq, &l.Entry.Hash, &l.Entry.Payload)
	if err != nil {
		return Latest{}, err
	}
	return l, nil
}

// Event decodes the version, once.
func (l *Latest) Event() (*Event, error) {
	if l.decoded == nil {
		e := new(Event)
		if err := Decode(&l.Entry, e); err != nil {
			return nil, err
		}
		l.decoded = e
	}
	return l.decoded, nil
}

// Replace makes a write that was just appended its object's latest version, in place of old.
func (w Writer) Replace(old *Latest, write *Event) error {
	defer w.tx.Touch(old.Of)
	if write.Idle {
		return nil
	}
	if old.Op == event.Put {
		if err := w.deleteCurrentRows(old); err != nil {
			return err
		}
	}
	if write.Sent.Op == event.Delete {
		return nil
	}
	return w.Insert(write.Namespace, write.Seq, write.CurrentRows())
}

func (w Writer) deleteCurrentRows(old *Latest) error {
	ns, id := old.Of.Namespace, old.Of.ID
	put, err := old.Event()
	if err != nil {
		// A damaged version must not keep the object from being written again.
		put = new(Event)
		if err := w.tx.Exec(`DELETE FROM tags WHERE ns = ? AND id = ?`, ns, id); err != nil {
			return err
		}
	}
	for key, value := range put.Sent.Tags {
		if err := w.tx.Delete(`DELETE FROM tags WHERE `+tagged+` AND id = ?4`, ns, key, value, id); err != nil {
			return err
		}
	}
	return w.tx.Delete(`DELETE FROM current WHERE ns = ? AND id = ?`, ns, id)
}
