package statecore

import (
	"context"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/claim/claimstore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func (v View) Claims() claimstore.Reader { return claimstore.NewReader(v.db) }

func (tx *Tx) Claims() claimstore.Writer {
	return claimstore.NewWriter(tx.w, func(r claimstore.Refutation) error {
		if tx.store.onRefutation == nil {
			return nil
		}
		return tx.store.onRefutation(tx, r)
	})
}

// OnRefutation has report told of each refutation, within the write that makes it. An
// error from report undoes that write. Call it before anything is written.
func (s *Store) OnRefutation(report func(*Tx, claimstore.Refutation) error) { s.onRefutation = report }

// Claim proves or refutes a claim, records both, and checks the consequences that are due at once.
func (s *Store) Claim(ctx context.Context, ns string, r claim.Request) (claim.Record, error) {
	prepared, err := Read(ctx, s, func(v View) (*claimstore.Submission, error) { return v.Claims().Prepare(ns, r) })
	if err != nil {
		return claim.Record{}, err
	}
	return writeAndWait(ctx, s, func(tx *Tx) (claim.Record, error) { return tx.Claims().Prove(prepared) })
}

// Challenge suspends a claim, and all that rests on it, until [Store.Resolve].
func (s *Store) Challenge(ctx context.Context, ns, claimID string, o claim.Objection) (claim.Challenge, error) {
	return writeAndWait(ctx, s, func(tx *Tx) (claim.Challenge, error) { return tx.Claims().Challenge(ns, claimID, o) })
}

// Resolve upholds or rejects an open challenge, for good.
func (s *Store) Resolve(ctx context.Context, ns, challengeID string, verdict claim.Verdict, reason string) (claim.Challenge, error) {
	return writeAndWait(ctx, s, func(tx *Tx) (claim.Challenge, error) { return tx.Claims().Resolve(ns, challengeID, verdict, reason) })
}

// CheckConsequences records the outcome of each consequence that is due, in any namespace.
func (s *Store) CheckConsequences(ctx context.Context) error {
	for {
		next, err := ReadLedger(ctx, s, ledger.Reader.NextCheck)
		if err != nil || next.Claim == 0 {
			return err
		}
		if err := s.Update(ctx, func(tx *Tx) error { return tx.Claims().CheckSome() }); err != nil {
			return err
		}
	}
}

// ExportProof gathers a claim that was proved, with every entry and pack that it rests on.
func (v View) ExportProof(ns, id string) (*claim.Export, error) { return v.Claims().Export(ns, id) }
