package p2p

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"

	"github.com/thymus-network/thymus/internal/base/worker"
)

// How a lost peer is dialled again: soon at first, then less and less often.
const (
	firstRedial = 250 * time.Millisecond
	lastRedial  = 5 * time.Second
	dialTimeout = 15 * time.Second
	// firstPunch is how long a relayed connection first gets to become a direct one.
	firstPunch = 6 * time.Second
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
		delete(before, p.ID)
		if p.ID == h.ID() { // a fleet may share one list of peers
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
	reported, dialled, patience := false, time.Now(), firstPunch
	for wait := time.Duration(0); worker.Sleep(ctx, wait); {
		switch state := h.Network().Connectedness(p.ID); {
		case state == network.Limited && time.Since(dialled) > patience && h.canPunch():
			// libp2p punches only as a relayed connection opens, and only if both ends
			// know their outside address by then. A new connection is another try.
			_ = h.Network().ClosePeer(p.ID)
			patience = min(4*patience, relayLimit.Duration)
		case state == network.Connected:
			patience = firstPunch
			fallthrough
		case state == network.Limited:
			wait, reported = firstRedial, false
			continue
		}
		dialled = time.Now()
		if err := h.dial(ctx, p); err != nil && !reported && ctx.Err() == nil {
			h.Log.Warn("cannot reach a peer, and will keep trying", "peer", p.ID, "error", err)
			reported = true
		}
		wait = min(max(wait+wait/2, firstRedial), lastRedial)
	}
}

func (h *Host) canPunch() bool {
	return slices.ContainsFunc(h.Listening(), func(addr string) bool { return strings.Contains(addr, "/quic") })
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
