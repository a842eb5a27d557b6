// Package sqlite keeps a ledger in one file: its connections, its log, and what to say when the disk fails it.
package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"modernc.org/sqlite"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

// applicationID marks the file as ours: "THYM".
const applicationID = 0x5448594d

const schema = `
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE heads (ns TEXT PRIMARY KEY, seq INTEGER NOT NULL, hash BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE entries (
	ns TEXT NOT NULL, seq INTEGER NOT NULL, prev BLOB, kind TEXT NOT NULL, time INTEGER NOT NULL,
	salt BLOB, commitment BLOB NOT NULL, hash BLOB NOT NULL, payload TEXT,
	UNIQUE (ns, seq)
);`

type DB struct {
	*engine.DB

	readers    *readers
	writer     *writeConn // nil if it is only read
	migrations []string
	checked    storageCheck
	closed     sync.Once
}

func newDB(path string, access url.Values) *DB {
	r := newReaders(path, access)
	return &DB{DB: engine.New(r), readers: r}
}

// Open opens or creates the file. migrations[i] takes the caller's tables from
// format i to i+1. An older file is brought up to least, and any further only by [DB.Migrate].
// forget is as for ledger.Open.
func Open(path string, migrations []string, least int, forget func()) (*DB, error) {
	exists, err := inspect(path)
	if err != nil {
		return nil, err
	}
	if !exists {
		if err := create(path, migrations); err != nil {
			return nil, err
		}
	}
	return open(path, migrations, least, forget, false)
}

// create makes the file appear whole, so that an empty one is always damage.
func create(path string, migrations []string) error {
	// SQLite would make the file readable by all, and copies its mode to the WAL.
	f, err := os.CreateTemp(filepath.Dir(path), ".new-ledger-*")
	if err != nil {
		return err
	}
	f.Close()
	defer os.Remove(f.Name())
	db, err := open(f.Name(), migrations, len(migrations), func() {}, true)
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func open(path string, migrations []string, least int, forget func(), fresh bool) (_ *DB, err error) {
	db := newDB(path, readWrite)
	db.migrations = migrations
	if db.writer, err = connectToWrite(path); err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	db.StartWriter(db.writer, forget)
	if err := db.Update(context.Background(), func(tx *engine.Tx) error { return db.setUp(tx, least, fresh) }); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return db, nil
}

func (db *DB) setUp(tx *engine.Tx, least int, fresh bool) error {
	var application, format int
	if _, err := engine.Get(tx, `SELECT * FROM pragma_application_id, pragma_user_version`, nil, &application, &format); err != nil {
		return err
	}
	switch {
	case fresh:
		identify := fmt.Sprintf(`PRAGMA application_id = %d; INSERT INTO meta VALUES ('ledger_id', '%s')`, applicationID, rand.Text())
		if err := db.writer.execOnce(schema + identify); err != nil {
			return err
		}
	case application != applicationID || format < 1:
		return errors.New("it is not a Thymus ledger")
	case format > len(db.migrations):
		return engine.CheckFormat(format, len(db.migrations))
	}
	if err := db.migrate(format, least); err != nil {
		return err
	}
	return db.ReadID(tx)
}

// Migrate brings the file up to the newest format, as part of a write.
func (db *DB) Migrate(tx *engine.Tx) error {
	var format int
	if _, err := engine.Get(tx, `SELECT * FROM pragma_user_version`, nil, &format); err != nil || format == len(db.migrations) {
		return err
	}
	// What follows goes past tx. After this, tx takes it back all the same if the write fails.
	if err := tx.SetMeta("migrated_from", strconv.Itoa(format)); err != nil {
		return err
	}
	return db.migrate(format, len(db.migrations))
}

func (db *DB) migrate(from, to int) error {
	for format := from; format < to; format++ {
		if err := db.writer.execOnce(fmt.Sprintf(`%s; PRAGMA user_version = %d`, db.migrations[format], format+1)); err != nil {
			return err
		}
	}
	return nil
}

// Close finishes the writes under way and refuses later ones.
func (db *DB) Close() (err error) {
	db.closed.Do(func() {
		err = db.readers.close()
		if db.writer != nil {
			db.StopWriter()
			err = errors.Join(err, db.writer.close())
		}
	})
	return err
}

func OpenToRead(ctx context.Context, path string, format int) (*DB, error) {
	db, err := openToRead(ctx, path, format, url.Values{"mode": {"ro"}})
	if err != nil {
		// Following the log takes a shared file, for which a full or read-only disk has no
		// room. If that file is not there, nobody is writing.
		return openToRead(ctx, path, format, url.Values{"mode": {"ro"}, "immutable": {"1"}})
	}
	return db, nil
}

func openToRead(ctx context.Context, path string, format int, access url.Values) (*DB, error) {
	db := newDB(path, access)
	err := db.View(ctx, func(s *engine.Snapshot) error {
		var found int
		if _, err := engine.Get(s, `SELECT * FROM pragma_user_version`, nil, &found); err != nil {
			return err
		}
		// So far a newer format has only added tables, which an older file has no use for.
		if found < 1 || found > format {
			return fmt.Errorf("%s has format %d, and this release reads %d", path, found, format)
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// pagesPerStep is how much is copied between two looks at the context.
const pagesPerStep = 4096

// CopyTo writes the ledger, as it stands at one moment, to a new file. It never holds up the writer.
func (db *DB) CopyTo(ctx context.Context, path string) error {
	// SQLite would make the file readable by all.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	f.Close()
	target, err := fileURL(path)
	if err != nil {
		return err
	}
	return db.readers.view(func(c *conn) error {
		// A read fixes the moment. Without one, each write would start the copy again.
		if _, err := c.first(`SELECT count(*) FROM meta`, 1); err != nil {
			return err
		}
		copying, err := c.driver.(interface {
			NewBackup(string) (*sqlite.Backup, error)
		}).NewBackup(target.String())
		if err != nil {
			return explain(err)
		}
		for more := true; more && err == nil && ctx.Err() == nil; {
			more, err = copying.Step(pagesPerStep)
		}
		if finishErr := copying.Finish(); err == nil {
			err = finishErr
		}
		return errors.Join(explain(err), ctx.Err())
	})
}
