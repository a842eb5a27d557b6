package p2p

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	dht "github.com/libp2p/go-libp2p-kad-dht"
	dhtpb "github.com/libp2p/go-libp2p-kad-dht/pb"
	"github.com/libp2p/go-libp2p/core/discovery"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/discovery/mdns"
	"github.com/libp2p/go-libp2p/p2p/discovery/routing"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"golang.org/x/time/rate"

	"github.com/thymus-network/thymus/internal/base/worker"
)

const (
	dhtPrefix   = "/thymus"
	mdnsService = "_thymus._udp"

	// enoughPeers is how many a node looks for in each network.
	enoughPeers = 8
	// A search is repeated soon at first, then less and less often.
	firstSearch = time.Second
	lastSearch  = 5 * time.Minute
)

func (h *Host) startMDNS(c Config) error {
	if !c.MDNS {
		return nil
	}
	service := mdns.NewMdnsService(h.Host, mdnsService, neighbours{h})
	if err := service.Start(); err != nil {
		return fmt.Errorf("cannot use mDNS: %w", err)
	}
	h.services = append(h.services, service)
	return nil
}

type neighbours struct{ *Host }

func (n neighbours) HandlePeerFound(p peer.AddrInfo) {
	if err := n.Dial(n.ctx, p); err != nil {
		n.Log.Debug("cannot reach a neighbour", "peer", p.ID, "error", err)
	}
}

func (h *Host) startDHT(c Config) (err error) {
	if !c.DHT {
		return nil
	}
	// It starts from the peers that are connected: there is no built-in host.
	h.dht, err = dht.New(h.Host, dht.ProtocolPrefix(dhtPrefix), dht.Mode(dht.ModeAutoServer), dht.DisableValues(),
		dht.OnRequestHook(h.limitRecords()))
	if err == nil {
		h.services = append(h.services, h.dht)
	}
	return err
}

// limitRecords bans a peer that has us keep far more records than it could have networks.
func (h *Host) limitRecords() func(context.Context, network.Stream, *dhtpb.Message) {
	allowances, _ := lru.New[peer.ID, *rate.Limiter](remembered)
	return func(_ context.Context, s network.Stream, m *dhtpb.Message) {
		if m.GetType() != dhtpb.Message_ADD_PROVIDER {
			return
		}
		id := s.Conn().RemotePeer()
		allowances.ContainsOrAdd(id, rate.NewLimiter(rate.Every(10*time.Second), 256))
		if allowance, found := allowances.Get(id); found && !allowance.Allow() {
			h.Blame(id, errors.New("it floods the DHT with records"))
		}
	}
}

// Discover makes the node findable under a name and, while count gives too few,
// connects to others who are. It returns when ctx ends, or at once with no DHT.
func (h *Host) Discover(ctx context.Context, name string, count func() int) {
	if h.dht == nil {
		return
	}
	rendezvous := routing.NewRoutingDiscovery(h.dht)
	for wait := firstSearch; worker.Sleep(ctx, wait); {
		if h.dht.RoutingTable().Size() == 0 {
			wait = firstSearch
			continue
		}
		wait = min(2*wait, lastSearch)
		if _, err := rendezvous.Advertise(ctx, name); err != nil || count() >= enoughPeers {
			continue
		}
		found, err := rendezvous.FindPeers(ctx, name, discovery.Limit(4*enoughPeers))
		if err != nil {
			continue
		}
		for p := range found {
			if p.ID != h.ID() && count() < enoughPeers {
				_ = h.Dial(ctx, p) // many that were once there are away
			}
		}
	}
}

// How a lost peer is dialled again: soon at first, then less and less often.
const (
	firstRedial = 250 * time.Millisecond
	lastRedial  = 5 * time.Second
	dialTimeout = 15 * time.Second
	// firstPunch is how long a relayed connection first gets to become a direct one.
	firstPunch = 6 * time.Second
)

type keptPeer struct {
	addrs string
	stop  context.CancelFunc
}

// Keep stays connected to these peers, and hangs up on those of the last call that are not among them.
func (h *Host) Keep(peers []peer.AddrInfo) {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := h.kept
	h.kept = map[peer.ID]keptPeer{}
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
			k = keptPeer{fmt.Sprint(p.Addrs), stop}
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
		state := h.Network().Connectedness(p.ID)
		switch {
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
		if err := h.Dial(ctx, p); err != nil && !reported && ctx.Err() == nil {
			h.Log.Warn("cannot reach a peer, and will keep trying", "peer", p.ID, "error", err)
			reported = true
		}
		wait = min(max(wait+wait/2, firstRedial), lastRedial)
	}
}

func (h *Host) canPunch() bool {
	return slices.ContainsFunc(h.Listening(), func(addr string) bool { return strings.Contains(addr, "/quic") })
}

// Dial connects to a peer now, if only through a relay.
func (h *Host) Dial(ctx context.Context, p peer.AddrInfo) error {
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
