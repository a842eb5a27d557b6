package ledger

import (
	"errors"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

type corruption string

func (c corruption) Error() string { return string(c) }

// CheckFile has SQLite check its pages, and its indexes against their tables.
func CheckFile(r Reader) error {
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
