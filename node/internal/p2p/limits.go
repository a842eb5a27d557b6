package p2p

import (
	"net/netip"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/protocol"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/p2p/net/connmgr"
	circuit "github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/proto"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
	"github.com/libp2p/go-libp2p/x/rate"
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

// newConnManager hangs up on the least useful peers only once there are more than a fleet.
func newConnManager() (*connmgr.BasicConnMgr, error) {
	return connmgr.NewConnManager(fleetSize, fleetSize+officeSize)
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
