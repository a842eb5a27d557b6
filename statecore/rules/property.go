package rules

import (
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

// The units.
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

// addProperty adds what a property spells out beside its predicates.
func (v *Vocabulary) addProperty(p *Program) {
	for path, value := range jsonv.Walk(p.Property.Formula) {
		if window, ok := value.(string); ok && path.Key() == "within" {
			v.Words[window] = true
		}
	}
	for _, field := range p.logic.by {
		v.Words[field] = true
		v.Fields = append(v.Fields, field)
	}
}

// A Reader shows events to one property, under a set's aliases.
type Reader struct {
	*Program
	aliases *alias.Table
}

// Properties returns a reader for each property in the set.
func (s *Set) Properties() (readers []Reader) {
	for _, p := range s.programs {
		if p.logic != nil {
			readers = append(readers, Reader{p, s.aliases})
		}
	}
	return readers
}

// Covers reports whether e is inside the property's match.
func (r Reader) Covers(e *event.Event) bool { return r.Match.covers(r.aliases, e) }

// ReadsResults reports whether the result of a call is a step of its own.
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
