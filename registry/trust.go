package registry

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Publisher is one whose capsules may be enforced without an operator.
type Publisher struct {
	ID    capsule.ID `json:"id"`
	Name  string     `json:"name,omitempty"` // the operator's own label
	Since time.Time  `json:"since"`
	// Admin has its repairs enforced even where history is thin or needs review.
	Admin bool `json:"admin,omitempty"`
	// Fleet is set for an admin by a fleet's invitation, which hears of conflicts by reports and not by attestations.
	// DailyLimit is the one that the invitation has named.
	Fleet      bool `json:"fleet,omitempty"`
	DailyLimit int  `json:"daily_limit,omitempty"`
	// Current is the key that it signs with now, after any rotations. It is empty
	// if that key, or one on the way to it, has been revoked or was rotated twice.
	Current capsule.ID `json:"current"`
}

// A trustedKey is a key that counts, because the operator trusts it or a key that it
// is linked to by rotations.
type trustedKey struct {
	Root  capsule.ID `json:"root"` // the key that the operator named
	Admin bool       `json:"admin,omitempty"`
	// Retired keys count only for the capsules that their rotation keeps.
	Retired bool `json:"retired,omitempty"`
}

const (
	publishers  table.Of[Publisher]  = "trust"
	trustedKeys table.Of[trustedKey] = "voice"
)

// trustOf reports whether a key's signature counts on a capsule or, with no CID,
// on anything new.
func (r *Registry) trustOf(v statecore.View, id capsule.ID, cid string) (trustedKey, bool, error) {
	key, found, err := trustedKeys.Get(v, string(id))
	if id == r.self() && !found && err == nil {
		revoked, err := revocations.Has(v, pair(id, id))
		return trustedKey{Root: id}, !revoked, err
	}
	if !key.Retired || err != nil {
		return key, found, err
	}
	rotated, _, err := rotations.Get(v, string(id))
	_, kept := slices.BinarySearch(rotated.Keeps, cid)
	return key, kept, err
}

// A voucher is who stands behind a capsule, and whose daily limit it counts against.
type voucher struct {
	basis Basis
	root  string
}

func (r *Registry) vouch(v statecore.View, e *Entry) (best voucher, _ error) {
	for _, id := range e.Signers {
		key, trusted, err := r.trustOf(v, id, e.CID)
		switch {
		case err != nil:
			return voucher{}, err
		case trusted && key.Admin:
			return voucher{ByAdmin, string(key.Root)}, nil
		case trusted && best.basis == "":
			best = voucher{ByTrust, string(key.Root)}
		}
	}
	if best.basis != "" || r.policy.Quorum == 0 {
		return best, nil
	}
	if votes, err := r.votes(v, e.CID); err != nil || votes < r.policy.Quorum {
		return best, err
	}
	return voucher{ByQuorum, string(ByQuorum)}, nil
}

func (r *Registry) Trusted(ctx context.Context) ([]Publisher, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Publisher, error) {
		all, err := table.Values(publishers.List(v, ""))
		for i, p := range all {
			line, err := lineage(v, p.ID)
			if err != nil {
				return nil, err
			}
			for id, retired := range line {
				if !retired {
					all[i].Current = id
				}
			}
		}
		return all, err
	})
}

// Trust adds a publisher, or changes its name. Its capsules in shadow are
// retested, since the history has grown and the local tests have not yet run.
func (r *Registry) Trust(ctx context.Context, id capsule.ID, name string) error {
	return r.TrustAs(ctx, id, name, nil)
}

// TrustAs is Trust that also says whether the key speaks for a fleet, unless admin is nil.
func (r *Registry) TrustAs(ctx context.Context, id capsule.ID, name string, admin *bool) error {
	id, _ = capsule.ParseID(string(id)) // trust says what is wrong with it
	return r.write(ctx, func(tx *statecore.Tx) error {
		p, _, err := publishers.Get(tx.View, string(id))
		if err != nil {
			return err
		}
		p.ID = id
		p.Name = cmp.Or(name, p.Name)
		if admin != nil {
			p.Admin = *admin
		}
		return r.trust(tx, p)
	})
}

func (r *Registry) trust(tx *statecore.Tx, p Publisher) (err error) {
	if p.ID, err = capsule.ParseID(string(p.ID)); err != nil {
		return fmt.Errorf("%w: %w", statecore.ErrInvalid, err)
	}
	revoked, err := revocations.Has(tx.View, pair(p.ID, p.ID))
	if err != nil {
		return err
	}
	if revoked {
		return fmt.Errorf("%w: the key %s has been revoked; ask its owner for the new one", ErrUnfit, p.ID)
	}
	p.Since = cmp.Or(p.Since, time.Now().UTC())
	if err := publishers.Set(tx, string(p.ID), p); err != nil {
		return err
	}
	return r.refreshTrustedKeys(tx)
}

// Distrust removes a publisher, by any of its keys. What only that trust enforced is demoted.
func (r *Registry) Distrust(ctx context.Context, id capsule.ID) error {
	id, err := capsule.ParseID(string(id))
	if err != nil {
		return fmt.Errorf("%w: %w", statecore.ErrInvalid, err)
	}
	return r.write(ctx, func(tx *statecore.Tx) error {
		all, err := table.Values(publishers.List(tx.View, ""))
		if err != nil {
			return err
		}
		found := false
		for _, p := range all {
			line, err := lineage(tx.View, p.ID)
			if err != nil {
				return err
			}
			if _, linked := line[id]; linked || p.ID == id {
				found = true
				if err := publishers.Remove(tx, string(p.ID)); err != nil {
					return err
				}
			}
		}
		if !found {
			return fmt.Errorf("trusted publisher %s: %w", id, statecore.ErrNotFound)
		}
		return r.refreshTrustedKeys(tx)
	})
}

// refreshTrustedKeys works out afresh which keys count, and acts on the difference.
func (r *Registry) refreshTrustedKeys(tx *statecore.Tx) error {
	roots, err := table.Values(publishers.List(tx.View, ""))
	if err != nil {
		return err
	}
	now := map[string]trustedKey{}
	for _, p := range roots {
		line, err := lineage(tx.View, p.ID)
		if err != nil {
			return err
		}
		for id, retired := range line {
			known := now[string(id)]
			now[string(id)] = trustedKey{Root: cmp.Or(known.Root, p.ID), Admin: known.Admin || p.Admin, Retired: retired}
		}
	}
	before, err := trustedKeys.List(tx.View, "")
	if err != nil {
		return err
	}
	for _, old := range before {
		if key, found := now[old.Key]; found {
			if key == old.Value {
				delete(now, old.Key)
			}
			continue
		}
		if err := trustedKeys.Remove(tx, old.Key); err != nil {
			return err
		}
		if err := sweep(tx, capsule.ID(old.Key)); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(now)) {
		if err := trustedKeys.Set(tx, id, now[id]); err != nil {
			return err
		}
		if err := sweep(tx, capsule.ID(id)); err != nil {
			return err
		}
	}
	return r.reviewEnforced(tx)
}

// When a key's standing changes, what is enforced is reviewed in the same commit.
// The key may have signed thousands more, so those are swept a few at a time.
const (
	// signed has the capsules that a key has signed or voted for, by key and CID.
	signed table.Of[string] = "signed"
	// sweeps has, for each key being swept, the last of those that is done.
	sweeps table.Of[string] = "sweep"

	sweptTogether = 16
)

func (r *Registry) reviewEnforced(tx *statecore.Tx) error {
	enforced, err := onStandby(tx.View, pair(Enforced, ""))
	for _, c := range enforced {
		if err := r.review(tx, c); err != nil {
			return err
		}
	}
	return err
}

func sweep(tx *statecore.Tx, id capsule.ID) error {
	if some, err := signed.Page(tx.View, pair(id, ""), "", 1); len(some) == 0 || err != nil {
		return err
	}
	return sweeps.Set(tx, string(id), "")
}

// Sweep reviews a few capsules whose signers' standing has changed, or whose
// peer has been blocked, and reports whether there were any.
func (r *Registry) Sweep(ctx context.Context) (bool, error) {
	if swept, err := r.sweepSigned(ctx); swept || err != nil {
		return swept, err
	}
	return r.sweepBlocked(ctx)
}

func (r *Registry) sweepSigned(ctx context.Context) (bool, error) {
	if due, err := upNext(ctx, r.store, sweeps, &r.swept, 1); len(due) == 0 || err != nil {
		return false, err
	}
	return true, r.store.Update(ctx, func(tx *statecore.Tx) error {
		due, err := sweeps.Since(tx.View, r.swept.Load(), 1)
		if len(due) == 0 || err != nil {
			return err
		}
		return advance(tx, sweeps, signed, due[0], r.sweepOne)
	})
}

// advance does the next few of the CIDs that index lists under a job's key, and notes in jobs how far it got.
func advance(tx *statecore.Tx, jobs, index table.Of[string], job table.Record[string], do func(*statecore.Tx, string, string) error) error {
	page, err := index.Page(tx.View, pair(job.Key, ""), job.Value, sweptTogether)
	if err != nil {
		return err
	}
	for _, each := range page {
		if err := do(tx, job.Key, each.Value); err != nil {
			return err
		}
	}
	if len(page) < sweptTogether {
		return jobs.Remove(tx, job.Key)
	}
	return jobs.Set(tx, job.Key, page[len(page)-1].Key)
}

func (r *Registry) sweepOne(tx *statecore.Tx, id, cid string) error {
	c, err := lookUp(tx.View, cid)
	if c == nil {
		return err
	}
	crowdedOut, err := unlisted.Has(tx.View, pair(id, cid))
	if err != nil {
		return err
	}
	if crowdedOut {
		if _, err := r.addSigners(tx, c, []capsule.ID{capsule.ID(id)}); err != nil {
			return err
		}
		if err := c.save(tx); err != nil {
			return err
		}
	}
	return r.review(tx, c)
}

// quorums has, under no key, the quorum that statuses were last decided by.
const quorums table.Of[int] = "quorum"

// applyQuorum reviews what a changed quorum bears on.
func (r *Registry) applyQuorum(tx *statecore.Tx) error {
	if last, _, err := quorums.Get(tx.View, ""); last == r.policy.Quorum || err != nil {
		return err
	}
	all, err := trustedKeys.List(tx.View, "")
	if err != nil {
		return err
	}
	for _, each := range all {
		if err := sweep(tx, capsule.ID(each.Key)); err != nil {
			return err
		}
	}
	if err := quorums.Set(tx, "", r.policy.Quorum); err != nil {
		return err
	}
	return r.reviewEnforced(tx)
}
