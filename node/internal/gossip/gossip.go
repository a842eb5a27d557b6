// Package gossip is a node's part in one network. Gossipsub brings a document
// quickly to the peers that are there, and catch-up surely to all the rest.
package gossip

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"

	"github.com/thymus-network/thymus/node/internal/catchup"
	"github.com/thymus-network/thymus/node/internal/p2p"
)

// A Network has its own router, queues and quotas, so a flood in one leaves the others alone.
type Network struct {
	*catchup.Local
	host    *p2p.Host
	members host.Host
	name    string // of the topic, and the start of the protocols' names
	label   string // what the operator calls the network
	topic   *pubsub.Topic
	quotas  *quotas
	fetched atomic.Int64

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	links map[peer.ID]*link
}

// Join starts gossiping and catching up with the members among the host's peers.
func Join(h *p2p.Host, label string, door Door, local *catchup.Local) (*Network, error) {
	n := &Network{
		Local: local, host: h, members: h.Host, name: door.name, label: label,
		quotas: newQuotas(), links: map[peer.ID]*link{},
	}
	n.ctx, n.stop = context.WithCancel(context.Background())
	if door.greet != nil {
		n.members = &membersOnly{Host: h.Host, Door: door, ctx: n.ctx}
	}
	if err := errors.Join(n.subscribe(), n.watchPeers()); err != nil {
		n.Leave()
		return nil, err
	}
	n.members.SetStreamHandler(n.syncProtocol(), n.serve)
	n.running.Go(func() { h.Discover(n.ctx, n.name, func() int { return len(n.Peers()) }) })
	return n, nil
}

func (n *Network) private() bool { return n.members != n.host.Host }

func (n *Network) syncProtocol() protocol.ID { return protocol.ID(n.name + "/sync") }

// gossipProtocols are gossipsub's own, except that a private network's has a handshake first.
func (n *Network) gossipProtocols() []protocol.ID {
	if n.private() {
		return []protocol.ID{protocol.ID(n.name + string(pubsub.GossipSubID_v12))}
	}
	return []protocol.ID{pubsub.GossipSubID_v12, pubsub.GossipSubID_v11}
}

// Leave stops all of it. Connections stay, as other networks may use them.
func (n *Network) Leave() {
	for _, id := range append(n.gossipProtocols(), n.syncProtocol()) {
		n.host.RemoveStreamHandler(id)
	}
	n.mu.Lock()
	n.stop()
	n.mu.Unlock()
	n.running.Wait()
}

// Changed tells the members that this node has news, which they then fetch.
func (n *Network) Changed() {
	for _, l := range n.allLinks() {
		signal(l.compare)
	}
}

// CatchUp compares with every member afresh, also over what was passed over before.
func (n *Network) CatchUp() {
	for _, l := range n.allLinks() {
		l.forget.Store(true)
		l.requested.Store(true)
		signal(l.compare)
	}
}

// A Peer is a connected member.
type Peer struct {
	ID peer.ID
	// Comparing is set until the first comparison, or one that was asked for, has ended.
	Comparing bool
	// Behind counts the documents still to fetch from it.
	Behind int
	Err    error // of the last comparison
}

func (n *Network) Peers() (peers []Peer) {
	for _, l := range n.allLinks() {
		if l.member.Load() {
			l.mu.Lock()
			peers = append(peers, Peer{ID: l.peer, Comparing: l.requested.Load() || l.walking.Load(), Behind: l.Behind(), Err: l.err})
			l.mu.Unlock()
		}
	}
	return peers
}

// Greeting reports whether some peer that speaks for the network has yet to be asked whether it is a member.
func (n *Network) Greeting() bool {
	return slices.ContainsFunc(n.allLinks(), func(l *link) bool { return !l.member.Load() && (l.requested.Load() || l.walking.Load()) })
}

// Fetched counts the documents that catch-up has brought since the start.
func (n *Network) Fetched() int64 { return n.fetched.Load() }

// Fetch asks every member of some networks for one capsule, and reports whether any had it.
func Fetch(ctx context.Context, cid string, networks ...*Network) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var found atomic.Bool
	var asking sync.WaitGroup
	for _, n := range networks {
		for _, l := range n.allLinks() {
			asking.Go(func() {
				has, err := l.Find(ctx, cid)
				if has && err == nil {
					found.Store(true)
					cancel()
				} else if !errors.Is(err, context.Canceled) {
					n.failed(l, err)
				}
			})
		}
	}
	asking.Wait()
	return found.Load()
}
