package ledger

import (
	"iter"
	"time"
)

// These find what may go when room is short.

// A StoredResult is the entry of what a tool has returned.
type StoredResult struct {
	Position int64
	Ref
	Run string
	// Bytes is what it takes, beside what it shares with newer ones.
	Bytes int64
}

// ResultsAfter yields those that follow a position, the newest first.
func (r Reader) ResultsAfter(position int64) iter.Seq2[StoredResult, error] {
	type row struct {
		StoredResult
		Payload []byte
	}
	return func(yield func(StoredResult, error) bool) {
		counted := map[string]bool{}
		for result, err := range each[row](r, `SELECT rowid, ns, seq, payload ->> '$.event.run', 0, payload FROM entries
			WHERE rowid > ? AND kind = 'event' AND payload ->> '$.event.op' = 'result' ORDER BY rowid DESC`, position) {
			result.Bytes = int64(storedSize(result.Payload, counted))
			if !yield(result.StoredResult, err) {
				return
			}
		}
	}
}

// LastViolations returns, for each run that has one, the entry of its last. Rules in shadow do not count.
func (r Reader) LastViolations() (map[RunID]int, error) {
	return countBy[RunID](r, `SELECT ns, run, max(seq) FROM hits WHERE shadow = 0 GROUP BY ns, run`)
}

// ExpiredBefore returns the puts of the objects that had expired by a time, and have not been written since.
func (r Reader) ExpiredBefore(t time.Time) ([]Ref, error) {
	return all[Ref](r, `SELECT ns, current.seq FROM heads CROSS JOIN current USING (ns)
		WHERE expires < ? AND `+mortal+` ORDER BY ns, current.seq`, Nanos(t))
}
