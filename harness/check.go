package harness

import (
	"context"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Checked is what rules would do to some runs.
type Checked struct {
	Runs       int                   `json:"runs"`
	Outcomes   map[event.Outcome]int `json:"outcomes"`
	Violations []Violation           `json:"violations"`
	// Errors are evaluations that failed and did not block. Those that did are violations.
	Errors []Violation `json:"errors"`
}

// A Violation is one rule's objection to one event.
type Violation struct {
	Run     string        `json:"run"`
	Index   int           `json:"index"` // from 0, within the run
	Subject string        `json:"subject"`
	Rule    string        `json:"rule"`
	Action  rules.Action  `json:"action"`
	Outcome event.Outcome `json:"outcome"`
	Message string        `json:"message,omitempty"`
	Error   string        `json:"error,omitempty"`
	rules.Origin
}

// Check lists every objection of the rules to the runs.
func Check(ctx context.Context, set *rules.Set, runs Runs) (*Checked, error) {
	examiner, err := newExaminer(ctx, set, runs)
	if err != nil {
		return nil, err
	}
	c := &Checked{Runs: len(runs), Outcomes: map[event.Outcome]int{}, Violations: []Violation{}, Errors: []Violation{}}
	for _, run := range runs {
		c.Outcomes[run.Outcome]++
		steps, err := examiner.objections(ctx, run)
		if err != nil {
			return nil, err
		}
		for _, step := range steps {
			for _, hit := range step.Decision.Hits {
				c.add(Violation{
					Run: run.Name, Index: step.Index, Subject: step.Event.Subject(), Outcome: run.Outcome,
					Rule: hit.Program.Name, Action: hit.Action, Message: hit.Program.Message, Origin: hit.Program.Origin,
				}, hit.Err)
			}
		}
	}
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
