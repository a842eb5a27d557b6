package table

import (
	"iter"
	"time"

	"github.com/thymus-network/thymus/statecore/ledger"
)

// A Log is a sequence of node-wide notes of type T. Its name is its identity in the data directory.
type Log[T any] string

// A Note is one of a log's values. Seq only grows, so it serves as a cursor.
type Note[T any] struct {
	Seq   int64
	Time  time.Time
	Value T
}

func (l Log[T]) kind() string { return "note/" + string(l) }

// Add appends a note.
func (l Log[T]) Add(tx Writer, value T) error { return tx.AppendToNode(l.kind(), payload[T]{value}) }

// After yields the notes that follow seq, oldest first.
func (l Log[T]) After(v Reader, seq int64) iter.Seq2[Note[T], error] {
	return func(yield func(Note[T], error) bool) {
		for entry, err := range v.Ledger().Notes(l.kind(), seq) {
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
