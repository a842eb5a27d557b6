package registry

import (
	"cmp"
	"context"
	"fmt"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
)

// A Parcel is something signed that waits for a peer.
type Parcel struct {
	CID        string `json:"cid"`
	Revocation bool   `json:"revocation,omitempty"`
	Envelope   string `json:"envelope"`
}

const (
	outbox statecore.Table[Parcel] = "outbox"
	// revocations are kept even for capsules not seen yet, which may come later.
	revocations statecore.Table[string] = "revocation"
)

func revocationKey(cid string, by capsule.ID) string { return cid + "/" + string(by) }

// Publish queues a capsule for the network, storing it first if it is new here.
func (r *Registry) Publish(ctx context.Context, s *capsule.Sealed) (Entry, error) {
	return r.update(ctx, func(tx *statecore.Tx) (Entry, error) {
		status, reason := Pending, "passed on by the operator"
		if s.Capsule.Publisher == r.self {
			status, reason = Published, "published from here"
		}
		e, err := r.add(tx, s, status, reason)
		if err == nil && e.Status == Draft {
			e, err = move(tx, e, nil, Published, reason)
		}
		if err != nil {
			return e, err
		} else if e.Status == Revoked {
			return e, fmt.Errorf("%w: its publisher has revoked it", ErrUnfit)
		}
		return e, outbox.Set(tx, s.CID, Parcel{CID: s.CID, Envelope: string(s.Bytes)})
	})
}

// Revoke applies a revocation, which counts only if it is by the capsule's own
// publisher. With announce, it also queues it for the network.
func (r *Registry) Revoke(ctx context.Context, rev *capsule.Revocation, announce bool) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		key := revocationKey(rev.Revokes, rev.Publisher)
		known, err := revocations.Has(tx.View, key)
		if err == nil && !known {
			err = revocations.Set(tx, key, string(rev.Bytes))
		}
		if err == nil && announce {
			err = outbox.Set(tx, rev.CID, Parcel{CID: rev.CID, Revocation: true, Envelope: string(rev.Bytes)})
		}
		e, found, getErr := entries.Get(tx.View, rev.Revokes)
		if err = cmp.Or(err, getErr); err != nil || !found || e.Publisher != rev.Publisher || e.Status == Revoked {
			return err
		}
		_, err = move(tx, e, nil, Revoked, "its publisher has revoked it")
		return err
	})
}

// Outbox returns what waits for a peer, oldest first.
func (r *Registry) Outbox(ctx context.Context) ([]Parcel, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Parcel, error) { return values(outbox.List(v, "")) })
}

// Sent takes a parcel out of the outbox.
func (r *Registry) Sent(ctx context.Context, p Parcel) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		_, err := outbox.Delete(tx, p.CID)
		return err
	})
}
