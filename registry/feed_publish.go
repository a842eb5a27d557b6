package registry

import (
	"context"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// ruleCapsules has the CIDs of the capsules that were published from rule files.
const ruleCapsules table.Of[bool] = "rule-capsule"

// ResumeFeed takes up what an earlier feed of this node's has published, so that a
// node that starts with nothing but its key can correct and retract it.
func (r *Registry) ResumeFeed(ctx context.Context, earlier *capsule.Feed, docs []capsule.Document) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		for _, d := range docs {
			o, _, err := offers.Get(tx.View, pair(Public, d.Label().Digest.String()))
			if err == nil && !o.Ours {
				_, err = r.admit(tx, d, route{network: Public, asked: true, published: true})
			}
			if err != nil {
				return err
			}
		}
		for _, digest := range earlier.Served() {
			known, err := offers.Has(tx.View, pair(Public, digest.String()))
			if err != nil {
				return err
			}
			if !known {
				return refuseFeed("the feed's document %s is missing or damaged, and this node has no copy; restore its file", digest)
			}
		}
		return noteRuleCapsules(tx, earlier.Rules)
	})
}

// NoteRuleCapsules marks capsules as made from rule files.
func (r *Registry) NoteRuleCapsules(ctx context.Context, cids ...string) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error { return noteRuleCapsules(tx, cids) })
}

func noteRuleCapsules(tx *statecore.Tx, cids []string) error {
	for _, cid := range cids {
		noted, err := ruleCapsules.Has(tx.View, cid)
		if err == nil && !noted {
			err = ruleCapsules.Set(tx, cid, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A RuleCapsule was published from a rule file, and has not been revoked.
type RuleCapsule struct {
	*capsule.Sealed
	// Lapsed is set if its key has been rotated without keeping it, so that it counts for nobody.
	Lapsed bool
}

func (r *Registry) RuleCapsules(ctx context.Context) ([]RuleCapsule, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (all []RuleCapsule, _ error) {
		standing, err := standingRuleCapsules(v)
		if err != nil {
			return nil, err
		}
		for _, c := range standing {
			sealed, err := c.open(v)
			if err != nil {
				return nil, fmt.Errorf("capsule %s: %w", c.CID, err)
			}
			rotated, retired, err := rotations.Get(v, string(c.Publisher))
			if err != nil {
				return nil, err
			}
			all = append(all, RuleCapsule{sealed, retired && !slices.Contains(rotated.Keeps, c.CID)})
		}
		return all, nil
	})
}

func standingRuleCapsules(v statecore.View) (standing []*record, _ error) {
	noted, err := ruleCapsules.List(v, "")
	if err != nil {
		return nil, err
	}
	for _, each := range noted {
		c, err := lookUp(v, each.Key)
		if err != nil {
			return nil, err
		}
		if c == nil {
			continue
		}
		_, revoked, err := revocationOf(v, &c.Entry)
		if err != nil {
			return nil, err
		}
		if _, public := c.Copies[Public]; public && !revoked {
			standing = append(standing, c)
		}
	}
	return standing, nil
}

// IsRevoked reports whether a capsule, which need not be stored here, has been revoked by its CID.
func (r *Registry) IsRevoked(ctx context.Context, s *capsule.Sealed) (bool, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (bool, error) {
		return revocations.Has(v, pair(s.CID, s.Capsule.Publisher))
	})
}

// SignFeed returns the signed index of all that this node has published to [Public], and the
// envelopes that it serves. withdrawn has what an earlier index listed as such.
func (r *Registry) SignFeed(ctx context.Context, withdrawn []capsule.Digest) (index []byte, envelopes [][]byte, _ error) {
	f := capsule.Feed{Withdrawn: slices.Clone(withdrawn)}
	err := r.store.View(ctx, func(v statecore.View) error {
		if err := r.checkOwnKey(v, capsule.Label{}); err != nil {
			return err
		}
		public, err := table.Values(offers.List(v, pair(Public, "")))
		if err != nil {
			return err
		}
		for _, o := range forFeed(public) {
			switch {
			case o.Withdrawn || slices.Contains(withdrawn, o.Digest):
				f.Withdrawn = append(f.Withdrawn, o.Digest)
				continue
			case o.AboutKey():
				f.Keys = append(f.Keys, o.Digest)
			default:
				f.Documents = append(f.Documents, o.Digest)
			}
			envelope, _, err := documents.Get(v, o.Digest.String())
			if err != nil {
				return err
			}
			envelopes = append(envelopes, []byte(envelope))
		}
		standing, err := standingRuleCapsules(v)
		for _, c := range standing {
			f.Rules = append(f.Rules, c.CID)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	index, err = capsule.SignFeed(f, r.Key())
	return index, envelopes, err
}

// forFeed picks the node's own offers. If it has published another's capsule, it adds
// whatever has been heard of that signer taking the capsule or the key back.
func forFeed(all []Offer) []Offer {
	bearing := map[string]bool{} // by subject and signer
	for _, o := range all {
		if o.Ours && o.Kind == capsule.KindCapsule {
			for _, signer := range o.Signers {
				bearing[pair(o.Subject, signer)] = true
				bearing[pair(signer, signer)] = true
			}
		}
	}
	return slices.DeleteFunc(all, func(o Offer) bool {
		takesBack := o.Kind.TakesBack() && bearing[pair(o.Subject, o.Signers[0])]
		return !o.Ours && !takesBack
	})
}
