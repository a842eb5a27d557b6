package sqlite

import (
	"database/sql/driver"
	"iter"
	"slices"
	"sync"
)

const (
	// aheadBytes is about how much is handed over at once.
	aheadBytes = 64 << 10
	// valueBytes is what a value takes beside its text.
	valueBytes = 32
)

// RowsAhead is [Rows] for a loop that has much to do with many rows: on a
// snapshot, another goroutine reads the next ones meanwhile.
func RowsAhead(r Reader, statement string, args []any, dest ...any) iter.Seq[error] {
	s, ok := r.(*Snapshot)
	if !ok {
		return Rows(r, statement, args, dest...)
	}
	return func(yield func(error) bool) {
		batches, unwanted := make(chan []driver.Value, 2), make(chan struct{})
		var reading sync.WaitGroup
		var readErr error
		reading.Go(func() {
			defer close(batches)
			readErr = s.inBatches(statement, args, len(dest), func(batch []driver.Value) bool {
				select {
				case batches <- batch:
					return true
				case <-unwanted:
					return false
				}
			})
		})
		defer reading.Wait() // it must end before the snapshot does
		defer close(unwanted)
		for batch := range batches {
			for row := range slices.Chunk(batch, len(dest)) {
				if err := scan(row, dest); !yield(err) || err != nil {
					return
				}
			}
		}
		if readErr != nil {
			yield(readErr)
		}
	}
}

// inBatches hands over a query's rows, end to end, for as long as they are taken.
func (s *Snapshot) inBatches(statement string, args []any, width int, take func([]driver.Value) bool) error {
	row, dest := make([]any, width), make([]any, width)
	for i := range row {
		dest[i] = &row[i]
	}
	var batch []driver.Value
	bytes := 0
	err := s.each(statement, args, dest, func() bool {
		for _, value := range row {
			text, _ := value.(string)
			blob, _ := value.([]byte)
			batch = append(batch, value)
			bytes += valueBytes + len(text) + len(blob)
		}
		if bytes < aheadBytes {
			return true
		}
		full := batch
		batch, bytes = make([]driver.Value, 0, len(full)), 0
		return take(full)
	})
	take(batch)
	return err
}
