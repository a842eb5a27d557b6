package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
)

// A Publisher is one whose capsules may be enforced without an operator.
type Publisher struct {
	ID    capsule.ID `json:"id"`
	Name  string     `json:"name,omitempty"` // the operator's own label
	Since time.Time  `json:"since"`
}

const publishers statecore.Table[Publisher] = "trust"

func (r *Registry) trusts(v statecore.View, signers []capsule.ID) (bool, error) {
	for _, id := range signers {
		if found, err := publishers.Has(v, string(id)); found || id == r.self || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// Trusted lists the trusted publishers.
func (r *Registry) Trusted(ctx context.Context) ([]Publisher, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Publisher, error) { return values(publishers.List(v, "")) })
}

// Trust adds a publisher. Its capsules in shadow are retested, since the
// history has grown and the local tests have not yet run.
func (r *Registry) Trust(ctx context.Context, id capsule.ID, name string) error {
	id, err := capsule.ParseID(string(id))
	if err != nil {
		return fmt.Errorf("%w: %w", statecore.ErrInvalid, err)
	}
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		if err := publishers.Set(tx, string(id), Publisher{ID: id, Name: name, Since: time.Now().UTC()}); err != nil {
			return err
		}
		return eachSignedBy(tx, id, func(e Entry) error {
			if e.Status != Shadow && e.Status != Pending {
				return nil
			}
			return enqueue(tx, e.CID)
		})
	})
}

// Distrust removes a publisher. What only that trust enforced goes back to shadow.
func (r *Registry) Distrust(ctx context.Context, id capsule.ID) error {
	id, err := capsule.ParseID(string(id))
	if err != nil {
		return fmt.Errorf("%w: %w", statecore.ErrInvalid, err)
	}
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		if found, err := publishers.Delete(tx, string(id)); !found || err != nil {
			return cmp.Or(err, fmt.Errorf("trusted publisher %s: %w", id, statecore.ErrNotFound))
		}
		return eachSignedBy(tx, id, func(e Entry) error {
			stillTrusted, err := r.trusts(tx.View, e.Signers)
			if err == nil && e.Status == Enforced && !stillTrusted {
				_, err = moveStored(tx, e, Shadow, "its publisher is no longer trusted")
			}
			return err
		})
	})
}

// eachSignedBy visits a signer's capsules that no person has decided on.
func eachSignedBy(tx *statecore.Tx, id capsule.ID, visit func(Entry) error) error {
	all, err := values(entries.List(tx.View, ""))
	for _, e := range all {
		if err == nil && e.automatic() && slices.Contains(e.Signers, id) {
			err = visit(e)
		}
	}
	return err
}
