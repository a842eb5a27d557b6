package registry

import (
	"context"
	"fmt"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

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
