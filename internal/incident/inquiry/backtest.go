package inquiry

import (
	"context"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxHits is how many of a backtest's hits are shown.
const maxHits = 20

// Backtested is what some rules would have done to an archive's runs.
type Backtested struct {
	Runs  map[event.Outcome]int `json:"runs"`
	Rules []RuleResult          `json:"rules"`
	// Hits are the latest of the rules together, and MoreHits counts the rest.
	Hits     []Hit `json:"hits"`
	MoreHits int   `json:"more_hits,omitempty"`
	Reach
}

// A RuleResult is one rule's part in a backtest.
type RuleResult struct {
	harness.RuleTotals
	Everyday *capsule.Everyday `json:"everyday"`
}

// A Hit is an event that a rule objects to, or cannot be evaluated on.
type Hit struct {
	Event        string        `json:"event"`
	Rule         string        `json:"rule"`
	Outcome      event.Outcome `json:"run_outcome"`
	Call         Brief         `json:"call"`
	FailedAnyway bool          `json:"failed_anyway,omitempty"`
	Error        string        `json:"error,omitempty"`
}

// Backtest replays the archive, and everyday work, through some rules.
func (a *Archive) Backtest(ctx context.Context, tried []rules.Rule) (Backtested, error) {
	programs := make([]*rules.Program, len(tried))
	for i, r := range tried {
		var err error
		if programs[i], err = compile(r); err != nil {
			return Backtested{}, err
		}
	}
	checked, err := harness.CheckEach(ctx, rules.NewSet(a.aliases, programs...), a)
	if err != nil {
		return Backtested{}, err
	}
	trials, err := harness.Try(ctx, a.aliases, programs, harness.Runs{})
	if err != nil {
		return Backtested{}, err
	}
	b := Backtested{Runs: checked.Outcomes, Reach: a.Reach}
	for i, totals := range checked.Rules {
		b.Rules = append(b.Rules, RuleResult{totals, trials[i].Backtest.Everyday})
	}
	all := slices.Concat(checked.Violations, checked.Errors)
	b.MoreHits = max(0, len(all)-maxHits)
	for _, v := range slices.Backward(all[b.MoreHits:]) {
		run, err := a.Run(v.Run)
		if err != nil {
			return b, err
		}
		b.Hits = append(b.Hits, Hit{
			Event: Ref(v.Run, v.Index), Rule: v.Rule, Outcome: v.Outcome,
			Call: Abridge(run.Events[v.Index], listRoom), FailedAnyway: v.FailedAnyway, Error: v.Error,
		})
	}
	return b, nil
}

func compile(r rules.Rule) (*rules.Program, error) {
	p, err := rules.Compile(r)
	if err != nil {
		return nil, fmt.Errorf("%w: rule %.80q: %w", statecore.ErrInvalid, r.Name, err)
	}
	return p, nil
}
