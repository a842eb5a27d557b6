package control

import (
	"context"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// EffectOf says what keeps a capsule's rules from acting here, even if it is enforced.
var EffectOf = define("capsules/effect", (*Service).effectOf)

// An Effect is the reasons why adopted rules may not do what they were written for.
type Effect struct {
	// Errors counts the local events that they could not be evaluated on, at the latest retest.
	Errors    int            `json:"errors"`
	Suspended bool           `json:"suspended"`
	Unseen    []rules.Unseen `json:"unseen"`
}

func (s *Service) effectOf(ctx context.Context, ref Ref) (Effect, error) {
	stored, err := s.Registry.Get(ctx, ref.CID)
	if err != nil {
		return Effect{}, err
	}
	sealed, err := capsule.Open(stored.Envelope)
	if err != nil {
		return Effect{}, err
	}
	return statecore.Read(ctx, s.Store, func(v statecore.View) (e Effect, err error) {
		if e.Suspended, err = v.Suspended(); err != nil {
			return e, err
		}
		if report := stored.Report; report != nil && report.Tolerance != nil {
			e.Errors = report.Tolerance.Errors
		}
		e.Unseen, err = rulebook.Unseen(ctx, v, sealed.Programs.Repair...)
		return e, err
	})
}
