package sqlite

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"modernc.org/sqlite"
)

// maxBatch bounds how long the first write of a batch waits for the others.
const maxBatch = 256

// ErrNotStored is wrapped by the error of any write that storage failed to
// keep, or that came after Close.
var ErrNotStored = errors.New("the write was not stored")

// A writer owns the one connection that writes. Whatever is waiting when it
// is free goes into one transaction, and shares one sync to disk.
type writer struct {
	tx     *Tx
	forget func()
	// log is the write-ahead log's path, and nextTry the size at which to try again to empty it.
	log     string
	nextTry int64

	jobs     chan *job
	chores   chan *job // run outside a transaction
	closing  chan struct{}
	finished chan struct{}
	stop     sync.Once
}

// A tally is what one sync to disk made durable, and how long that took.
type tally struct {
	entries, bytes int
	took           time.Duration
}

// Observe calls report on the writer's goroutine.
func (db *DB) Observe(report func(entries, bytes int, took time.Duration)) {
	db.observer.Store(&report)
}

// Batches counts the batches that have ended. A snapshot taken afterwards sees all that they kept.
func (db *DB) Batches() int64 { return db.batches.Load() }

// Batch numbers the batch under way, from 1.
func (tx *Tx) Batch() int64 { return tx.db.Batches() + 1 }

type job struct {
	write func(*Tx) error
	err   error
	done  chan struct{}
}

func newWriter(db *DB, path string, forget func()) (*writer, error) {
	// As in every distribution's SQLite: it leaves out only the file's times. Where there is none, fsync stays.
	_, _ = sqlite.Fdatasync(true)
	c, err := connect(path, readWrite, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "secure_delete(1)",
		fmt.Sprintf("journal_size_limit(%d)", maxLog), "wal_autocheckpoint(4000)", "cache_size(-16000)")
	if err != nil {
		return nil, err
	}
	w := &writer{
		tx: newTx(db, c), forget: forget, log: path + "-wal",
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
		return notStored(errClosed)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) close() (err error) {
	w.stop.Do(func() {
		close(w.closing)
		<-w.finished
		err = w.tx.conn.close()
	})
	return err
}

func (w *writer) run() {
	defer close(w.finished)
	for {
		select {
		case first := <-w.jobs:
			w.commit(first, w.next)
			w.boundLog()
		case j := <-w.chores:
			w.tx.broken = nil
			j.err = w.tx.run(j.write)
			close(j.done)
		case <-w.closing:
			return
		}
	}
}

// commit makes one batch of a first job and those that next gives.
func (w *writer) commit(first *job, next func() *job) {
	w.tx.appended = map[string]bool{}
	w.tx.batch = tally{}
	w.tx.broken = nil
	batch, err := w.transact(first, next)
	if err != nil {
		_ = w.tx.conn.exec("ROLLBACK") // SQLite may have rolled back already
		w.reset()
		w.tx.db.failing.Store(true)
	} else if w.tx.batch.entries > 0 {
		w.committed(w.tx.batch)
	}
	w.tx.db.batches.Add(1)
	for _, j := range batch {
		// Even a refusal may rest on an earlier write of the batch.
		if err != nil && !errors.Is(j.err, ErrNotStored) {
			j.err = err
		}
		close(j.done)
	}
}

func (w *writer) committed(batch tally) {
	db := w.tx.db
	db.failing.Store(false)
	db.announce(w.tx.appended)
	if observe := db.observer.Load(); observe != nil {
		(*observe)(batch.entries, batch.bytes, batch.took)
	}
}

// transact takes in the jobs that come while it works, as a sync costs much the same for many as for one.
func (w *writer) transact(first *job, next func() *job) (batch []*job, _ error) {
	tx := w.tx
	err := tx.must("BEGIN IMMEDIATE")
	for j := first; j != nil; j = next() {
		batch = append(batch, j)
		if err != nil || w.attempt(j) != nil || len(batch) == maxBatch {
			break
		}
	}
	_ = tx.flushAll() // COMMIT repeats any error
	defer func(start time.Time) { tx.batch.took = time.Since(start) }(time.Now())
	return batch, tx.must("COMMIT")
}

// next returns one more job for the batch, or nil. It never sleeps, but before it
// gives up it does the work that is due anyway, and lets those run who are about
// to write: on one processor they would otherwise each get a sync of their own.
func (w *writer) next() *job {
	if j := w.waiting(); j != nil || w.tx.flushAll() != nil {
		return j
	}
	runtime.Gosched()
	return w.waiting()
}

func (w *writer) waiting() *job {
	select {
	case j := <-w.jobs:
		return j
	default:
		return nil
	}
}

// attempt runs one job so that its failure undoes its own writes alone.
func (w *writer) attempt(j *job) error {
	tx, before := w.tx, w.tx.batch
	tx.wrote, tx.saved = false, false
	tx.others = len(tx.queue)
	tx.inJob = true
	j.err = tx.run(j.write)
	tx.inJob = false
	if j.err != nil && tx.wrote {
		tx.queue = slices.Delete(tx.queue, tx.others, len(tx.queue))
		tx.batch = before
		w.reset()
		if tx.saved {
			_ = tx.must("ROLLBACK TO job") // RELEASE repeats its error
		}
	}
	if tx.saved {
		return tx.must("RELEASE job")
	}
	return tx.broken
}

func (w *writer) reset() {
	clear(w.tx.heads)
	w.forget()
}
