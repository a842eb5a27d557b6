package sqlite

import (
	"context"
	"errors"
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
