// Package ltl is linear temporal logic on finite traces, with deadlines. It knows
// nothing of events: a step is a time and the set of predicates that are true.
//
// [Parse] gives a formula, [Formula.Start] a state, and [Formula.Advance] takes
// the state over one step. A state is what the rest of the trace must still do, so
// its size does not follow the trace's length.
package ltl

import (
	"slices"
	"time"
)

// A Formula is in negation normal form, and safe for concurrent use.
type Formula struct {
	// Predicates are the objects that have no operator, for the caller to give a meaning.
	Predicates []map[string]any
	// Parts must all hold. They are the members of an outermost "and", or else the whole.
	Parts []Part

	nodes []node
	// premises has, for each leads_to, the node that says its "if" is false.
	premises []int
}

// A Part is one demand of a formula.
type Part struct {
	// Operator is the outermost one as written; for "or", that of the first member.
	Operator string

	node int
}

type kind uint8

const (
	constant kind = iota
	predicate
	both
	either
	next
	until   // right comes to hold, and left holds before that
	release // right holds for good, or up to and with a step at which left does
)

// A node refers to earlier ones by their positions.
type node struct {
	kind        kind
	left, right int // a predicate's number is in left, and so is the operand of next
	// negated makes a constant or a predicate false, and lets next hold at the last step.
	negated bool
	window  window
}

// A window is how far until and release look ahead. The zero window has no end.
type window struct {
	steps    int64
	duration time.Duration
}

// Timed reports whether any window is a duration.
func (f *Formula) Timed() bool {
	return slices.ContainsFunc(f.nodes, func(n node) bool { return n.window.duration > 0 })
}

// Outlasts reports whether d is longer than some window that is a duration.
func (f *Formula) Outlasts(d time.Duration) bool {
	return d > 0 && slices.ContainsFunc(f.nodes, func(n node) bool { return n.window.duration > 0 && d > n.window.duration })
}

// Unbounded reports whether something must happen with no limit on when, which
// only the end of a trace can refute.
func (f *Formula) Unbounded() bool {
	return slices.ContainsFunc(f.nodes, func(n node) bool { return n.kind == until && n.window == window{} })
}

// Vacuous reports whether the "if" of a leads_to cannot have been true, given
// the bits of all predicates that ever were.
func (f *Formula) Vacuous(everTrue uint32) bool {
	var certain func(i int) bool
	certain = func(i int) bool {
		n := f.nodes[i]
		switch n.kind {
		case predicate:
			return n.negated && everTrue&(1<<n.left) == 0
		case both:
			return certain(n.left) && certain(n.right)
		case either:
			return certain(n.left) || certain(n.right)
		case next:
			return n.negated && certain(n.left)
		case until, release:
			return certain(n.right)
		}
		return false
	}
	return slices.ContainsFunc(f.premises, certain)
}

// A Literal is a predicate, by its number, or its negation.
type Literal struct {
	Predicate int
	Negated   bool
}

// Invariants returns the literals that must be true of every step, if that is
// all that the formula says.
func (f *Formula) Invariants() (literals []Literal, ok bool) {
	var gather func(i int) bool
	gather = func(i int) bool {
		n := f.nodes[i]
		if n.kind == predicate {
			literals = append(literals, Literal{n.left, n.negated})
		}
		return n.kind == predicate || n.kind == both && gather(n.left) && gather(n.right)
	}
	for _, part := range f.Parts {
		if !f.standing(part) || !gather(f.nodes[part.node].right) {
			return nil, false
		}
	}
	return literals, true
}

// standing reports whether a part asks the same of every step, wherever the trace began.
func (f *Formula) standing(part Part) bool {
	n := f.nodes[part.node]
	return (part.Operator == "always" || part.Operator == "leads_to") && n.kind == release && n.window == window{}
}
