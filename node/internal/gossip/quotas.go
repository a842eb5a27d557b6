package gossip

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/libp2p/go-libp2p/core/peer"
	"golang.org/x/time/rate"
)

// Rates are in messages a second, where each full unit of size counts as one more.
const (
	unit = 16 << 10

	// All strangers' documents share one rate.
	strangerRate, strangerBurst = 20, 100
	// Past its rate, a peer's messages are dropped unread, and left to catch-up.
	peerRate, peerBurst = 100, 400
	// No honest peer comes near this one, as it relays at most the rates above.
	floodRate, floodBurst = 2000, 10_000
)

type quotas struct {
	strangers *rate.Limiter
	// sending keeps what this node gossips or relays within any peer's rate.
	sending *rate.Limiter
	peers   *lru.Cache[peer.ID, allowance]
}

type allowance struct{ messages, flood *rate.Limiter }

func newQuotas() *quotas {
	peers, _ := lru.New[peer.ID, allowance](1024) // fails only for a size of zero
	return &quotas{strangers: rate.NewLimiter(strangerRate, strangerBurst), sending: rate.NewLimiter(peerRate, peerBurst), peers: peers}
}

func (q *quotas) of(id peer.ID) allowance {
	a, known := q.peers.Get(id)
	if !known {
		a = allowance{rate.NewLimiter(peerRate, peerBurst), rate.NewLimiter(floodRate, floodBurst)}
		q.peers.Add(id, a)
	}
	return a
}

func allows(l *rate.Limiter, size int) bool { return l.AllowN(time.Now(), 1+size/unit) }
