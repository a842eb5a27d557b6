package sqlite

import (
	"errors"
	"fmt"
	"os"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// A writeConn is the [engine.WriteConn] of a file.
type writeConn struct {
	*conn
	// log is the write-ahead log's path, and nextTry the size at which to try again to empty it.
	log     string
	nextTry int64
}

func connectToWrite(path string) (*writeConn, error) {
	// As in every distribution's SQLite: it leaves out only the file's times. Where there is none, fsync stays.
	_, _ = sqlite.Fdatasync(true)
	c, err := connect(path, readWrite, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "secure_delete(1)",
		fmt.Sprintf("journal_size_limit(%d)", maxLog), "wal_autocheckpoint(4000)", "cache_size(-16000)")
	if err != nil {
		return nil, err
	}
	return &writeConn{conn: c, log: path + "-wal"}, nil
}

func (w *writeConn) Begin() error { return w.Exec("BEGIN IMMEDIATE") }

func (w *writeConn) Commit() error { return w.Exec("COMMIT") }

func (w *writeConn) Rollback() {
	_ = w.Exec("ROLLBACK") // SQLite may have rolled back already
}

func (*writeConn) HoldsBack() bool { return false }

// Breaks knows the errors on which SQLite may roll back.
func (*writeConn) Breaks(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		switch e.Code() & 0xff {
		case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_INTERRUPT:
			return true
		}
	}
	return false
}

const (
	// maxLog is the size past which the write-ahead log is cut back.
	maxLog = 64 << 20
	// readerWait is how long readers may hold up the writer for that.
	readerWait = 100 * time.Millisecond
)

var errBeingRead = errors.New("a long read, such as an export, still uses the old pages")

// emptyLog copies the write-ahead log over the file's old pages, and cuts it to nothing.
func (w *writeConn) emptyLog() error {
	wait := func(d time.Duration) error {
		return w.execOnce(fmt.Sprint(`PRAGMA busy_timeout = `, d.Milliseconds()))
	}
	if err := wait(readerWait); err != nil {
		return err
	}
	outcome, err := w.first(`PRAGMA wal_checkpoint(TRUNCATE)`, 3)
	if err = errors.Join(err, wait(busyWait)); err == nil && outcome[0] != int64(0) {
		return errBeingRead
	}
	return err
}

// Rest keeps reads that overlap from filling the disk: left to itself, SQLite
// starts its log again only at a moment when nobody reads. Beside a long read it
// tries ever more seldom, as each try holds up the gate.
func (w *writeConn) Rest() {
	log, err := os.Stat(w.log)
	switch {
	case err != nil || log.Size() <= maxLog:
		w.nextTry = 0
	case log.Size() > w.nextTry && w.emptyLog() != nil:
		w.nextTry = log.Size() + log.Size()/4
	}
}
