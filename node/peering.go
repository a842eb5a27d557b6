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
	"github.com/thymus-network/thymus/internal/operator/fleet"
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
	desk    *fleet.Desk
	host    *p2p.Host
	secrets datadir.Secrets
	static  []string // peers from the settings

	checkingIn sync.Mutex

	// offering guards these.
	offering sync.Mutex
	sets     map[string]*catchup.Set // by network ID
	offered  int64                   // cursor
	// held has the node's own documents that wait until it is in touch with their network's hub.
	held map[string][]capsule.Digest

	// Only the follower touches these.
	serials  map[string]int64 // of the rosters, by network ID
	dialling bool
	outlook  int64
	saved    []peerbook.Peer
	unusable map[string]bool // networks whose secret is missing, which is said once

	mu       sync.Mutex
	networks map[way]*gossip.Network
	// fetchedBefore counts what catch-up brought in networks that have been left.
	fetchedBefore int64
}

// A way is one of the two in which members know each other. A hub that was upgraded may be in its network both ways.
type way struct {
	registry.Network
	byPass bool
}

func newPeering(desk *fleet.Desk, host *p2p.Host, static []string) *peering {
	return &peering{
		System: desk.System, desk: desk, host: host, secrets: datadir.Secrets{Files: desk.Store.Files()}, static: static,
		sets: map[string]*catchup.Set{}, held: map[string][]capsule.Digest{}, serials: map[string]int64{},
		unusable: map[string]bool{}, networks: map[way]*gossip.Network{},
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

func (p *peering) joined() map[way]*gossip.Network {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.networks)
}

func (p *peering) follow(ctx context.Context) error {
	// Offers come first, so that a peer never compares with half a set.
	if err := p.followOffers(ctx); err != nil {
		return err
	}
	return errors.Join(p.followNetworks(ctx), p.followRosters(ctx), p.followPeers(ctx), p.followTrust(ctx))
}

// set needs p.offering.
func (p *peering) set(network string) *catchup.Set {
	if p.sets[network] == nil {
		p.sets[network] = new(catchup.Set)
	}
	return p.sets[network]
}

func (p *peering) followOffers(ctx context.Context) error {
	p.offering.Lock()
	defer p.offering.Unlock()
	for {
		page, next, err := p.Registry.Offers(ctx, p.offered)
		if len(page)+len(p.held) == 0 || err != nil {
			return err
		}
		places, err := p.desk.Places(ctx)
		if err != nil {
			return err
		}
		added, ours := p.sortOffers(page, places)
		p.offered = next
		if err := p.offer(ctx, added, ours); err != nil || len(page) == 0 {
			return err
		}
	}
}

// sortOffers returns, by network, the documents that may go out now, and those of them that are this node's own.
func (p *peering) sortOffers(page []registry.Offer, places []fleet.Place) (added, ours map[string][]capsule.Digest) {
	added, ours = map[string][]capsule.Digest{}, map[string][]capsule.Digest{}
	for _, o := range page {
		switch {
		case o.Withdrawn:
			p.set(o.Network).Remove(o.Digest)
			p.held[o.Network] = slices.DeleteFunc(p.held[o.Network], func(d capsule.Digest) bool { return d == o.Digest })
		case !o.Ours:
			added[o.Network] = append(added[o.Network], o.Digest)
		case o.Kind.TakesBack():
			ours[o.Network] = append(ours[o.Network], o.Digest)
		default:
			p.held[o.Network] = append(p.held[o.Network], o.Digest)
		}
	}
	for _, place := range places {
		if p.desk.InTouch(place) {
			ours[place.ID] = append(ours[place.ID], p.held[place.ID]...)
			delete(p.held, place.ID)
		}
	}
	for id, digests := range ours {
		added[id] = append(added[id], digests...)
	}
	return added, ours
}

func (p *peering) offer(ctx context.Context, added, ours map[string][]capsule.Digest) (err error) {
	for id, digests := range added {
		if len(digests) > 0 {
			p.set(id).Add(digests...)
		}
	}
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
	return err
}

func (p *peering) followNetworks(ctx context.Context) error {
	places, err := p.desk.Places(ctx)
	if err != nil {
		return err
	}
	wanted := map[way]fleet.Place{}
	for _, place := range places {
		if place.BySecret {
			wanted[way{place.Network, false}] = place
		}
		if place.ByPass {
			wanted[way{place.Network, true}] = place
		}
	}
	now, fetched := p.joined(), int64(0)
	for w, n := range now {
		if _, stays := wanted[w]; stays {
			continue
		}
		if w.byPass {
			p.host.RemoveStreamHandler(checkInProtocol(w.ID))
		}
		n.Leave()
		fetched += n.Fetched()
		delete(now, w)
	}
	for w, place := range wanted {
		if now[w] != nil {
			continue
		}
		n, joinErr := p.join(ctx, w, place)
		err = errors.Join(err, joinErr)
		if n != nil {
			now[w] = n
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.networks = now
	p.fetchedBefore += fetched
	return err
}

// join returns nil for a network whose secret is missing.
func (p *peering) join(ctx context.Context, w way, place fleet.Place) (*gossip.Network, error) {
	door := gossip.ByPass(w.ID, p.desk.Door(w.ID))
	if !w.byPass {
		secret, err := p.secrets.NetworkSecret(w.ID)
		if err != nil {
			if !p.unusable[w.ID] {
				p.host.Log.Error("cannot take part in a network", "network", w.Name, "error", err)
			}
			p.unusable[w.ID] = true
			return nil, nil
		}
		door = gossip.BySecret(secret, p.desk.Door(w.ID))
	}
	if w.byPass && place.IsHub {
		p.openReception(ctx, w.Network)
	}
	p.offering.Lock()
	defer p.offering.Unlock()
	return gossip.Join(p.host, w.Name, door, &catchup.Local{
		Network: w.ID, Set: p.set(w.ID), Registry: p.Registry,
		Sync: worker.NewSyncPacer(p.Store.Busy), Strangers: worker.NewPacer(p.Store.Busy),
	})
}

// followRosters has the members compare when a roster is new, as each handshake passes it on.
func (p *peering) followRosters(ctx context.Context) error {
	for w, n := range p.joined() {
		if !w.byPass {
			continue
		}
		serial, _, err := p.desk.Door(w.ID).Roster(ctx)
		if err != nil {
			return err
		}
		if serial != p.serials[w.ID] {
			p.serials[w.ID] = serial
			n.Changed()
		}
	}
	return nil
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
		own := all.Networks[named.Name]
		own.Documents, own.Sum = n.Set.Len(), n.Set.Sum("")
		all.Comparing = all.Comparing || n.Greeting()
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
		all.Fetched += n.Fetched()
	}
	for _, own := range all.Networks {
		all.Behind += own.Behind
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
