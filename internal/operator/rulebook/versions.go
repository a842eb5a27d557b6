package rulebook

import (
	"context"

	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
)

// History lists a local rule's versions, the oldest first.
func History(_ context.Context, v statecore.View, ref RuleRef) ([]statecore.RuleVersion, error) {
	versions, err := v.RuleHistory(ref.Name)
	return versions, notLocal(v, ref.Name, err)
}

// A Rollback goes back to a version of a local rule or, with 0, to the one before.
type Rollback struct {
	Name string `json:"name"`
	To   int    `json:"to,omitempty"`
}

// RollBack returns the version that is in force again.
func RollBack(ctx context.Context, s *immune.System, in Rollback) (restored statecore.RuleVersion, _ error) {
	err := s.Store.Update(ctx, func(tx *statecore.Tx) (err error) {
		restored, err = tx.RollBackRule(in.Name, in.To)
		return notLocal(tx.View, in.Name, err)
	})
	return restored, err
}

// A Switch puts a local rule in shadow, or back in force.
type Switch struct {
	Name     string `json:"name"`
	Disabled bool   `json:"disabled"`
}

func Disable(ctx context.Context, s *immune.System, in Switch) (Switch, error) {
	return in, s.Store.Update(ctx, func(tx *statecore.Tx) error { return notLocal(tx.View, in.Name, tx.DisableRule(in.Name, in.Disabled)) })
}

func (p plan) stage(tx *statecore.Tx) error {
	for _, placed := range p.placements {
		if err := tx.StageRule(placed.Installed); err != nil {
			return err
		}
	}
	return nil
}
