package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"iter"
	"net/url"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// idleReaders is how many reading connections are kept open.
	idleReaders = 8
	// longRead is when a read gives up its turn, as it is an export or the like.
	longRead = 5 * time.Millisecond
)

var errClosed = errors.New("the store is closed")

// readers are the connections that no snapshot uses now. The latest is used
// first, as its cache is warmest.
type readers struct {
	path   string
	access url.Values
	// turns has room for one short read on each processor. More would only meet at
	// SQLite's locks, each with a connection that has to be opened.
	turns chan struct{}

	mu     sync.Mutex
	idle   []*conn
	closed bool
}

func newReaders(path string, access url.Values) *readers {
	return &readers{path: path, access: access, turns: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// takeTurn returns what ends the turn.
func (r *readers) takeTurn() (end func()) {
	r.turns <- struct{}{}
	long := time.AfterFunc(longRead, func() { <-r.turns })
	return func() {
		if long.Stop() {
			<-r.turns
		}
	}
}

func (r *readers) take() (*conn, error) {
	r.mu.Lock()
	if last := len(r.idle) - 1; last >= 0 {
		defer r.mu.Unlock()
		c := r.idle[last]
		r.idle = r.idle[:last]
		return c, nil
	}
	closed := r.closed
	r.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	return connect(r.path, r.access, "query_only(1)")
}

func (r *readers) release(c *conn) {
	ended := c.exec("ROLLBACK") == nil
	r.mu.Lock()
	kept := ended && !r.closed && len(r.idle) < idleReaders
	if kept {
		r.idle = append(r.idle, c)
	}
	r.mu.Unlock()
	if !kept {
		_ = c.close() // it has written nothing
	}
}

func (r *readers) close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.idle {
		err = errors.Join(err, c.close())
	}
	r.idle, r.closed = nil, true
	return err
}

// A Snapshot sees the ledger as it was at its first read, whatever is written
// meanwhile. It is for one goroutine at a time.
type Snapshot struct {
	db   *DB
	ctx  context.Context
	conn *conn
	// busy is held while SQLite works, as [RowsAhead] shares the connection with its loop.
	busy sync.Mutex
}

func (db *DB) View(ctx context.Context, read func(*Snapshot) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer db.readers.takeTurn()()
	c, err := db.readers.take()
	if err != nil {
		return err
	}
	s := &Snapshot{db: db, ctx: ctx, conn: c}
	defer func() {
		s.conn = nil
		db.readers.release(c)
	}()
	if err := c.exec("BEGIN"); err != nil {
		return err
	}
	return read(s)
}

func (s *Snapshot) each(statement string, args, dest []any, more func() bool) error {
	if s.conn == nil {
		return errors.New("internal error: a view is read after its end")
	}
	cut := s.ctx.Err()
	if cut != nil {
		return cut
	}
	s.busy.Lock()
	defer s.busy.Unlock()
	err := s.conn.each(statement, args, dest, func() bool {
		s.busy.Unlock()
		defer s.busy.Lock()
		if !more() {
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
