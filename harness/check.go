package harness

import (
	"context"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

type Checked struct {
	Runs int `json:"runs"`
	// Calls and Writes count what the runs had for rules to judge.
	Calls      int                   `json:"calls"`
	Writes     int                   `json:"writes"`
	Outcomes   map[event.Outcome]int `json:"outcomes"`
	Violations []Violation           `json:"violations"`
	// Errors are evaluations that failed and did not block. Those that did are violations.
	Errors []Violation `json:"errors"`
	// Rules is set by [CheckEach].
	Rules []RuleTotals `json:"rules"`
	// Unseen is for a caller to fill from a [rules.Survey] of the rules that should have been met.
	Unseen []rules.Unseen `json:"unseen"`
}

type Violation struct {
	// Namespace is set for a run from a node's history.
	Namespace string        `json:"ns,omitempty"`
	Run       string        `json:"run"`
	Index     int           `json:"index"` // from 0, within the run
	Subject   string        `json:"subject"`
	Rule      string        `json:"rule"`
	Action    rules.Action  `json:"action"`
	Outcome   event.Outcome `json:"outcome"`
	Message   string        `json:"message,omitempty"`
	Error     string        `json:"error,omitempty"`
	// FailedAnyway is set if the tool itself refused the call.
	FailedAnyway bool `json:"failed_anyway,omitempty"`
	rules.Origin
}

// CheckEach is [Check] with totals for each rule.
func CheckEach(ctx context.Context, set *rules.Set, history History) (*Checked, error) {
	c, err := Check(ctx, set, history)
	if err != nil {
		return nil, err
	}
	c.Rules, err = totals(ctx, set, history, c)
	return c, err
}

// Check lists every objection of the rules to a history.
func Check(ctx context.Context, set *rules.Set, history History) (*Checked, error) {
	examiner, err := newExaminer(ctx, set, history)
	if err != nil {
		return nil, err
	}
	c := &Checked{Outcomes: map[event.Outcome]int{}, Violations: []Violation{}, Errors: []Violation{}}
	var read repro.Count
	for run, err := range history.History(set) {
		if err != nil {
			return nil, err
		}
		read.Add(run)
		c.Outcomes[run.Outcome]++
		steps, err := examiner.objections(ctx, run)
		if err != nil {
			return nil, err
		}
		for _, step := range steps {
			for _, hit := range step.Decision.Hits {
				v := Violation{
					Namespace: run.Namespace, Run: run.Name, Index: step.Index, Subject: step.Event.Subject(), Outcome: run.Outcome,
					Rule: hit.Program.Name, Action: hit.Action, Message: hit.Program.Message, Origin: hit.Program.Origin,
					FailedAnyway: step.Event.Refused(),
				}
				if hit.Err != nil {
					v.Error = hit.Err.Error()
				}
				if v.Action == rules.Allow {
					c.Errors = append(c.Errors, v)
				} else {
					c.Violations = append(c.Violations, v)
				}
			}
		}
	}
	c.Runs, c.Calls, c.Writes = read.Runs, read.Calls, read.Writes
	return c, nil
}

// RuleTotals counts one rule's violations. A call that is stopped leaves the
// history, so among other rules it may find more or fewer than by itself.
type RuleTotals struct {
	Rule     string `json:"rule"`
	Alone    Totals `json:"alone"`
	Together Totals `json:"together"`
}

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
		var err error
		if watched, err = Check(ctx, set.With(Watching(programs)...), history); err != nil {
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
			alone, err := Check(ctx, set.With(p), history)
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

// Watching returns the same rules with the action watch.
func Watching(programs []*rules.Program) (watchers []*rules.Program) {
	for _, p := range programs {
		watchers = append(watchers, p.As(rules.Watch))
	}
	return watchers
}
