package immune

import (
	"cmp"
	"context"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

var scratchNode harness.ScratchNode

// RegisterScratchNode says how to start a node for the local tests. Package
// node, which this one cannot import, does so as it is initialised.
func RegisterScratchNode(start harness.ScratchNode) { scratchNode = start }

// Options returns the settings for a retest against history.
func (s Settings) Options(history harness.History, aliases []rules.Alias) harness.Options {
	return harness.Options{
		History: history, Aliases: aliases, MinEvents: s.MinEvents, Budget: s.RetestBudget,
		LocalTests: s.LocalTests, ScratchNode: scratchNode,
	}
}

// Examine retests any capsule against this node's history, and records nothing.
func (s *System) Examine(ctx context.Context, envelope []byte) (*capsule.Report, error) {
	return statecore.Read(ctx, s.Store, func(v statecore.View) (*capsule.Report, error) {
		return s.examine(ctx, v, envelope, nil, terms{localTests: true})
	})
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
	options := s.settings.Options(v, aliases)
	if options.Tune = v.Tuned; !t.localTests {
		options.LocalTests = ""
	}
	options.Waived = func(cid string, h capsule.Hit) (bool, error) { return waivers.Has(v, waiverKey(cid, h)) }
	options.Budget, options.Opened = cmp.Or(t.budget, options.Budget), opened
	return harness.Retest(ctx, envelope, options)
}
