package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ltl"
)

// A Property is what must be true of a whole trace: the events in a rule's match
// that belong to one object or one run. The gate has no part in it. Package
// temporal checks it, and an installed one is called a monitor.
type Property struct {
	Each Unit `json:"each"`
	// By is a field, such as args.order, whose every value has its own trace within a run.
	By      string `json:"by,omitempty"`
	Formula any    `json:"formula"`
}

// A Unit is what has a trace.
type Unit string

const (
	EachObject Unit = "object"
	EachRun    Unit = "run"
)

// maxProperty is the largest formula, in bytes of JSON.
const maxProperty = 16 << 10

// A logic is a compiled property.
type logic struct {
	formula *ltl.Formula
	tests   []test // one for each of its predicates
	by      []string
}

func (r *Rule) compileProperty() (_ *logic, err error) {
	p, l := r.Property, new(logic)
	switch {
	case r.When != "" || r.Invariant != nil || len(r.Let)+len(r.Params) > 0:
		return nil, errors.New("a property stands in place of when, let, params and invariant")
	case r.Action != Watch:
		return nil, errors.New("a property is checked behind the gate, so its action can only be watch")
	case p.Each != EachObject && p.Each != EachRun:
		return nil, fmt.Errorf("each is object or run, not %.40q", p.Each)
	case p.Each == EachObject && (p.By != "" || r.Match.subjects(event.Call) != nil || r.Match.subjects(event.Message) != nil):
		return nil, errors.New("an object's trace is its puts and deletes; for calls, messages or by, say each: run")
	case !jsonv.Valid(p.Formula) || len(jsonv.Encode(p.Formula)) > maxProperty:
		return nil, fmt.Errorf("a formula is JSON of at most %d KiB", maxProperty>>10)
	}
	if p.By != "" {
		l.by = strings.Split(p.By, ".")
		roots := []string{"args", "body", "tags", "id", "agent"}
		if !slices.Contains(roots, l.by[0]) || slices.Contains(l.by, "") || len(p.By) > maxPattern {
			return nil, fmt.Errorf("by %.80q must be like args.order, body.owner, tags.team, id or agent", p.By)
		}
	}
	if l.formula, err = ltl.Parse(p.Formula); err != nil {
		return nil, err
	}
	for _, fields := range l.formula.Predicates {
		t, err := compileTest(fields, r.Match)
		if err != nil {
			return nil, fmt.Errorf("in %.120s: %s", jsonv.Encode(fields), err.Error())
		}
		l.tests = append(l.tests, t)
	}
	return l, nil
}

// Conditions is how many conditions p may evaluate on one event.
func (p *Program) Conditions() int { return len(p.withTests()) }

// withTests returns p and, for a property, its predicates as rules.
func (p *Program) withTests() []*Program {
	all := []*Program{p}
	if p.logic != nil {
		for _, t := range p.logic.tests {
			all = append(all, t.Program)
		}
	}
	return all
}

func (v *Vocabulary) addProperty(p *Program) {
	for path, value := range jsonv.Walk(p.Property.Formula) {
		if window, ok := value.(string); ok && path.Key() == "within" {
			v.Words[window] = true
		}
	}
	v.addFields(p.logic.by)
}

// A Reader shows events to one property, under a set's aliases.
type Reader struct {
	*Program
	aliases *alias.Table
}

func (s *Set) Properties() (readers []Reader) {
	for _, p := range s.programs {
		if p.logic != nil {
			readers = append(readers, Reader{p, s.aliases})
		}
	}
	return readers
}

func (r Reader) Covers(e *event.Event) bool { return r.Match.covers(r.aliases, e) }

func (r Reader) ReadsResults() bool {
	return slices.ContainsFunc(r.logic.tests, func(t test) bool { return t.ofResult })
}

// Slice returns e's value for the property's By, and whether e belongs to a trace.
func (r Reader) Slice(e *event.Event) (value any, ok bool) {
	if r.logic.by == nil {
		return nil, true
	}
	value = e.Value()
	for _, step := range localPath(r.aliases, e, r.logic.by) {
		fields, _ := value.(map[string]any)
		value = fields[step]
	}
	return value, value != nil
}

// A Reading has a bit for each of a formula's predicates.
type Reading struct {
	True uint32
	// Decided are those that selected the event, and found the fields that they need.
	Decided uint32
}

// Read evaluates the predicates on an event or, if asResult is set, on a call's result.
func (r Reader) Read(e *event.Event, asResult bool) (reading Reading, _ error) {
	seen := newPast(*e, new(Trail), nil, r.aliases)
	if asResult {
		seen.now = *e
	}
	for i, t := range r.logic.tests {
		if t.ofResult != asResult || !t.Match.covers(r.aliases, e) {
			continue
		}
		result := t.condition.Eval(seen.input(t.params))
		switch {
		case result.Err != nil:
			return reading, result.Err
		case result.Match:
			reading.True |= 1 << i
			fallthrough
		case !result.Absent:
			reading.Decided |= 1 << i
		}
	}
	return reading, nil
}

// Guards returns rules that keep a property true by stopping events. There are
// some only if all that it says is that predicates are always, or never, true.
func (p *Program) Guards() (guards []*Program) {
	literals, ok := p.logic.formula.Invariants()
	if !ok || p.Property.By != "" {
		return nil
	}
	for i, literal := range literals {
		r, ok := p.logic.tests[literal.Predicate].guard(literal.Negated)
		r.Name, r.Message = p.Name, p.Message
		if i > 0 {
			r.Name = fmt.Sprintf("%.70s-%d", p.Name, i+1)
		}
		guard, err := Compile(r)
		if !ok || err != nil {
			return nil
		}
		guards = append(guards, guard)
	}
	return guards
}

// A test is one predicate of a formula, as a rule that matches where it is true.
type test struct {
	*Program
	ofResult bool
	narrowed bool       // it has a match of its own
	field    *Invariant // if it says no more than that
}

var (
	selectorKeys = []string{"op", "tool", "type", "role", "does"}
	fieldKeys    = []string{"required", "eq", "one_of", "gte", "lte", "gt", "lt", "regex"}
)

// compileTest reads a predicate about the events in scope.
func compileTest(written map[string]any, scope Match) (t test, err error) {
	selector, field := map[string]any{}, map[string]any{}
	_, hasField := written["field"]
	r := Rule{Name: "predicate", Match: scope, Action: Watch}
	for _, key := range jsonv.Keys(written) {
		switch value := written[key]; {
		case key == "when":
			r.When, _ = value.(string)
			if strings.TrimSpace(r.When) == "" {
				return t, errors.New("when takes a condition, as text")
			}
		// Beside a field, type is that of its value, as in an invariant.
		case key == "field" || slices.Contains(fieldKeys, key) || key == "type" && hasField:
			field[key] = value
		case slices.Contains(selectorKeys, key):
			selector[key] = value
		default:
			return t, fmt.Errorf("%.40q is neither an operator (%s) nor part of a predicate (%s)", key,
				strings.Join(ltl.Operators, ", "), strings.Join(slices.Concat(selectorKeys, []string{"when", "field"}, fieldKeys), ", "))
		}
	}
	t.narrowed = len(selector) > 0
	if t.narrowed {
		if r.Match, t.ofResult, err = selectorFrom(selector, scope); err != nil {
			return t, err
		}
	}
	if len(field) > 0 {
		inv, err := fieldTest(field, t.ofResult)
		if err != nil {
			return t, err
		}
		if r.When == "" {
			t.field = inv
		}
		r.require(inv)
	}
	if t.Program, err = Compile(r); err == nil && t.condition.Vocabulary.LooksBack {
		err = errors.New("a predicate sees one event; say what came before it with until or leads_to")
	}
	return t, err
}

func selectorFrom(selector map[string]any, scope Match) (m Match, ofResult bool, err error) {
	if m, err = matchFrom(selector); err != nil {
		return m, false, err
	}
	ofResult = slices.Equal(m.Op, Globs{string(event.Result)})
	if ofResult {
		m.Op = Globs{string(event.Call)}
	}
	if err := m.validate(); err != nil {
		return m, false, err
	}
	if !slices.ContainsFunc(judgedOps, func(op event.Op) bool { return m.subjects(op) != nil && scope.subjects(op) != nil }) {
		return m, false, errors.New("it could never be true, as the trace has no such events; name their op under forall")
	}
	return m, ofResult, nil
}

// fieldTest reads an invariant as a predicate. The difference is that a value
// must be there, and of the right type, for anything to be true of it.
func fieldTest(fields map[string]any, ofResult bool) (*Invariant, error) {
	path, _ := fields["field"].(string)
	if path == "" {
		return nil, errors.New("it needs a field, such as body.status")
	}
	root, _, _ := strings.Cut(path, ".")
	if root == "result" && !ofResult {
		return nil, errors.New("a call is seen before its result; add op: result")
	}
	if root == "args" || root == "result" {
		fields["field"] = "body" + strings.TrimPrefix(path, root)
	}
	inv, err := ParseInvariant(fields)
	if err != nil {
		return nil, err
	}
	if len(inv.predicates()) == 0 {
		return nil, fmt.Errorf("it says nothing of the field; add one of %s, or put not around required: true",
			strings.Join(fieldKeys, ", "))
	}
	inv.Field, inv.Required = path, true
	if inv.Regex != "" {
		inv.Type = cmp.Or(inv.Type, "string")
	}
	return inv, nil
}

// require narrows r's condition to the events that have a field and meet inv.
func (r *Rule) require(inv *Invariant) {
	src := inv.source(inv.predicates()[1:]...)
	met := "!(" + src.When + ")"
	if r.When != "" {
		met += " && (" + r.When + "\n)"
	}
	// A null result counts as an absent field.
	r.When = "v == null ? v : " + met
	r.Let, r.Params = src.Let, inv.params()
}

// guard returns a rule that denies the events of which t is false or, if negated, true.
func (t test) guard(negated bool) (r Rule, ok bool) {
	r = t.With(Deny)
	switch {
	case t.ofResult || t.narrowed && !negated:
		return r, false
	case !negated && t.field != nil && t.field.validate() == nil:
		return Rule{Match: r.Match, Invariant: t.field, Action: Deny}, true
	case !negated:
		r.When = "try(" + r.When + "\n) != true"
	}
	return r, true
}
