// Package ltl is linear temporal logic on finite traces, with deadlines. It knows
// nothing of events: a step is a time and the set of predicates that are true.
//
// [Parse] gives a formula, [Formula.Start] a state, and [Formula.Advance] takes
// the state over one step. A state is what the rest of the trace must still do, so
// its size does not follow the trace's length.
package ltl

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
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

const (
	MaxPredicates = 32
	maxOperators  = 64
	maxDepth      = 12
	maxWindow     = 3650 * 24 * time.Hour
)

// Operators are the keys that make an object a formula and not a predicate.
var Operators = []string{"always", "eventually", "leads_to", "until", "next", "not", "and", "or"}

// Parse reads a formula from decoded JSON. A predicate that is under no temporal
// operator must always hold.
func Parse(v any) (*Formula, error) {
	p := new(parser)
	if err := p.parts(v, position{}); err != nil {
		return nil, err
	}
	return &p.Formula, nil
}

type parser struct {
	Formula
	operators int
}

// A position is where in a formula an operand stands.
type position struct {
	depth    int
	negated  bool
	temporal bool // under a temporal operator
}

// A term is one object of a formula. A predicate has no operator, and is its own operand.
type term struct {
	operator string
	operand  any
	window   window
}

func (p *parser) parts(v any, at position) error {
	t, err := termOf(v)
	if list, ok := t.operand.([]any); t.operator == "and" && ok && len(list) > 0 && at.depth < maxDepth {
		at.depth++
		for _, member := range list {
			if err := p.parts(member, at); err != nil {
				return fmt.Errorf("and: %w", err)
			}
		}
		return nil
	}
	if err != nil {
		return err
	}
	root, err := p.formula(v, at)
	if err == nil {
		p.Parts = append(p.Parts, Part{Operator: leading(t), node: root})
	}
	return err
}

// leading returns the operator by which a valid term's violations are described.
func leading(t term) string {
	switch t.operator {
	case "":
		return "always"
	case "and", "or":
		first, _ := termOf(t.operand.([]any)[0]) // it has been parsed
		return leading(first)
	}
	return t.operator
}

func termOf(v any) (t term, _ error) {
	fields, err := folded(v)
	if err != nil {
		return t, err
	}
	keys := jsonv.Keys(fields)
	i := slices.IndexFunc(keys, func(key string) bool { return slices.Contains(Operators, key) })
	if i < 0 {
		return term{operand: fields}, nil
	}
	t = term{operator: keys[i], operand: fields[keys[i]]}
	for _, key := range slices.Delete(keys, i, i+1) {
		switch {
		case key != "within":
			return term{}, fmt.Errorf("%.40q cannot stand beside %s; join formulas with and or or", key, t.operator)
		case !slices.Contains([]string{"always", "eventually", "until"}, t.operator):
			return term{}, fmt.Errorf("within goes beside always, eventually or until, not %s", t.operator)
		}
		if t.window, err = windowOf(fields[key]); err != nil {
			return term{}, fmt.Errorf("within: %w", err)
		}
	}
	return t, nil
}

// folded returns an object's members under lower-case keys.
func folded(v any) (map[string]any, error) {
	written, ok := v.(map[string]any)
	if !ok || len(written) == 0 {
		return nil, fmt.Errorf("found %.40s where a predicate or one of %s was expected", jsonv.Encode(v), strings.Join(Operators, ", "))
	}
	fields := map[string]any{}
	for key, value := range written {
		fields[strings.ToLower(strings.TrimSpace(key))] = value
	}
	if len(fields) < len(written) {
		return nil, errors.New("a key is given twice, in different letter case")
	}
	return fields, nil
}

var stepCount = regexp.MustCompile(`^([1-9]\d{0,8}) ?steps?$`)

func windowOf(v any) (window, error) {
	text, _ := v.(string)
	text = strings.ToLower(strings.TrimSpace(text))
	if m := stepCount.FindStringSubmatch(text); m != nil {
		steps, err := strconv.ParseInt(m[1], 10, 64)
		return window{steps: steps}, err
	}
	d, err := timetext.Duration(strings.ReplaceAll(text, " ", ""))
	if err != nil || d <= 0 || d > maxWindow {
		return window{}, fmt.Errorf(`%.40s is not like "90s", "15m", "7d" or "3 steps", above zero and up to ten years`, jsonv.Encode(v))
	}
	return window{duration: d}, nil
}

func (p *parser) formula(v any, at position) (int, error) {
	t, err := termOf(v)
	at.depth++
	switch {
	case err != nil:
		return 0, err
	case t.operator == "":
		return p.predicate(t.operand.(map[string]any), at)
	case at.depth > maxDepth || p.operators == maxOperators:
		return 0, fmt.Errorf("a formula has at most %d operators, nested %d deep", maxOperators, maxDepth)
	}
	p.operators++
	n, err := p.operation(t, at)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", t.operator, err)
	}
	return n, nil
}

func (p *parser) predicate(fields map[string]any, at position) (int, error) {
	number := slices.IndexFunc(p.Predicates, func(known map[string]any) bool { return reflect.DeepEqual(known, fields) })
	if number < 0 {
		number = len(p.Predicates)
		p.Predicates = append(p.Predicates, fields)
	}
	if number == MaxPredicates || len(p.nodes) > 4*maxOperators {
		return 0, fmt.Errorf("a formula has at most %d different predicates, and %d operators", MaxPredicates, maxOperators)
	}
	n := p.add(node{kind: predicate, left: number}, at)
	if !at.temporal {
		n = p.always(n, window{}, at)
	}
	return n, nil
}

func (p *parser) operation(t term, at position) (int, error) {
	inner := at
	inner.temporal = true
	switch t.operator {
	case "not":
		at.negated = !at.negated
		return p.formula(t.operand, at)
	case "and":
		return p.list(both, t.operand, at)
	case "or":
		return p.list(either, t.operand, at)
	case "until":
		hold, goal, err := p.pair(t.operand, "hold", inner, "until", inner)
		return p.add(node{kind: until, left: hold, right: goal, window: t.window}, at), err
	case "leads_to":
		premise := inner
		premise.negated = !at.negated
		unless, then, err := p.pair(t.operand, "if", premise, "then", inner)
		if !at.negated {
			p.premises = append(p.premises, unless)
		}
		return p.always(p.add(node{kind: either, left: unless, right: then}, at), window{}, at), err
	}
	operand, err := p.formula(t.operand, inner)
	switch t.operator {
	case "next":
		return p.add(node{kind: next, left: operand}, at), err
	case "eventually":
		return p.add(node{kind: until, left: p.add(node{kind: constant}, at), right: operand, window: t.window}, at), err
	}
	return p.always(operand, t.window, at), err
}

func (p *parser) always(operand int, w window, at position) int {
	return p.add(node{kind: release, left: p.add(node{kind: constant, negated: true}, at), right: operand, window: w}, at)
}

func (p *parser) list(k kind, v any, at position) (joined int, _ error) {
	members, _ := v.([]any)
	if len(members) == 0 {
		return 0, errors.New("it takes a list of at least one formula")
	}
	for i, member := range members {
		n, err := p.formula(member, at)
		if err != nil {
			return 0, err
		}
		if i > 0 {
			n = p.add(node{kind: k, left: joined, right: n}, at)
		}
		joined = n
	}
	return joined, nil
}

func (p *parser) pair(v any, leftKey string, leftAt position, rightKey string, rightAt position) (left, right int, err error) {
	fields, _ := folded(v)
	if len(fields) != 2 || fields[leftKey] == nil || fields[rightKey] == nil {
		return 0, 0, fmt.Errorf("it takes exactly the keys %s and %s, and has %.80q", leftKey, rightKey, jsonv.Keys(fields))
	}
	if left, err = p.formula(fields[leftKey], leftAt); err != nil {
		return 0, 0, fmt.Errorf("%s: %w", leftKey, err)
	}
	if right, err = p.formula(fields[rightKey], rightAt); err != nil {
		return 0, 0, fmt.Errorf("%s: %w", rightKey, err)
	}
	return left, right, nil
}

var duals = map[kind]kind{both: either, either: both, until: release, release: until}

// add appends a node or, under a negation, its dual. Its operands are negated already.
func (p *parser) add(n node, at position) int {
	if dual, ok := duals[n.kind]; at.negated && ok {
		n.kind = dual
	} else if at.negated {
		n.negated = !n.negated
	}
	p.nodes = append(p.nodes, n)
	return len(p.nodes) - 1
}
