package statecore

import (
	"iter"
	"time"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// A Table holds node-wide values of type T by key, as JSON. Every change is an
// entry in [NodeNamespace], so what is kept in one is audited and verified with
// the rest. Its name is its identity in the data directory.
type Table[T any] string

// A Record is one of a table's values.
type Record[T any] struct {
	Key   string
	Value T
	// Seq is the entry that set it, and so a cursor for [Table.Since].
	Seq int64
}

// Set stores a value.
func (t Table[T]) Set(tx *Tx, key string, value T) error {
	data, err := jsonv.Marshal(value)
	if err == nil {
		_, err = tx.append(NodeNamespace, kindRecord, &recordPayload{Kind: string(t), Key: key, Value: data})
	}
	return err
}

// Delete removes a value, and reports whether there was one.
func (t Table[T]) Delete(tx *Tx, key string) (bool, error) {
	found, err := t.Has(tx.View, key)
	if found {
		_, err = tx.append(NodeNamespace, kindRecord, &recordPayload{Kind: string(t), Key: key})
	}
	return found, err
}

func (t Table[T]) latest(v View, key string) (seq int64, found bool, err error) {
	var deleted bool
	found, err = ledger.Get(v.r, `SELECT seq, deleted FROM records WHERE kind = ? AND key = ? ORDER BY seq DESC LIMIT 1`,
		[]any{string(t), key}, &seq, &deleted)
	return seq, found && !deleted, err
}

// Has reports whether there is a value under key.
func (t Table[T]) Has(v View, key string) (bool, error) {
	_, found, err := t.latest(v, key)
	return found, err
}

// Get returns the value under key, and whether there is one.
func (t Table[T]) Get(v View, key string) (value T, found bool, err error) {
	seq, found, err := t.latest(v, key)
	if found {
		value, err = t.read(v, seq)
	}
	return value, found, err
}

func (t Table[T]) read(v View, seq int64) (T, error) {
	var p struct{ Value T }
	e, err := v.entry(NodeNamespace, seq)
	if err == nil {
		err = decode(NodeNamespace, seq, e.payload, &p)
	}
	return p.Value, err
}

// List returns the records whose keys start with prefix, in the order that they
// were last set.
func (t Table[T]) List(v View, prefix string) ([]Record[T], error) {
	return t.records(v, standingRecords+` ORDER BY latest`, prefix, "")
}

// Page returns up to limit records whose keys start with prefix and sort after
// the given key, in the order of their keys.
func (t Table[T]) Page(v View, prefix, after string, limit int) ([]Record[T], error) {
	return t.records(v, standingRecords+` ORDER BY key LIMIT ?4`, prefix, after, limit)
}

// Beside max(), SQLite takes the other columns from the row that has it.
const standingRecords = `SELECT key, max(seq) AS latest FROM records
	WHERE kind = ?1 AND key >= max(?2, ?3) AND key < ?2 || char(0x10FFFF) AND (key != ?3 OR ?3 = '') GROUP BY key HAVING NOT deleted`

// Since returns up to limit records that were last set after an entry, oldest first.
func (t Table[T]) Since(v View, seq int64, limit int) ([]Record[T], error) {
	return t.records(v, `SELECT key, seq FROM records AS r INDEXED BY records_in_order WHERE kind = ?1 AND seq > ?2 AND NOT deleted
		AND NOT EXISTS (SELECT 1 FROM records WHERE kind = ?1 AND key = r.key AND seq > r.seq) ORDER BY seq LIMIT ?3`, seq, limit)
}

func (t Table[T]) records(v View, query string, args ...any) (records []Record[T], _ error) {
	var r Record[T]
	for err := range ledger.Rows(v.r, query, append([]any{string(t)}, args...), &r.Key, &r.Seq) {
		if err == nil {
			r.Value, err = t.read(v, r.Seq)
		}
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// Version returns the entry that last changed the table.
func (t Table[T]) Version(v View) (seq int64, err error) {
	_, err = ledger.Get(v.r, `SELECT seq FROM records WHERE kind = ? ORDER BY seq DESC LIMIT 1`, []any{string(t)}, &seq)
	return seq, err
}

// A Log is a sequence of node-wide notes of type T, kept as entries in
// [NodeNamespace]. Its name is its identity in the data directory.
type Log[T any] string

// A Note is one of a log's values. Seq only grows, so it serves as a cursor.
type Note[T any] struct {
	Seq   int64
	Time  time.Time
	Value T
}

func (l Log[T]) kind() string { return "note/" + string(l) }

// Add appends a note.
func (l Log[T]) Add(tx *Tx, value T) error {
	data, err := tx.signed(struct {
		Value T `json:"value"`
	}{value})
	if err == nil {
		_, err = tx.tx.Append(NodeNamespace, l.kind(), data)
	}
	return err
}

// After yields the notes that follow seq, oldest first.
func (l Log[T]) After(v View, seq int64) iter.Seq2[Note[T], error] {
	return func(yield func(Note[T], error) bool) {
		var nanos int64
		var payload []byte
		for err := range ledger.Rows(v.r, `SELECT seq, time, payload FROM entries WHERE ns = ? AND seq > ? AND kind = ? AND payload IS NOT NULL ORDER BY seq`,
			[]any{NodeNamespace, seq, l.kind()}, &seq, &nanos, &payload) {
			note := Note[T]{Seq: seq, Time: time.Unix(0, nanos).UTC()}
			if err == nil {
				err = decode(NodeNamespace, seq, payload, &struct{ Value *T }{&note.Value})
			}
			if !yield(note, err) || err != nil {
				return
			}
		}
	}
}
