package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

// ErrTaken is the error of [Database.Lead] while there is a writer.
var ErrTaken = errors.New("another process is the writer")

// A DB is the ledger as one process has it open. A writer that is deposed never
// comes back: it is to be closed, with all that was remembered of it.
type DB struct {
	*engine.DB
	database *Database

	// These are the writer's alone.
	session   *session
	sessionID int64
	keeping   sync.WaitGroup

	term   context.Context
	depose context.CancelCauseFunc
}

func (d *Database) newDB() *DB {
	db := &DB{database: d}
	db.term, db.depose = context.WithCancelCause(context.Background())
	db.DB = engine.New(d.views.until(db.term))
	return db
}

// OpenToRead gives views of a ledger that another process may be writing.
func (d *Database) OpenToRead(ctx context.Context, format int) (*DB, error) {
	db := d.newDB()
	err := db.View(ctx, func(s *engine.Snapshot) error {
		if found, err := formatOf(s); err != nil {
			return err
		} else if found != format {
			return fmt.Errorf("%s has format %d, and this release reads %d", d, found, format)
		}
		return db.ReadID(s)
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Lead makes this process the writer, or fails with [ErrTaken]. migrations[i] takes
// the caller's tables from format i to i+1. forget is as for ledger.Open.
func (d *Database) Lead(ctx context.Context, migrations []string, forget func()) (*DB, error) {
	db := d.newDB()
	defer context.AfterFunc(ctx, func() { db.depose(ctx.Err()) })()
	if err := db.takeLock(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.keeping.Go(db.beat)
	db.keeping.Go(db.mindLock)
	db.StartWriter(db.session, forget)
	if err := db.Update(ctx, func(tx *engine.Tx) error { return db.migrate(tx, migrations) }); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", d, err), db.Close())
	}
	return db, nil
}

func (db *DB) takeLock() (err error) {
	defer time.AfterFunc(patience, func() { db.depose(errSilent) }).Stop()
	if db.session, err = db.database.newSession(db.term); err != nil {
		return err
	}
	const limits = `SET idle_session_timeout = %d; SET idle_in_transaction_session_timeout = %[1]d`
	if err := db.session.script(fmt.Sprintf(limits, patience.Milliseconds())); err != nil {
		return err
	}
	taken, err := db.database.lock(db.session, "pg_try_advisory_lock", writerLock)
	if err != nil {
		return err
	}
	if !taken {
		return ErrTaken
	}
	row, err := db.session.first(`SELECT pg_backend_pid()`)
	if err == nil {
		db.sessionID = row[0].(int64)
	}
	return err
}

func (db *DB) beat() {
	for worker.Sleep(db.term, heartbeat) {
		if err := db.session.ping(); err != nil {
			db.depose(err)
		}
	}
}

var (
	errLockLost = fmt.Errorf("%w: this process is no longer the writer", engine.ErrUnavailable)
	errStalled  = fmt.Errorf("%w: writes are waiting, as they do for a synchronous standby that is away", engine.ErrUnavailable)
	errSilent   = fmt.Errorf("%w: it has not answered for %s", engine.ErrUnavailable, patience)
)

// mindLock ends the term of a writer whose own connection has gone silent, and would never tell it.
func (db *DB) mindLock() {
	for confirmed := time.Now(); worker.Sleep(db.term, heartbeat); {
		standing, err := db.database.Look(db.term)
		switch {
		case err == nil && standing.Writer == db.sessionID:
			confirmed = time.Now()
		case err == nil:
			db.depose(errLockLost)
		case time.Since(confirmed) > patience:
			db.depose(errSilent)
		}
	}
}

// Term ends once this process is no longer the writer, with the cause.
func (db *DB) Term() context.Context { return db.term }

// Announce tells the other processes something about the writer, such as where it is.
func (db *DB) Announce(ctx context.Context, text string) error {
	return db.Update(ctx, func(tx *engine.Tx) error { return tx.SetMeta(writerKey, announcement(db.sessionID, text)) })
}

// CheckStorage returns the reason why writes fail, or nil.
func (db *DB) CheckStorage(ctx context.Context) error {
	if db.session.wire.heldFor() > patience {
		return errStalled
	}
	if db.Failing() {
		return db.TryCommit(ctx)
	}
	if err := db.session.ping(); err != nil {
		db.depose(err)
	}
	return context.Cause(db.term)
}

// Migrate has nothing to do: a writer brings the schema up to date when its term begins.
func (*DB) Migrate(*engine.Tx) error { return nil }

// StartFileCheck has nothing to do: a server checks its own pages, where it has data checksums.
func (*DB) StartFileCheck(engine.Reader) (await func() error) { return func() error { return nil } }

// Close finishes the writes under way, and frees the lock.
func (db *DB) Close() error {
	db.StopWriter()
	if db.session != nil && db.term.Err() == nil {
		// The end of the session would free it too, but perhaps not before this process asks for it again.
		defer time.AfterFunc(time.Second, func() { db.depose(errSilent) }).Stop()
		_ = db.session.script(`SELECT pg_advisory_unlock_all()`)
	}
	db.depose(engine.ErrClosed)
	db.keeping.Wait()
	if db.session != nil {
		db.session.close()
	}
	return nil
}

// Vacate removes all of the ledger, and leaves a mark so that no process starts another here by mistake.
func (db *DB) Vacate(ctx context.Context) error {
	return db.Update(ctx, func(tx *engine.Tx) error {
		// A long read, such as a dump, would otherwise hold this up for as long as it lasts.
		if err := tx.Exec(`SET LOCAL lock_timeout = '10s'`); err != nil {
			return err
		}
		tables, err := db.tables(tx)
		for _, table := range tables {
			if err == nil && table != "meta" {
				err = tx.Exec(`TRUNCATE ` + table)
			}
		}
		if err != nil {
			return err
		}
		if err := tx.Exec(`DELETE FROM meta WHERE key NOT IN ('ledger_id', ?)`, formatKey); err != nil {
			return err
		}
		return tx.SetMeta(vacatedKey, "yes")
	})
}

// Occupy takes that mark away, for processes with this one's secret.
func (db *DB) Occupy(tx *engine.Tx) error {
	if err := tx.SetMeta(secretKey, db.database.sealer.fingerprint); err != nil {
		return err
	}
	return tx.Exec(`DELETE FROM meta WHERE key = ?`, vacatedKey)
}

func (db *DB) tables(r engine.Reader) (names []string, _ error) {
	var name string
	for err := range engine.Few(r, `SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = ?`, []any{db.database.schema}, &name) {
		if err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}
