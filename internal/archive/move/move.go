// Package move takes a node's ledger from its data directory to PostgreSQL, or back, with the same chain hashes.
//
// The old place is given up only once the copy has been verified against its heads. A move
// that was cut short is finished by making it again.
package move

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

const (
	ledgerFile  = "ledger.db"
	stageFolder = ".move"
)

// Moved says where a ledger is now, and how its chains end.
type Moved struct {
	To      string `json:"to"`
	Entries int64  `json:"entries"`
	statecore.Checkpoint
}

// ToServer moves a directory's ledger to the database at a URL, which must have none.
func ToServer(ctx context.Context, dir datadir.Dir, url string) (m Moved, _ error) {
	if !statecore.InFile(string(dir)) {
		if server := statecore.Elsewhere(string(dir)); server != "" {
			return m, fmt.Errorf("the ledger is in %s already", server)
		}
		return m, fmt.Errorf("%w in %s", statecore.ErrNoStore, dir)
	}
	local, err := openLocal(dir)
	if err != nil {
		return m, err
	}
	defer local.Close()
	if m, err = verified(ctx, local, nil); err != nil {
		return m, err
	}
	server, err := dir.ServerToMoveTo(ctx, url, func() error { return nil })
	if err != nil {
		return m, err
	}
	defer server.Close()
	m.To = server.String()
	if err := asWriter(ctx, dir, server, func(s *statecore.Store) error { return fill(ctx, s, local, m.Checkpoint) }); err != nil {
		return m, err
	}
	err = asWriter(ctx, dir, server, func(s *statecore.Store) error {
		_, err := verified(ctx, s, &m.Checkpoint)
		return err
	})
	if err != nil {
		return m, fmt.Errorf("the copy in %s is of no use, so drop that schema: %w", server, err)
	}
	if err := statecore.PointTo(string(dir), server); err != nil {
		return m, err
	}
	return m, giveUp(dir, local)
}

func openLocal(dir datadir.Dir) (*statecore.Store, error) {
	store, err := statecore.Open(string(dir))
	if errors.Is(err, statecore.ErrLocked) {
		return nil, fmt.Errorf("%w; stop the node first", err)
	}
	return store, err
}

// asWriter has the server to itself, so that no process takes over a ledger that is on its way.
func asWriter(ctx context.Context, dir datadir.Dir, server *ledger.Server, work func(*statecore.Store) error) error {
	situation, err := server.Look(ctx)
	if err != nil {
		return err
	}
	if situation.Processes > 0 {
		return fmt.Errorf("processes are running on %s, %d in all; stop them first", server, situation.Processes)
	}
	store, err := statecore.Lead(ctx, string(dir), server)
	if err != nil {
		return err
	}
	return errors.Join(work(store), store.Close())
}

// fill sends the files first, as the ledger's coming is what counts.
func fill(ctx context.Context, onServer, local *statecore.Store, heads statecore.Checkpoint) error {
	there, err := checkpointOf(ctx, onServer)
	switch {
	case err != nil:
		return err
	case same(there, heads):
		return nil
	case len(there.Heads) > 0:
		return errors.New("the database has another ledger, or this one as it was at another time; choose an empty one")
	}
	// Until it has come, no process can start here.
	if err := onServer.Term().Vacate(ctx); err != nil {
		return err
	}
	for _, folder := range datadir.StoreFolders {
		if err := disk.Copy(ctx, local.Files(), onServer.Files(), folder, false); err != nil {
			return err
		}
	}
	return onServer.Fill(ctx, local)
}

func checkpointOf(ctx context.Context, s *statecore.Store) (statecore.Checkpoint, error) {
	return statecore.Read(ctx, s, func(v statecore.View) (statecore.Checkpoint, error) { return v.Checkpoint("") })
}

func same(a, b statecore.Checkpoint) bool {
	return a.Ledger == b.Ledger && slices.Equal(a.Heads, b.Heads)
}

// verified fails unless a ledger is whole and, if it is a copy, ends where the original does.
func verified(ctx context.Context, s *statecore.Store, original *statecore.Checkpoint) (m Moved, err error) {
	if m.Checkpoint, err = checkpointOf(ctx, s); err != nil {
		return m, err
	}
	if original != nil && !same(m.Checkpoint, *original) {
		return m, errors.New("its chains do not end where the original's do")
	}
	result, err := statecore.Read(ctx, s, func(v statecore.View) (statecore.Verification, error) { return v.Verify("") })
	if err == nil && !result.OK {
		err = fmt.Errorf("the ledger does not verify: %s; see thymus verify", result.Breaks[0].Reason)
	}
	m.Entries = result.Entries
	return m, err
}

// giveUp leaves no copy in a directory, as no erasure would reach it.
func giveUp(dir datadir.Dir, local *statecore.Store) error {
	if err := local.Destroy(); err != nil {
		return err
	}
	for _, folder := range datadir.StoreFolders {
		if err := os.RemoveAll(dir.Path(folder)); err != nil {
			return err
		}
	}
	return nil
}

// ToDirectory moves the ledger in the database at a URL to a directory that has the node's keys.
func ToDirectory(ctx context.Context, dir datadir.Dir, url string) (m Moved, _ error) {
	held, err := statecore.Hold(string(dir))
	if err != nil {
		return m, fmt.Errorf("%w; stop the node first", err)
	}
	defer held.Close()
	server, err := dir.ServerToMoveTo(ctx, url, func() error { return fmt.Errorf("%w in the database", statecore.ErrNoStore) })
	if err != nil {
		return m, err
	}
	defer server.Close()
	if err := dir.CheckNode(ctx, server); err != nil {
		return m, err
	}
	err = asWriter(ctx, dir, server, func(onServer *statecore.Store) (err error) {
		if m, err = verified(ctx, onServer, nil); err != nil {
			return err
		}
		if err := bringBack(ctx, dir, onServer, m.Checkpoint); err != nil {
			return err
		}
		return onServer.Term().Vacate(ctx)
	})
	if err != nil {
		return m, err
	}
	m.To = dir.Path(ledgerFile)
	return m, statecore.PointTo(string(dir), nil)
}

// bringBack places the ledger last, as that is what makes the directory a node's.
func bringBack(ctx context.Context, dir datadir.Dir, onServer *statecore.Store, heads statecore.Checkpoint) error {
	if statecore.InFile(string(dir)) {
		return checkBrought(ctx, dir, heads)
	}
	stage := datadir.Dir(dir.Path(stageFolder))
	if err := os.RemoveAll(string(stage)); err != nil {
		return err
	}
	defer os.RemoveAll(string(stage))
	if err := onServer.Backup(ctx, string(stage)); err != nil {
		return err
	}
	copied, err := statecore.Open(string(stage))
	if err != nil {
		return err
	}
	if _, err := verified(ctx, copied, &heads); err != nil {
		return errors.Join(err, copied.Close())
	}
	if err := copied.Close(); err != nil {
		return err
	}
	if err := disk.Copy(ctx, onServer.Files(), disk.Folder(dir), snapstore.Parts, true); err != nil {
		return err
	}
	if err := disk.Copy(ctx, onServer.Files(), disk.Folder(dir), ".", false); err != nil {
		return err
	}
	if err := dir.Remove(datadir.PublisherNote); err != nil {
		return err
	}
	if err := os.Rename(stage.Path(ledgerFile), dir.Path(ledgerFile)); err != nil {
		return err
	}
	return disk.SyncFolder(string(dir))
}

// checkBrought lets a move go on that was cut short once the ledger was in place.
func checkBrought(ctx context.Context, dir datadir.Dir, heads statecore.Checkpoint) error {
	db, err := ledger.OpenToRead(ctx, dir.Path(ledgerFile))
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(ctx, func(r ledger.Reader) error {
		for _, head := range heads.Heads {
			if holds, err := r.Holds(head); err != nil || !holds {
				return errors.Join(err, fmt.Errorf("%s has a ledger that lacks some of the database's; choose another directory", dir))
			}
		}
		return nil
	})
}
