package table

import (
	"iter"
	"time"

	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// A Log is a sequence of node-wide notes of type T, kept as entries in
// [Namespace]. Its name is its identity in the data directory.
type Log[T any] string

// A Note is one of a log's values. Seq only grows, so it serves as a cursor.
type Note[T any] struct {
	Seq   int64
	Time  time.Time
	Value T
}

func (l Log[T]) kind() string { return "note/" + string(l) }

// Add appends a note.
func (l Log[T]) Add(tx Writer, value T) error {
	_, err := tx.write(l.kind(), struct {
		Value T `json:"value"`
	}{value})
	return err
}

// After yields the notes that follow seq, oldest first.
func (l Log[T]) After(v ledger.Reader, seq int64) iter.Seq2[Note[T], error] {
	return func(yield func(Note[T], error) bool) {
		var nanos int64
		var payload []byte
		for err := range ledger.Rows(v, `SELECT seq, time, payload FROM entries WHERE ns = ? AND seq > ? AND kind = ? AND payload IS NOT NULL ORDER BY seq`,
			[]any{Namespace, seq, l.kind()}, &seq, &nanos, &payload) {
			note := Note[T]{Seq: seq, Time: time.Unix(0, nanos).UTC()}
			if err == nil {
				note.Value, err = valueIn[T](seq, payload)
			}
			if !yield(note, err) || err != nil {
				return
			}
		}
	}
}
