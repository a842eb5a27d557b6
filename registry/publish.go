package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// Publish stores a document and offers it to networks, which it returns.
// [Registry.Destinations] says which those are if none is named.
func (r *Registry) Publish(ctx context.Context, d capsule.Document, to ...string) (targets []Network, _ error) {
	err := r.write(ctx, func(tx *statecore.Tx) (err error) {
		l := d.Label()
		if err := r.checkOwnKey(tx.View, l); err != nil {
			return err
		}
		if err := r.checkSignOff(tx.View, d); err != nil {
			return err
		}
		if targets, err = destinations(tx.View, l, to); err != nil {
			return err
		}
		if s, isCapsule := d.(*capsule.Sealed); isCapsule {
			err = refuseRevoked(tx.View, &Entry{CID: s.CID, Publisher: s.Capsule.Publisher})
		} else if a, isAttestation := d.(*capsule.Attestation); isAttestation && a.Publisher == r.self() {
			err = refuseStale(tx.View, a)
		}
		if err != nil {
			return err
		}
		if len(targets) == 0 {
			// What is taken back ends here, even if there is no network left to tell.
			_, err = r.admit(tx, d, route{asked: true, published: true})
		}
		for _, n := range targets {
			for _, signer := range l.Signers {
				if err := offerRotations(tx, n.ID, signer); err != nil {
					return err
				}
			}
			if _, err := r.admit(tx, d, route{network: n.ID, asked: true, published: true}); err != nil {
				return err
			}
		}
		return err
	})
	return targets, err
}

func (r *Registry) NeedsSignOff() bool { return len(r.policy.SignOff) > 0 }

// checkOwnKey finds a change of key that was cut short, or made from elsewhere.
func (r *Registry) checkOwnKey(v statecore.View, l capsule.Label) error {
	line, err := lineage(v, r.self())
	if retired, counts := line[r.self()]; err == nil && (retired || !counts) && !l.Kind.TakesBack() {
		return fmt.Errorf("%w: this node's key has been retired or revoked; to get its next one, run: thymus key rotate", ErrUnfit)
	}
	return err
}

// checkSignOff follows reviewers' rotations and revocations. It never holds up taking something back.
func (r *Registry) checkSignOff(v statecore.View, d capsule.Document) error {
	l, author := d.Label(), r.self()
	if s, isCapsule := d.(*capsule.Sealed); isCapsule {
		author = s.Capsule.Publisher
	}
	if !r.NeedsSignOff() || l.Kind.TakesBack() {
		return nil
	}
	for _, reviewer := range r.policy.SignOff {
		line, err := lineage(v, reviewer)
		if err != nil {
			return err
		}
		_, isAuthor := line[author]
		_, isSelf := line[r.self()]
		isCurrent := func(id capsule.ID) bool {
			retired, linked := line[id]
			return linked && !retired
		}
		if !isAuthor && !isSelf && slices.ContainsFunc(l.Signers, isCurrent) {
			return nil
		}
	}
	var keys []string
	for _, id := range r.policy.SignOff {
		keys = append(keys, id.Short())
	}
	return fmt.Errorf("%w: sign_off asks for a second signature, by %s; have its file signed with thymus sign, and publish that file",
		ErrUnfit, strings.Join(keys, " or "))
}

// Destinations returns the networks that [Registry.Publish] would offer a document to.
//
// Those that are named are taken as they are. Otherwise a statement follows its
// subject, and a capsule goes to the node's one private network. From a node that is
// or has been in a private network, [Public] gets only the retraction or rotation of
// what it has already. So the revocation of a capsule whose networks the node has left goes to none.
func (r *Registry) Destinations(ctx context.Context, l capsule.Label, to ...string) ([]Network, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Network, error) { return destinations(v, l, to) })
}

func destinations(v statecore.View, l capsule.Label, to []string) ([]Network, error) {
	if len(to) > 0 {
		return allNamed(v, to)
	}
	unnamed, err := unnamedNetworks(v)
	if err != nil {
		return nil, err
	}
	if isKey(l.Subject) {
		return networksForKey(v, capsule.ID(l.Subject), unnamed)
	}
	c, err := lookUp(v, l.Subject)
	if err != nil {
		return nil, err
	}
	var copies map[string]capsule.Digest
	if c != nil {
		copies = c.Copies
	}

	switch {
	case l.Kind.TakesBack() && len(copies) == 0:
		return unnamed, nil // even a draft's file may have been handed on
	case l.Kind.TakesBack():
		all, err := joined(v)
		return holding(all, copies), err
	}
	if where := holding(unnamed, copies); l.Kind != capsule.KindCapsule && len(where) > 0 {
		return where, nil
	}
	_, isPublic := copies[Public]
	switch {
	case len(copies) > 0 && !isPublic:
		return nil, fmt.Errorf("%w: so far only private networks have that capsule; name the network to send it to", ErrUnfit)
	case len(unnamed) == 1 && (l.Kind == capsule.KindCapsule || len(copies) == 0):
		return unnamed, nil
	}
	return nil, mustBeNamed(v)
}

func allNamed(v statecore.View, names []string) (targets []Network, _ error) {
	for _, name := range names {
		n, err := named(v, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(targets, n) {
			targets = append(targets, n)
		}
	}
	return targets, nil
}

// unnamedNetworks are those that a document may go to though nobody has named them.
func unnamedNetworks(v statecore.View) ([]Network, error) {
	private, err := everPrivate(v)
	if err != nil {
		return nil, err
	}
	if !private {
		return []Network{{Public, Public}}, nil
	}
	return table.Values(networks.List(v, ""))
}

// holding returns those of some networks that have a copy of a capsule.
func holding(some []Network, copies map[string]capsule.Digest) (where []Network) {
	for _, n := range some {
		if _, has := copies[n.ID]; has {
			where = append(where, n)
		}
	}
	return where
}

// networksForKey adds the public network if that has anything which the key has signed.
func networksForKey(v statecore.View, key capsule.ID, unnamed []Network) ([]Network, error) {
	public := Network{Public, Public}
	if slices.Contains(unnamed, public) {
		return unnamed, nil
	}
	for after := ""; ; {
		page, err := offers.Page(v, pair(Public, ""), after, pageSize)
		if err != nil || len(page) == 0 {
			return unnamed, err
		}
		for _, o := range page {
			if slices.Contains(o.Value.Signers, key) {
				return append([]Network{public}, unnamed...), nil
			}
			after = o.Key
		}
	}
}

func mustBeNamed(v statecore.View) error {
	all, err := joined(v)
	if err != nil {
		return err
	}
	return fmt.Errorf("%w: this node is or was in a private network, so name the network to send it to, with --to: %s",
		ErrUnfit, joinNames(all, " or "))
}
