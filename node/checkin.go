package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"golang.org/x/time/rate"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
)

const (
	checkInTime = 20 * time.Second
	// checkInPause is the least time between two looks for news, and the time before a hub that is away is tried again.
	checkInPause = time.Second

	// One member may check in this often, and all the nodes that are none together that often.
	checkInRate, checkInBurst = 2, 30
	knockRate, knockBurst     = 50, fleet.MaxMembers
)

func checkInProtocol(network string) protocol.ID {
	return protocol.ID("/thymus/2/" + network + "/check-in")
}

// keepInTouch checks in with each hub when the node has news, and at every heartbeat.
func (p *peering) keepInTouch(ctx context.Context) {
	for ctx.Err() == nil {
		changed, started := p.Store.Changed(statecore.NodeNamespace), time.Now()
		patience := fleet.Heartbeat
		if !p.checkInAll(ctx, false) {
			patience = 0
		}
		worker.Sleep(ctx, min(max(checkInPause, 20*time.Since(started)), fleet.Heartbeat))
		select {
		case <-changed:
		case <-time.After(patience - time.Since(started) + checkInPause):
		case <-ctx.Done():
		}
	}
}

// CheckIn tells each hub how things stand now.
func (p *peering) CheckIn(ctx context.Context) { p.checkInAll(ctx, true) }

// checkInAll reports whether nothing is left to try again soon.
func (p *peering) checkInAll(ctx context.Context, now bool) (done bool) {
	p.checkingIn.Lock()
	defer p.checkingIn.Unlock()
	// A node that has just been admitted goes on to its first report.
	for range 3 {
		places, err := p.desk.Places(ctx)
		if err != nil {
			return false
		}
		again := false
		done = true
		for _, place := range places {
			more, err := p.checkIn(ctx, place, now)
			if err != nil {
				p.desk.Missed(place.ID, err)
			}
			again = again || more
			done = done && !errors.Is(err, errHubAway)
		}
		if !again {
			break
		}
		now = false
	}
	return done
}

var errHubAway = errors.New("the hub cannot be reached")

func (p *peering) checkIn(ctx context.Context, place fleet.Place, now bool) (again bool, _ error) {
	if place.SecretOpen {
		return false, p.noteOnSecret(ctx, place.Network)
	}
	hub, found := p.hubOf(place)
	if !found {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkInTime)
	defer cancel()
	// The host keeps dialling anyway. But 'join' is waiting to hear how that goes.
	if place.Joining && !p.host.Connected(hub.ID) {
		if err := p.host.Dial(ctx, hub); err != nil {
			return false, errHubAway
		}
	}
	if !p.host.Connected(hub.ID) {
		return false, errHubAway
	}
	in, err := p.desk.Prepare(ctx, place, hub.ID.String(), now)
	if in == nil || err != nil {
		return false, err
	}
	reply, err := p.ask(ctx, hub.ID, place.ID, in)
	if err != nil {
		return false, fmt.Errorf("the hub has not answered: %w", err)
	}
	if again, err = p.desk.Conclude(ctx, place, hub.ID.String(), in, reply); err != nil {
		return false, err
	}
	return again, p.followOffers(ctx)
}

// hubOf returns the peer to check in with. In a network that has only had a secret,
// that is one whose address came with a token, once it has made itself the hub.
func (p *peering) hubOf(place fleet.Place) (hub peer.AddrInfo, found bool) {
	if place.IsHub || place.ID == registry.Public || place.Removed && !place.Joining {
		return hub, false
	}
	saved, _ := peeraddr.Parse(place.Addrs...) // they were checked when they were saved
	if place.Joining || place.ByPass {
		id, err := peeraddr.ID(place.Hub)
		if i := slices.IndexFunc(saved, func(s peer.AddrInfo) bool { return s.ID == id }); i >= 0 {
			return saved[i], true
		}
		return peer.AddrInfo{ID: id}, err == nil
	}
	for _, s := range saved {
		if speaks, _ := p.host.Peerstore().SupportsProtocols(s.ID, checkInProtocol(place.ID)); len(speaks) > 0 && place.BySecret {
			return s, true
		}
	}
	return hub, false
}

func (p *peering) ask(ctx context.Context, hub peer.ID, id string, in *fleet.CheckIn) (reply fleet.Reply, _ error) {
	s, err := p.host.NewStream(network.WithNoDial(network.WithAllowLimitedConn(ctx, "check-in"), "check-in"), hub, checkInProtocol(id))
	if err != nil {
		return reply, err
	}
	defer s.Close()
	defer context.AfterFunc(ctx, func() { _ = s.Reset() })()
	if err := json.NewEncoder(s).Encode(in); err != nil {
		return reply, err
	}
	err = json.NewDecoder(io.LimitReader(s, fleet.MaxCheckIn)).Decode(&reply)
	return reply, err
}

// noteOnSecret has a hub list the peers that are members by the network's earlier secret.
func (p *peering) noteOnSecret(ctx context.Context, n registry.Network) error {
	var peers []string
	if bySecret := p.joined()[way{Network: n}]; bySecret != nil {
		for _, member := range bySecret.Peers() {
			peers = append(peers, member.ID.String())
		}
	}
	return p.desk.NoteOnSecret(ctx, n, peers)
}

// A reception answers the check-ins of one network, at its hub.
type reception struct {
	*peering
	ctx     context.Context
	network registry.Network
	knocks  *rate.Limiter
	rates   *lru.Cache[peer.ID, *rate.Limiter]
}

func (p *peering) openReception(ctx context.Context, n registry.Network) {
	rates, _ := lru.New[peer.ID, *rate.Limiter](2 * fleet.MaxMembers) // fails only for a size of zero
	r := &reception{p, ctx, n, rate.NewLimiter(knockRate, knockBurst), rates}
	p.host.SetStreamHandler(checkInProtocol(n.ID), func(s network.Stream) {
		if err := r.answer(s); err != nil {
			p.host.Log.Debug("a check-in has failed", "peer", s.Conn().RemotePeer(), "error", err)
			_ = s.Reset()
		}
	})
}

func (r *reception) answer(s network.Stream) error {
	id := s.Conn().RemotePeer()
	limit, allowed := r.allowance(id)
	if !allowed {
		return errors.New("too many")
	}
	_ = s.SetDeadline(time.Now().Add(checkInTime)) // every transport in use has deadlines
	var in fleet.CheckIn
	if err := json.NewDecoder(io.LimitReader(s, limit)).Decode(&in); err != nil {
		return err
	}
	reply, err := r.desk.Answer(r.ctx, r.network, id.String(), in)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(s).Encode(reply); err != nil {
		return err
	}
	return s.Close()
}

// allowance returns how much a peer may send, if it may now.
func (r *reception) allowance(id peer.ID) (bytes int64, allowed bool) {
	r.rates.ContainsOrAdd(id, rate.NewLimiter(checkInRate, checkInBurst))
	if own, found := r.rates.Get(id); found && !own.Allow() {
		return 0, false
	}
	if r.desk.Knows(r.ctx, r.network.ID, id.String()) {
		return fleet.MaxCheckIn, true
	}
	return fleet.MaxKnock, r.knocks.Allow()
}
