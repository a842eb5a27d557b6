package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// readersWait is how long Scrub waits for readers in all.
const readersWait = time.Minute

// Erase drops the payloads and salts of the entries in a JSON array of sequence
// numbers. Copies of them stay in the files until [DB.Scrub].
func (tx *Tx) Erase(ns, seqs string) error {
	err := tx.Exec(`UPDATE entries SET payload = NULL, salt = NULL WHERE ns = ? AND seq IN (SELECT value FROM json_each(?))`, ns, seqs)
	if err != nil {
		return err
	}
	// The mark outlasts a crash, so that the next Scrub finishes the work.
	return tx.Exec(`REPLACE INTO meta VALUES ('scrub', 'rewrite')`)
}

// Scrub removes from the files every copy of what has been erased, and does
// nothing if there is none.
//
// secure_delete is not enough: when SQLite moves rows between pages it leaves
// copies in the space that they vacate. So the file is rewritten, while writes wait.
func (db *DB) Scrub(ctx context.Context) error {
	var pending bool
	if err := db.View(ctx, func(s *Snapshot) (err error) {
		pending, err = Get(s, `SELECT 1 FROM meta WHERE key = 'scrub'`, nil, new(int))
		return err
	}); err != nil || !pending {
		return err
	}
	if err := db.between(ctx, rewrite); err != nil {
		return err
	}
	for deadline := time.Now().Add(readersWait); ; time.Sleep(4 * readerWait) {
		if err := db.between(ctx, scrubLog); !errors.Is(err, errBeingRead) || time.Now().After(deadline) {
			return err
		}
	}
}

func rewrite(tx *Tx) error {
	if due, err := Get(tx, `SELECT 1 FROM meta WHERE key = 'scrub' AND value = 'rewrite'`, nil, new(int)); !due {
		return err
	}
	if err := tx.Exec(`VACUUM`); err != nil {
		return err
	}
	return tx.Exec(`REPLACE INTO meta VALUES ('scrub', 'log')`)
}

func scrubLog(tx *Tx) error {
	if err := emptyLog(tx); err != nil {
		return err
	}
	// An erasure that came after the rewrite keeps its mark.
	return tx.Exec(`DELETE FROM meta WHERE key = 'scrub' AND value = 'log'`)
}

// between runs work on the writer's connection, outside any transaction.
func (db *DB) between(ctx context.Context, work func(*Tx) error) error {
	return db.writer.submit(ctx, db.writer.chores, work)
}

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
