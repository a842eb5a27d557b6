package immune

import (
	"cmp"
	"context"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/statecore"
)

// Examine retests any capsule against this node's history, and records nothing.
func (s *System) Examine(ctx context.Context, envelope []byte) (*capsule.Report, error) {
	return statecore.Read(ctx, s.Store, func(v statecore.View) (*capsule.Report, error) {
		return s.examine(ctx, v, envelope, nil, terms{localTests: true})
	})
}

// Rehearse is [System.Examine] within a view, and without the local tests.
func (s *System) Rehearse(ctx context.Context, v statecore.View, envelope []byte) (*capsule.Report, error) {
	return s.examine(ctx, v, envelope, nil, terms{})
}

// terms are what a retest may use of the node.
type terms struct {
	localTests bool
	budget     time.Duration // zero is the operator's setting
}

func (s *System) examine(ctx context.Context, v statecore.View, envelope []byte, opened *capsule.Sealed, t terms) (*capsule.Report, error) {
	aliases, err := v.Aliases()
	if err != nil {
		return nil, err
	}
	options := harness.Options{
		History: v, Opened: opened, Aliases: aliases, Tune: v.Tuned, MinEvents: s.settings.MinEvents, Budget: cmp.Or(t.budget, s.settings.RetestBudget),
		Waived: func(cid string, h capsule.Hit) (bool, error) { return waivers.Has(v, waiverKey(cid, h)) },
	}
	if t.localTests {
		options.LocalTests, options.ScratchNode = s.settings.LocalTests, s.ScratchNode
	}
	return harness.Retest(ctx, envelope, options)
}
