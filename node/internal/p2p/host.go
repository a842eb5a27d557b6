// Package p2p is a node's libp2p host: where it listens, whom it finds and stays
// connected to, and whom it refuses. It dials nobody unless it is told of them,
// or told to look.
package p2p

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p"
	dht "github.com/libp2p/go-libp2p-kad-dht"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/host/autorelay"
	"github.com/libp2p/go-libp2p/p2p/net/connmgr"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	"github.com/multiformats/go-multiaddr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/thymus-network/thymus/internal/config/peeraddr"
)

type Config struct {
	Key    []byte // PKCS #8, in PEM
	Listen []string
	// MDNS finds peers on the local network, and DHT through the peers that are known.
	MDNS, DHT bool
	// Relay carries connections for peers that cannot dial each other.
	Relay bool
	// Relays are the addresses of such nodes, through which this one can be dialled.
	Relays []string
	Log    *slog.Logger
}

type Host struct {
	host.Host
	Log    *slog.Logger
	Meters Meters

	gater     *gater
	relays    []peer.AddrInfo
	listening chan struct{}
	dht       *dht.IpfsDHT // nil if it is off

	ctx      context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
	services []io.Closer

	mu   sync.Mutex
	kept map[peer.ID]keptPeer
}

func Start(c Config) (_ *Host, err error) {
	h := &Host{Meters: newMeters(), Log: c.Log, gater: newGater(), listening: make(chan struct{}), kept: map[peer.ID]keptPeer{}}
	if h.relays, err = peeraddr.Parse(c.Relays...); err != nil {
		return nil, err
	}
	options, err := h.options(c)
	if err != nil {
		return nil, err
	}
	if h.Host, err = libp2p.New(options...); err != nil {
		return nil, err
	}
	h.ctx, h.stop = context.WithCancel(context.Background())
	for _, step := range []func(Config) error{h.listen, h.serveRelay, h.startDHT, h.startMDNS} {
		if err := step(c); err != nil {
			return nil, errors.Join(err, h.Close())
		}
	}
	return h, nil
}

func (h *Host) options(c Config) ([]libp2p.Option, error) {
	key, err := peeraddr.ParseKey(c.Key)
	if err != nil {
		return nil, err
	}
	resources, err := newResourceManager()
	if err != nil {
		return nil, err
	}
	// The least useful peers are hung up on only once there are more than a fleet.
	conns, err := connmgr.NewConnManager(fleetSize, fleetSize+officeSize)
	if err != nil {
		return nil, errors.Join(err, resources.Close())
	}
	options := []libp2p.Option{
		libp2p.Identity(key), libp2p.NoListenAddrs, libp2p.UserAgent("thymus"), libp2p.DisableMetrics(),
		libp2p.ResourceManager(resources), libp2p.ConnectionManager(conns), libp2p.ConnectionGater(h.gater),
		libp2p.EnableRelay(), libp2p.EnableHolePunching(),
		// With port reuse, a second node could bind a port in use and take half its
		// peers. Holes are therefore punched over QUIC.
		libp2p.Transport(tcp.NewTCPTransport, tcp.DisableReuseport()), libp2p.Transport(quic.NewTransport),
	}
	if len(h.relays) > 0 {
		options = append(options, libp2p.ForceReachabilityPrivate(), libp2p.EnableAutoRelayWithPeerSource(h.offerRelays,
			autorelay.WithMinCandidates(1), autorelay.WithMaxCandidates(len(h.relays)), autorelay.WithNumRelays(len(h.relays)),
			autorelay.WithBootDelay(0), autorelay.WithBackoff(lastRedial), autorelay.WithMinInterval(lastRedial)))
	}
	return options, nil
}

// offerRelays waits until the host listens. A relay dialled sooner would see another
// port than the one that holes must be punched for.
func (h *Host) offerRelays(ctx context.Context, limit int) <-chan peer.AddrInfo {
	relays := make(chan peer.AddrInfo, len(h.relays))
	go func() {
		defer close(relays)
		select {
		case <-h.listening:
			for _, r := range h.relays[:min(limit, len(h.relays))] {
				relays <- r
			}
		case <-ctx.Done():
		}
	}()
	return relays
}

// listen takes one address at a time, as libp2p is content if any one of several works.
func (h *Host) listen(c Config) error {
	for _, text := range c.Listen {
		addr, err := multiaddr.NewMultiaddr(text)
		if err == nil {
			err = h.Network().Listen(addr)
		}
		if err != nil {
			return fmt.Errorf("cannot listen for peers on %q (write it like /ip4/0.0.0.0/tcp/4701): %w", text, err)
		}
	}
	close(h.listening)
	return nil
}

func (h *Host) serveRelay(c Config) error {
	if !c.Relay {
		return nil
	}
	// A company's relay may have no public address.
	service, err := relay.New(h.Host, relay.WithResources(relayResources()),
		relay.WithReservationAddressFilter(func(multiaddr.Multiaddr) bool { return true }))
	if err == nil {
		h.services = append(h.services, service)
	}
	return err
}

// Listening returns the addresses of this machine at which other nodes can reach the host.
func (h *Host) Listening() (addrs []string) {
	listening, _ := h.Network().InterfaceListenAddresses() // none, if the interfaces cannot be listed
	for _, addr := range listening {
		if !isRelayed(addr) {
			addrs = append(addrs, addr.String())
		}
	}
	slices.Sort(addrs)
	return addrs
}

// Reachable returns those and the addresses through relays, each with the host's ID.
func (h *Host) Reachable() []string {
	addrs := append([]string{}, h.Listening()...)
	for _, r := range h.relays {
		for _, addr := range r.Addrs {
			addrs = append(addrs, fmt.Sprint(addr, "/p2p/", r.ID, "/p2p-circuit"))
		}
	}
	for i := range addrs {
		addrs[i] += "/p2p/" + h.ID().String()
	}
	return addrs
}

func isRelayed(addr multiaddr.Multiaddr) bool {
	_, err := addr.ValueForProtocol(multiaddr.P_CIRCUIT)
	return err == nil
}

// Connected reports whether there is a connection to a peer, if only through a relay.
func (h *Host) Connected(id peer.ID) bool {
	return h.Network().Connectedness(id) != network.NotConnected
}

func (h *Host) Close() (err error) {
	h.stop()
	for _, service := range slices.Backward(h.services) {
		err = errors.Join(err, service.Close())
	}
	h.running.Wait()
	return errors.Join(err, h.Host.Close())
}

// What becomes of a gossiped message.
const (
	Sent     = "sent"     // this node's own
	Relayed  = "relayed"  // new and sound
	Ignored  = "ignored"  // known, unwanted or not passed on
	Rejected = "rejected" // invalid
)

// Why a message is dropped unread or unsent, and left to catch-up.
const (
	PeerRate     = "peer_rate"
	StrangerRate = "stranger_rate"
	SendRate     = "send_rate"
	Flood        = "flood"
	Busy         = "busy"
)

// Meters count what goes on in all of a host's networks. They are a collector.
type Meters struct {
	*prometheus.Registry
	Messages, Drops *prometheus.CounterVec
	bans            prometheus.Counter
}

func newMeters() Meters {
	m := Meters{Registry: prometheus.NewRegistry()}
	counters := func(name, help, label string, values ...string) *prometheus.CounterVec {
		vec := promauto.With(m).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, value := range values {
			vec.WithLabelValues(value)
		}
		return vec
	}
	m.Messages = counters("thymus_gossip_messages_total", "Gossiped messages.", "result", Sent, Relayed, Ignored, Rejected)
	m.Drops = counters("thymus_gossip_dropped_total", "Messages left to catch-up.", "reason", PeerRate, StrangerRate, SendRate, Flood, Busy)
	m.bans = promauto.With(m).NewCounter(prometheus.CounterOpts{Name: "thymus_peer_bans_total", Help: "Peers banned for a while."})
	return m
}
