package sqlite

import (
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	// maxLog is the size past which the write-ahead log is cut back.
	maxLog = 64 << 20
	// readerWait is how long readers may hold up the writer for that.
	readerWait = 100 * time.Millisecond
)

var errBeingRead = errors.New("a long read, such as an export, still uses the old pages")

// emptyLog copies the write-ahead log over the file's old pages, and cuts it to nothing.
func emptyLog(tx *Tx) error {
	wait := func(d time.Duration) error {
		return tx.conn.execOnce(fmt.Sprint(`PRAGMA busy_timeout = `, d.Milliseconds()))
	}
	if err := wait(readerWait); err != nil {
		return err
	}
	var busy bool
	_, err := Get(tx, `PRAGMA wal_checkpoint(TRUNCATE)`, nil, &busy, new(int), new(int))
	if err = errors.Join(err, wait(busyWait)); err == nil && busy {
		return errBeingRead
	}
	return err
}

// boundLog keeps reads that overlap from filling the disk: left to itself, SQLite
// starts its log again only at a moment when nobody reads. Beside a long read it
// tries ever more seldom, as each try holds up the gate.
func (w *writer) boundLog() {
	log, err := os.Stat(w.log)
	switch {
	case err != nil || log.Size() <= maxLog:
		w.nextTry = 0
	case log.Size() > w.nextTry && emptyLog(w.tx) != nil:
		w.nextTry = log.Size() + log.Size()/4
	}
}
