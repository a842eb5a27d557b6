// Package gossip is a node's part in one network. Gossipsub brings a document
// quickly to the peers that are there, and catch-up surely to all the rest.
package gossip

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"

	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/node/internal/catchup"
	"github.com/thymus-network/thymus/node/internal/p2p"
)

// A Network has its own router, queues and quotas, so a flood in one leaves the others alone.
type Network struct {
	*catchup.Shelf
	host *p2p.Host
	// members is the host as far as it talks to members.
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
func Join(h *p2p.Host, label string, secret invite.Secret, shelf *catchup.Shelf) (*Network, error) {
	n := &Network{Shelf: shelf, host: h, members: h.Host, name: "/thymus/1/" + secret.ID(), label: label, quotas: newQuotas(), links: map[peer.ID]*link{}}
	if len(secret) > 0 {
		n.members = &membersOnly{Host: h.Host, secret: secret}
	}
	n.ctx, n.stop = context.WithCancel(context.Background())
	if err := errors.Join(n.subscribe(), n.watchPeers()); err != nil {
		n.Leave()
		return nil, err
	}
	n.members.SetStreamHandler(n.syncProtocol(), n.serve)
	n.running.Go(func() { h.Gather(n.ctx, n.name, func() int { return len(n.Peers()) }) })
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
