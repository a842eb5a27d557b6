package registry

import (
	"context"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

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
