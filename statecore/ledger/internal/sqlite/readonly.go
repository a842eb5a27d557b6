package sqlite

import (
	"context"
	"errors"
	"fmt"
	"net/url"
)

// OpenToRead opens a file that another process may be writing, for views alone.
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
	db := &DB{readers: newReaders(path)}
	db.readers.access = access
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
