package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/registry/peerbook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// Public is the name and the ID of the network that every node is in.
const Public = "public"

// Private stands for the network of what came in a private network's parcel. No
// node is in it, and what is filed there is not published to [Public] unasked.
const Private = "private-parcel"

// A Network is a set of nodes that share documents with each other alone.
type Network struct {
	Name string `json:"name"`
	// ID follows from the network's secret, which the registry does not hold.
	// Documents are filed under it, so a later network of the same name gets none.
	ID string `json:"id"`
}

const (
	networks table.Of[Network] = "network"
	// leftNetworks has, by ID, those that the node was once in.
	leftNetworks table.Of[bool] = "left-network"
)

// everPrivate reports whether the node is in a private network, or has left one.
// The record of a membership that has ended shows that until retention erases it.
func everPrivate(v statecore.View) (bool, error) {
	changed, err := networks.Version(v)
	if changed > 0 || err != nil {
		return changed > 0, err
	}
	left, err := leftNetworks.CountUpTo(v, 1)
	return left > 0, err
}

func joined(v statecore.View) ([]Network, error) {
	private, err := table.Values(networks.List(v, ""))
	return append([]Network{{Public, Public}}, private...), err
}

// Networks lists the networks that the node is in, the public one first.
func (r *Registry) Networks(ctx context.Context) ([]Network, error) {
	return statecore.Read(ctx, r.store, joined)
}

func (r *Registry) Network(ctx context.Context, name string) (Network, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (Network, error) { return named(v, name) })
}

func named(v statecore.View, name string) (Network, error) {
	all, err := joined(v)
	if err != nil {
		return Network{}, err
	}
	for _, n := range all {
		if strings.EqualFold(n.Name, strings.TrimSpace(name)) {
			return n, nil
		}
	}
	return Network{}, fmt.Errorf("network %.70q: %w; this node is in %s", name, statecore.ErrNotFound, joinNames(all, ", "))
}

func joinNames(some []Network, separator string) string {
	var names []string
	for _, n := range some {
		names = append(names, n.Name)
	}
	return strings.Join(names, separator)
}

// Join makes the node a member of a network, saves addresses in it and trusts
// publishers, all or nothing. A publisher that is trusted already keeps its name,
// and stays an admin.
func (r *Registry) Join(ctx context.Context, n Network, addrs []string, trust ...Publisher) error {
	return r.JoinAnd(ctx, n, addrs, trust, func(*statecore.Tx) error { return nil })
}

// JoinAnd is [Registry.Join] with one more change in the same commit.
func (r *Registry) JoinAnd(ctx context.Context, n Network, addrs []string, trust []Publisher, also func(*statecore.Tx) error) error {
	return r.write(ctx, func(tx *statecore.Tx) error {
		all, err := joined(tx.View)
		if err != nil {
			return err
		}
		for _, other := range all {
			if other != n && (other.Name == n.Name || other.ID == n.ID) {
				return fmt.Errorf("%w: this node already has a network named %q; choose another name, or join with --name",
					statecore.ErrConflict, other.Name)
			}
		}
		if !slices.Contains(all, n) {
			if err := networks.Set(tx, n.Name, n); err != nil {
				return err
			}
		}
		for _, addr := range addrs {
			if err := peerbook.Add(tx, peerbook.Peer{Addr: addr, Network: n.Name}); err != nil {
				return err
			}
		}
		for _, p := range trust {
			known, _, err := publishers.Get(tx.View, string(p.ID))
			if err != nil {
				return err
			}
			p.Name = cmp.Or(known.Name, p.Name)
			p.Admin = known.Admin || p.Admin
			p.Fleet = known.Fleet || p.Fleet
			p.DailyLimit = cmp.Or(p.DailyLimit, known.DailyLimit)
			if err := r.trust(tx, p); err != nil {
				return err
			}
		}
		return also(tx)
	})
}

// Leave ends a membership, and forgets the addresses that came with it. Trust and capsules stay.
func (r *Registry) Leave(ctx context.Context, name string) (left Network, _ error) {
	err := r.write(ctx, func(tx *statecore.Tx) (err error) {
		if left, err = named(tx.View, name); err != nil {
			return err
		}
		if left.ID == Public {
			return fmt.Errorf("%w: every node is in the public network; remove its peers instead", statecore.ErrInvalid)
		}
		if err := peerbook.RemoveNetwork(tx, left.Name); err != nil {
			return err
		}
		if err := leftNetworks.Set(tx, left.ID, true); err != nil {
			return err
		}
		return networks.Remove(tx, left.Name)
	})
	return left, err
}
