package p2p

import (
	"context"
	"fmt"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"

	"github.com/thymus-network/thymus/internal/worker"
)

// How a lost peer is dialled again: soon at first, then less and less often.
const (
	firstRedial = 250 * time.Millisecond
	lastRedial  = 5 * time.Second
	dialTimeout = 15 * time.Second
)

type keeping struct {
	addrs string
	stop  context.CancelFunc
}

// Keep stays connected to these peers, and hangs up on those of the last call that are not among them.
func (h *Host) Keep(peers []peer.AddrInfo) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := h.kept
	h.kept = map[peer.ID]keeping{}
	for _, p := range peers {
		k, known := before[p.ID]
		if delete(before, p.ID); p.ID == h.ID() { // a fleet may share one list of peers
			continue
		}
		if k.addrs != fmt.Sprint(p.Addrs) {
			if known {
				k.stop()
			}
			ctx, stop := context.WithCancel(h.ctx)
			k = keeping{fmt.Sprint(p.Addrs), stop}
			h.ConnManager().Protect(p.ID, "kept")
			h.running.Go(func() { h.keep(ctx, p) })
		}
		h.kept[p.ID] = k
	}
	for id, k := range before {
		k.stop()
		h.ConnManager().Unprotect(id, "kept")
		_ = h.Network().ClosePeer(id) // it is gone either way
	}
}

func (h *Host) keep(ctx context.Context, p peer.AddrInfo) {
	reported := false
	for wait := time.Duration(0); worker.Sleep(ctx, wait); {
		if h.Connected(p.ID) {
			wait, reported = firstRedial, false
			continue
		}
		if err := h.dial(ctx, p); err != nil && !reported && ctx.Err() == nil {
			h.Log.Warn("cannot reach a peer, and will keep trying", "peer", p.ID, "error", err)
			reported = true
		}
		wait = min(max(wait+wait/2, firstRedial), lastRedial)
	}
}

func (h *Host) dial(ctx context.Context, p peer.AddrInfo) error {
	ctx, cancel := context.WithTimeout(network.WithAllowLimitedConn(ctx, "catch-up"), dialTimeout)
	defer cancel()
	// libp2p's own backoff grows to minutes, which a laptop that wakes would sit out.
	h.Network().(*swarm.Swarm).Backoff().Clear(p.ID)
	err := h.Connect(ctx, p)
	if err != nil && h.dht != nil {
		if moved, findErr := h.dht.FindPeer(ctx, p.ID); findErr == nil {
			return h.Connect(ctx, moved)
		}
	}
	return err
}
