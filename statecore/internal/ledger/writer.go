package ledger

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/thymus-network/thymus/statecore/internal/chain"
)

// maxBatch bounds how long the first write of a batch waits for the others.
const maxBatch = 256

// ErrNotStored is wrapped by the error of any write that storage failed to
// keep, or that came after Close.
var ErrNotStored = errors.New("the write was not stored")

// A writer owns the one connection that writes. Whatever is waiting when it
// becomes free goes into one transaction, and shares one sync to disk.
type writer struct {
	tx     Tx
	pool   *sql.DB
	forget func()

	jobs     chan *job
	chores   chan *job // run outside a transaction
	closing  chan struct{}
	finished chan struct{}
	stop     sync.Once
}

// A Batch is what one sync to disk made durable.
type Batch struct {
	Entries, Bytes int
	Sync           time.Duration
}

// Observe has each batch reported, on the writer's goroutine.
func (db *DB) Observe(report func(Batch)) { db.observer.Store(&report) }

type job struct {
	write func(*Tx) error
	err   error
	done  chan struct{}
}

func newWriter(db *DB, path string, forget func()) (*writer, error) {
	pool, err := connect(path, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "secure_delete(1)", "journal_size_limit(67108864)")
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	w := &writer{
		tx:   Tx{db: db, conn: conn, prepared: map[string]*sql.Stmt{}, heads: map[string]chain.Head{}},
		pool: pool, forget: forget,
		jobs: make(chan *job), chores: make(chan *job), closing: make(chan struct{}), finished: make(chan struct{}),
	}
	go w.run()
	return w, nil
}

// Update runs write alone, seeing all earlier writes. If it returns nil, all
// that write did is durable; otherwise none of it happened. Once write has
// started, the context no longer applies.
func (db *DB) Update(ctx context.Context, write func(*Tx) error) error {
	return db.writer.submit(ctx, db.writer.jobs, write)
}

func (w *writer) submit(ctx context.Context, queue chan<- *job, write func(*Tx) error) error {
	j := &job{write: write, done: make(chan struct{})}
	select {
	case queue <- j:
		<-j.done
		return j.err
	case <-w.closing:
		return fmt.Errorf("%w: the store is closed", ErrNotStored)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) close() (err error) {
	w.stop.Do(func() {
		close(w.closing)
		<-w.finished
		for _, stmt := range w.tx.prepared {
			err = errors.Join(err, stmt.Close())
		}
		err = errors.Join(err, w.tx.conn.Close(), w.pool.Close())
	})
	return err
}

func (w *writer) run() {
	defer close(w.finished)
	for {
		select {
		case first := <-w.jobs:
			w.commit(w.gather(first))
		case j := <-w.chores:
			j.err = w.tx.run(j.write)
			close(j.done)
		case <-w.closing:
			return
		}
	}
}

func (w *writer) gather(first *job) []*job {
	batch := []*job{first}
	for len(batch) < maxBatch {
		select {
		case j := <-w.jobs:
			batch = append(batch, j)
		default:
			return batch
		}
	}
	return batch
}

func (w *writer) commit(batch []*job) {
	w.tx.appended, w.tx.batch = map[string]bool{}, Batch{}
	err := w.transact(batch)
	if err != nil {
		_ = w.tx.Exec("ROLLBACK") // SQLite may have rolled back already
		w.reset()
	} else {
		w.tx.db.announce(w.tx.appended)
		if observe := w.tx.db.observer.Load(); observe != nil && w.tx.batch.Entries > 0 {
			(*observe)(w.tx.batch)
		}
	}
	for _, j := range batch {
		// Even a refusal may rest on an earlier write of the batch.
		if err != nil && !errors.Is(j.err, ErrNotStored) {
			j.err = err
		}
		close(j.done)
	}
}

func (w *writer) transact(batch []*job) error {
	if err := w.tx.Exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	for _, j := range batch {
		if err := w.attempt(j); err != nil {
			return err
		}
	}
	defer func(start time.Time) { w.tx.batch.Sync = time.Since(start) }(time.Now())
	return w.tx.Exec("COMMIT")
}

// attempt runs one job so that its failure undoes its own writes alone.
func (w *writer) attempt(j *job) error {
	if err := w.tx.Exec("SAVEPOINT job"); err != nil {
		return err
	}
	w.tx.wrote = false
	before := w.tx.batch
	if j.err = w.tx.run(j.write); j.err != nil && w.tx.wrote {
		w.reset()
		w.tx.batch = before
		if err := w.tx.Exec("ROLLBACK TO job"); err != nil {
			return err
		}
	}
	return w.tx.Exec("RELEASE job")
}

func (w *writer) reset() {
	clear(w.tx.heads)
	w.forget()
}

// A Tx is the writer's view of the ledger during one [DB.Update].
type Tx struct {
	db       *DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	heads    map[string]chain.Head

	wrote    bool            // in this job
	appended map[string]bool // namespaces, in this batch; "" stands for any
	batch    Batch
}

// run keeps a fault in one write from taking the writer, and so the gate, down.
func (tx *Tx) run(write func(*Tx) error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			tx.wrote, err = true, fmt.Errorf("%w: internal error: %v", ErrNotStored, fault)
		}
	}()
	return write(tx)
}

func (tx *Tx) prepare(statement string) (stmt *sql.Stmt, err error) {
	if stmt = tx.prepared[statement]; stmt == nil {
		if stmt, err = tx.conn.PrepareContext(context.Background(), statement); err == nil {
			tx.prepared[statement] = stmt
		}
	}
	return stmt, err
}

func (tx *Tx) query(statement string, args []any) (*sql.Rows, error) {
	stmt, err := tx.prepare(statement)
	if err != nil {
		return nil, err
	}
	return stmt.Query(args...)
}

// Exec runs a statement that writes.
func (tx *Tx) Exec(statement string, args ...any) error {
	tx.wrote = true
	stmt, err := tx.prepare(statement)
	if err == nil {
		_, err = stmt.Exec(args...)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotStored, err)
	}
	return nil
}

// Head returns the latest entry of a namespace, or the zero Head.
func (tx *Tx) Head(ns string) (chain.Head, error) {
	if head, known := tx.heads[ns]; known {
		return head, nil
	}
	var head chain.Head
	_, err := Get(tx, `SELECT seq, hash FROM heads WHERE ns = ?`, []any{ns}, &head.Seq, &head.Hash)
	return head, err
}

// Append adds an entry to a namespace's chain.
func (tx *Tx) Append(ns, kind string, payload []byte) (chain.Entry, error) {
	head, err := tx.Head(ns)
	if err != nil {
		return chain.Entry{}, err
	}
	e := chain.Entry{
		Namespace: ns, Seq: head.Seq + 1, Prev: head.Hash, Kind: kind,
		Time: time.Now().UnixNano(), Salt: make([]byte, 16), Payload: payload,
	}
	rand.Read(e.Salt)
	e.Seal(tx.db.ID)
	if err := tx.Exec(`INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		ns, e.Seq, e.Prev, kind, e.Time, e.Salt, e.Commitment, e.Hash, string(payload)); err != nil {
		return e, err
	}
	tx.heads[ns], tx.appended[ns], tx.appended[""] = chain.Head{Seq: e.Seq, Hash: e.Hash}, true, true
	tx.batch.Entries, tx.batch.Bytes = tx.batch.Entries+1, tx.batch.Bytes+len(payload)
	return e, tx.Exec(`REPLACE INTO heads VALUES (?, ?, ?)`, ns, e.Seq, e.Hash)
}
