package harness

import (
	"context"
	"errors"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The budgets keep a long history, or a costly rule, from delaying rules that are needed now.
const (
	historyBudget  = 20 * time.Second
	everydayBudget = 10 * time.Second
)

// A Trial is what one rule, by itself, would have done to a history and to everyday work.
type Trial struct {
	Backtest *capsule.Tolerance `json:"backtest"`
	// Partial is set if there was too much to go through in time.
	Partial bool `json:"partial,omitempty"`
}

// Try gives each of some rules a trial. They share a budget of time.
func Try(ctx context.Context, aliases []rules.Alias, programs []*rules.Program, history History) ([]Trial, error) {
	groups := make([][]*rules.Program, len(programs))
	for i, p := range programs {
		groups[i] = []*rules.Program{p}
	}
	limited, cancel := context.WithTimeoutCause(ctx, everydayBudget, errBudget)
	defer cancel()
	counts, err := tryEveryday(limited, aliases, groups)
	everydayCut := errors.Is(err, errBudget)
	if err != nil && !everydayCut {
		return nil, err
	}

	trials := make([]Trial, len(programs))
	deadline := time.Now().Add(historyBudget)
	for i, p := range programs {
		share := time.Until(deadline) / time.Duration(len(programs)-i)
		limited, cancel := context.WithTimeoutCause(ctx, share, errBudget)
		backtest, err := Backtest(limited, rules.NewSet(aliases, p), history)
		cancel()
		historyCut := errors.Is(err, errBudget)
		if err != nil && !historyCut {
			return nil, err
		}
		backtest.Everyday = counts[i]
		trials[i] = Trial{Backtest: backtest, Partial: historyCut || everydayCut && counts[i].Events > 0}
	}
	return trials, nil
}
