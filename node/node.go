// Package node runs a peer: the gate, the state store and the operator's routes
// over HTTP, gossip over libp2p, and the immune cycle between them.
//
// Start with [Start]. The node then does all its work by itself, until [Node.Close].
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/internal/operator/protection"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/node/internal/metrics"
	"github.com/thymus-network/thymus/node/internal/p2p"
	"github.com/thymus-network/thymus/registry/search"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// Defaults for [Config]. Nothing is reachable from another machine until the operator says so.
const (
	DefaultListen = "127.0.0.1:8080"
	DefaultP2P    = "/ip4/127.0.0.1/tcp/0"
)

// storeWait is how long a starting node waits for a command that has the store open.
const storeWait = time.Minute

// Config says how to run a node. Only Dir is needed.
type Config struct {
	Dir string
	// Database, if set, is the URL of PostgreSQL. All processes that have it, and the same keys in their Dir, are one node.
	// ProcessAddress is the HOST:PORT at which they reach this one; by default, a free port where it reaches the database from.
	Database, ProcessAddress string
	// Listen is the HTTP address. Port 0 picks a free one.
	Listen string
	// PublicURL is where people reach the HTTP API, for links in alerts. By default it is the local address.
	PublicURL string
	// GRPC is the address for the state store's gRPC service, which is off without one.
	GRPC string
	// P2P are the multiaddrs to listen on for peers.
	P2P []string
	// Peers are multiaddrs to stay connected to, beside those that are saved.
	Peers []string
	// MDNS finds peers on the local network, and DHT through the peers that are
	// known. Without them, the node dials nobody that it was not told of.
	MDNS, DHT bool
	// Relay carries connections for peers that cannot dial each other, and Relays
	// are the multiaddrs of such nodes, through which this one can be dialled.
	Relay  bool
	Relays []string
	// With AgentToken or Keys set, the agents' routes need a token. Listening beyond loopback needs one of them.
	AgentToken string
	Keys       Keys
	TLS        TLS
	immune.Settings
	Snapshots snapshot.Policy
	// FeedEvery is the time between two updates of the feeds. Zero is 15 minutes, and a negative one is never.
	FeedEvery time.Duration
	// QuietAfter is how long a member may send nothing before its hub raises an alert. Zero is a day, and a negative one is never.
	QuietAfter time.Duration
	// Agents, if set, says which of the machine's coding agents some rules guard, for the console and a member's reports.
	Agents func([]statecore.Installed) []protection.Host `json:"-"`
	// Background marks a node that Thymus has started by itself. See [Node.Wait].
	Background bool
	// IdleAfter is how long such a node stays with nothing to do, and SettingsDigest how commands know its settings for theirs.
	IdleAfter      time.Duration
	SettingsDigest string
	// Hooks, if set, returns what answers whole payloads of this machine's hooks, and says whether one ran out of time.
	Hooks func(*control.Client, datadir.Dir) func(http.ResponseWriter, *http.Request) (late bool) `json:"-"`
	// Log gets what an operator should know, and never an agent's data. Nil discards it.
	Log *slog.Logger
}

type Node struct {
	config  Config
	service *control.Service
	network *peering
	api     string
	grpc    string

	claimed  os.FileInfo // the lock that makes the directory this node's
	onDemand bool
	tenure   tenure

	// process is set if the node is several, and then this has no service or network of its own. id is the publisher's at its start.
	process *process
	id      capsule.ID
	// hasSuccessor is set on a term that ends while the node goes on.
	hasSuccessor bool

	// undo holds what Close must do, in the order that it was set up.
	undo  []func() error
	close sync.Once
	err   error
}

// Start opens the data directory and starts serving. ctx bounds the start
// alone: the node then runs until [Node.Close].
func Start(ctx context.Context, c Config) (*Node, error) {
	c.Listen = cmp.Or(c.Listen, DefaultListen)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	n := &Node{config: c, tenure: tenure{files: map[string]os.FileInfo{}, over: make(chan struct{}), lastUsed: time.Now()}}
	n.onDemand = c.Background && !n.dir().KeptRunning()
	if n.onDemand {
		if c.Database != "" {
			return nil, errors.New("no node starts on demand where database is set; run: thymus node")
		}
		n.config = c.forDemand()
	}
	steps := []func(context.Context) error{n.checkListen, n.checkDir, n.claimDir, n.openStore, n.join, n.work, n.notify, n.serve, n.watch}
	if c.Database != "" {
		n.process = &process{Node: n}
		steps = []func(context.Context) error{n.checkListen, n.checkDir, n.claimDir, n.process.connect, n.serve}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, n.Close())
		}
	}
	return n, nil
}

// writer returns the node as it has the store, or nil while another process has.
func (n *Node) writer() *Node {
	if n.process != nil {
		return n.process.term.Load()
	}
	return n
}

func (n *Node) ID() capsule.ID {
	if w := n.writer(); w != nil {
		return w.service.ID()
	}
	return n.id
}

// API returns the base URL of the node's HTTP routes.
func (n *Node) API() string { return n.api }

// GRPC returns the HOST:PORT of the gRPC service, or "" if it is off.
func (n *Node) GRPC() string { return n.grpc }

// Addrs returns the multiaddrs at which peers can reach the node. Of several processes, only the writer has any.
func (n *Node) Addrs() []string {
	if w := n.writer(); w != nil {
		return w.network.Addrs()
	}
	return []string{}
}

// Close lets requests under way finish, takes a last snapshot, and stops everything.
// Queued work is in the store, and goes on at the next start.
func (n *Node) Close() error {
	n.close.Do(func() {
		for _, undo := range slices.Backward(n.undo) {
			n.err = errors.Join(n.err, undo())
		}
	})
	return n.err
}

func (n *Node) dir() datadir.Dir { return datadir.Dir(n.config.Dir) }

// checkDir keeps a node that was given AgentState's DATA_DIR from serving it as empty.
func (n *Node) checkDir(context.Context) error {
	if n.dir().HasAgentState() && !statecore.Exists(n.config.Dir) {
		return fmt.Errorf("%s holds AgentState's data; bring it in first with: thymus migrate %[1]s", n.config.Dir)
	}
	return nil
}

func (n *Node) openStore(ctx context.Context) error {
	// The key comes first, since it marks the directory as one with a store.
	if _, err := n.dir().PublisherKey(); err != nil {
		return err
	}
	// A command that has the store goes on answering agents meanwhile.
	if running, _ := n.dir().Running(); !running.Holder {
		if err := n.dir().Withdraw(); err != nil {
			return err
		}
	}
	store, err := whenFree(ctx, func() (*statecore.Store, error) {
		if n.dirGone() {
			return nil, fmt.Errorf("%s has gone", n.config.Dir) // and must not be made again
		}
		return statecore.Create(n.config.Dir)
	})
	if err != nil {
		return err
	}
	n.undo = append(n.undo, store.Close)
	return n.useStore(store)
}

// whenFree waits for a command that has the data directory.
func whenFree[T any](ctx context.Context, take func() (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, storeWait)
	defer cancel()
	taken, err := take()
	for errors.Is(err, statecore.ErrLocked) && worker.Sleep(ctx, 20*time.Millisecond) {
		taken, err = take()
	}
	return taken, err
}

func (n *Node) useStore(store *statecore.Store) error {
	key, err := datadir.Secrets{Files: store.Files()}.InUse(n.dir())
	if err != nil {
		return err
	}
	n.service = control.NewService(store, key, n.config.Settings, n.config.Snapshots)
	n.service.ScratchNode = Scratch
	n.service.Desk.Agents = n.config.Agents
	n.service.Desk.QuietAfter = cmp.Or(n.config.QuietAfter, fleet.DefaultQuietAfter)
	metrics.CountCycle(n.service.System, n.service.Metrics)
	return nil
}

func (n *Node) join(context.Context) error {
	key, err := n.dir().TransportKey()
	if err != nil {
		return err
	}
	c := n.config
	if _, err := peeraddr.Parse(c.Peers...); err != nil {
		return err
	}
	config := p2p.Config{Key: key, Listen: c.P2P, MDNS: c.MDNS, DHT: c.DHT, Relay: c.Relay, Relays: c.Relays, Log: c.Log}
	host, err := n.startHost(config)
	if err != nil {
		return err
	}
	n.network = newPeering(n.service.Desk, host, c.Peers)
	n.undo = append(n.undo, host.Close)
	return nil
}

// Scratch starts a node for an operator's local tests. It is a harness.ScratchNode.
func Scratch(ctx context.Context, dir string, enforce []*rules.Program, aliases []rules.Alias) (string, io.Closer, error) {
	n, err := Start(ctx, Config{Dir: dir, Listen: "127.0.0.1:0"})
	if err != nil {
		return "", nil, err
	}
	err = n.service.Store.Update(ctx, func(tx *statecore.Tx) error {
		for _, alias := range aliases {
			if err := tx.AddAlias(alias); err != nil {
				return err
			}
		}
		for _, p := range enforce {
			if err := tx.SetRule(statecore.Installed{Rule: p.Rule, Origin: p.Origin}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return "", nil, errors.Join(err, n.Close())
	}
	return n.API(), n, nil
}

// work starts all that follows the store by itself: the cycle, upkeep, fleets, peering, feeds and the search index.
func (n *Node) work(ctx context.Context) error {
	service, log := n.service, n.config.Log
	if err := service.FollowRelease(ctx); err != nil {
		log.Warn("the packs could not be brought up to this release", "error", err)
	}
	// A node on demand is no hub, as no member can reach it, and leaves the index to the next search.
	if !n.onDemand {
		n.undo = append(n.undo, n.windDown)
		memory := search.Memory{Store: service.Store, Registry: service.Registry}
		n.inBackground(
			func(ctx context.Context) { service.Desk.Watch(ctx, log) },
			func(ctx context.Context) { memory.KeepUp(ctx, log) },
		)
	}
	n.inBackground(
		func(ctx context.Context) { service.Run(ctx, log) },
		func(ctx context.Context) { service.Upkeep.Run(ctx, log) },
		n.network.run,
		n.network.keepInTouch,
		n.network.logProgress,
		n.pollFeeds,
		(&outageWatch{store: service.Store, dir: n.dir(), log: log}).run,
	)
	return nil
}

// inBackground runs some work side by side, and has Close stop it and wait for it.
func (n *Node) inBackground(work ...func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, do := range work {
		running.Go(func() { do(ctx) })
	}
	n.undo = append(n.undo, func() error {
		stop()
		running.Wait()
		return nil
	})
}

// windDownTime is how long the last snapshots and the last push may take.
const windDownTime = 20 * time.Second

// windDown loses nothing if it fails, as the ledger has it all, so it only logs that.
func (n *Node) windDown() error {
	if n.service.Node == nil || n.hasSuccessor || n.dirGone() {
		return nil // it has not served, another process goes on, or it has nowhere to write
	}
	ctx, cancel := context.WithTimeout(context.Background(), windDownTime)
	defer cancel()
	if err := n.service.Upkeep.WindDown(ctx); err != nil {
		n.config.Log.Error("the last snapshot or push is not complete", "error", err)
	}
	return nil
}
