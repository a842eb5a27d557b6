package gossip

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libp2p/go-libp2p/core/event"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/node/internal/catchup"
)

const (
	// Two peers compare on connecting, when either has news, and this often regardless.
	comparePeriod = time.Minute
	// comparePause is the least time between two comparisons with one peer.
	comparePause = time.Second
	// gossipLead is the time that gossip gets to bring news before a comparison would.
	gossipLead = 500 * time.Millisecond
	// forgetPeriod is how often what was passed over is looked at again.
	forgetPeriod = time.Hour

	// maxStreams is how many of a peer's requests are served at once.
	maxStreams   = 4
	exchangeTime = 2 * time.Minute
)

// A link keeps this node in sync with one member.
type link struct {
	catchup.Puller
	peer peer.ID
	stop context.CancelFunc

	compare, fetch chan struct{}
	streams        chan struct{}
	// requested is set from when a comparison is asked for until one that began later has ended.
	requested, forget atomic.Bool
	walking           atomic.Bool
	// member is set once an exchange has shown that the peer is one.
	member atomic.Bool

	mu     sync.Mutex
	theirs string // the last sum that it showed us
	err    error  // of the last comparison
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (n *Network) watchPeers() error {
	events, err := n.host.EventBus().Subscribe([]any{
		new(event.EvtPeerIdentificationCompleted), new(event.EvtPeerProtocolsUpdated), new(event.EvtPeerConnectednessChanged),
	})
	if err != nil {
		return err
	}
	n.running.Go(func() {
		defer events.Close()
		for _, id := range n.host.Network().Peers() {
			n.relink(id)
		}
		for {
			select {
			case <-n.ctx.Done():
				return
			case e := <-events.Out():
				switch e := e.(type) {
				case event.EvtPeerIdentificationCompleted:
					n.relink(e.Peer)
				case event.EvtPeerProtocolsUpdated:
					n.relink(e.Peer)
				case event.EvtPeerConnectednessChanged:
					n.relink(e.Peer)
				}
			}
		}
	})
	return nil
}

// relink starts or ends the link with a peer, as it now is connected and speaks for the network or not.
func (n *Network) relink(id peer.ID) *link {
	speaks, _ := n.host.Peerstore().SupportsProtocols(id, n.syncProtocol())
	n.mu.Lock()
	defer n.mu.Unlock()
	l := n.links[id]
	wanted := len(speaks) > 0 && n.host.Connected(id) && n.ctx.Err() == nil
	switch {
	case l != nil && !wanted:
		l.stop()
		delete(n.links, id)
		n.host.ConnManager().Unprotect(id, n.name)
		return nil
	case l == nil && wanted:
		l = &link{peer: id, compare: make(chan struct{}, 1), fetch: make(chan struct{}, 1), streams: make(chan struct{}, maxStreams)}
		l.Local, l.Peer, l.Fetched = n.Local, id.String(), &n.fetched
		l.Dial = func(ctx context.Context) (catchup.Stream, error) { return n.dial(ctx, l) }
		l.requested.Store(true)
		var ctx context.Context
		ctx, l.stop = context.WithCancel(n.ctx)
		n.links[id] = l
		n.running.Go(func() { n.keepInSync(ctx, l) })
		n.running.Go(func() { n.fetchStrangers(ctx, l) })
	}
	return l
}

// A stream ends with the context that it was opened under.
type stream struct {
	network.Stream
	release func() bool
}

func bind(ctx context.Context, s network.Stream) stream {
	_ = s.SetDeadline(time.Now().Add(exchangeTime)) // every transport in use has deadlines
	return stream{s, context.AfterFunc(ctx, func() { _ = s.Reset() })}
}

func (s stream) Close() error {
	s.release()
	return s.Stream.Close()
}

func (n *Network) dial(ctx context.Context, l *link) (catchup.Stream, error) {
	s, err := n.members.NewStream(network.WithNoDial(network.WithAllowLimitedConn(ctx, "catch-up"), "a link"), l.peer, n.syncProtocol())
	if errors.Is(err, fleet.ErrNotMember) && l.member.Swap(false) {
		n.host.ConnManager().Unprotect(l.peer, n.name)
	}
	if err != nil {
		return nil, err
	}
	if !l.member.Swap(true) {
		n.host.Log.Info("peer joined", "peer", l.peer, "network", n.label)
		if n.private() {
			n.host.ConnManager().Protect(l.peer, n.name) // strangers must not crowd members out
		}
	}
	return bind(ctx, s), nil
}

func (n *Network) keepInSync(ctx context.Context, l *link) {
	forgot, pause := time.Now(), comparePause
	for {
		if l.forget.Swap(false) || time.Since(forgot) > forgetPeriod {
			l.Forget()
			forgot = time.Now()
		}
		l.walking.Store(l.walking.Load() || l.requested.Load())
		l.requested.Store(false)
		more, err := l.Walk(ctx)
		if err == nil {
			err = l.FetchWelcome(ctx)
		}
		l.mu.Lock()
		l.err = err
		l.mu.Unlock()
		l.walking.Store(more)
		signal(l.fetch)
		// With a full backlog, another walk would find the same and have no room for it.
		pause = min(2*pause, comparePeriod)
		if !n.failed(l, err) && (!more || l.Behind() == 0) {
			pause = comparePause
		}
		if more || err != nil {
			signal(l.compare)
		}
		rested := time.Now().Add(pause)
		select {
		case <-l.compare:
		case <-time.After(comparePeriod):
		case <-ctx.Done():
		}
		if !worker.Sleep(ctx, max(gossipLead, time.Until(rested))) {
			return
		}
	}
}

func (n *Network) fetchStrangers(ctx context.Context, l *link) {
	for {
		select {
		case <-l.fetch:
			if n.failed(l, l.FetchStrangers(ctx)) {
				signal(l.compare)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (n *Network) failed(l *link, err error) bool {
	if errors.Is(err, catchup.ErrBreach) {
		n.host.Blame(l.peer, err)
	} else if err != nil {
		n.host.Log.Debug("catch-up was cut short", "peer", l.peer, "error", err)
	}
	return err != nil
}

func (n *Network) serve(raw network.Stream) {
	// A request can come before the peer has said what it speaks.
	id := raw.Conn().RemotePeer()
	_ = n.host.Peerstore().AddProtocols(id, n.syncProtocol())
	l := n.relink(id)
	if l == nil {
		_ = raw.Reset()
		return
	}
	select {
	case l.streams <- struct{}{}:
		defer func() { <-l.streams }()
	default:
		_ = raw.Reset()
		return
	}
	ctx, cancel := context.WithTimeout(n.ctx, exchangeTime)
	defer cancel()
	s := bind(ctx, raw)
	theirs, err := n.Serve(ctx, s)
	if n.failed(l, err) {
		return // which resets the stream
	}
	s.Close()
	l.mu.Lock()
	defer l.mu.Unlock()
	if theirs != "" && theirs != l.theirs && theirs != n.Set.Sum("") {
		l.theirs = theirs
		signal(l.compare)
	}
}

func (n *Network) allLinks() []*link {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Values(n.links))
}
