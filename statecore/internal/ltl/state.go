package ltl

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

// Limits on a state.
const (
	maxDebts = 128
	maxWhy   = 4
	maxWork  = 2_000_000 // comparisons of options, in one step
)

// ErrTooComplex means that a formula has no verdict on a trace.
var ErrTooComplex = fmt.Errorf("the property has more than %d different demands open at once, or they take too long to work out; simplify it", maxDebts)

// A Step is one position in a trace. Only its Seq is stored with a state.
type Step struct {
	Seq   int64         `json:"seq"`
	Index int64         `json:"-"` // within the trace
	Clock time.Duration `json:"-"` // since any fixed moment; it never goes back
	Truth uint32        `json:"-"` // a bit for each predicate
	Event *event.Event  `json:"-"`
}

// A State is the debts that the rest of a trace must all pay. With none, the formula holds.
type State []Debt

// A Debt is paid by meeting any one of its options.
type Debt struct {
	Options []option `json:"any"`
	Part    int      `json:"part,omitempty"`
	// Why has the steps that ran it up, oldest first.
	Why []*Step `json:"why,omitempty"`
}

// An option is a node that is under way, until a step's Index or Clock passes Due.
type option struct {
	Node int   `json:"node"`
	Due  int64 `json:"due,omitempty"`
}

// unstarted is the Due of a part before the first step.
const unstarted = -1

// Start returns the state before the first step.
func (f *Formula) Start() (s State) {
	for i, part := range f.Parts {
		o := option{Node: part.node}
		if !f.standing(part) {
			o.Due = unstarted
		}
		s = append(s, Debt{Options: []option{o}, Part: i})
	}
	return s
}

// Standing reports whether the formula asks the same of every step, so that it
// can be started anew in the middle of a trace.
func (f *Formula) Standing() bool {
	return !slices.ContainsFunc(f.Parts, func(part Part) bool { return !f.standing(part) })
}

// Idle reports whether s is as good as [Formula.Start], and need not be kept.
func (f *Formula) Idle(s State) bool {
	return f.Standing() && !slices.ContainsFunc(s, func(d Debt) bool {
		return len(d.Options) != 1 || d.Options[0].Node != f.Parts[d.Part].node
	})
}

// Fits reports whether a state that was stored can be one of this formula's.
func (f *Formula) Fits(s State) bool {
	return !slices.ContainsFunc(s, func(d Debt) bool {
		return d.Part < 0 || d.Part >= len(f.Parts) || slices.Contains(d.Why, nil) ||
			slices.ContainsFunc(d.Options, func(o option) bool { return o.Node < 0 || o.Node >= len(f.nodes) })
	})
}

// Advance takes s over one step. If that leaves a debt with no option, the
// formula is violated whatever follows, and that debt is returned.
func (f *Formula) Advance(s State, step *Step) (after State, broken *Debt, _ error) {
	m := &move{Formula: f, step: step, entered: make([]clauses, len(f.nodes))}
	for _, d := range s {
		owed := no
		for _, o := range d.Options {
			owed = m.or(owed, m.resume(o))
		}
		for _, options := range owed {
			heir := Debt{Options: options, Part: d.Part, Why: d.Why}
			if slices.ContainsFunc(options, func(o option) bool { return o.Node != f.Parts[d.Part].node && !slices.Contains(d.Options, o) }) {
				heir.Why = append(slices.Clip(d.Why[:min(len(d.Why), maxWhy-1)]), step)
			}
			if len(options) > 0 {
				after = m.owe(after, heir)
			} else if broken == nil || heir.before(broken) {
				broken = &heir
			}
		}
		if m.overflowed || len(after) > maxDebts {
			return nil, nil, ErrTooComplex
		}
	}
	return after, broken, nil
}

// owe adds a debt, unless paying another would pay it too. That is why a
// thousand requests that wait for the same answer are one debt: the oldest.
func (m *move) owe(s State, d Debt) State {
	for _, known := range s {
		if known.Part == d.Part && m.implies(known.Options, d.Options) && (!d.before(&known) || !m.implies(d.Options, known.Options)) {
			return s
		}
	}
	return append(slices.DeleteFunc(s, func(known Debt) bool { return known.Part == d.Part && m.implies(d.Options, known.Options) }), d)
}

// before orders debts by part, then by age.
func (d *Debt) before(other *Debt) bool {
	if d.Part != other.Part {
		return d.Part < other.Part
	}
	return len(d.Why) > 0 && (len(other.Why) == 0 || d.Why[0].Seq < other.Why[0].Seq)
}

// Forever is a clock past every deadline.
const Forever = time.Duration(math.MaxInt64)

// Unpaid returns the oldest debt that is violated if the trace ends here and its
// clock then runs on to now. If there is none, waiting says whether some deadline
// is still to come.
func (f *Formula) Unpaid(s State, now time.Duration) (unpaid *Debt, waiting bool) {
	for i, d := range s {
		switch {
		case slices.ContainsFunc(d.Options, f.forgiven):
		case slices.ContainsFunc(d.Options, func(o option) bool { return f.nodes[o.Node].window.duration > 0 && o.Due >= int64(now) }):
			waiting = true
		case unpaid == nil || d.before(unpaid):
			unpaid = &s[i]
		}
	}
	return unpaid, waiting && unpaid == nil
}

// forgiven reports whether the end of the trace meets an option.
func (f *Formula) forgiven(o option) bool {
	n := f.nodes[o.Node]
	return n.kind == release || n.kind == next && n.negated
}

// Deadline returns the position of the first debt that time alone will violate,
// once the clock is past due. If there is none, due is [Forever].
func (f *Formula) Deadline(s State) (first int, due time.Duration) {
	due = Forever
	for i, d := range s {
		var last time.Duration
		for _, o := range d.Options {
			if n := f.nodes[o.Node]; n.kind != until || n.window.duration == 0 {
				last = Forever
			}
			last = max(last, time.Duration(o.Due))
		}
		if last < due {
			first, due = i, last
		}
	}
	return first, due
}
