package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ltl"
)

// A test is one predicate of a formula, as a rule that matches where it is true.
type test struct {
	*Program
	ofResult bool
	narrowed bool       // it has a match of its own
	field    *Invariant // if it says no more than that
}

var (
	selectorKeys = []string{"op", "tool", "type", "role"}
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
