package mirror

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// An Erasable mirror has no lock, so what has been erased can be taken out of it.
type Erasable interface {
	snapshot.Mirror
	// Keys lists all that is under a folder, half-written files too.
	Keys(ctx context.Context, folder string) ([]string, error)
	// Remove removes a key, if it is there.
	Remove(ctx context.Context, key string) error
}

func (d directory) Keys(ctx context.Context, folder string) (keys []string, _ error) {
	// A disk that is not mounted must not look empty.
	if _, err := os.Stat(string(d)); err != nil {
		return nil, err
	}
	err := fs.WalkDir(os.DirFS(string(d)), folder, func(key string, entry fs.DirEntry, err error) error {
		if key == folder && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil {
			return err
		}
		if entry.Type().IsRegular() {
			keys = append(keys, key)
		}
		return ctx.Err()
	})
	return keys, err
}

func (d directory) Remove(_ context.Context, key string) error {
	path := filepath.Join(string(d), key)
	if err := os.Remove(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return disk.SyncFolder(filepath.Dir(path))
}
