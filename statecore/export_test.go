package statecore

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// Advance moves the store's clock forward. Nothing else may be using the store.
func (s *Store) Advance(d time.Duration) {
	before := s.db.Now
	s.db.Now = func() time.Time { return before().Add(d) }
}

// PassesQuickly reports whether verifying a namespace needs no second pass.
func (v View) PassesQuickly(ns string) (bool, error) {
	book, err := v.bookOf(nil, &v.store.compiler, ruleTable)
	if err != nil {
		return false, err
	}
	_, whole, err := v.db.IsWhole(ns, v.derivation(book.all))
	return whole, err
}

// Prove is [Store.Claim] within a write, so that many claims can share a sync.
func (tx *Tx) Prove(ns string, r claim.Request) error {
	prepared, err := tx.Claims().Prepare(ns, r)
	if err == nil {
		_, err = tx.Claims().Prove(prepared)
	}
	return err
}

// ForgetEvents empties the memory of what events carry, and ForgetRuns that of the runs' outlines.
func (s *Store) ForgetEvents() { s.recent.removeAll() }

func (s *Store) ForgetRuns() { s.trails.removeAll() }

// FoldRuns does what a crowd of other runs would.
func (s *Store) FoldRuns() {
	s.trails.mu.Lock()
	defer s.trails.mu.Unlock()
	s.trails.unfolded.Purge()
}

// Lose takes an entry's payload away behind the store's back.
func (tx *Tx) Lose(ns string, seq int64) error { return tx.w.Erase(ns, []int64{seq}, ledger.ByAge) }

// WitnessThenFail records an event in a write that then fails.
func (s *Store) WitnessThenFail(ctx context.Context, e event.Event, failure error) error {
	return s.Update(ctx, func(tx *Tx) error {
		if err := tx.witness(DefaultNamespace, e); err != nil {
			return err
		}
		return failure
	})
}
