// Package sqlite is the ledger's engine: its connections and files, the one writer, and
// group commit. A write is acknowledged only once it is durable.
package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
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
	ID string

	readers  *readers
	writer   *writer
	batches  atomic.Int64
	observer atomic.Pointer[func(entries, bytes int, took time.Duration)]
	// failing is set from a commit that has failed until one with entries succeeds.
	failing atomic.Bool
	checked storageCheck

	mu      sync.Mutex
	changed map[string]chan struct{} // by namespace, while someone waits
}

// Open opens or creates the file. migrations[i] takes the caller's tables from
// format i to i+1. forget is as for ledger.Open.
func Open(path string, migrations []string, forget func()) (*DB, error) {
	exists, err := inspect(path)
	if err != nil {
		return nil, err
	}
	if !exists {
		if err := create(path, migrations); err != nil {
			return nil, err
		}
	}
	return open(path, migrations, forget, false)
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
	db, err := open(f.Name(), migrations, func() {}, true)
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func open(path string, migrations []string, forget func(), fresh bool) (_ *DB, err error) {
	db := &DB{readers: newReaders(path, readWrite), changed: map[string]chan struct{}{}}
	if db.writer, err = newWriter(db, path, forget); err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	if err := db.Update(context.Background(), func(tx *Tx) error { return db.migrate(tx, migrations, fresh) }); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return db, nil
}

func (db *DB) migrate(tx *Tx, migrations []string, fresh bool) error {
	var application, format int
	if _, err := Get(tx, `SELECT * FROM pragma_application_id, pragma_user_version`, nil, &application, &format); err != nil {
		return err
	}
	var steps []string
	switch {
	case fresh:
		identify := fmt.Sprintf(`PRAGMA application_id = %d; INSERT INTO meta VALUES ('ledger_id', '%s')`, applicationID, rand.Text())
		steps = append(steps, schema, identify)
	case application != applicationID || format < 1:
		return errors.New("it is not a Thymus ledger")
	case format > len(migrations):
		return fmt.Errorf("it has format %d and this release reads up to %d; upgrade thymus", format, len(migrations))
	}
	for ; format < len(migrations); format++ {
		steps = append(steps, migrations[format], fmt.Sprintf(`PRAGMA user_version = %d`, format+1))
	}
	for _, step := range steps {
		if err := tx.conn.execOnce(step); err != nil {
			return err
		}
	}
	_, err := Get(tx, `SELECT value FROM meta WHERE key = 'ledger_id'`, nil, &db.ID)
	return err
}

// Close finishes the writes under way and refuses later ones.
func (db *DB) Close() error {
	if db.writer == nil {
		return db.readers.close()
	}
	return errors.Join(db.readers.close(), db.writer.close())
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
	db := &DB{readers: newReaders(path, access)}
	err := db.View(ctx, func(s *Snapshot) error {
		var found int
		if _, err := Get(s, `SELECT * FROM pragma_user_version`, nil, &found); err != nil {
			return err
		}
		if found != format {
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
	return db.View(ctx, func(s *Snapshot) error {
		// A read fixes the moment. Without one, each write would start the copy again.
		if _, err := Get(s, `SELECT count(*) FROM meta`, nil, new(int)); err != nil {
			return err
		}
		copying, err := s.conn.driver.(interface {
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
