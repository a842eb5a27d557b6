package gossip

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/libp2p/go-libp2p/core/peer"
)

// Changed tells the members that this node has news, which they then fetch.
func (n *Network) Changed() {
	for _, l := range n.allLinks() {
		signal(l.compare)
	}
}

// CatchUp compares with every member afresh, also over what was passed over before.
func (n *Network) CatchUp() {
	for _, l := range n.allLinks() {
		l.forget.Store(true)
		l.owed.Store(true)
		signal(l.compare)
	}
}

// A Peer is a connected member.
type Peer struct {
	ID peer.ID
	// Comparing is set until the first comparison, or one that was asked for, has ended.
	Comparing bool
	// Behind counts the documents still to fetch from it.
	Behind int
	Err    error // of the last comparison
}

// Peers lists the members that are connected.
func (n *Network) Peers() (peers []Peer) {
	for _, l := range n.allLinks() {
		if l.member.Load() {
			l.mu.Lock()
			peers = append(peers, Peer{ID: l.peer, Comparing: l.owed.Load() || l.walking.Load(), Behind: l.Behind(), Err: l.err})
			l.mu.Unlock()
		}
	}
	return peers
}

// Fetched counts the documents that catch-up has brought since the start.
func (n *Network) Fetched() int64 { return n.fetched.Load() }

// Fetch asks every member of some networks for one capsule, and reports whether any had it.
func Fetch(ctx context.Context, cid string, networks ...*Network) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var found atomic.Bool
	var asking sync.WaitGroup
	for _, n := range networks {
		for _, l := range n.allLinks() {
			asking.Go(func() {
				if has, err := l.Find(ctx, cid); has && err == nil {
					found.Store(true)
					cancel()
				} else if !errors.Is(err, context.Canceled) {
					n.failed(l, err)
				}
			})
		}
	}
	asking.Wait()
	return found.Load()
}
