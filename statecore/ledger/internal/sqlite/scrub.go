package sqlite

import (
	"context"
	"errors"
	"time"

	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
)

// readersWait is how long Scrub waits for readers in all.
const readersWait = time.Minute

// inLog is the stage at which only the write-ahead log has copies.
const inLog = "log"

// Scrub removes from the files every copy of what has been erased, and does
// nothing if there is none.
//
// secure_delete is not enough: when SQLite moves rows between pages it leaves
// copies in the space that they vacate. So the file is rewritten, while writes wait.
func (db *DB) Scrub(ctx context.Context) error {
	var pending engine.Scrubbing
	if err := db.View(ctx, func(s *engine.Snapshot) (err error) {
		pending, err = engine.PendingScrub(s)
		return err
	}); err != nil || pending.Stage == "" {
		return err
	}
	if err := db.Between(ctx, rewrite); err != nil {
		return err
	}
	for deadline := time.Now().Add(readersWait); ; time.Sleep(4 * readerWait) {
		if err := db.Between(ctx, db.scrubLog); !errors.Is(err, errBeingRead) || time.Now().After(deadline) {
			return err
		}
	}
}

func rewrite(tx *engine.Tx) error {
	if pending, err := engine.PendingScrub(tx); err != nil || pending.Stage != engine.Rewrite {
		return err
	}
	if err := tx.Exec(`VACUUM`); err != nil {
		return err
	}
	return tx.AdvanceScrub(inLog)
}

func (db *DB) scrubLog(tx *engine.Tx) error {
	if err := db.writer.emptyLog(); err != nil {
		return err
	}
	// An erasure that came after the rewrite keeps its mark.
	if pending, err := engine.PendingScrub(tx); err != nil || pending.Stage != inLog {
		return err
	}
	return tx.AdvanceScrub("")
}
