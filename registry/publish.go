package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
)

// Publish stores a document and offers it to networks, which it returns.
// [Registry.Destinations] says which those are if none is named.
func (r *Registry) Publish(ctx context.Context, d capsule.Document, to ...string) (targets []Network, _ error) {
	err := r.store.Update(ctx, func(tx *statecore.Tx) (err error) {
		l := d.Label()
		if err := cmp.Or(r.checkOwnKey(tx.View, l), r.checkSignOff(tx.View, d)); err != nil {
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
		if err == nil && len(targets) == 0 {
			// What is taken back ends here, even if there is no network left to tell.
			_, err = r.admit(tx, d, route{asked: true, published: true})
		}
		for _, n := range targets {
			for _, signer := range l.Signers {
				err = cmp.Or(err, offerForebears(tx, n.ID, signer))
			}
			if err == nil {
				_, err = r.admit(tx, d, route{network: n.ID, asked: true, published: true})
			}
		}
		return err
	})
	return targets, err
}

// NeedsSignOff reports whether the policy demands a second signature.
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
		if !isAuthor && !isSelf && slices.ContainsFunc(l.Signers, func(id capsule.ID) bool { retired, linked := line[id]; return linked && !retired }) {
			return nil
		}
	}
	var keys []string
	for _, id := range r.policy.SignOff {
		keys = append(keys, id.Short())
	}
	return fmt.Errorf("%w: sign_off asks for a second signature, by %s; have its file signed with thymus sign, and publish that file", ErrUnfit, strings.Join(keys, " or "))
}
