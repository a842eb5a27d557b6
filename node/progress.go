package node

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/node/internal/gossip"
)

// What follows is the operator's view of peering.

func (p *peering) Addrs() []string { return p.host.Reachable() }

func (p *peering) Peers() int { return len(p.Progress().Peers) }

func (p *peering) CatchUp() {
	for _, n := range p.joined() {
		n.CatchUp()
	}
}

func (p *peering) Fetch(ctx context.Context, cid, network string) bool {
	var asked []*gossip.Network
	for named, n := range p.joined() {
		if network == "" || network == named.Name {
			asked = append(asked, n)
		}
	}
	return gossip.Fetch(ctx, cid, asked...)
}

func (p *peering) Progress() control.Progress {
	all := control.Progress{Networks: map[string]control.NetworkProgress{}}
	peers := map[peer.ID]*control.PeerState{}
	for named, n := range p.joined() {
		own := control.NetworkProgress{Documents: n.Set.Len(), Sum: n.Set.Sum("")}
		for _, member := range n.Peers() {
			if peers[member.ID] == nil {
				peers[member.ID] = p.describe(member.ID)
			}
			state := peers[member.ID]
			state.Networks = append(state.Networks, named.Name)
			state.Behind += member.Behind
			if member.Err != nil {
				state.Error = member.Err.Error()
			}
			// Peers mostly have the same, so the furthest ahead says how far there is to go.
			own.Behind = max(own.Behind, member.Behind)
			own.Peers++
			all.Comparing = all.Comparing || member.Comparing
		}
		all.Networks[named.Name] = own
		all.Behind += own.Behind
		all.Fetched += n.Fetched()
	}
	for _, state := range peers {
		slices.Sort(state.Networks)
		all.Peers = append(all.Peers, *state)
	}
	slices.SortFunc(all.Peers, func(a, b control.PeerState) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func (p *peering) describe(id peer.ID) *control.PeerState {
	state := &control.PeerState{ID: id.String(), State: control.Relayed}
	for _, conn := range p.host.Network().ConnsToPeer(id) {
		if state.State == control.Relayed {
			state.Addr = conn.RemoteMultiaddr().String()
		}
		if !conn.Stat().Limited {
			state.State = control.Connected
		}
	}
	return state
}

const progressPeriod = 5 * time.Second

// logProgress shows a catch-up that takes more than a moment.
func (p *peering) logProgress(ctx context.Context) {
	for shown, before := false, int64(0); worker.Sleep(ctx, progressPeriod); {
		switch now := p.Progress(); {
		case now.Behind > 0:
			p.host.Log.Info("catching up", "fetched", now.Fetched-before, "left", now.Behind)
			shown = true
		case shown:
			p.host.Log.Info("caught up", "fetched", now.Fetched-before)
			shown = false
			fallthrough
		default:
			before = now.Fetched
		}
	}
}
