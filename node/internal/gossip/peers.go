package gossip

import (
	"context"
	"fmt"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/thymus-network/thymus/internal/worker"
)

// How a lost peer is dialled again: soon at first, then less and less often.
const (
	firstRedial = 250 * time.Millisecond
	lastRedial  = 5 * time.Second
	dialTimeout = 15 * time.Second
)

func parsePeers(addrs []string) ([]peer.AddrInfo, error) {
	peers := make([]peer.AddrInfo, len(addrs))
	for i, addr := range addrs {
		info, err := peer.AddrInfoFromString(addr)
		if err != nil || len(info.Addrs) == 0 {
			return nil, fmt.Errorf("peer %q is not an address like /ip4/192.0.2.7/tcp/4701/p2p/12D3Koo…; thymus id on that node prints it", addr)
		}
		peers[i] = *info
	}
	return peers, nil
}

func (n *Network) keepConnected(ctx context.Context, p peer.AddrInfo) {
	n.host.ConnManager().Protect(p.ID, "static")
	reported := false
	for wait := time.Duration(0); worker.Sleep(ctx, wait); {
		if n.host.Network().Connectedness(p.ID) == network.Connected {
			wait, reported = firstRedial, false
			continue
		}
		// A direct dial skips libp2p's own backoff, which grows to minutes.
		dial, cancel := context.WithTimeout(network.WithForceDirectDial(ctx, "static peer"), dialTimeout)
		if err := n.host.Connect(dial, p); err != nil && !reported && ctx.Err() == nil {
			n.Log.Warn("cannot reach a peer, and will keep trying", "peer", p.ID, "error", err)
			reported = true
		}
		cancel()
		wait = min(max(wait+wait/2, firstRedial), lastRedial)
	}
}

func (n *Network) watchPeers(ctx context.Context, events *pubsub.TopicEventHandler) {
	defer events.Cancel()
	for {
		e, err := events.NextPeerEvent(ctx)
		if err != nil {
			return
		}
		if e.Type == pubsub.PeerLeave {
			n.Log.Info("peer left", "peer", e.Peer)
			continue
		}
		n.Log.Info("peer joined", "peer", e.Peer)
		n.mu.Lock()
		close(n.joined)
		n.joined, n.lastJoin = make(chan struct{}), time.Now()
		n.mu.Unlock()
	}
}

// awaitMesh holds a message back until the newest peer has had its chance to be
// in the mesh. Gossipsub relays to the mesh alone, adds to it only at a
// heartbeat, and never tells a peer that it then adds what that peer missed.
func (n *Network) awaitMesh(ctx context.Context) {
	n.mu.Lock()
	settled := n.lastJoin.Add(pubsub.GossipSubHeartbeatInterval * 3 / 2)
	n.mu.Unlock()
	if wait := time.Until(settled); wait > 0 {
		worker.Sleep(ctx, wait)
	}
}

// Peers returns how many peers a message published now would be handed to.
func (n *Network) Peers() int { return len(n.topic.ListPeers()) }

// AwaitPeer returns once there is a peer to publish to.
func (n *Network) AwaitPeer(ctx context.Context) error {
	// A peer can announce itself before our stream to it is open, and no event
	// marks the opening: hence the timer.
	for wait := time.Millisecond; ; wait = min(2*wait, time.Second) {
		n.mu.Lock()
		joined := n.joined
		n.mu.Unlock()
		if n.Peers() > 0 {
			return nil
		}
		select {
		case <-joined:
			wait = time.Millisecond
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
