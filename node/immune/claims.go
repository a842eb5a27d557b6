package immune

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/internal/worker"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
)

// refuting does a write that may refute claims. Its alerts commit with it.
func (s *System) refuting(ctx context.Context, write func(*statecore.Tx) ([]statecore.Refutation, error)) error {
	return s.Store.Update(ctx, func(tx *statecore.Tx) error {
		refuted, err := write(tx)
		if err != nil {
			return err
		}
		return registry.AlertRefutations(tx, refuted)
	})
}

// Claim proves or refutes a claim, and records both.
func (s *System) Claim(ctx context.Context, ns string, r claim.Request) (record claim.Record, _ error) {
	submission, err := statecore.Read(ctx, s.Store, func(v statecore.View) (*statecore.Submission, error) { return v.Prepare(ns, r) })
	if err != nil {
		return record, err
	}
	err = s.refuting(ctx, func(tx *statecore.Tx) (refuted []statecore.Refutation, err error) {
		record, refuted, err = tx.Claim(submission)
		return refuted, err
	})
	return record, err
}

// Challenge suspends a claim until the operator resolves the challenge.
func (s *System) Challenge(ctx context.Context, ns, claimID string, o claim.Objection) (c claim.Challenge, err error) {
	err = s.Store.Update(ctx, func(tx *statecore.Tx) (err error) {
		c, err = tx.Challenge(ns, claimID, o)
		return err
	})
	return c, err
}

// Resolve upholds or rejects a challenge.
func (s *System) Resolve(ctx context.Context, ns, challengeID string, verdict claim.Verdict, reason string) (c claim.Challenge, err error) {
	err = s.refuting(ctx, func(tx *statecore.Tx) (refuted []statecore.Refutation, err error) {
		c, refuted, err = tx.Resolve(ns, challengeID, verdict, reason)
		return refuted, err
	})
	return c, err
}

// CheckConsequences records the outcome of each consequence that is due.
func (s *System) CheckConsequences(ctx context.Context) error {
	for {
		if due, err := statecore.Read(ctx, s.Store, statecore.View.ConsequencesDue); !due {
			return err
		} else if err := s.refuting(ctx, (*statecore.Tx).CheckConsequences); err != nil {
			return err
		}
	}
}

func (s *System) consequences() worker.Worker {
	return worker.Worker{Name: "consequences", Wake: worker.Always, Pause: time.Second, Work: s.CheckConsequences}
}
