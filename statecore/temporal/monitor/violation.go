package monitor

import (
	"cmp"
	"slices"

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

// The manners.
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

func (c *Checker) violation(s *subject, t *trace, d *ltl.Debt, how Manner) Violation {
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
