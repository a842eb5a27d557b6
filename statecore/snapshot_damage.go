package statecore

import (
	"context"
	"fmt"

	"github.com/thymus-network/thymus/statecore/internal/vault"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

func (s *Store) reader(erased func(seq int64) bool, mirrors []snapshot.Mirror) *vault.Reader {
	if erased == nil {
		erased = func(int64) bool { return false }
	}
	return &vault.Reader{Vault: s.vault(), Erased: erased, Mirrors: mirrors}
}

// short is enough of a snapshot's ID for a person.
func short(id string) string { return id[:min(len(id), 12)] }

// reportDamage raises an alarm for what was not as it was written, even if a mirror has healed it.
func (s *Store) reportDamage(ctx context.Context, where string, healed, damaged []snapshot.Damage) error {
	s.keeper.leaves.Clear()
	return s.Update(context.WithoutCancel(ctx), func(tx *Tx) error {
		return tx.alarm("snapshot", "%s: %s", where, describeDamage(healed, damaged))
	})
}

func describeDamage(healed, damaged []snapshot.Damage) string {
	if len(damaged) > 0 {
		return fmt.Sprintf("%s: %s (%d not healed, %d healed)", damaged[0].Part, damaged[0].Reason, len(damaged), len(healed))
	}
	return fmt.Sprintf("%s: %s (%d healed from a mirror)", healed[0].Part, healed[0].Reason, len(healed))
}
