package temporal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxListed is how many violations of a property a report lists before it only counts them.
const maxListed = 1000

// A Report has AgentState's keys, and a few more.
type Report struct {
	// OK is set if every property has passed, and none is inconclusive.
	OK          bool      `json:"ok"`
	GeneratedAt time.Time `json:"generated_at"`
	Source      string    `json:"wal_dir"`
	Namespace   *string   `json:"namespace"`
	Checked     int       `json:"properties_checked"`
	Passed      int       `json:"passed"`
	Failed      int       `json:"failed"`
	// Inconclusive counts those among the passed.
	Inconclusive int       `json:"inconclusive"`
	Results      []*Result `json:"results"`
}

// A Result is one property's. It has not passed if there was nothing to check.
type Result struct {
	Property string `json:"property"`
	Kind     string `json:"kind"`
	Passed   bool   `json:"passed"`
	// Inconclusive marks a pass that has warnings, and so may never have been put to the test.
	Inconclusive bool      `json:"inconclusive"`
	Violations   []Finding `json:"violations"`
	More         int       `json:"more_violations,omitempty"`
	Steps        int64     `json:"steps"`
	// Waiting counts the traces whose deadline is still to come.
	Waiting  int      `json:"waiting"`
	Warnings []string `json:"warnings,omitempty"`
}

// A Finding is a violation as it is reported.
type Finding struct {
	// Object is the object's id or, for a property of runs, the run's name.
	Object         string    `json:"object_id"`
	Namespace      string    `json:"namespace"`
	Seq            int64     `json:"commit_seq"`
	Time           time.Time `json:"ts"`
	Counterexample any       `json:"counterexample"`
	Reason         string    `json:"reason"`
	Steps          []Shown   `json:"steps"`
}

// Shown is one step of a counterexample.
type Shown struct {
	Seq   int64       `json:"commit_seq"`
	Event event.Event `json:"event"`
}

// Verify checks a set's properties in one pass over a source. At its end, asOf
// must give the time up to which it is complete.
func Verify(ctx context.Context, set *rules.Set, source Source, asOf func() time.Time) (*Report, error) {
	r := &Report{GeneratedAt: time.Now().UTC(), Results: []*Result{}}
	var checkers []*Checker
	for _, p := range set.Properties() {
		result := &Result{Property: p.Name, Kind: cmp.Or(p.Labels.Kind, "safety"), Violations: []Finding{}}
		r.Results, checkers = append(r.Results, result), append(checkers, New(p, func(v Violation) { result.add(p.Property.Each, v) }))
	}
	if err := feed(ctx, source, checkers...); err != nil {
		return nil, err
	}
	for i, result := range r.Results {
		c := checkers[i]
		result.Waiting, result.Steps, result.Warnings = c.Finish(asOf()), c.Steps, c.warnings()
		slices.SortStableFunc(result.Violations, func(a, b Finding) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Seq, b.Seq))
		})
		if result.Passed = len(result.Violations) == 0 && c.Steps > 0 && c.Unpaired == 0; result.Passed {
			r.Passed++
		}
		if result.Inconclusive = result.Passed && len(result.Warnings) > 0; result.Inconclusive {
			r.Inconclusive++
		}
	}
	r.Checked, r.Failed = len(r.Results), len(r.Results)-r.Passed
	r.OK = r.Failed+r.Inconclusive == 0
	return r, nil
}

func (r *Result) add(each rules.Unit, v Violation) {
	if len(r.Violations) == maxListed {
		r.More++
		return
	}
	at := v.At.Event
	f := Finding{Object: at.ID, Namespace: v.Namespace, Seq: v.At.Seq, Time: at.Time, Counterexample: counterexample(v), Reason: v.Reason(), Steps: []Shown{}}
	if each == rules.EachRun {
		f.Object = at.Run
	}
	for _, step := range v.Steps {
		f.Steps = append(f.Steps, Shown{step.Seq, *step.Event})
	}
	r.Violations = append(r.Violations, f)
}

// counterexample has the shape that AgentState gives for the operator.
func counterexample(v Violation) any {
	body := v.At.Event.Body
	if v.At.Event.Op != event.Put {
		body = v.At.Event.Value()
	}
	shown := map[string]any{"reason": v.Reason()}
	switch {
	case v.Err != nil || v.Operator == "not":
	case v.Operator == "always":
		return body
	case v.Operator == "leads_to":
		shown["antecedent_body"] = body
	case v.Manner == Broken && v.Operator != "eventually":
		shown["body"] = body
	default:
		shown["final_body"] = body
	}
	return shown
}

// warnings are the reasons to doubt that the property was put to the test.
func (c *Checker) warnings() (all []string) {
	if c.Steps == 0 {
		return []string{"no event is in its scope, so nothing was checked; look at the source, the namespace and forall"}
	}
	for i, predicate := range c.formula.Predicates {
		if c.Decided&(1<<i) == 0 {
			all = append(all, fmt.Sprintf("no event has what %.120s looks at, so that was false throughout; is it spelt right?", jsonv.Encode(predicate)))
		}
	}
	if len(all) == 0 && c.formula.Vacuous(c.True) {
		all = append(all, "the if of a leads_to was never true, so its then went unchecked; are its values spelt right?")
	}
	if c.Erased > 0 {
		all = append(all, fmt.Sprintf("traces may have gaps: %d of the events have been erased", c.Erased))
	}
	if c.Untimed > 0 && c.formula.Timed() {
		all = append(all, fmt.Sprintf("%d of %d steps have no time, and were taken to follow at once", c.Untimed, c.Steps))
	}
	if c.Backward > 0 {
		all = append(all, fmt.Sprintf("%d of %d steps go back in time by more than a within, and were taken to follow at once", c.Backward, c.Steps))
	}
	if c.Unpaired > 0 {
		all = append(all, fmt.Sprintf("more than %d calls awaited their results at once, so %d results went unchecked", maxAwaited, c.Unpaired))
	}
	return all
}
