package datadir

import (
	"encoding/json"
	"os"

	"github.com/gofrs/flock"

	"github.com/thymus-network/thymus/internal/config/socket"
)

// One node runs on a data directory. One that Thymus has started by itself, in the background, gives way to any other.
const (
	// NodeLock is held by any node, from before it opens the store until it has closed it.
	NodeLock = "node.lock"
	// BackgroundLock is also held by a background node, and TakeoverLock by whoever waits for that to end.
	BackgroundLock = "background.lock"
	TakeoverLock   = "takeover.lock"
	// StartLock is held by the one of many hooks that starts a node.
	StartLock = "start.lock"
)

// Held reports whether a process has one of those locks. It makes no file.
func (d Dir) Held(name string) bool {
	lock := flock.New(d.Path(name), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	locked, err := lock.TryRLock() // shared, so that two who look do not take each other for its holder
	return !locked && err == nil
}

// Running is how a node tells commands where to find it.
type Running struct {
	PID int `json:"pid"`
	// API is empty if the node listens only on the directory's socket.
	API string `json:"api"`
	// Holder is set if it is no node, but a command that answers agents while it has the store.
	Holder bool `json:"holder,omitempty"`
	// AgentToken is for hooks and the MCP proxy. A node of an earlier release has none.
	AgentToken string `json:"agent_token,omitempty"`
	// Certificate is the DER of what the node presents, if it serves TLS.
	Certificate []byte `json:"certificate,omitempty"`
	// Background is set if Thymus has started the node by itself, and so may also end it.
	Background *Background `json:"background,omitempty"`
}

// Background is what it takes to tell whether a background node should be replaced.
type Background struct {
	// OnDemand is set unless the node is [Dir.KeptRunning].
	OnDemand bool `json:"on_demand"`
	// Built and View are its program's and its process's, by package socket.
	Built int64  `json:"built"`
	View  string `json:"view"`
	// Settings is the digest of those that it has started with.
	Settings string `json:"settings"`
}

// OnDemand reports whether the node is one that serves nothing but its owner's hooks and commands.
func (r Running) OnDemand() bool { return r.Background != nil && r.Background.OnDemand }

func (d Dir) Announce(r Running) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return d.write(socket.Announcement, data)
}

// Withdraw undoes Announce, also for a node that was killed.
func (d Dir) Withdraw() error {
	if err := d.Remove(socket.Announcement); err != nil {
		return err
	}
	return d.Remove(socket.Name)
}

// Running returns what a node has announced. It can be believed only while
// another process holds the store.
func (d Dir) Running() (r Running, ok bool) {
	data, err := os.ReadFile(d.Path(socket.Announcement))
	return r, err == nil && json.Unmarshal(data, &r) == nil
}

const keepRunningFile = "keep-running"

// KeepRunning notes that Thymus is to see to it that a node runs, or with on false that it no longer is.
func (d Dir) KeepRunning(on bool) error {
	if !on {
		return d.Remove(keepRunningFile)
	}
	return d.write(keepRunningFile, nil)
}

// KeptRunning reports whether that note is there.
func (d Dir) KeptRunning() bool { return d.has(keepRunningFile) }
