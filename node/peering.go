package node

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/node/internal/catchup"
	"github.com/thymus-network/thymus/node/internal/gossip"
	"github.com/thymus-network/thymus/node/internal/p2p"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/registry/peerbook"
	"github.com/thymus-network/thymus/statecore"
)

// peering makes the host do as the registry says: which networks to be in, which
// peers to keep, and what to offer. So a command need only write to the registry,
// whether or not a node is running.
type peering struct {
	*immune.System
	host   *p2p.Host
	dir    datadir.Dir
	static []string // peers from the settings

	// Only the follower touches these.
	sets     map[string]*catchup.Set // by network ID
	offered  int64                   // cursor
	dialling bool
	outlook  int64
	saved    []peerbook.Peer
	unusable map[string]bool // networks whose secret is missing, which is said once

	mu       sync.Mutex
	networks map[registry.Network]*gossip.Network
	// fetchedBefore counts what catch-up brought in networks that have been left.
	fetchedBefore int64
}

func newPeering(system *immune.System, host *p2p.Host, dir datadir.Dir, static []string) *peering {
	return &peering{
		System: system, host: host, dir: dir, static: static,
		sets: map[string]*catchup.Set{}, unusable: map[string]bool{}, networks: map[registry.Network]*gossip.Network{},
	}
}

// followPause batches the changes of a flood.
const followPause = 10 * time.Millisecond

// run follows the registry until ctx ends, and then leaves every network.
func (p *peering) run(ctx context.Context) {
	worker.Worker{
		Name: "peering", Pause: followPause, Work: p.follow,
		Wake: func() <-chan struct{} { return p.Store.Changed(statecore.NodeNamespace) },
	}.Run(ctx, p.host.Log)
	for _, n := range p.joined() {
		n.Leave()
	}
}

func (p *peering) joined() map[registry.Network]*gossip.Network {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.networks)
}

func (p *peering) follow(ctx context.Context) error {
	// Offers come first, so that a peer never compares with half a set.
	if err := p.followOffers(ctx); err != nil {
		return err
	}
	return errors.Join(p.followNetworks(ctx), p.followPeers(ctx), p.followTrust(ctx))
}

func (p *peering) set(network string) *catchup.Set {
	if p.sets[network] == nil {
		p.sets[network] = new(catchup.Set)
	}
	return p.sets[network]
}

func (p *peering) followOffers(ctx context.Context) error {
	for {
		page, next, err := p.Registry.Offers(ctx, p.offered)
		if len(page) == 0 || err != nil {
			return err
		}
		added, ours := map[string][]capsule.Digest{}, map[string][]capsule.Digest{}
		for _, o := range page {
			if o.Withdrawn {
				p.set(o.Network).Remove(o.Digest)
				continue
			}
			added[o.Network] = append(added[o.Network], o.Digest)
			if o.Ours {
				ours[o.Network] = append(ours[o.Network], o.Digest)
			}
		}
		for id, digests := range added {
			p.set(id).Add(digests...)
		}
		p.offered = next
		for named, n := range p.joined() {
			if len(added[named.ID]) > 0 {
				n.Changed()
			}
			for _, digest := range ours[named.ID] {
				// The cursor has moved on, so one failure must not keep the rest from being sent.
				if failure := n.Gossip(ctx, digest); err == nil {
					err = failure
				}
			}
		}
		if err != nil {
			return err
		}
	}
}

func (p *peering) followNetworks(ctx context.Context) error {
	wanted, err := p.Registry.Networks(ctx)
	if err != nil {
		return err
	}
	now, fetched := p.joined(), int64(0)
	for named, n := range now {
		if !slices.Contains(wanted, named) {
			n.Leave()
			fetched += n.Fetched()
			delete(now, named)
		}
	}
	for _, named := range wanted {
		if now[named] != nil {
			continue
		}
		secret, secretErr := p.dir.NetworkSecret(named.ID)
		if secretErr != nil {
			if !p.unusable[named.ID] {
				p.host.Log.Error("cannot take part in a network", "network", named.Name, "error", secretErr)
			}
			p.unusable[named.ID] = true
			continue
		}
		n, joinErr := gossip.Join(p.host, named.Name, secret, &catchup.Local{
			Network: named.ID, Set: p.set(named.ID), Registry: p.Registry,
			Sync: worker.NewSyncPacer(p.Store.Busy), Strangers: worker.NewPacer(p.Store.Busy),
		})
		err = errors.Join(err, joinErr)
		if joinErr == nil {
			now[named] = n
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.networks = now
	p.fetchedBefore += fetched
	return err
}

func (p *peering) followPeers(ctx context.Context) error {
	saved, err := statecore.Read(ctx, p.Store, peerbook.List)
	if err != nil || p.dialling && slices.Equal(saved, p.saved) {
		return err
	}
	addrs, blocked := slices.Clone(p.static), []peer.ID{}
	for _, each := range saved {
		if !each.Blocked {
			addrs = append(addrs, each.Addr)
		} else if id, err := peeraddr.ID(each.Addr); err == nil {
			blocked = append(blocked, id)
		}
	}
	kept, err := peeraddr.Parse(addrs...)
	if err != nil {
		return err
	}
	p.saved, p.dialling = saved, true
	p.host.Block(blocked)
	p.host.Keep(kept)
	return nil
}

// followTrust has what was passed over as a stranger's looked at again.
func (p *peering) followTrust(ctx context.Context) error {
	outlook, err := p.Registry.InterestVersion(ctx)
	if err == nil && outlook > p.outlook {
		p.outlook = outlook
		p.CatchUp()
	}
	return err
}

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
