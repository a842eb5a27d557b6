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

// An Offer is a document that a network's members can have from this node.
// There is no outbox: to publish is to offer, and peers fetch what they lack.
type Offer struct {
	Network string `json:"network"`
	capsule.Label
	// Ours is set if it enters the network here, and so is worth gossiping.
	Ours      bool `json:"ours,omitempty"`
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// offers are by network and digest.
const offers table.Of[Offer] = "offer"

func offerOf(v statecore.View, network string, d capsule.Digest) (Offer, bool, error) {
	o, found, err := offers.Get(v, pair(network, d.String()))
	return o, found && !o.Withdrawn, err
}

func offer(tx *statecore.Tx, network string, l capsule.Label, ours bool) error {
	if _, offered, err := offerOf(tx.View, network, l.Digest); offered || err != nil {
		return err
	}
	return offers.Set(tx, pair(network, l.Digest.String()), Offer{Network: network, Label: l, Ours: ours})
}

// offerAsOurs also claims a document that the node has so far only passed on, so that its feed has it.
func offerAsOurs(tx *statecore.Tx, network string, l capsule.Label) error {
	if o, offered, err := offerOf(tx.View, network, l.Digest); offered && o.Ours || err != nil {
		return err
	}
	return offers.Set(tx, pair(network, l.Digest.String()), Offer{Network: network, Label: l, Ours: true})
}

// withdraw keeps a capsule that was published here from leaving, if it has not yet.
func withdraw(tx *statecore.Tx, c *record) error {
	for network, digest := range c.Copies {
		o, offered, err := offerOf(tx.View, network, digest)
		o.Withdrawn = true
		if offered && o.Ours {
			err = offers.Set(tx, pair(network, digest.String()), o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Offers returns the next offers made or withdrawn after a cursor, and the cursor to go on from.
func (r *Registry) Offers(ctx context.Context, after int64) (page []Offer, next int64, _ error) {
	changed, err := statecore.Read(ctx, r.store, func(v statecore.View) ([]table.Record[Offer], error) {
		return offers.Since(v, after, pageSize)
	})
	for _, o := range changed {
		page = append(page, o.Value)
		after = o.Seq
	}
	return page, after, err
}

// Export returns the next envelopes that a named network is offered, and the cursor to go on from, which
// is 0 at the end. Any CIDs narrow it to those capsules, and what is said of them and of keys.
func (r *Registry) Export(ctx context.Context, name string, after int64, cids ...string) (envelopes [][]byte, next int64, _ error) {
	network, err := r.Network(ctx, name)
	if err != nil {
		return nil, 0, err
	}
	chosen := map[string]bool{}
	for _, cid := range cids {
		c, err := statecore.Read(ctx, r.store, func(v statecore.View) (*record, error) { return find(v, cid) })
		if err != nil {
			return nil, 0, err
		}
		if _, offered := c.Copies[network.ID]; !offered {
			return nil, 0, fmt.Errorf("%w: capsule %s is not in the network %s; publish it there first", ErrUnfit, c.CID, network.Name)
		}
		chosen[c.CID] = true
	}
	page, next, err := r.Offers(ctx, after)
	if len(page) == 0 || err != nil {
		return nil, 0, err
	}
	for _, o := range page {
		wanted := len(chosen) == 0 || chosen[o.Subject] || isKey(o.Subject)
		if o.Network != network.ID || o.Withdrawn || !wanted {
			continue
		}
		envelope, err := r.Envelope(ctx, o.Network, o.Digest)
		if err != nil {
			return nil, 0, err
		}
		if envelope != nil {
			envelopes = append(envelopes, envelope)
		}
	}
	return envelopes, next, nil
}

// Labels describes those of some documents that a network is offered.
func (r *Registry) Labels(ctx context.Context, network string, digests ...capsule.Digest) ([]capsule.Label, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (labels []capsule.Label, _ error) {
		for _, digest := range digests {
			o, offered, err := offerOf(v, network, digest)
			if err != nil {
				return nil, err
			}
			if offered {
				labels = append(labels, o.Label)
			}
		}
		return labels, nil
	})
}

// Envelope returns a document if a network is offered it, and else nil.
func (r *Registry) Envelope(ctx context.Context, network string, digest capsule.Digest) ([]byte, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]byte, error) {
		if _, offered, err := offerOf(v, network, digest); !offered || err != nil {
			return nil, err
		}
		envelope, _, err := documents.Get(v, digest.String())
		return []byte(envelope), err
	})
}

// Find describes a capsule, and then its revocation, as far as a network is offered them.
func (r *Registry) Find(ctx context.Context, network, cid string) ([]capsule.Label, error) {
	digests, err := statecore.Read(ctx, r.store, func(v statecore.View) ([]capsule.Digest, error) {
		c, err := lookUp(v, cid)
		if c == nil {
			return nil, err
		}
		revocation, _, err := revocationOf(v, &c.Entry)
		return []capsule.Digest{c.Copies[network], revocation.Digest}, err
	})
	if err != nil {
		return nil, err
	}
	return r.Labels(ctx, network, digests...)
}
