package harness

import (
	"context"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// RuleTotals counts one rule's violations. A call that is stopped leaves the
// history, so among other rules it may find more or fewer than by itself.
type RuleTotals struct {
	Rule     string `json:"rule"`
	Alone    Totals `json:"alone"`
	Together Totals `json:"together"`
}

// Totals counts violations, and the runs that have any by their outcome.
type Totals struct {
	Violations int `json:"violations"`
	// FailedAnyway counts those that the tool itself refused.
	FailedAnyway int `json:"failed_anyway"`
	Failed       int `json:"failed_runs"`
	OK           int `json:"ok_runs"`
	Unknown      int `json:"unknown_runs"`
}

// Total counts violations, of which those of one run stand together.
func Total(violations []Violation) Totals {
	t := Totals{Violations: len(violations)}
	for i, v := range violations {
		if v.FailedAnyway {
			t.FailedAnyway++
		}
		switch {
		case i > 0 && violations[i-1].Run == v.Run && violations[i-1].Namespace == v.Namespace:
		case v.Outcome == event.Failed:
			t.Failed++
		case v.Outcome == event.OK:
			t.OK++
		default:
			t.Unknown++
		}
	}
	return t
}

// totals counts for each rule of a set, given what they have found together.
func totals(ctx context.Context, set *rules.Set, history History, together *Checked) ([]RuleTotals, error) {
	// Until its first hit a rule by itself changes nothing. So if it finds
	// nothing while all of them only watch, it need not be replayed alone.
	watched := together
	programs := set.Programs()
	if len(programs) > 1 && len(together.Violations) > 0 {
		watchers := make([]*rules.Program, len(programs))
		for i, p := range programs {
			watchers[i] = p.As(rules.Watch)
		}
		var err error
		if watched, err = objectionsTo(ctx, set.With(watchers...), history); err != nil {
			return nil, err
		}
	}

	found, noticed, unjudged := byRule(together.Violations), byRule(watched.Violations), byRule(watched.Errors)
	all := make([]RuleTotals, len(programs))
	for i, p := range programs {
		id := ruleID{p.Capsule, p.Name}
		all[i] = RuleTotals{Rule: p.Name, Together: Total(found[id])}
		switch {
		case len(programs) == 1:
			all[i].Alone = all[i].Together
		case len(noticed[id])+len(unjudged[id]) > 0:
			alone, err := objectionsTo(ctx, set.With(p), history)
			if err != nil {
				return nil, err
			}
			all[i].Alone = Total(alone.Violations)
		}
	}
	return all, nil
}

type ruleID struct{ capsule, name string }

func byRule(violations []Violation) map[ruleID][]Violation {
	grouped := map[ruleID][]Violation{}
	for _, v := range violations {
		id := ruleID{v.Capsule, v.Rule}
		grouped[id] = append(grouped[id], v)
	}
	return grouped
}
