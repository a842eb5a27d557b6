// Package engine is what a ledger does alike on every database: the one writer, group
// commit, and consistent views. A write is acknowledged only once it is durable.
//
// A [Backend] gives it connections. Packages sqlite and postgres are the two.
package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A Backend is a database that has the tables meta, heads and entries.
type Backend interface {
	// View lends out a connection that sees the database as it is at its first query.
	View(ctx context.Context, read func(Conn) error) error
}

// A Conn is one connection, for one goroutine at a time.
type Conn interface {
	// Query hands over rows for as long as take returns true. Their values are
	// nil, int64, string or []byte, unless someone has edited the database.
	Query(q Query, take func(row []any) bool) error
}

type Query struct {
	Statement string
	Args      []any
	// Columns is how many a row has.
	Columns int
	// Long says that the rows may be too many to hold, or that most will not be wanted.
	Long bool
}

// A WriteConn is the one connection that writes.
type WriteConn interface {
	Conn
	Begin() error
	// Exec may hold a statement back. Its failure is then that of a later call.
	Exec(statement string, args ...any) error
	// HoldsBack reports whether it does, and so gains nothing by getting a statement early.
	HoldsBack() bool
	// Breaks reports whether a transaction cannot go on after an error.
	Breaks(error) bool
	Commit() error
	Rollback()
	// Rest is called between batches, for upkeep.
	Rest()
}

var (
	// ErrClosed is the error of any use after Close.
	ErrClosed = errors.New("the store is closed")
	// ErrUnavailable is wrapped by the error of a read or a write for which a server could not be reached.
	ErrUnavailable = errors.New("the database is unavailable")
)

// A DB is an open ledger. It is safe for concurrent use.
type DB struct {
	ID string

	backend  Backend
	writer   *writer // nil if it is only read
	batches  atomic.Int64
	observer atomic.Pointer[func(entries, bytes int, took time.Duration)]
	// failing is set from a commit that has failed until one with entries succeeds.
	failing atomic.Bool

	mu      sync.Mutex
	changed map[string]chan struct{} // by namespace, while someone waits
}

// New returns a ledger that can only be read.
func New(b Backend) *DB { return &DB{backend: b, changed: map[string]chan struct{}{}} }

// StartWriter lets it be written. forget is as for ledger.Open.
func (db *DB) StartWriter(c WriteConn, forget func()) { db.writer = newWriter(db, c, forget) }

// StopWriter finishes the writes under way and refuses later ones.
func (db *DB) StopWriter() {
	if db.writer != nil {
		db.writer.stop()
	}
}

// ReadID learns which ledger this is.
func (db *DB) ReadID(r Reader) (err error) {
	db.ID, err = Meta(r, "ledger_id")
	return err
}

// CheckFormat refuses a ledger that a later release has made, or brought up to date.
func CheckFormat(found, known int) error {
	if found > known {
		return NewerFormat{found, known}
	}
	return nil
}

// NewerFormat is the error of [CheckFormat].
type NewerFormat struct{ found, known int }

func (f NewerFormat) Error() string {
	return fmt.Sprintf("it has format %d and this release reads up to %d; upgrade thymus", f.found, f.known)
}

// Changed keeps the promise of statecore.Store.Changed.
func (db *DB) Changed(ns string) <-chan struct{} {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.changed[ns] == nil {
		db.changed[ns] = make(chan struct{})
	}
	return db.changed[ns]
}

func (db *DB) announce(namespaces map[string]bool) {
	db.mu.Lock()
	defer db.mu.Unlock()
	for ns := range namespaces {
		if waiting := db.changed[ns]; waiting != nil {
			close(waiting)
			delete(db.changed, ns)
		}
	}
}
