package sqlite

import (
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/thymus-network/thymus/statecore/chain"
)

const entriesTable = "entries"

// A Tx is the writer's view of the ledger during one [DB.Update].
type Tx struct {
	db    *DB
	conn  *conn
	heads map[string]chain.Head

	// Of this batch:
	appended map[string]bool // namespaces; "" stands for any
	batch    tally
	queue    []queued
	touched  map[Subject]bool
	// broken is a failure after which SQLite may have rolled back, so that a
	// further statement would stand alone. None is run.
	broken error

	// Of this job:
	inJob, wrote bool
	others       int  // how much of the queue is from earlier jobs
	saved        bool // it has a savepoint

	// Kept from one flush to the next:
	byTable    map[string]*tableRows
	newHeads   map[any][]any
	insertions map[insertion]string
}

func newTx(db *DB, c *conn) *Tx {
	return &Tx{
		db: db, conn: c, heads: map[string]chain.Head{}, touched: map[Subject]bool{},
		byTable: map[string]*tableRows{}, newHeads: map[any][]any{}, insertions: map[insertion]string{},
	}
}

// run keeps a fault in one write from taking the writer, and so the gate, down.
func (tx *Tx) run(write func(*Tx) error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			tx.wrote = true
			err = fmt.Errorf("%w: internal error: %v", ErrNotStored, fault)
		}
	}()
	return write(tx)
}

func (tx *Tx) each(statement string, args, dest []any, more func() bool) error {
	if err := tx.flush(); err != nil {
		return err
	}
	return tx.note(tx.conn.each(statement, args, dest, more))
}

// Exec runs a statement that writes.
func (tx *Tx) Exec(statement string, args ...any) error {
	tx.wrote = true
	if err := tx.save(); err != nil {
		return err
	}
	return notStored(tx.note(tx.conn.exec(statement, args...)))
}

// must runs a statement without which the transaction cannot go on.
func (tx *Tx) must(statement string, args ...any) error {
	if tx.broken == nil {
		tx.broken = notStored(tx.conn.exec(statement, args...))
	}
	return tx.broken
}

// note breaks the transaction if err is one of those on which SQLite may roll back.
func (tx *Tx) note(err error) error {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() & 0xff {
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_INTERRUPT:
			tx.broken = notStored(err)
		}
	}
	return err
}

func notStored(err error) error {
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
	tx.heads[ns] = chain.Head{Seq: e.Seq, Hash: e.Hash}
	tx.appended[ns], tx.appended[""] = true, true
	tx.batch.entries++
	tx.batch.bytes += len(payload)
	return e, tx.Insert(entriesTable, ns, e.Seq, e.Prev, kind, e.Time, e.Salt, e.Commitment, e.Hash, string(payload))
}
