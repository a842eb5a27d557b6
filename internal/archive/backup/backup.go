// Package backup puts all of a node, keys included, into one gzipped tar file, and takes it out again.
package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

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
