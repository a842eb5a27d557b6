package engine

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
)

// A Snapshot sees the ledger as it was at its first read, whatever is written
// meanwhile. It is for one goroutine at a time.
type Snapshot struct {
	ctx  context.Context
	conn Conn
	// busy is held while the database works, as [RowsAhead] shares the connection with its loop.
	busy sync.Mutex
}

func (db *DB) View(ctx context.Context, read func(*Snapshot) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return db.backend.View(ctx, func(c Conn) error {
		s := &Snapshot{ctx: ctx, conn: c}
		defer func() { s.conn = nil }()
		return read(s)
	})
}

// Context returns the one that the view was made with.
func (s *Snapshot) Context() context.Context { return s.ctx }

func (s *Snapshot) query(q Query, take func([]any) bool) error {
	if s.conn == nil {
		return errors.New("internal error: a view is read after its end")
	}
	cut := s.ctx.Err()
	if cut != nil {
		return cut
	}
	s.busy.Lock()
	defer s.busy.Unlock()
	err := s.conn.Query(q, func(row []any) bool {
		s.busy.Unlock()
		defer s.busy.Lock()
		if !take(row) {
			return false
		}
		cut = s.ctx.Err()
		return cut == nil
	})
	if err != nil {
		return err
	}
	return cut
}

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
		batches, unwanted := make(chan []any, 2), make(chan struct{})
		var reading sync.WaitGroup
		var readErr error
		reading.Go(func() {
			defer close(batches)
			readErr = s.inBatches(statement, args, len(dest), func(batch []any) bool {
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
func (s *Snapshot) inBatches(statement string, args []any, width int, take func([]any) bool) error {
	var batch []any
	bytes := 0
	err := s.query(Query{statement, args, width, true}, func(row []any) bool {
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
		batch, bytes = make([]any, 0, len(full)), 0
		return take(full)
	})
	take(batch)
	return err
}
