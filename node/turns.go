package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
)

// One node runs on a data directory. One that Thymus has started by itself gives way to any other.
const (
	nodeLock = "node.lock"
	// backgroundLock is held by such a node, and takeoverLock by one that waits for it.
	backgroundLock = "background.lock"
	takeoverLock   = "takeover.lock"

	// lockGrace outlasts a process that only tries a lock, to see whether it is held.
	lockGrace = 300 * time.Millisecond
	lockPause = 10 * time.Millisecond
	// yieldPause is how often a background node looks whether it should end.
	yieldPause = 200 * time.Millisecond
)

// isHeld makes no file.
func isHeld(dir datadir.Dir, name string) bool {
	lock := flock.New(dir.Path(name), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	locked, err := lock.TryLock()
	return !locked && err == nil
}

// Runs reports whether a node runs on a data directory, or is starting.
func Runs(dir datadir.Dir) bool { return isHeld(dir, nodeLock) }

func (n *Node) claimDir(ctx context.Context) error {
	if err := os.MkdirAll(n.config.Dir, 0o700); err != nil {
		return err
	}
	if n.config.Background {
		if err := n.claim(ctx, backgroundLock, func() bool { return false }); err != nil {
			return err
		}
	}
	takeover := flock.New(n.dir().Path(takeoverLock))
	defer takeover.Close()
	return n.claim(ctx, nodeLock, func() bool {
		if n.config.Background || !isHeld(n.dir(), backgroundLock) {
			return false
		}
		_, err := takeover.TryLock()
		return err == nil
	})
}

// claim takes a lock until the node closes. It waits for it while there is hope.
func (n *Node) claim(ctx context.Context, name string, hope func() bool) error {
	lock := flock.New(n.dir().Path(name))
	for started, hoped := time.Now(), time.Now(); ; {
		locked, err := lock.TryLock()
		if err != nil {
			return err
		}
		if locked {
			n.undo = append(n.undo, lock.Unlock)
			return nil
		}
		if hope() && time.Since(started) < storeWait {
			hoped = time.Now()
		}
		if time.Since(hoped) > lockGrace || !worker.Sleep(ctx, lockPause) {
			return fmt.Errorf("%w on %s; stop it, or choose another data directory", ErrRunning, n.config.Dir)
		}
	}
}

// ErrRunning is wrapped by the error of a start on a directory that has a node.
var ErrRunning = errors.New("another node is already running")

// Wait returns when ctx ends or, for a background node, when another wants its place or it is no longer needed.
func (n *Node) Wait(ctx context.Context) {
	if !n.config.Background {
		<-ctx.Done()
		return
	}
	for worker.Sleep(ctx, yieldPause) {
		if _, needed := n.dir().KeptRunning(); !needed || isHeld(n.dir(), takeoverLock) {
			return
		}
	}
}
