package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ltl"
)

// Labels are the parts of a property's file that stay on this node.
type Labels struct {
	Kind      string // for reports
	Namespace string // the only one that it applies in, if set
}

// ParseProperties is [Parse] for a file that must hold properties alone.
func ParseProperties(name string, data []byte) ([]*Program, error) {
	programs, err := parseAs(name, data, func(v any) bool { return !hasKey(v, "match") })
	if i := slices.IndexFunc(programs, func(p *Program) bool { return p.Property == nil }); i >= 0 {
		return nil, fmt.Errorf("%s: %q is a rule, not a temporal property; thymus check takes rules", name, programs[i].Name)
	}
	if err == nil && len(programs) == 0 {
		return nil, fmt.Errorf("%s: there is no property in this file", name)
	}
	return programs, err
}

// spellsProperty tells AgentState's spelling of a property from a rule.
func spellsProperty(v any) bool {
	return !hasKey(v, "match") && hasKey(v, append([]string{"forall", "field", "kind"}, ltl.Operators...)...)
}

func hasKey(v any, wanted ...string) bool {
	fields, _ := v.(map[string]any)
	return slices.ContainsFunc(jsonv.Keys(fields), func(key string) bool { return slices.Contains(wanted, fold(key)) })
}

// propertyFrom reads AgentState's spelling: a few keys about the property, and
// the formula in all the others.
func propertyFrom(v any) (r Rule, labels Labels, _ error) {
	written, ok := v.(map[string]any)
	if !ok {
		return r, labels, fmt.Errorf("found %s where a property was expected", jsonv.Kind(v))
	}
	var forall any
	formula := map[string]any{}
	header := map[string]any{"name": &r.Name, "kind": &labels.Kind, "description": new(string), "message": &r.Message, "forall": &forall}
	for _, key := range jsonv.Keys(written) {
		into, known := header[fold(key)]
		if !known {
			formula[key] = written[key]
			continue
		}
		if into == nil {
			return r, labels, fieldErrorf(key, "is given twice")
		}
		if err := convert(written[key], into); err != nil {
			return r, labels, &fieldError{key, err}
		}
		header[fold(key)] = nil
	}
	if len(formula) == 0 {
		return r, labels, errors.New("it has no formula, such as always, eventually, leads_to or until")
	}
	r.Action, r.Property = Watch, &Property{Formula: formula}
	var err error
	if labels.Namespace, err = r.quantify(forall); err != nil {
		return r, labels, fieldErrorf("forall", "%s", err.Error())
	}
	return r, labels, nil
}

// quantify sets which traces the property is about, and returns their namespace.
func (r *Rule) quantify(forall any) (ns string, err error) {
	fields := map[string]any{}
	if forall != nil {
		if fields, err = knownFields(forall, append([]string{"ns", "each", "by"}, selectorKeys...)); err != nil {
			return "", err
		}
	}
	p := r.Property
	into := map[string]any{"ns": &ns, "each": &p.Each, "by": &p.By}
	for _, key := range []string{"ns", "each", "by"} {
		if err := convert(fields[key], into[key]); err != nil {
			return "", err
		}
	}
	for key, value := range fields {
		if value == nil || !slices.Contains(selectorKeys, key) {
			delete(fields, key)
		}
	}
	if r.Match, err = matchFrom(fields); err != nil {
		return "", err
	}
	m := &r.Match
	usual := EachObject
	if p.By != "" || m.subjects(event.Call) != nil || m.subjects(event.Message) != nil || len(fields) == 0 && namesTool(p.Formula) {
		usual = EachRun
	}
	p.Each = cmp.Or(Unit(fold(string(p.Each))), usual)
	switch {
	case len(fields) > 0:
	case p.Each == EachRun:
		m.Op = Globs{string(event.Call)}
	default:
		m.Op = Globs{string(event.Put)}
	}
	return ns, nil
}

func namesTool(formula any) bool {
	for _, v := range jsonv.Walk(formula) {
		if hasKey(v, "tool") {
			return true
		}
	}
	return false
}
