package p2p

import (
	"net/netip"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/control"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	circuit "github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/proto"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
	"github.com/libp2p/go-libp2p/x/rate"
	"github.com/multiformats/go-multiaddr"
)

// libp2p's own limits suit a network of strangers, each at an address of its own. A
// fleet's workers share a NAT or a relay, and all dial their hub as soon as it starts.
const (
	// officeSize is how many nodes can reach one hub from one address, or through one relay.
	officeSize = 250
	// fleetSize is how many can reach it in all.
	fleetSize = 4 * officeSize

	// A node may have two connections for a while, one of them relayed or over another transport.
	connsPerAddress = 2 * officeSize
	maxConns        = 2 * fleetSize
	// connsPerSecond is how fast one address may open connections, once it has used up its burst.
	connsPerSecond = 25

	// streamsPerPeer allows for gossip and catch-up, both ways, in a few networks.
	streamsPerPeer = 16
	// streamMemory is what libp2p sets aside for a stream on TCP, used or not.
	streamMemory = 256 << 10
)

// relayLimit ends a relayed connection, which is then dialled again. It has room
// for a long catch-up, and keeps the relay from being a free pipe.
var relayLimit = relay.RelayLimit{Duration: 30 * time.Minute, Data: 64 << 20}

func relayResources() relay.Resources {
	r := relay.DefaultResources()
	r.Limit = &relayLimit
	r.MaxCircuits = connsPerAddress
	r.MaxReservations = fleetSize
	r.MaxReservationsPerASN = fleetSize
	r.MaxReservationsPerIP = connsPerAddress
	return r
}

func newResourceManager() (network.ResourceManager, error) {
	limits := scalingLimits()
	return rcmgr.NewResourceManager(rcmgr.NewFixedLimiter(limits.AutoScale()),
		rcmgr.WithMetricsDisabled(),
		rcmgr.WithConnRateLimiters(connRates()),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 32, ConnCount: connsPerAddress}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 56, ConnCount: connsPerAddress}}))
}

func connRates() *rate.Limiter {
	perAddress := rate.Limit{RPS: connsPerSecond, Burst: connsPerAddress}
	return &rate.Limiter{
		// With no limit given, these are exempt.
		NetworkPrefixLimits: []rate.PrefixLimit{{Prefix: netip.MustParsePrefix("127.0.0.0/8")}, {Prefix: netip.MustParsePrefix("::1/128")}},
		SubnetRateLimiter: rate.SubnetLimiter{
			IPv4SubnetLimits: []rate.SubnetLimit{{PrefixLength: 32, Limit: perAddress}},
			IPv6SubnetLimits: []rate.SubnetLimit{{PrefixLength: 56, Limit: perAddress}},
			GracePeriod:      time.Minute,
		},
	}
}

// scalingLimits raises what the smallest machine gets. libp2p adds to that for a larger one.
func scalingLimits() rcmgr.ScalingLimitConfig {
	l := rcmgr.DefaultLimits
	libp2p.SetDefaultServiceLimits(&l)

	l.SystemBaseLimit = roomFor(maxConns, fleetSize*streamsPerPeer)
	l.TransientBaseLimit = roomFor(connsPerAddress, connsPerAddress) // those still in their handshake
	l.ProtocolBaseLimit = roomFor(0, 4*fleetSize)
	// All of a hub's circuits are streams of one peer, both at the hub and at the relay.
	circuits := roomFor(0, connsPerAddress)
	l.PeerBaseLimit.StreamsInbound += circuits.Streams
	l.PeerBaseLimit.StreamsOutbound += circuits.Streams
	l.PeerBaseLimit.Streams += circuits.Streams
	l.PeerBaseLimit.Memory += circuits.Memory

	var fixed rcmgr.BaseLimitIncrease
	everyPeer := roomFor(0, 2*maxConns)
	l.AddServiceLimit(relay.ServiceName, everyPeer, fixed)
	l.AddServicePeerLimit(relay.ServiceName, circuits, fixed)
	for _, id := range []protocol.ID{circuit.ProtoIDv2Hop, circuit.ProtoIDv2Stop} {
		l.AddProtocolLimit(id, everyPeer, fixed)
		l.AddProtocolPeerLimit(id, circuits, fixed)
	}
	// A peer that is not identified is not known to be in any network.
	l.AddServiceLimit(identify.ServiceName, everyPeer, fixed)
	for _, id := range []protocol.ID{identify.ID, identify.IDPush} {
		l.AddProtocolLimit(id, everyPeer, fixed)
	}
	return l
}

// maxMemory bounds what any one limit lets libp2p set aside.
const maxMemory = 1 << 30

func roomFor(conns, streams int) rcmgr.BaseLimit {
	return rcmgr.BaseLimit{
		Conns: conns, ConnsInbound: conns, ConnsOutbound: conns, FD: conns,
		Streams: streams, StreamsInbound: streams, StreamsOutbound: streams,
		Memory: min(int64(streams)*streamMemory, maxMemory),
	}
}

// A peer that does what no honest one would, this often, is refused for a time.
const (
	maxStrikes = 3
	banTime    = 10 * time.Minute
	// remembered is how many peers' conduct is kept in mind.
	remembered = 4096
)

// A gater refuses connections with the peers that are banned or blocked.
type gater struct {
	mu      sync.Mutex
	blocked []peer.ID
	conduct *lru.Cache[peer.ID, conduct]
}

type conduct struct {
	strikes int
	last    time.Time
}

func newGater() *gater {
	cache, _ := lru.New[peer.ID, conduct](remembered) // fails only for a size of zero
	return &gater{conduct: cache}
}

func (g *gater) strikes(id peer.ID) int {
	if c, _ := g.conduct.Get(id); time.Since(c.last) < banTime {
		return c.strikes
	}
	return 0
}

func (g *gater) allows(id peer.ID) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.strikes(id) < maxStrikes && !slices.Contains(g.blocked, id)
}

// strike counts an offence, and returns how many the peer has.
func (g *gater) strike(id peer.ID) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := conduct{g.strikes(id) + 1, time.Now()}
	g.conduct.Add(id, c)
	return c.strikes
}

func (g *gater) InterceptPeerDial(id peer.ID) bool                   { return g.allows(id) }
func (g *gater) InterceptAddrDial(peer.ID, multiaddr.Multiaddr) bool { return true }
func (g *gater) InterceptAccept(network.ConnMultiaddrs) bool         { return true }

func (g *gater) InterceptSecured(_ network.Direction, id peer.ID, _ network.ConnMultiaddrs) bool {
	return g.allows(id)
}

func (g *gater) InterceptUpgraded(network.Conn) (bool, control.DisconnectReason) { return true, 0 }

// Blame holds against a peer something that no honest one does. It never waits.
func (h *Host) Blame(id peer.ID, why error) {
	if h.gater.strike(id) == maxStrikes {
		h.Meters.bans.Inc()
		h.Log.Warn("banned a peer", "peer", id, "for", banTime, "why", why)
		go h.Network().ClosePeer(id) //nolint:errcheck // it is gone either way
	}
}

// Block refuses these peers, in place of those of the last call.
func (h *Host) Block(ids []peer.ID) {
	h.gater.mu.Lock()
	h.gater.blocked = ids
	h.gater.mu.Unlock()
	for _, id := range ids {
		_ = h.Network().ClosePeer(id)
	}
}
