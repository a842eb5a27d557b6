// Package mirror keeps copies of a node's snapshots and ledger in a directory, or in an S3 bucket with Object Lock.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// Open returns the mirror at an address: an absolute path, or an s3:// URL, whose
// credentials come from the environment. It does not reach for it yet.
func Open(address string) (snapshot.Mirror, error) {
	address = strings.TrimSpace(address)
	if IsBucket(address) {
		return openBucket(address)
	}
	if !filepath.IsAbs(address) {
		return nil, errors.New("a mirror is a directory's absolute path, or s3://BUCKET/PREFIX")
	}
	return directory(filepath.Clean(address)), nil
}

func IsBucket(address string) bool { return strings.HasPrefix(strings.ToLower(address), "s3://") }

func readAtMost(r io.ReadCloser, limit int64) ([]byte, error) {
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, limit))
}

// A directory has one read-only version of each key, and no lock.
type directory string

func (d directory) String() string { return string(d) }

func (directory) Lock() time.Duration { return 0 }

func (d directory) Put(_ context.Context, key string, data []byte) error {
	target := filepath.Join(string(d), key)
	// The directory itself is not made: it may be a disk that is not mounted.
	if _, err := os.Stat(string(d)); err != nil {
		return fmt.Errorf("%w; make or mount it", err)
	}
	if err := makeFolder(filepath.Dir(target)); err != nil {
		return err
	}
	return disk.Replace(target, disk.ReadOnly, disk.Bytes(data))
}

// makeFolder is [os.MkdirAll] whose new folders outlast a crash, as the copies in them must.
func makeFolder(folder string) error {
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(folder)); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return disk.SyncFolder(filepath.Dir(folder))
}

func (d directory) Copies(_ context.Context, prefix string) iter.Seq2[snapshot.Copy, error] {
	return func(yield func(snapshot.Copy, error) bool) {
		folder, name := path.Split(prefix)
		folder = filepath.Join(string(d), folder)
		names := []string{name}
		if name == "" {
			names, _ = fs.Glob(os.DirFS(folder), "[^.]*") // the pattern is sound
		}
		if _, err := os.Stat(string(d)); err != nil {
			yield(snapshot.Copy{}, err)
			return
		}
		for _, name := range names {
			file := filepath.Join(folder, name)
			info, err := os.Stat(file)
			if err != nil || !info.Mode().IsRegular() {
				continue
			}
			read := func(limit int64) ([]byte, error) {
				f, err := os.Open(file)
				if err != nil {
					return nil, err
				}
				return readAtMost(f, limit)
			}
			if !yield(snapshot.Copy{Stored: info.ModTime(), Read: read}, nil) {
				return
			}
		}
	}
}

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
