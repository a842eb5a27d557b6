package registry

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/statecore"
)

// Public is the name and the ID of the network that every node is in.
const Public = "public"

// Private stands for the network of what came in a private network's bundle. No
// node is in it, and what is filed there is not published to [Public] unasked.
const Private = "private-bundle"

// A Network is a set of nodes that share documents with each other alone.
type Network struct {
	Name string `json:"name"`
	// ID follows from the network's secret, which the registry does not hold.
	// Documents are filed under it, so a later network of the same name gets none.
	ID string `json:"id"`
}

// A Peer is an address that the node stays connected to.
type Peer struct {
	Addr string `json:"addr"`
	// Network is the name of the one that it was added with, if any.
	Network string `json:"network,omitempty"`
	// Blocked marks the opposite: a peer's ID, with which no connection is allowed.
	Blocked bool `json:"blocked,omitempty"`
}

// key keeps an address once for each reason to have it, so that leaving one network spares the others.
func (p Peer) key() string { return fmt.Sprint(p.Network, " ", p.Blocked, " ", p.Addr) }

func (p Peer) save(tx *statecore.Tx) error { return peers.Set(tx, p.key(), p) }

const (
	networks statecore.Table[Network] = "network"
	peers    statecore.Table[Peer]    = "peer"
)

func joined(v statecore.View) ([]Network, error) {
	private, err := values(networks.List(v, ""))
	return append([]Network{{Public, Public}}, private...), err
}

// Networks lists the networks that the node is in, the public one first.
func (r *Registry) Networks(ctx context.Context) ([]Network, error) {
	return statecore.Read(ctx, r.store, joined)
}

// Network finds a network by its name.
func (r *Registry) Network(ctx context.Context, name string) (Network, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (Network, error) { return named(v, name) })
}

func named(v statecore.View, name string) (Network, error) {
	all, err := joined(v)
	var names []string
	for _, n := range all {
		if names = append(names, n.Name); strings.EqualFold(n.Name, strings.TrimSpace(name)) {
			return n, err
		}
	}
	return Network{}, cmp.Or(err, fmt.Errorf("network %.70q: %w; this node is in %s", name, statecore.ErrNotFound, strings.Join(names, ", ")))
}

// Join makes the node a member of a network, saves addresses in it and trusts
// publishers, all or nothing. A publisher that is trusted already keeps its name,
// and stays an admin.
func (r *Registry) Join(ctx context.Context, n Network, addrs []string, trust ...Publisher) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		all, err := joined(tx.View)
		member := false
		for _, other := range all {
			if member = member || other == n; other != n && (other.Name == n.Name || other.ID == n.ID) {
				return fmt.Errorf("%w: this node already has a network named %q; choose another name, or join --as one", statecore.ErrConflict, other.Name)
			}
		}
		if !member {
			err = cmp.Or(err, networks.Set(tx, n.Name, n))
		}
		for _, addr := range addrs {
			err = cmp.Or(err, Peer{Addr: addr, Network: n.Name}.save(tx))
		}
		for _, p := range trust {
			known, _, getErr := publishers.Get(tx.View, string(p.ID))
			p.Name, p.Admin = cmp.Or(known.Name, p.Name), known.Admin || p.Admin
			err = cmp.Or(err, getErr, r.trust(tx, p))
		}
		return err
	})
}

// Leave ends a membership, and forgets the addresses that came with it. Trust and capsules stay.
func (r *Registry) Leave(ctx context.Context, name string) (left Network, _ error) {
	err := r.store.Update(ctx, func(tx *statecore.Tx) (err error) {
		if left, err = named(tx.View, name); err != nil {
			return err
		} else if left.ID == Public {
			return fmt.Errorf("%w: every node is in the public network; remove its peers instead", statecore.ErrInvalid)
		}
		saved, err := values(peers.List(tx.View, ""))
		for _, p := range saved {
			if p.Network == left.Name {
				err = cmp.Or(err, remove(tx, peers, p.key()))
			}
		}
		return cmp.Or(err, remove(tx, networks, left.Name))
	})
	return left, err
}

// Peers lists the saved peers.
func (r *Registry) Peers(ctx context.Context) ([]Peer, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Peer, error) { return values(peers.List(v, "")) })
}

// AddPeer saves a peer.
func (r *Registry) AddPeer(ctx context.Context, p Peer) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error { return p.save(tx) })
}

// RemovePeer forgets an address. Given a peer's ID, it lifts a block or else
// forgets all of that peer's addresses.
func (r *Registry) RemovePeer(ctx context.Context, addr string) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		if found, err := peers.Delete(tx, Peer{Addr: addr, Blocked: true}.key()); found || err != nil {
			return err
		}
		saved, err := values(peers.List(tx.View, ""))
		missing := fmt.Errorf("saved peer %.200q: %w", addr, statecore.ErrNotFound)
		for _, p := range saved {
			if p.Addr == addr || strings.HasSuffix(p.Addr, "/p2p/"+addr) {
				missing, err = nil, cmp.Or(err, remove(tx, peers, p.key()))
			}
		}
		return cmp.Or(err, missing)
	})
}
