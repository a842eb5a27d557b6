package registry

import (
	"context"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
)

type Interest int

const (
	// Unwanted is had already, or is of a kind that this release does not read.
	Unwanted Interest = iota
	// NoRoom is a stranger's, when strangers have used their share of the disk.
	NoRoom
	// Stranger comes out of the strangers' quotas.
	Stranger
	// Welcome adds the word of a trusted key, or may take back something enforced here.
	Welcome
	// owed takes back something that a stranger has here. It comes at the
	// strangers' pace, and always finds room.
	owed
)

// Interests says how much the node wants each of the documents that a network offers.
func (r *Registry) Interests(ctx context.Context, network string, labels ...capsule.Label) ([]Interest, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Interest, error) {
		interests := make([]Interest, len(labels))
		used, _, err := usages.Get(v, network)
		for i := 0; i < len(labels) && err == nil; i++ {
			interests[i], err = r.interestIn(v, network, labels[i])
			if interests[i] == owed {
				interests[i] = Stranger
			} else if interests[i] == Stranger && r.full(used) {
				interests[i] = NoRoom
			}
		}
		return interests, err
	})
}

func (r *Registry) interestIn(v statecore.View, network string, l capsule.Label) (Interest, error) {
	if !l.Kind.Known() || len(l.Signers) == 0 {
		return Unwanted, nil
	}
	stored, err := documents.Has(v, l.Digest.String())
	if err != nil || stored && network == "" {
		return Unwanted, err
	}
	if stored {
		if _, offered, err := offerOf(v, network, l.Digest); offered || err != nil {
			return Unwanted, err
		}
		return Welcome, nil
	}
	var welcome bool
	switch l.Kind {
	case capsule.KindCapsule:
		welcome, err = r.welcomesCapsule(v, l)
	case capsule.KindAttestation:
		welcome, err = r.welcomesAttestation(v, l)
	case capsule.KindRevocation:
		return r.interestInRevocation(v, l)
	case capsule.KindRotation:
		welcome, err = welcomesRotation(v, l)
	}
	if welcome {
		return Welcome, err
	}
	return Stranger, err
}

// welcomesCapsule looks for a trusted signature that is new, since anyone can
// add their own to a trusted capsule and so make copies without end.
func (r *Registry) welcomesCapsule(v statecore.View, l capsule.Label) (bool, error) {
	c, err := lookUp(v, l.Subject)
	if err != nil {
		return false, err
	}
	for _, id := range l.Signers {
		if c != nil && slices.Contains(c.Signers, id) {
			continue
		}
		if _, trusted, err := r.trustOf(v, id, l.Subject); trusted || err != nil {
			return trusted, err
		}
	}
	if c != nil {
		return false, nil
	}
	votes, err := r.votes(v, l.Subject)
	return votes > 0, err
}

// InterestVersion grows whenever the node may have come to want documents that it passed over.
func (r *Registry) InterestVersion(ctx context.Context) (int64, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (int64, error) {
		trust, err := trustedKeys.Version(v)
		if err != nil {
			return 0, err
		}
		room, err := reopened.Version(v)
		if err != nil {
			return 0, err
		}
		enforced, err := enforcedFrom.Version(v)
		return max(trust, room, enforced), err
	})
}
