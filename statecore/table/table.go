// Package table keeps a node's own values (rules, trust, capsules, alerts) in its
// ledger. Every change is an entry in [Namespace], so it is audited and verified
// with the rest.
//
// Declare a table as a constant of type [Of], read it through a statecore.View,
// and write it through a statecore.Tx.
package table

import (
	"cmp"
	"math"
	"sync/atomic"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// Of is a table of values of type T by key, kept as JSON. Its name is its identity in the data directory.
type Of[T any] string

// A Record is one of a table's values.
type Record[T any] struct {
	Key   string
	Value T
	// Seq is the entry that set it, and so a cursor for [Of.Since].
	Seq int64
}

// Set stores a value.
func (t Of[T]) Set(tx Writer, key string, value T) error {
	data, err := jsonv.Marshal(value)
	if err == nil {
		err = tx.change(&Change{Kind: string(t), Key: key, Value: data})
	}
	return err
}

// Delete removes a value, and reports whether there was one.
func (t Of[T]) Delete(tx Writer, key string) (bool, error) {
	found, err := t.Has(tx, key)
	if found {
		err = tx.change(&Change{Kind: string(t), Key: key})
	}
	return found, err
}

// Remove is Delete for a value that need not be there.
func (t Of[T]) Remove(tx Writer, key string) error {
	_, err := t.Delete(tx, key)
	return err
}

// Latest returns the entry that last changed a key, and whether that left a value.
func (t Of[T]) Latest(v ledger.Reader, key string) (seq int64, found bool, err error) {
	var deleted bool
	found, err = ledger.Get(v, `SELECT seq, deleted FROM records WHERE kind = ? AND key = ? ORDER BY seq DESC LIMIT 1`,
		[]any{string(t), key}, &seq, &deleted)
	return seq, found && !deleted, err
}

// Has reports whether there is a value under key.
func (t Of[T]) Has(v ledger.Reader, key string) (bool, error) {
	_, found, err := t.Latest(v, key)
	return found, err
}

// Get returns the value under key, and whether there is one.
func (t Of[T]) Get(v ledger.Reader, key string) (value T, found bool, err error) {
	seq, found, err := t.Latest(v, key)
	if found {
		value, err = t.At(v, seq)
	}
	return value, found, err
}

// At returns the value that an entry has set.
func (t Of[T]) At(v ledger.Reader, seq int64) (T, error) {
	var payload []byte
	if _, err := ledger.Get(v, `SELECT payload FROM entries WHERE ns = ? AND seq = ?`, []any{Namespace, seq}, &payload); err != nil {
		return *new(T), err
	}
	return valueIn[T](seq, payload)
}

// List returns the records whose keys start with prefix, in the order that they
// were last set.
func (t Of[T]) List(v ledger.Reader, prefix string) ([]Record[T], error) {
	return t.records(v, standingRecords+` ORDER BY latest`, prefix, "")
}

// Seqs is List for a caller that has read most values before: it returns only the entries that set them.
func (t Of[T]) Seqs(v ledger.Reader) (seqs []int64, _ error) {
	var seq int64
	for err := range ledger.Rows(v, `SELECT latest FROM (`+standingRecords+`) ORDER BY latest`, []any{string(t), "", ""}, &seq) {
		if err != nil {
			return nil, err
		}
		seqs = append(seqs, seq)
	}
	return seqs, nil
}

// Page returns up to limit records whose keys start with prefix and sort after
// the given key, in the order of their keys.
func (t Of[T]) Page(v ledger.Reader, prefix, after string, limit int) ([]Record[T], error) {
	return t.records(v, standingRecords+` ORDER BY key LIMIT ?4`, prefix, after, limit)
}

// Beside max(), SQLite takes the other columns from the row that has it.
const standingRecords = `SELECT key, max(seq) AS latest FROM records
	WHERE kind = ?1 AND key >= max(?2, ?3) AND key < ?2 || char(0x10FFFF) AND (key != ?3 OR ?3 = '') GROUP BY key HAVING NOT deleted`

// Since returns up to limit records that were last set after an entry, oldest first.
func (t Of[T]) Since(v ledger.Reader, seq int64, limit int) ([]Record[T], error) {
	return t.records(v, `SELECT key, seq FROM records AS r INDEXED BY records_in_order WHERE kind = ?1 AND seq > ?2 AND NOT deleted
		AND NOT EXISTS (SELECT 1 FROM records WHERE kind = ?1 AND key = r.key AND seq > r.seq) ORDER BY seq LIMIT ?3`, seq, limit)
}

func (t Of[T]) records(v ledger.Reader, query string, args ...any) (records []Record[T], _ error) {
	var r Record[T]
	for err := range ledger.Rows(v, query, append([]any{string(t)}, args...), &r.Key, &r.Seq) {
		if err == nil {
			r.Value, err = t.At(v, r.Seq)
		}
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

// Version returns the entry that last changed the table.
func (t Of[T]) Version(v ledger.Reader) (seq int64, err error) {
	_, err = ledger.Get(v, `SELECT seq FROM records WHERE kind = ? ORDER BY seq DESC LIMIT 1`, []any{string(t)}, &seq)
	return seq, err
}

const standingBefore = `FROM records AS r INDEXED BY records_in_order WHERE kind = ?1 AND seq < ?2 AND NOT deleted
	AND NOT EXISTS (SELECT 1 FROM records WHERE kind = ?1 AND key = r.key AND seq > r.seq) ORDER BY seq DESC LIMIT ?3`

// Before returns up to limit records that were last set before an entry, newest first.
// With 0 it starts at the newest.
func (t Of[T]) Before(v ledger.Reader, seq int64, limit int) ([]Record[T], error) {
	return t.records(v, `SELECT key, seq `+standingBefore, cmp.Or(seq, math.MaxInt64), limit)
}

// CountUpTo counts the records, and stops at limit.
func (t Of[T]) CountUpTo(v ledger.Reader, limit int) (n int, err error) {
	_, err = ledger.Get(v, `SELECT count(*) FROM (SELECT 1 `+standingBefore+`)`, []any{string(t), int64(math.MaxInt64), limit}, &n)
	return n, err
}

// UpNext reads the table as a queue. done moves up to the first record that still
// stands, so that those which have been dealt with are passed over only once.
func (t Of[T]) UpNext(v ledger.Reader, done *atomic.Int64, limit int) ([]Record[T], error) {
	end, versionErr := t.Version(v)
	next, err := t.Since(v, done.Load(), limit)
	if len(next) > 0 {
		end = next[0].Seq - 1
	}
	if err = cmp.Or(err, versionErr); err == nil {
		done.Store(end)
	}
	return next, err
}

// Values drops the keys from what a table has listed.
func Values[T any](records []Record[T], err error) ([]T, error) {
	all := make([]T, len(records))
	for i, record := range records {
		all[i] = record.Value
	}
	return all, err
}
