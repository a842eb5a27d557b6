package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"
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

	jobs     chan *job
	chores   chan *job // run outside a transaction
	closing  chan struct{}
	finished chan struct{}
	stopping sync.Once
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

func newWriter(db *DB, c WriteConn, forget func()) *writer {
	w := &writer{
		tx: newTx(db, c), forget: forget,
		jobs: make(chan *job), chores: make(chan *job), closing: make(chan struct{}), finished: make(chan struct{}),
	}
	go w.run()
	return w
}

// Update runs write alone, seeing all earlier writes. If it returns nil, all
// that write did is durable; otherwise none of it happened. Once write has
// started, the context no longer applies.
func (db *DB) Update(ctx context.Context, write func(*Tx) error) error {
	if db.writer == nil {
		return notStored(errors.New("the store is open only for reading"))
	}
	return db.writer.submit(ctx, db.writer.jobs, write)
}

// Between runs work on the writer's connection, outside any transaction.
func (db *DB) Between(ctx context.Context, work func(*Tx) error) error {
	return db.writer.submit(ctx, db.writer.chores, work)
}

// Failing reports whether the last commit has failed.
func (db *DB) Failing() bool { return db.failing.Load() }

// TryCommit stores a trifle, as only a commit shows that a fault has passed.
func (db *DB) TryCommit(ctx context.Context) error {
	err := db.Update(ctx, func(tx *Tx) error { return tx.SetMeta("checked", rand.Text()) })
	db.failing.Store(err != nil)
	return err
}

func (w *writer) submit(ctx context.Context, queue chan<- *job, write func(*Tx) error) error {
	j := &job{write: write, done: make(chan struct{})}
	select {
	case queue <- j:
		<-j.done
		return j.err
	case <-w.closing:
		return notStored(ErrClosed)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) stop() {
	w.stopping.Do(func() { close(w.closing) })
	<-w.finished
}

func (w *writer) run() {
	defer close(w.finished)
	for {
		select {
		case first := <-w.jobs:
			w.commit(first, w.next)
			w.tx.conn.Rest()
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
	batch, err := w.transact(first, next)
	if err != nil {
		w.tx.conn.Rollback()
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
	tx.broken = notStored(tx.conn.Begin())
	for j := first; j != nil; j = next() {
		batch = append(batch, j)
		if tx.broken != nil || w.attempt(j) != nil || len(batch) == maxBatch {
			break
		}
	}
	if err := tx.flushAll(); err != nil {
		return batch, err
	}
	defer func(start time.Time) { tx.batch.took = time.Since(start) }(time.Now())
	return batch, notStored(tx.conn.Commit())
}

// next returns one more job for the batch, or nil. It never sleeps, but before it
// gives up it does the work that is due anyway, and lets those run who are about
// to write: on one processor they would otherwise each get a sync of their own.
func (w *writer) next() *job {
	if j := w.waiting(); j != nil || !w.tx.conn.HoldsBack() && w.tx.flushAll() != nil {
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
	w.tx.position = 0
	w.forget()
}
