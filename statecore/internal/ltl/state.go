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
	maxOpen = 128
	maxWhy  = 4
	maxWork = 2_000_000 // comparisons of options, in one step
)

// ErrTooComplex means that a formula has no verdict on a trace.
var ErrTooComplex = fmt.Errorf("the property has more than %d different demands open at once, "+
	"or they take too long to work out; simplify it", maxOpen)

// A Step is one position in a trace. Only its Seq is stored with a state.
type Step struct {
	Seq   int64         `json:"seq"`
	Index int64         `json:"-"` // within the trace
	Clock time.Duration `json:"-"` // since any fixed moment; it never goes back
	Truth uint32        `json:"-"` // a bit for each predicate
	Event *event.Event  `json:"-"`
}

// A State is the goals that the rest of a trace must all meet. With none, the formula holds.
type State []Goal

// A Goal is met by any one of its options.
type Goal struct {
	Options []option `json:"any"`
	Part    int      `json:"part,omitempty"`
	// Why has the steps that gave rise to it, oldest first.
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
		s = append(s, Goal{Options: []option{o}, Part: i})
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
	return f.Standing() && !slices.ContainsFunc(s, func(g Goal) bool {
		return len(g.Options) != 1 || g.Options[0].Node != f.Parts[g.Part].node
	})
}

// Fits reports whether a state that was stored can be one of this formula's.
func (f *Formula) Fits(s State) bool {
	return !slices.ContainsFunc(s, func(g Goal) bool {
		return g.Part < 0 || g.Part >= len(f.Parts) || slices.Contains(g.Why, nil) ||
			slices.ContainsFunc(g.Options, func(o option) bool { return o.Node < 0 || o.Node >= len(f.nodes) })
	})
}

// Advance takes s over one step. If that leaves a goal with no option, the
// formula is violated whatever follows, and that goal is returned.
func (f *Formula) Advance(s State, step *Step) (after State, broken *Goal, _ error) {
	m := &move{Formula: f, step: step, entered: make([]clauses, len(f.nodes))}
	for _, g := range s {
		rest := no
		for _, o := range g.Options {
			rest = m.or(rest, m.resume(o))
		}
		for _, options := range rest {
			derived := Goal{Options: options, Part: g.Part, Why: g.Why}
			isNew := func(o option) bool { return o.Node != f.Parts[g.Part].node && !slices.Contains(g.Options, o) }
			if slices.ContainsFunc(options, isNew) {
				derived.Why = append(slices.Clip(g.Why[:min(len(g.Why), maxWhy-1)]), step)
			}
			if len(options) > 0 {
				after = m.addGoal(after, derived)
			} else if broken == nil || derived.before(broken) {
				broken = &derived
			}
		}
		if m.overflowed || len(after) > maxOpen {
			return nil, nil, ErrTooComplex
		}
	}
	return after, broken, nil
}

// addGoal adds one, unless meeting another would meet it too. That is why a
// thousand requests that wait for the same answer are one goal: the oldest.
func (m *move) addGoal(s State, g Goal) State {
	for _, known := range s {
		if known.Part == g.Part && m.implies(known.Options, g.Options) && (!g.before(&known) || !m.implies(g.Options, known.Options)) {
			return s
		}
	}
	return append(slices.DeleteFunc(s, func(known Goal) bool { return known.Part == g.Part && m.implies(g.Options, known.Options) }), g)
}

// before orders goals by part, then by age.
func (g *Goal) before(other *Goal) bool {
	if g.Part != other.Part {
		return g.Part < other.Part
	}
	return len(g.Why) > 0 && (len(other.Why) == 0 || g.Why[0].Seq < other.Why[0].Seq)
}

// Forever is a clock past every deadline.
const Forever = time.Duration(math.MaxInt64)

// Unmet returns the oldest goal that is violated if the trace ends here and its
// clock then runs on to now. If there is none, waiting says whether some deadline
// is still to come.
func (f *Formula) Unmet(s State, now time.Duration) (unmet *Goal, waiting bool) {
	for i, g := range s {
		switch {
		case slices.ContainsFunc(g.Options, f.metAtEnd):
		case slices.ContainsFunc(g.Options, func(o option) bool { return f.nodes[o.Node].window.duration > 0 && o.Due >= int64(now) }):
			waiting = true
		case unmet == nil || g.before(unmet):
			unmet = &s[i]
		}
	}
	return unmet, waiting && unmet == nil
}

// metAtEnd reports whether the end of the trace meets an option.
func (f *Formula) metAtEnd(o option) bool {
	n := f.nodes[o.Node]
	return n.kind == release || n.kind == next && n.negated
}

// Deadline returns the position of the first goal that time alone will violate,
// once the clock is past due. If there is none, due is [Forever].
func (f *Formula) Deadline(s State) (first int, due time.Duration) {
	due = Forever
	for i, g := range s {
		var last time.Duration
		for _, o := range g.Options {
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
