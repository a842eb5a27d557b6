// Package backup puts all of a node, keys included, into one gzipped tar file, and takes it out again.
package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/version"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/statecore"
)

// Format is the version of a backup's layout.
const Format = 1

const (
	manifestFile = "backup.json"
	formatName   = "thymus-backup"
	ledgerFile   = "ledger.db"
	partsFolder  = "vault/parts"
	// stageFolder, in a data directory, has what is on its way into a backup or out of one.
	stageFolder = ".backup"
	lockFile    = "backup.lock"
)

// ownFiles is what a backup has beside the store and the settings. The rest of a data directory is made again.
var ownFiles = []string{
	"publisher.key", "transport.key", "mask.key", "operator.token", "p2p.addr", "keys", "networks", "webhooks", datadir.Snapshots,
	datadir.Feeds,
}

// A manifest is a backup's first file.
type manifest struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	Release string    `json:"release"`
	Made    time.Time `json:"made"`
}

// belongs reports whether a backup can have a file of that name.
func belongs(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return fs.ValidPath(name) && filepath.IsLocal(name) && !strings.Contains(name, `\`) && !strings.HasPrefix(path.Base(name), ".") &&
		(slices.Contains(ownFiles, top) || name == ledgerFile || name == settings.FileName || strings.HasPrefix(name, partsFolder+"/"))
}

// Stage copies a store to where [Write] takes it from. It is the part of a backup that a running node must do itself.
func Stage(ctx context.Context, store *statecore.Store) error {
	stage := filepath.Join(store.Dir(), stageFolder)
	if err := os.RemoveAll(stage); err != nil {
		return err
	}
	if err := store.Backup(ctx, stage); err != nil {
		return errors.Join(err, os.RemoveAll(stage))
	}
	return nil
}

// withStage runs work as the only user of the stage, which is gone before and after.
func withStage(dir datadir.Dir, work func(stage string) error) error {
	lock, stage := flock.New(dir.Path(lockFile)), dir.Path(stageFolder)
	locked, err := lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return errors.New("another backup or restore of this data directory is under way; wait for it")
	}
	defer lock.Close()
	if err := os.RemoveAll(stage); err != nil {
		return err
	}
	return errors.Join(work(stage), os.RemoveAll(stage))
}

// RemoveLeftovers removes the copy of the store that a killed backup has left. That of a backup under way stays.
func RemoveLeftovers(dir datadir.Dir) error {
	if _, err := os.Stat(dir.Path(stageFolder)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return withStage(dir, func(string) error { return nil })
}

// cancellable is a writer that fails once a context has ended.
type cancellable struct {
	ctx   context.Context
	write func([]byte) (int, error)
}

func (c cancellable) Write(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.write(p)
}

// Write writes a backup of a data directory and a settings file, which may be missing.
// stage must have [Stage] called by whoever has the store open.
func Write(ctx context.Context, w io.Writer, dir datadir.Dir, settingsFile string, stage func() error) error {
	return withStage(dir, func(staged string) error {
		zipped, _ := gzip.NewWriterLevel(cancellable{ctx, w.Write}, gzip.BestSpeed) // the level is sound
		a := &archive{tar: tar.NewWriter(zipped), made: time.Now().UTC().Truncate(time.Second), has: map[string]bool{}}
		own := func() error { return a.addAll(string(dir), ownFiles...) }
		// The key in use and each webhook's place must not be ahead of the ledger. A key or a network's
		// secret is kept before the ledger names it, so a second look finds any that is new.
		// A server has those files too, and they are staged as they stand with its ledger.
		ownBefore := own
		if !statecore.InFile(string(dir)) {
			ownBefore = func() error { return nil }
		}
		for _, step := range []func() error{
			a.addManifest,
			func() error { return a.add(settings.FileName, settingsFile) },
			ownBefore, stage,
			func() error { return a.addAll(staged, ownFiles...) },
			own,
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

const (
	maxManifest = 64 << 10
	// otherSettings is where a backup's settings go if the directory has its own.
	otherSettings = settings.FileName + ".restored"
)

var errNoBackup = errors.New("it is not a backup that thymus backup create wrote")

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
