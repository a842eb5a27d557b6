// Package temporal checks properties of whole traces, such as "a task that starts
// is done within an hour". docs/temporal.md has their meaning.
//
// Start with [Verify], which takes properties from rules.Parse and events from a
// store's View.Happenings, or from anywhere else.
package temporal

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

// maxListed is how many violations of a property a report lists before it only counts them.
const maxListed = 1000

// A Source yields events in the order that they happened. Each is valid until the next.
type Source = iter.Seq2[*event.Happening, error]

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
	// Inconclusive counts those that are, whether or not they have passed.
	Inconclusive int       `json:"inconclusive"`
	Results      []*Result `json:"results"`
}

// A Result is one property's. It has not passed if there was nothing to check,
// or if it names something that never occurred.
type Result struct {
	Property string `json:"property"`
	Kind     string `json:"kind"`
	Passed   bool   `json:"passed"`
	// Inconclusive marks one with no violation but warnings, which may never have been put to the test.
	Inconclusive bool      `json:"inconclusive"`
	Violations   []Finding `json:"violations"`
	More         int       `json:"more_violations,omitempty"`
	Steps        int64     `json:"steps"`
	// Waiting counts the traces whose deadline is still to come.
	Waiting int `json:"waiting"`
	// Warnings start with one for each of Unseen.
	Warnings []string       `json:"warnings,omitempty"`
	Unseen   []rules.Unseen `json:"unseen,omitempty"`
}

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

type Shown struct {
	Seq   int64       `json:"commit_seq"`
	Event event.Event `json:"event"`
}

// Verify checks a set's properties in one pass over a source. At its end, asOf
// must give the time up to which it is complete.
func Verify(ctx context.Context, set *rules.Set, source Source, asOf func() time.Time) (*Report, error) {
	r := &Report{GeneratedAt: time.Now().UTC(), Results: []*Result{}}
	var checkers []*monitor.Checker
	var surveys []rules.Survey
	for _, p := range set.Properties() {
		result := &Result{Property: p.Name, Kind: cmp.Or(p.Labels.Kind, "safety"), Violations: []Finding{}}
		r.Results = append(r.Results, result)
		checkers = append(checkers, monitor.New(p, func(v monitor.Violation) { result.add(p.Property.Each, v) }))
		surveys = append(surveys, set.With(p.Program).Survey())
	}
	if err := monitor.Feed(ctx, surveyed(source, surveys), checkers...); err != nil {
		return nil, err
	}
	for i, result := range r.Results {
		result.conclude(checkers[i], surveys[i].Unseen(), asOf())
		if result.Passed {
			r.Passed++
		}
		if result.Inconclusive {
			r.Inconclusive++
		}
	}
	r.Checked, r.Failed = len(r.Results), len(r.Results)-r.Passed
	r.OK = r.Failed+r.Inconclusive == 0
	return r, nil
}

func surveyed(source Source, surveys []rules.Survey) Source {
	return func(yield func(*event.Happening, error) bool) {
		for e, err := range source {
			if err == nil && !e.Erased {
				for _, s := range surveys {
					s.Add(e.Event)
				}
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

func (r *Result) conclude(c *monitor.Checker, unseen []rules.Unseen, now time.Time) {
	r.Waiting = c.Finish(now)
	r.Steps = c.Steps
	slices.SortStableFunc(r.Violations, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Seq, b.Seq))
	})
	for _, u := range unseen {
		r.Unseen = append(r.Unseen, u)
		r.Warnings = append(r.Warnings, u.String())
	}
	r.Warnings = append(r.Warnings, c.Warnings(len(unseen) > 0)...)

	unbroken := len(r.Violations) == 0 && c.Steps > 0 && c.Unpaired == 0
	r.Passed = unbroken && len(unseen) == 0
	r.Inconclusive = unbroken && len(r.Warnings) > 0
}

func (r *Result) add(each rules.Unit, v monitor.Violation) {
	if len(r.Violations) == maxListed {
		r.More++
		return
	}
	at := v.At.Event
	f := Finding{
		Object: at.ID, Namespace: v.Namespace, Seq: v.At.Seq, Time: at.Time,
		Counterexample: counterexample(v), Reason: v.Reason(), Steps: []Shown{},
	}
	if each == rules.EachRun {
		f.Object = at.Run
	}
	for _, step := range v.Steps {
		f.Steps = append(f.Steps, Shown{step.Seq, *step.Event})
	}
	r.Violations = append(r.Violations, f)
}

// counterexample has the shape that AgentState gives for the operator.
func counterexample(v monitor.Violation) any {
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
	case v.Manner == monitor.Broken && v.Operator != "eventually":
		shown["body"] = body
	default:
		shown["final_body"] = body
	}
	return shown
}
