package ltl

import "slices"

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
