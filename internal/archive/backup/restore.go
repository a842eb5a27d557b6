package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/statecore"
)

const (
	maxManifest = 64 << 10
	// otherSettings is where a backup's settings go if the directory has its own.
	otherSettings = settings.FileName + ".restored"
)

var errNoBackup = errors.New("it is not a backup that thymus backup create wrote")

// Restored says what has come out of a backup.
type Restored struct {
	ID      capsule.ID `json:"id"`
	Made    time.Time  `json:"made"`
	Release string     `json:"release"`
	Entries int64      `json:"entries"`
	// Settings is where the backup's are, if it has any.
	Settings string `json:"settings,omitempty"`
}

// Restore unpacks a backup into a directory that has no node's files, but perhaps settings.
// Nothing appears there unless the backup is whole and its ledger verifies.
func Restore(ctx context.Context, from io.Reader, dir datadir.Dir) (r Restored, err error) {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return r, err
	}
	if err := checkVacant(dir); err != nil {
		return r, err
	}
	err = withStage(dir, func(stage string) error {
		m, err := unpack(ctx, from, stage)
		if err != nil {
			return err
		}
		r.Made, r.Release = m.Made, m.Release
		if err := r.check(ctx, stage); err != nil {
			return err
		}
		return r.place(datadir.Dir(stage), dir)
	})
	return r, err
}

func checkVacant(dir datadir.Dir) error {
	for _, name := range slices.Concat([]string{ledgerFile, ledgerFile + "-wal", "vault"}, ownFiles) {
		_, err := os.Lstat(dir.Path(name))
		if err == nil {
			return fmt.Errorf("%s already has %s; move the directory aside, or choose another with --data", dir, name)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func unpack(ctx context.Context, from io.Reader, stage string) (m manifest, _ error) {
	unzipped, err := gzip.NewReader(from)
	if err != nil {
		return m, errNoBackup
	}
	files := tar.NewReader(unzipped)
	if first, err := files.Next(); err != nil || first.Name != manifestFile {
		return m, errNoBackup
	}
	// A newer format may give other keys other types.
	err = json.NewDecoder(io.LimitReader(files, maxManifest)).Decode(&m)
	if m.Format != formatName || err != nil && m.Version <= Format {
		return m, errNoBackup
	}
	if m.Version > Format {
		return m, fmt.Errorf("it has format %d and this release reads up to %d; upgrade thymus", m.Version, Format)
	}
	for {
		header, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, unzipped) // the checksum comes last
			return m, explain(err)
		case err != nil:
			return m, explain(err)
		case header.Typeflag != tar.TypeReg || !belongs(header.Name):
			return m, fmt.Errorf("it has %.80q, which no backup does", header.Name)
		}
		if err := save(ctx, stage, header.Name, files); err != nil {
			return m, explain(err)
		}
	}
}

// explain tells a fault of the backup from one of the disk.
func explain(err error) error {
	if _, ofDisk := errors.AsType[*fs.PathError](err); err == nil || ofDisk {
		return err
	}
	return fmt.Errorf("it is damaged or cut short: %w", err)
}

func save(ctx context.Context, stage, name string, content io.Reader) error {
	path, mode := filepath.Join(stage, name), fs.FileMode(0o600)
	if strings.HasPrefix(name, partsFolder) {
		mode = 0o400
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err := io.Copy(cancellable{ctx, f.Write}, content); err != nil {
		return errors.Join(err, f.Close())
	}
	return errors.Join(f.Sync(), f.Close())
}

func (r *Restored) check(ctx context.Context, stage string) error {
	pem, err := os.ReadFile(filepath.Join(stage, "publisher.key"))
	if err != nil || !statecore.Exists(stage) {
		return errors.New("it lacks the ledger or the publisher's key")
	}
	key, err := capsule.ParseKey(pem)
	if err != nil {
		return fmt.Errorf("its publisher.key: %w", err)
	}
	store, err := statecore.Open(stage)
	if err != nil {
		return err
	}
	v, err := statecore.Read(ctx, store, func(v statecore.View) (statecore.Verification, error) { return v.Verify("") })
	if err == nil && !v.OK {
		err = fmt.Errorf("its ledger does not verify: %s; to have it all the same, unpack it with tar", v.Breaks[0].Reason)
	}
	r.ID, r.Entries = key.ID(), v.Entries
	return errors.Join(err, store.Close())
}

// place moves the ledger last, as it is what makes a directory a node's.
func (r *Restored) place(stage, dir datadir.Dir) error {
	if err := checkVacant(dir); err != nil {
		return err
	}
	for _, name := range slices.Concat(ownFiles, []string{settings.FileName, "vault", ledgerFile}) {
		target := dir.Path(name)
		if _, err := os.Lstat(target); err == nil && name == settings.FileName {
			target = dir.Path(otherSettings)
		}
		err := os.Rename(stage.Path(name), target)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err == nil && name == settings.FileName {
			r.Settings = target
		}
	}
	return disk.SyncFolder(string(dir))
}
