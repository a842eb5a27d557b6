package monitor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ltl"
)

// A Violation is one trace on which a property is false, or has no verdict.
type Violation struct {
	Namespace string
	// Part is the position of the part of the formula that is false, and Operator its outermost.
	Part     int
	Operator string
	Manner   Manner
	// At is the step to point at, and Steps all that matter, in order.
	At    Step
	Steps []Step
	// Last is the entry of the trace's last step so far.
	Last int64
	// Err is set, and Steps is not, if the property could not be evaluated.
	Err error
}

// A Manner is how a violation came to be certain.
type Manner int

const (
	Broken  Manner = iota // by an event
	Unmet                 // by the end of the trace
	Overdue               // by the clock
)

// A Step is an event and its entry. The event is nil if it came before the checker was saved.
type Step struct {
	Seq   int64
	Event *event.Event
}

func (c *Checker) violation(s *subject, t *trace, d *ltl.Goal, how Manner) Violation {
	v := Violation{Namespace: s.Namespace, Part: d.Part, Operator: c.formula.Parts[d.Part].Operator, Manner: how, Last: t.Last.Seq}
	at := t.Last
	switch {
	case v.Operator == "not":
		at = t.First
	case len(d.Why) > 0 && (v.Operator == "always" || v.Operator == "leads_to"):
		at = d.Why[0]
	}
	v.At = Step{at.Seq, at.Event}
	steps := append([]*ltl.Step{at, t.Last}, d.Why...)
	// A window that opened with the trace is counted from its first step.
	if !c.formula.Standing() && c.formula.Timed() {
		steps = append(steps, t.First)
	}
	slices.SortStableFunc(steps, func(a, b *ltl.Step) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, step := range slices.CompactFunc(steps, func(a, b *ltl.Step) bool { return a.Seq == b.Seq }) {
		v.Steps = append(v.Steps, Step{step.Seq, step.Event})
	}
	return v
}

// Reason says in a few words what went wrong. It quotes nothing from the trace.
func (v *Violation) Reason() string {
	switch {
	case v.Err != nil:
		return "it could not be evaluated: " + v.Err.Error()
	case v.Manner == Overdue:
		return "the deadline passed"
	case v.Operator == "not":
		return "what must not hold does"
	case v.Operator == "leads_to" && v.Manner == Unmet:
		return "what had to follow never did"
	case v.Operator == "leads_to":
		return "what had to follow did not, or came too late"
	case v.Operator == "until" && v.Manner == Broken:
		return "what had to hold broke, or the time ran out, before the awaited step"
	case v.Operator == "eventually" && v.Manner == Broken:
		return "the awaited step did not come in time"
	case v.Manner == Unmet:
		return "the awaited step never came"
	}
	return "what must hold does not"
}

// Warnings are the reasons to doubt that the property was put to the test. misspelt
// says that a name in it is known never to occur, which explains an idle predicate better.
func (c *Checker) Warnings(misspelt bool) (all []string) {
	if c.Steps == 0 {
		return []string{"no event is in its scope, so nothing was checked; look at the source, the namespace and forall"}
	}
	warn := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	for i, predicate := range c.formula.Predicates {
		if !misspelt && c.Decided&(1<<i) == 0 {
			warn("no event has what %.120s looks at, so that was false throughout; is it spelt right?", jsonv.Encode(predicate))
		}
	}
	if !misspelt && len(all) == 0 && c.formula.Vacuous(c.True) {
		warn("the if of a leads_to was never true, so its then went unchecked; are its values spelt right?")
	}
	if c.Erased > 0 {
		warn("traces may have gaps: %d of the events have been erased", c.Erased)
	}
	if c.Untimed > 0 && c.formula.Timed() {
		warn("%d of %d steps have no time, and were taken to follow at once", c.Untimed, c.Steps)
	}
	if c.Backward > 0 {
		warn("%d of %d steps go back in time by more than a within, and were taken to follow at once", c.Backward, c.Steps)
	}
	if c.Unpaired > 0 {
		warn("more than %d calls awaited their results at once, so %d results went unchecked", maxAwaited, c.Unpaired)
	}
	return all
}
