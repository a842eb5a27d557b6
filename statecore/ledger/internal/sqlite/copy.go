package sqlite

import (
	"context"
	"errors"
	"os"

	"modernc.org/sqlite"
)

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
