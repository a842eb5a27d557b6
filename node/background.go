package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/config/socket"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/feed"
	"github.com/thymus-network/thymus/registry/peerbook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// A background node is one that Thymus has started by itself. It gives way to any other, and ends when it
// is no longer needed. It is on demand, and then listens on no port, unless 'join' has it kept running.

const (
	// DefaultIdleAfter is how long a node on demand stays with nothing to do.
	DefaultIdleAfter = 15 * time.Minute

	// lockGrace outlasts a process that only tries a lock, to see whether it is held.
	lockGrace = 300 * time.Millisecond
	// leavePause is how often a background node looks whether it should end.
	leavePause = 200 * time.Millisecond
	// maxLate is how many hooks in a row may run out of time before the node counts as stuck.
	maxLate = 3
)

// ErrRunning is wrapped by the error of a start on a directory that has a node.
var ErrRunning = errors.New("another node is already running")

// forDemand takes out what nobody has asked for by calling a hook: every port, the search for peers, and snapshots by the clock.
func (c Config) forDemand() Config {
	c.Listen, c.GRPC, c.P2P, c.TLS = "127.0.0.1:0", "", nil, TLS{}
	c.MDNS, c.DHT, c.Relay, c.Relays = false, false, false, nil
	c.Snapshots.Every, c.Snapshots.ScrubEvery, c.Snapshots.PushEvery = snapshot.Never, snapshot.Never, snapshot.Never
	c.Snapshots.IgnoreViolations = true
	return c
}

func (n *Node) claimDir(ctx context.Context) (err error) {
	if n.config.Background {
		err = n.claim(ctx, datadir.BackgroundLock)
		if err == nil && n.dir().Held(datadir.TakeoverLock) {
			err = ErrRunning
		}
	} else {
		err = os.MkdirAll(n.config.Dir, 0o700)
		waiting, cancel := context.WithTimeout(ctx, storeWait)
		defer cancel()
		defer control.Dismiss(waiting, n.dir()).Close()
	}
	if err != nil {
		return err
	}
	if err := n.claim(ctx, datadir.NodeLock); err != nil {
		return err
	}
	n.claimed, err = os.Stat(n.dir().Path(datadir.NodeLock))
	return err
}

// claim takes a lock until the node closes.
func (n *Node) claim(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, lockGrace)
	defer cancel()
	lock := flock.New(n.dir().Path(name))
	for {
		locked, err := lock.TryLock()
		if err != nil {
			return err
		}
		if locked {
			n.undo = append(n.undo, lock.Unlock)
			return nil
		}
		if !worker.Sleep(ctx, 10*time.Millisecond) {
			return fmt.Errorf("%w on %s; stop it, or choose another data directory", ErrRunning, n.config.Dir)
		}
	}
}

// dirGone reports whether the directory has been removed or moved. What is in its place may be another node's.
func (n *Node) dirGone() bool {
	now, err := os.Stat(n.dir().Path(datadir.NodeLock))
	return errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(now, n.claimed)
}

// A tenure is what a background node goes by, to say when it should end.
type tenure struct {
	// files are those that it has started from, as they were then. One that was not there is nil.
	files map[string]os.FileInfo
	over  chan struct{}

	mu       sync.Mutex
	reason   string // for leaving, once it has
	busy     int    // requests under way
	lastUsed time.Time
	late     int       // hooks in a row that have run out of time
	asked    time.Time // since when it should leave but for the work under way
}

func (t *tenure) changedFile() string {
	for path, then := range t.files {
		if now, _ := os.Stat(path); !alike(now, then) {
			return path
		}
	}
	return ""
}

func alike(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return !a.Mode().IsRegular() || a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// describe returns what a background node announces of itself, and nil for any other.
func (n *Node) describe() *datadir.Background {
	if !n.config.Background {
		return nil
	}
	return &datadir.Background{OnDemand: n.onDemand, Built: control.Built(), View: socket.View(), Settings: n.config.SettingsDigest}
}

// noteSources has a node on demand end when a new one would differ from it, or it can no longer be found.
// Nobody else would restart it.
func (n *Node) noteSources() {
	if !n.onDemand {
		return
	}
	self, _ := os.Executable() // no file has the empty name
	ways := []string{n.dir().Path(socket.Announcement), n.dir().Path(socket.Name)}
	n.tenure.mu.Lock()
	defer n.tenure.mu.Unlock()
	for _, path := range slices.Concat([]string{self, settings.Path(n.config.Dir)}, n.dir().Credentials(), ways) {
		n.tenure.files[path], _ = os.Stat(path)
	}
}

// causeToLeave is empty while there is none. It leaves out being idle.
func (n *Node) causeToLeave() string {
	if n.dir().KeptRunning() == n.onDemand {
		return "a network has been joined, or the last one left"
	}
	if n.dir().Held(datadir.TakeoverLock) {
		return "another process takes its place"
	}
	if file := n.tenure.changedFile(); file != "" {
		return file + " has changed"
	}
	return ""
}

// stays reports whether a background node goes on, and otherwise ends its tenure. It needs the tenure's mutex.
func (n *Node) stays() bool {
	t := &n.tenure
	if t.reason != "" {
		return false
	}
	switch cause := n.causeToLeave(); {
	case n.dirGone() || !statecore.Exists(n.config.Dir):
		t.end("its data has gone")
	case t.late >= maxLate:
		t.end("hooks have run out of time")
	case n.onDemand && t.busy == 0 && n.service.Store.Failing():
		// The cause may be a limit that it has from whoever started it.
		t.end("a write has failed")
	case cause == "":
		t.asked = time.Time{}
	case t.busy == 0 || !t.asked.IsZero() && time.Since(t.asked) > control.LeaveTime:
		t.end(cause)
	case t.asked.IsZero():
		t.asked = time.Now()
	}
	return t.reason == ""
}

func (t *tenure) end(reason string) {
	t.reason = reason
	close(t.over)
}

// admit counts a request as under way until done is called. It refuses one that the next node should have.
func (n *Node) admit() (done func(), ok bool) {
	t := &n.tenure
	t.mu.Lock()
	defer t.mu.Unlock()
	if n.config.Background && !n.stays() {
		return nil, false
	}
	t.busy++
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.busy--
		t.lastUsed = time.Now()
	}, true
}

func (t *tenure) noteHook(late bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.late++
	if !late {
		t.late = 0
	}
}

// Wait returns when ctx ends or, for a background node, when it should be closed. It then says why.
func (n *Node) Wait(ctx context.Context) (reason string) {
	if !n.config.Background {
		<-ctx.Done()
		return ""
	}
	ticker := time.NewTicker(leavePause)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return ""
		case <-n.tenure.over:
			return n.tenure.reason
		case <-ticker.C:
			n.reviewTenure(ctx)
		}
	}
}

func (n *Node) reviewTenure(ctx context.Context) {
	t := &n.tenure
	t.mu.Lock()
	defer t.mu.Unlock()
	if !n.stays() || !n.onDemand || t.busy > 0 || time.Since(t.lastUsed) < cmp.Or(n.config.IdleAfter, DefaultIdleAfter) {
		return
	}
	if n.follows(ctx) {
		t.lastUsed = time.Now()
		return
	}
	t.end("it is idle")
}

// follows reports whether the node has peers or feeds, whose news must arrive while no agent is at work.
func (n *Node) follows(ctx context.Context) bool {
	if len(n.config.Peers) > 0 || n.config.FeedEvery >= 0 && (feed.Files{Dir: n.dir()}).Any() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second) // requests are waiting
	defer cancel()
	saved, _ := statecore.Read(ctx, n.service.Store, peerbook.List) // a node that cannot read them has none to follow
	return slices.ContainsFunc(saved, func(p peerbook.Peer) bool { return !p.Blocked })
}
