package ltl

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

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

// clauses must all be met, each by any one of its options.
type clauses [][]option

var yes, no = clauses{}, clauses{nil}

func truth(holds bool) clauses {
	if holds {
		return yes
	}
	return no
}

// A move rewrites what must hold from one step on into what must hold from the next.
type move struct {
	*Formula
	step       *Step
	entered    []clauses // by node, so that each is worked out once
	work       int
	overflowed bool // the result means nothing, and is only to be reached quickly
}

func (m *move) spend(work int) {
	m.work += work
	m.overflowed = m.overflowed || m.work > maxWork
}

// enter returns what it takes for a node to hold at this step.
func (m *move) enter(i int) clauses {
	if m.entered[i] != nil {
		return m.entered[i]
	}
	var c clauses
	switch n := m.nodes[i]; {
	case n.kind == constant:
		c = truth(!n.negated)
	case n.kind == predicate:
		c = truth(m.step.Truth&(1<<n.left) != 0 != n.negated)
	case n.kind == both:
		c = m.and(m.enter(n.left), m.enter(n.right))
	case n.kind == either:
		c = m.or(m.enter(n.left), m.enter(n.right))
	case n.kind == next:
		c = clauses{{{Node: i}}}
	case n.window.steps > 0:
		c = m.resume(option{i, m.step.Index + n.window.steps})
	case n.window.duration > 0:
		c = m.resume(option{i, int64(m.step.Clock + n.window.duration)})
	default:
		c = m.resume(option{Node: i})
	}
	m.entered[i] = c
	return c
}

// resume returns what it takes for an option that is under way to be met.
func (m *move) resume(o option) clauses {
	n := m.nodes[o.Node]
	lapsed, rest := truth(n.kind == release), clauses{{o}}
	switch {
	case o.Due == unstarted:
		return m.enter(o.Node)
	case n.kind == next:
		return m.enter(n.left)
	case n.window.duration > 0 && int64(m.step.Clock) > o.Due:
		return lapsed
	case n.window.steps > 0 && m.step.Index >= o.Due:
		rest = lapsed
	}
	if n.kind == until {
		return m.or(m.enter(n.right), m.and(m.enter(n.left), rest))
	}
	return m.and(m.enter(n.right), m.or(m.enter(n.left), rest))
}

func (m *move) and(a, b clauses) clauses {
	if len(a) == 0 {
		return b
	}
	all := slices.Clone(a)
	for _, options := range b {
		all = m.require(all, options)
	}
	return all
}

func (m *move) or(a, b clauses) clauses {
	switch {
	case len(a) == 1 && len(a[0]) == 0:
		return b
	case len(b) == 1 && len(b[0]) == 0:
		return a
	case m.overflowed || len(a)*len(b) > 4*maxOpen:
		m.overflowed = true
		return yes
	}
	all := clauses{}
	for _, x := range a {
		for _, y := range b {
			all = m.require(all, m.union(x, y))
		}
	}
	return all
}

// require adds a clause to all, which it may change, and drops those that follow from others.
func (m *move) require(all clauses, options []option) clauses {
	m.overflowed = m.overflowed || len(all) > maxOpen
	if m.overflowed || slices.ContainsFunc(all, func(known []option) bool { return m.implies(known, options) }) {
		return all
	}
	return append(slices.DeleteFunc(all, func(known []option) bool { return m.implies(options, known) }), options)
}

// union keeps, of two options for one node, that which is easier to meet.
func (m *move) union(a, b []option) []option {
	m.spend(len(a) * len(b))
	all := slices.Clone(a)
	for _, o := range b {
		if i := slices.IndexFunc(all, func(known option) bool { return known.Node == o.Node }); i < 0 {
			all = append(all, o)
		} else if m.entails(all[i], o) {
			all[i] = o
		}
	}
	return all
}

// implies reports whether meeting any of a meets one of b.
func (m *move) implies(a, b []option) bool {
	for _, x := range a {
		m.spend(len(b))
		if m.overflowed {
			break
		}
		if !slices.ContainsFunc(b, func(y option) bool { return m.entails(x, y) }) {
			return false
		}
	}
	return true
}

// entails holds because what comes by one deadline comes by a later one, and
// what lasts to one lasts to an earlier one.
func (f *Formula) entails(a, b option) bool {
	return a.Node == b.Node && (a.Due == b.Due || a.Due < b.Due == (f.nodes[a.Node].kind == until))
}
