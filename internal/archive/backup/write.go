package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/thymus-network/thymus/internal/base/version"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
)

// Write writes a backup of a data directory and a settings file, which may be missing.
// stage must have [Stage] called by whoever has the store open.
func Write(ctx context.Context, w io.Writer, dir datadir.Dir, settingsFile string, stage func() error) error {
	return withStage(dir, func(staged string) error {
		zipped, _ := gzip.NewWriterLevel(cancellable{ctx, w.Write}, gzip.BestSpeed) // the level is sound
		a := &archive{tar: tar.NewWriter(zipped), made: time.Now().UTC().Truncate(time.Second), has: map[string]bool{}}
		own := func() error { return a.addAll(string(dir), ownFiles...) }
		for _, step := range []func() error{
			a.addManifest,
			func() error { return a.add(settings.FileName, settingsFile) },
			// The key in use and each webhook's place must not be ahead of the ledger. A key or a network's
			// secret is kept before the ledger names it, so a second look finds any that is new.
			own, stage, own,
			func() error { return a.addAll(staged, ledgerFile, partsFolder) },
			a.tar.Close, zipped.Close,
		} {
			if err := step(); err != nil {
				return err
			}
		}
		return nil
	})
}

type archive struct {
	tar  *tar.Writer
	made time.Time
	has  map[string]bool
}

func (a *archive) write(name string, size int64, content io.Reader) error {
	a.has[name] = true
	if err := a.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: a.made}); err != nil {
		return err
	}
	_, err := io.CopyN(a.tar, content, size)
	return err
}

func (a *archive) addManifest() error {
	data, err := json.Marshal(manifest{Format: formatName, Version: Format, Release: version.Number, Made: a.made})
	if err != nil {
		return err
	}
	return a.write(manifestFile, int64(len(data)), bytes.NewReader(data))
}

// addAll adds what it lacks of some files and folders, where they exist.
func (a *archive) addAll(root string, names ...string) error {
	for _, name := range names {
		err := fs.WalkDir(os.DirFS(root), name, func(name string, entry fs.DirEntry, err error) error {
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			if err != nil || entry.IsDir() || a.has[name] || !belongs(name) {
				return err
			}
			return a.add(name, datadir.Dir(root).Path(name))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// add can trust a file's size, as the node replaces files and never writes into one.
func (a *archive) add(name, path string) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return a.write(name, info.Size(), f)
}
