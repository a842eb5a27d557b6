package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

const (
	// maxHeld bounds, in bytes, the statements that wait to be sent.
	maxHeld = 4 << 20
	// A long query is fetched in pages, which grow from firstPage rows to lastPage while they stay under pageBytes.
	firstPage, lastPage = 16, 512
	pageBytes           = 1 << 20
)

// A session is one connection, and an [engine.WriteConn]. A round trip costs more than most
// statements do, so those that give no rows are held back and go with the next that does.
type session struct {
	ctx  context.Context
	conn *pgconn.PgConn
	// wire is held for each round trip, so that a heartbeat can go between them.
	wire     wire
	prepared map[string]*pgconn.StatementDescription

	held      *pgconn.Batch
	heldBytes int
	cursors   int
}

// A wire is a mutex that knows since when it is held.
type wire struct {
	sync.Mutex
	since atomic.Pointer[time.Time]
}

func (w *wire) take() (release func()) {
	w.Lock()
	w.since.Store(new(time.Now()))
	return func() {
		w.since.Store(nil)
		w.Unlock()
	}
}

func (w *wire) heldFor() time.Duration {
	if since := w.since.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// sessionOn keeps the prepared statements with the connection, which a pool may lend out again.
func sessionOn(ctx context.Context, c *pgconn.PgConn) *session {
	const key = "prepared"
	if c.CustomData()[key] == nil {
		c.CustomData()[key] = map[string]*pgconn.StatementDescription{}
	}
	return &session{ctx: ctx, conn: c, prepared: c.CustomData()[key].(map[string]*pgconn.StatementDescription), held: new(pgconn.Batch)}
}

// hold adds a statement to the next round trip.
func (s *session) hold(statement string, args []any) error {
	values, types, err := encode(args)
	if err != nil {
		return err
	}
	prepared, err := s.prepare(statement, types)
	if err != nil {
		return err
	}
	s.held.ExecStatement(prepared, values, binaryFormat, binaryFormat)
	for _, value := range values {
		s.heldBytes += len(value) + 4
	}
	return nil
}

func (s *session) prepare(statement string, types []uint32) (*pgconn.StatementDescription, error) {
	if known := s.prepared[statement]; known != nil {
		return known, nil
	}
	defer s.wire.take()()
	prepared, err := s.conn.Prepare(s.ctx, fmt.Sprint("s", len(s.prepared)), translate(statement), types)
	if err != nil {
		return nil, explain(err)
	}
	s.prepared[statement] = prepared
	return prepared, nil
}

// An answer is what the last statement of a round trip has given.
type answer struct {
	rows  [][]any
	bytes int
	tag   pgconn.CommandTag
}

func (s *session) send() (last answer, _ error) {
	defer s.wire.take()()
	results := s.conn.ExecBatch(s.ctx, s.held)
	s.held, s.heldBytes = new(pgconn.Batch), 0
	for results.NextResult() {
		result := results.ResultReader()
		last = answer{}
		for result.NextRow() {
			row := make([]any, len(result.Values()))
			for i, data := range result.Values() {
				row[i] = decode(data, result.FieldDescriptions()[i].DataTypeOID)
				last.bytes += len(data)
			}
			last.rows = append(last.rows, row)
		}
		last.tag, _ = result.Close() // results repeats the error
	}
	return last, explain(results.Close())
}

// ask sends a statement along with those that were held back.
func (s *session) ask(statement string, args ...any) (answer, error) {
	if err := s.hold(statement, args); err != nil {
		return answer{}, err
	}
	return s.send()
}

// first returns a query's first row, or nil.
func (s *session) first(statement string, args ...any) ([]any, error) {
	found, err := s.ask(statement, args...)
	if err != nil || len(found.rows) == 0 {
		return nil, err
	}
	return found.rows[0], nil
}

// script runs statements as they are. None may be held back.
func (s *session) script(statements string) error {
	defer s.wire.take()()
	return explain(s.conn.Exec(s.ctx, statements).Close())
}

func (s *session) Exec(statement string, args ...any) error {
	if err := s.hold(statement, args); err != nil || s.heldBytes < maxHeld {
		return err
	}
	_, err := s.send()
	return err
}

func (s *session) Query(q engine.Query, take func([]any) bool) error {
	statement := q.Statement
	if q.Long {
		// Most turn out to be short. A cursor is planned anew each time, which costs more than all the rest.
		statement = `SELECT * FROM (` + statement + `) AS long LIMIT ` + strconv.Itoa(firstPage)
	}
	found, err := s.ask(statement, q.Args...)
	if err != nil {
		return err
	}
	if q.Long && len(found.rows) == firstPage {
		return s.fetch(q, take)
	}
	handOver(found.rows, take)
	return nil
}

func handOver(rows [][]any, take func([]any) bool) (more bool) {
	for _, row := range rows {
		if !take(row) {
			return false
		}
	}
	return true
}

// fetch reads through a cursor, which leaves the connection free for the queries of the caller's loop.
func (s *session) fetch(q engine.Query, take func([]any) bool) error {
	values, types, err := encode(q.Args)
	if err != nil {
		return err
	}
	s.cursors++
	cursor := fmt.Sprint("c", s.cursors)
	s.held.ExecParams("DECLARE "+cursor+" NO SCROLL CURSOR FOR "+translate(q.Statement), values, types, binaryFormat, nil)
	for size := 2 * firstPage; ; {
		s.held.ExecParams(fmt.Sprint("FETCH ", size, " FROM ", cursor), nil, nil, nil, binaryFormat)
		page, err := s.send()
		if err != nil {
			return err
		}
		if !handOver(page.rows, take) || len(page.rows) < size {
			s.held.ExecParams("CLOSE "+cursor, nil, nil, nil, nil)
			return nil
		}
		size = max(1, min(4*size, lastPage, size*pageBytes/(page.bytes+1)))
	}
}

func (s *session) Begin() error { return s.Exec("BEGIN ISOLATION LEVEL READ COMMITTED") }

func (*session) HoldsBack() bool { return true }

// Breaks is true of any error, as PostgreSQL runs no further statement of a transaction after one.
func (*session) Breaks(error) bool { return true }

// Commit always makes a round trip. So even a batch that has only read from memory is answered only while the lock is held.
func (s *session) Commit() error {
	done, err := s.ask("COMMIT")
	if errors.Is(err, engine.ErrUnavailable) && s.conn.IsClosed() {
		return fmt.Errorf("%w; it may have been stored all the same, so look before you repeat it", err)
	}
	if err == nil && done.tag.String() != "COMMIT" {
		return errors.New("PostgreSQL has rolled the transaction back")
	}
	return err
}

func (s *session) Rollback() {
	s.held, s.heldBytes = new(pgconn.Batch), 0
	if s.inTransaction() {
		_ = s.script("ROLLBACK") // it fails only with the connection, which ends the transaction too
	}
}

func (s *session) inTransaction() bool {
	defer s.wire.take()()
	return s.conn.TxStatus() != 'I'
}

func (*session) Rest() {}

// ping shows the server that the process is alive, unless a round trip under way does.
func (s *session) ping() error {
	if !s.wire.TryLock() {
		return nil
	}
	defer s.wire.Unlock()
	return explain(s.conn.Ping(s.ctx))
}

func (s *session) close() {
	defer s.wire.take()()
	hangUp(s.conn)
}
