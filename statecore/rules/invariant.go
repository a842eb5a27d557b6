package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// An Invariant is AgentState's spelling of a condition: what must be true of one
// field of every put. An absent or null field meets all of it but Required.
type Invariant struct {
	Field    string      `json:"field"` // body.a.0.b or tags.key
	Required bool        `json:"required,omitempty"`
	Type     string      `json:"type,omitempty"`
	Eq       any         `json:"eq,omitempty"`
	OneOf    []any       `json:"one_of,omitempty"`
	Gte      json.Number `json:"gte,omitempty"`
	Lte      json.Number `json:"lte,omitempty"`
	Gt       json.Number `json:"gt,omitempty"`
	Lt       json.Number `json:"lt,omitempty"`
	Regex    string      `json:"regex,omitempty"`
}

// ParseInvariant reads one from decoded JSON. A misspelt predicate would check
// nothing, so unknown keys are errors.
func ParseInvariant(v any) (*Invariant, error) {
	fields, err := knownFields(v, []string{
		"field", "required", "type", "eq", "one_of", "gte", "lte", "gt", "lt", "regex", "name", "description", "message",
	})
	if err != nil {
		return nil, errors.New(err.Error())
	}
	if options, given := fields["one_of"].([]any); given && len(options) == 0 {
		return nil, errors.New("one_of is empty, so no value could pass")
	}
	inv := new(Invariant)
	if err := convert(fields, inv); err != nil {
		return nil, err
	}
	return inv, inv.validate()
}

func (inv *Invariant) validate() error {
	steps := inv.steps()
	switch {
	case steps[0] != "body" && (steps[0] != "tags" || len(steps) != 2) || slices.Contains(steps, ""):
		return fmt.Errorf("field %.80q must be like body.items.0.price or tags.team", inv.Field)
	case !slices.Contains([]string{"", "string", "number", "bool", "boolean", "array", "object"}, inv.Type):
		return fmt.Errorf("type %.40q is not string, number, boolean, array or object", inv.Type)
	case !jsonv.Valid(inv.params()):
		return errors.New("its values must be JSON")
	}
	return nil
}

// steps splits the field. A tag's key may itself hold dots.
func (inv *Invariant) steps() []string {
	if strings.HasPrefix(inv.Field, "tags.") {
		return strings.SplitN(inv.Field, ".", 2)
	}
	return strings.Split(inv.Field, ".")
}

func (inv *Invariant) params() map[string]any {
	params := map[string]any{}
	for name, bound := range map[string]json.Number{"gte": inv.Gte, "lte": inv.Lte, "gt": inv.Gt, "lt": inv.Lt} {
		if bound != "" {
			params[name] = bound
		}
	}
	if inv.Eq != nil {
		params["eq"] = inv.Eq
	}
	if inv.OneOf != nil {
		params["one_of"] = inv.OneOf
	}
	return params
}

// A predicate is one way to break an invariant: as CEL about v, and in AgentState's words.
type predicate struct {
	broken  string
	message func(v any) string
}

func asJSON(v any) string { return string(jsonv.Encode(v)) }

func (inv *Invariant) predicates() (all []predicate) {
	add := func(given bool, broken string, message func(v any) string) {
		if given {
			all = append(all, predicate{broken, message})
		}
	}
	add(inv.Required, `v == null`, func(any) string { return "is required but missing or null" })
	kind := strings.Replace(strings.TrimSuffix(inv.Type, "ean"), "bool", "boolean", 1)
	add(inv.Type != "", `v != null && kind(v) != `+asJSON(kind), func(v any) string {
		return fmt.Sprintf("must be of type '%s' but got %s", inv.Type, jsonv.Kind(v))
	})
	// Here, unlike in other rules, 1 differs from 1.0.
	add(inv.Eq != nil, `v != null && !(v == params.eq && type(v) == type(params.eq))`, func(any) string {
		return "must equal " + asJSON(inv.Eq)
	})
	add(inv.OneOf != nil, `v != null && !params.one_of.exists(x, v == x && type(v) == type(x))`, func(v any) string {
		return fmt.Sprintf("must be one of %s but got %s", asJSON(inv.OneOf), asJSON(v))
	})
	for _, b := range []struct {
		name, sign string
		bound      json.Number
	}{{"gte", ">=", inv.Gte}, {"lte", "<=", inv.Lte}, {"gt", ">", inv.Gt}, {"lt", "<", inv.Lt}} {
		add(b.bound != "", fmt.Sprintf(`v != null && !(kind(v) == "number" && v %s params.%s)`, b.sign, b.name), func(v any) string {
			return fmt.Sprintf("must be %s %s but got %s", b.sign, b.bound, asJSON(v))
		})
	}
	add(inv.Regex != "", `kind(v) == "string" && !v.matches(`+asJSON(inv.Regex)+`)`, func(v any) string {
		return fmt.Sprintf("value '%s' does not match regex '%s'", v, inv.Regex)
	})
	return all
}

// source spells the predicates in CEL, so that the one evaluator judges them.
func (inv *Invariant) source(predicates ...predicate) dialect.Source {
	steps := inv.steps()
	src := dialect.Source{When: "false", Let: map[string]string{}, Params: jsonv.Keys(inv.params())}
	value := "event." + steps[0]
	for i, step := range steps[1:] {
		if n, err := strconv.ParseUint(step, 10, 31); err == nil {
			name := fmt.Sprint("at", i)
			src.Let[name] = value
			value = fmt.Sprintf(`(kind(%s) == "array" ? %[1]s[%[2]d] : %[1]s[%[3]s])`, name, n, asJSON(step))
		} else {
			value += "[" + asJSON(step) + "]"
		}
	}
	src.Let["v"] = "try(" + value + ")"
	for _, p := range predicates {
		src.When += " || " + p.broken
	}
	return src
}

func (inv *Invariant) value(e *event.Event) any {
	var v any = e.Value()
	for _, step := range inv.steps() {
		if n, err := strconv.Atoi(step); err == nil && jsonv.Kind(v) == "array" {
			v, _ = jsonv.Get(v, n)
		} else {
			v, _ = jsonv.Get(v, step)
		}
	}
	return v
}

type breach struct {
	predicate
	condition *dialect.Condition
}

func (inv *Invariant) breaches() (all []breach) {
	for _, p := range inv.predicates() {
		// They have all compiled together already.
		if condition, err := dialect.Compile(inv.source(p)); err == nil {
			all = append(all, breach{p, condition})
		}
	}
	return all
}

// Violations says, in AgentState's words, how the event breaks the invariants
// among the rules that denied it.
func (d *Decision) Violations() (messages []string) {
	for _, hit := range d.Hits {
		inv := hit.Program.Invariant
		if inv == nil || hit.Action != Deny {
			continue
		}
		for _, b := range hit.Program.breaches() {
			if b.condition.Eval(dialect.Input{Event: &d.Event, Params: hit.Program.params}).Match {
				// A local invariant and an adopted one may be the same.
				if text := fmt.Sprintf("field '%s' %s", inv.Field, b.message(inv.value(&d.Event))); !slices.Contains(messages, text) {
					messages = append(messages, text)
				}
			}
		}
	}
	return messages
}
