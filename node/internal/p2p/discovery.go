package p2p

import (
	"context"
	"errors"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	dht "github.com/libp2p/go-libp2p-kad-dht"
	dhtpb "github.com/libp2p/go-libp2p-kad-dht/pb"
	"github.com/libp2p/go-libp2p/core/discovery"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/discovery/mdns"
	"github.com/libp2p/go-libp2p/p2p/discovery/routing"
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
	if err := n.dial(n.ctx, p); err != nil {
		n.Log.Debug("cannot reach a neighbour", "peer", p.ID, "error", err)
	}
}

func (h *Host) startDHT(c Config) (err error) {
	if !c.DHT {
		return nil
	}
	// It starts from the peers that are connected: there is no built-in host.
	h.dht, err = dht.New(h.Host, dht.ProtocolPrefix(dhtPrefix), dht.Mode(dht.ModeAutoServer), dht.DisableValues(), dht.OnRequestHook(h.limitRecords()))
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

// Gather makes the node findable under a name and, while count gives too few,
// connects to others who are. It returns when ctx ends, or at once with no DHT.
func (h *Host) Gather(ctx context.Context, name string, count func() int) {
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
				_ = h.dial(ctx, p) // many that were once there are away
			}
		}
	}
}
