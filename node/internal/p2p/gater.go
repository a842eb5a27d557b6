package p2p

import (
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/libp2p/go-libp2p/core/control"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
)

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
