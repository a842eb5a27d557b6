// Package table keeps a node's own values (rules, trust, capsules, alerts) in its
// ledger. Every change is an entry, so it is audited and verified with the rest.
//
// Declare a table as a constant of type [Of], read it through a statecore.View,
// and write it through a statecore.Tx.
package table

import (
	"cmp"
	"iter"
	"sync/atomic"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// A Reader is a view of a store.
type Reader interface{ Ledger() ledger.Reader }

// A Writer is a transaction.
type Writer interface {
	Reader
	AppendToNode(kind string, p ledger.Payload) error
}

// A payload is a note's, or as much of a record's as is read back.
type payload[T any] struct {
	Value T `json:"value"`
}

func (payload[T]) Rows(int64) []ledger.Row { return nil }

// Of is a table of values of type T by key, kept as JSON. Its name is its identity in the data directory.
type Of[T any] string

type Record[T any] struct {
	Key   string
	Value T
	// Seq is the entry that set it, and so a cursor for [Of.Since].
	Seq int64
}

func (t Of[T]) Set(tx Writer, key string, value T) error {
	if len(key) > ledger.MaxKey {
		return ledger.Invalid("the name %.40q… is longer than the limit of %d bytes", key, ledger.MaxKey)
	}
	data, err := jsonv.Marshal(value)
	if err != nil {
		return err
	}
	return tx.AppendToNode(ledger.KindRecord, &ledger.Change{Table: string(t), Key: key, Value: data})
}

func (t Of[T]) Delete(tx Writer, key string) (bool, error) {
	found, err := t.Has(tx, key)
	if !found {
		return false, err
	}
	return true, tx.AppendToNode(ledger.KindRecord, &ledger.Change{Table: string(t), Key: key})
}

// Remove is Delete for a value that need not be there.
func (t Of[T]) Remove(tx Writer, key string) error {
	_, err := t.Delete(tx, key)
	return err
}

// Latest returns the entry that last changed a key, and whether that left a value.
func (t Of[T]) Latest(v Reader, key string) (seq int64, found bool, _ error) {
	last, err := v.Ledger().LastChange(string(t), key)
	return last.Seq, last.Seq != 0 && !last.Deleted, err
}

func (t Of[T]) Has(v Reader, key string) (bool, error) {
	_, found, err := t.Latest(v, key)
	return found, err
}

func (t Of[T]) Get(v Reader, key string) (value T, found bool, err error) {
	seq, found, err := t.Latest(v, key)
	if found {
		value, err = t.At(v, seq)
	}
	return value, found, err
}

// At returns the value that an entry has set.
func (t Of[T]) At(v Reader, seq int64) (T, error) {
	var p payload[T]
	err := v.Ledger().LoadRecord(seq, &p)
	return p.Value, err
}

// List returns the records whose keys start with prefix, in the order that they were last set.
func (t Of[T]) List(v Reader, prefix string) ([]Record[T], error) {
	return t.withValues(v)(v.Ledger().Records(string(t), prefix))
}

// Page returns up to limit records whose keys start with prefix and sort after
// the given key, in the order of their keys.
func (t Of[T]) Page(v Reader, prefix, after string, limit int) ([]Record[T], error) {
	return t.withValues(v)(v.Ledger().RecordPage(string(t), prefix, after, limit))
}

// Since returns up to limit records that were last set after an entry, oldest first.
func (t Of[T]) Since(v Reader, seq int64, limit int) ([]Record[T], error) {
	return t.withValues(v)(v.Ledger().RecordsSince(string(t), seq, limit))
}

// Before returns up to limit records that were last set before an entry, newest first.
// With 0 it starts at the newest.
func (t Of[T]) Before(v Reader, seq int64, limit int) ([]Record[T], error) {
	return t.withValues(v)(v.Ledger().RecordsBefore(string(t), cmp.Or(seq, ledger.End), limit))
}

// withValues returns a function that reads the values of what a query has found.
func (t Of[T]) withValues(v Reader) func([]ledger.Record, error) ([]Record[T], error) {
	return func(found []ledger.Record, err error) (records []Record[T], _ error) {
		for _, r := range found {
			value, err := t.At(v, r.Seq)
			if err != nil {
				return nil, err
			}
			records = append(records, Record[T]{r.Key, value, r.Seq})
		}
		return records, err
	}
}

// Version returns the entry that last changed the table.
func (t Of[T]) Version(v Reader) (int64, error) { return v.Ledger().TableVersion(string(t)) }

func (t Of[T]) CountUpTo(v Reader, limit int) (int, error) {
	found, err := v.Ledger().RecordsBefore(string(t), ledger.End, limit)
	return len(found), err
}

// UpNext reads the table as a queue. done moves up to the first record that still
// stands, so that those which have been dealt with are passed over only once.
func (t Of[T]) UpNext(v Reader, done *atomic.Int64, limit int) ([]Record[T], error) {
	end, err := t.Version(v)
	if err != nil {
		return nil, err
	}
	next, err := t.Since(v, done.Load(), limit)
	if err != nil {
		return nil, err
	}
	if len(next) > 0 {
		end = next[0].Seq - 1
	}
	done.Store(end)
	return next, nil
}

// A Census counts a table's records by one of their fields. Bringing it up to
// date costs only what has changed. The zero value has counted nothing yet.
type Census struct {
	// Counts is by the field's text. For true that is 1, and it is empty where the field is absent.
	Counts map[string]int
	upTo   int64
}

// Count brings a census up to date.
func (t Of[T]) Count(v Reader, c *Census, field string) error {
	version, err := t.Version(v)
	if err != nil || version == c.upTo {
		return err
	}
	counts, err := v.Ledger().CountChanges(string(t), field, c.upTo)
	if err != nil {
		return err
	}
	for value, n := range c.Counts {
		counts[value] += n
	}
	*c = Census{counts, version}
	return nil
}

// Values drops the keys from what a table has listed.
func Values[T any](records []Record[T], err error) ([]T, error) {
	all := make([]T, len(records))
	for i, record := range records {
		all[i] = record.Value
	}
	return all, err
}

// A Log is a sequence of node-wide notes of type T. Its name is its identity in the data directory.
type Log[T any] string

// A Note is one of a log's values. Seq only grows, so it serves as a cursor.
type Note[T any] struct {
	Seq   int64
	Time  time.Time
	Value T
}

func (l Log[T]) kind() string { return "note/" + string(l) }

func (l Log[T]) Add(tx Writer, value T) error { return tx.AppendToNode(l.kind(), payload[T]{value}) }

// After yields the notes that follow seq, oldest first.
func (l Log[T]) After(v Reader, seq int64) iter.Seq2[Note[T], error] {
	return notesIn[T](v.Ledger().Notes(l.kind(), seq))
}

// Between yields up to limit notes that lie between two entries, newest first.
func (l Log[T]) Between(v Reader, after, before int64, limit int) iter.Seq2[Note[T], error] {
	return notesIn[T](v.Ledger().NotesBetween(l.kind(), after, before, limit))
}

func notesIn[T any](entries iter.Seq2[chain.Entry, error]) iter.Seq2[Note[T], error] {
	return func(yield func(Note[T], error) bool) {
		for entry, err := range entries {
			var p payload[T]
			if err == nil {
				err = ledger.Decode(&entry, &p)
			}
			if !yield(Note[T]{entry.Seq, time.Unix(0, entry.Time).UTC(), p.Value}, err) || err != nil {
				return
			}
		}
	}
}
