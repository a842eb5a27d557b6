package harness

import (
	"context"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Checked is what rules would do to some runs.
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

// A Violation is one rule's objection to one event.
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

// Check lists every objection of the rules to the runs.
func Check(ctx context.Context, set *rules.Set, runs Runs) (*Checked, error) {
	return objectionsTo(ctx, set, runs)
}

// CheckEach is [Check] for any history, with totals for each rule.
func CheckEach(ctx context.Context, set *rules.Set, history History) (*Checked, error) {
	c, err := objectionsTo(ctx, set, history)
	if err != nil {
		return nil, err
	}
	c.Rules, err = totals(ctx, set, history, c)
	return c, err
}

func objectionsTo(ctx context.Context, set *rules.Set, history History) (*Checked, error) {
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
				c.add(Violation{
					Namespace: run.Namespace, Run: run.Name, Index: step.Index, Subject: step.Event.Subject(), Outcome: run.Outcome,
					Rule: hit.Program.Name, Action: hit.Action, Message: hit.Program.Message, Origin: hit.Program.Origin,
					FailedAnyway: step.Event.Refused(),
				}, hit.Err)
			}
		}
	}
	c.Runs, c.Calls, c.Writes = read.Runs, read.Calls, read.Writes
	return c, nil
}

func (c *Checked) add(v Violation, err error) {
	if err != nil {
		v.Error = err.Error()
	}
	if v.Action == rules.Allow {
		c.Errors = append(c.Errors, v)
	} else {
		c.Violations = append(c.Violations, v)
	}
}
