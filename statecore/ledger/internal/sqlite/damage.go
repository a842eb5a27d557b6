package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

type corruption string

func (c corruption) Error() string { return string(c) }

// StartFileCheck has SQLite check its pages, and its indexes against their
// tables. Beside a snapshot, that runs on another connection meanwhile.
func (db *DB) StartFileCheck(r engine.Reader) (await func() error) {
	s, ok := r.(*engine.Snapshot)
	if !ok {
		return func() error { return checkFile(r) }
	}
	done := make(chan error, 1)
	go func() { done <- db.View(s.Context(), func(other *engine.Snapshot) error { return checkFile(other) }) }()
	return func() error {
		select {
		case err := <-done:
			return err
		case <-s.Context().Done():
			return s.Context().Err()
		}
	}
}

func checkFile(r engine.Reader) error {
	var finding string
	if _, err := engine.Get(r, `PRAGMA integrity_check(1)`, nil, &finding); err != nil || finding == "ok" {
		return err
	}
	return corruption(finding)
}

func Damage(err error) (finding string, damaged bool) {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Error(), e.Code()&0xff == sqlite3.SQLITE_CORRUPT || e.Code() == sqlite3.SQLITE_NOTADB
	}
	c, ok := errors.AsType[corruption](err)
	return string(c), ok
}

// A log that stays behind would be played over whatever takes the file's place.
const restoreBackup = "move it and any -wal file aside, then restore a backup or start a new history"

// explain adds the cause and the way out to SQLite's error, if the fault is the storage's.
func explain(err error) error {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	if _, damaged := Damage(err); damaged {
		return fmt.Errorf("the ledger's file is damaged: %w; %s", err, restoreBackup)
	}
	switch e.Code() & 0xff {
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("%w; %s", err, disk.FreeSpace)
	case sqlite3.SQLITE_IOERR: // also for a quota, and for no room at the start
		return fmt.Errorf("the disk is full or failing: %w; if it is full, %s", err, disk.FreeSpace)
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN:
		return fmt.Errorf("%w; see that the ledger's files are there, and that this user may write to them and their directory", err)
	}
	return err
}

// pageSize is SQLite's default, with which every ledger is made.
const pageSize = 4096

// inspect reports whether there is a file, and refuses what SQLite would take for
// a new database, or would mix with an old one.
func inspect(path string) (exists bool, _ error) {
	log, err := os.Stat(path + "-wal")
	logged := err == nil && log.Size() > 0
	file, err := os.Stat(path)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && logged:
		return false, fmt.Errorf("%s is missing, but its log is there; put it back, or move %[1]s-wal aside to start a new history", path)
	case missing:
		return false, nil
	case err != nil:
		return false, err
	case file.Size() == 0:
		return true, fmt.Errorf("%s is empty; %s", path, restoreBackup)
	// A page that a full disk has torn is still in the log.
	case file.Size() < pageSize, file.Size()%pageSize != 0 && !logged:
		return true, fmt.Errorf("%s is damaged: it is cut short, or is not a database; %s", path, restoreBackup)
	}
	return true, nil
}

const (
	// reserve is the room that the disk must have, in bytes, so that a usual write will fit.
	reserve = 256 << 10
	// checkLasts is how long the answer of CheckStorage stands, since anyone may ask for it.
	checkLasts = time.Second
)

type storageCheck struct {
	sync.Mutex
	at  time.Time
	err error
}

func (db *DB) CheckStorage(ctx context.Context) error {
	db.checked.Lock()
	defer db.checked.Unlock()
	if db.checked.err == nil && !db.Failing() && time.Since(db.checked.at) < checkLasts {
		return nil
	}
	err := hasRoom(filepath.Dir(db.readers.path))
	if err == nil && db.Failing() {
		err = db.TryCommit(ctx)
	}
	db.checked.at, db.checked.err = time.Now(), err
	return err
}

func hasRoom(dir string) error {
	f, err := os.CreateTemp(dir, ".room-*")
	if err != nil {
		return disk.Advise(err)
	}
	defer os.Remove(f.Name())
	_, err = f.Write(make([]byte, reserve))
	return disk.Advise(errors.Join(err, f.Close()))
}
