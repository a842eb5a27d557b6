package ledger

import (
	"errors"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

type corruption string

func (c corruption) Error() string { return string(c) }

// StartFileCheck has SQLite check its pages, and its indexes against their
// tables. Beside a snapshot, that runs on another connection meanwhile.
func StartFileCheck(r Reader) (await func() error) {
	s, ok := r.(*Snapshot)
	if !ok {
		return func() error { return checkFile(r) }
	}
	done := make(chan error, 1)
	go func() { done <- s.db.View(s.ctx, func(other *Snapshot) error { return checkFile(other) }) }()
	return func() error {
		select {
		case err := <-done:
			return err
		case <-s.ctx.Done():
			return s.ctx.Err()
		}
	}
}

func checkFile(r Reader) error {
	var finding string
	if _, err := Get(r, `PRAGMA integrity_check(1)`, nil, &finding); err != nil || finding == "ok" {
		return err
	}
	return corruption(finding)
}

// IsCorrupt reports whether err comes of damage to the file.
func IsCorrupt(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()&0xff == sqlite3.SQLITE_CORRUPT
	}
	return errors.As(err, new(corruption))
}
