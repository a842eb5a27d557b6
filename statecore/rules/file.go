package rules

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ltl"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// MaxFileSize is the largest rule file, in bytes.
const MaxFileSize = 16 << 20

func Load(path string) ([]*Program, error) {
	data, err := textfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse compiles YAML or JSON that holds one rule, a list of them, or several
// such documents. Its errors read "name:line: cause".
func Parse(name string, data []byte) ([]*Program, error) {
	return parseFile(name, data, Compile)
}

// Reparse is to [Parse] what [Reload] is to [Compile].
func Reparse(name string, data []byte) ([]*Program, error) { return parseFile(name, data, Reload) }

func parseFile(name string, data []byte, compile compiler) ([]*Program, error) {
	programs, err := parse(data, spellsProperty, compile)
	if err != nil {
		return nil, yamlv.InFile(name, err)
	}
	return programs, nil
}

type compiler func(Rule) (*Program, error)

func parse(data []byte, isProperty func(any) bool, compile compiler) (programs []*Program, err error) {
	roots, err := yamlv.Documents(data)
	if err != nil {
		return nil, err
	}
	var values yamlv.Converter
	names := map[string]bool{}
	for _, root := range roots {
		if len(root.Content) == 2 {
			root = yamlv.Member(root, "rules")
		}
		nodes := []*yaml.Node{root}
		if root.Kind == yaml.SequenceNode {
			nodes = root.Content
		}
		for _, n := range nodes {
			p, err := compileNode(&values, n, isProperty, compile)
			if err != nil {
				return nil, err
			}
			if names[p.Name] {
				return nil, yamlv.Errorf(n, "there is already a rule named %q in this file", p.Name)
			}
			names[p.Name] = true
			programs = append(programs, p)
		}
	}
	// An empty list is what a search that found nothing writes.
	if len(programs) == 0 && (len(roots) != 1 || roots[0].Kind != yaml.SequenceNode) {
		return nil, errors.New("there are no rules in this file")
	}
	return programs, nil
}

func compileNode(values *yamlv.Converter, n *yaml.Node, isProperty func(any) bool, compile compiler) (*Program, error) {
	v, err := values.Value(n)
	if err != nil {
		return nil, err
	}
	var r Rule
	var labels Labels
	if isProperty(v) {
		r, labels, err = propertyFrom(v)
	} else {
		r, err = ruleFrom(v)
	}
	if err != nil {
		return nil, locate(n, r, err)
	}
	p, err := compile(r)
	if err != nil {
		return nil, locate(n, r, err)
	}
	p.Labels = labels
	if description := yamlv.Member(n, "description"); description != n {
		p.Labels.Description = description.Value
	}
	return p, nil
}

// locate gives err the line of the key, or the part of the condition, at fault.
func locate(n *yaml.Node, r Rule, err error) error {
	line := n.Line
	if field, ok := errors.AsType[*fieldError](err); ok {
		at := yamlv.Member(n, field.key)
		line = at.Line
		if source, ok := errors.AsType[*dialect.SourceError](err); ok {
			if source.Let != "" {
				at = yamlv.Member(yamlv.Member(n, "let"), source.Let)
				field.key = "let " + source.Let
			}
			line = at.Line
			if at.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
				line += source.Line
			}
		}
	}
	if r.Name != "" && r.Property != nil {
		err = fmt.Errorf("property %.80q: %w", r.Name, err)
	} else if r.Name != "" {
		err = fmt.Errorf("rule %.80q: %w", r.Name, err)
	}
	return &yamlv.Error{Line: line, Err: err}
}

var ruleKeys = strings.Fields("name description dialect match params let when invariant property action patch message snapshot critical")

// ruleFrom reads a rule as people write it. Unknown keys are errors: with a
// misspelt "when", a rule would stop everything.
func ruleFrom(v any) (r Rule, err error) {
	fields, err := knownFields(v, ruleKeys)
	if err != nil {
		return r, err
	}
	if always, ok := fields["when"].(bool); ok {
		fields["when"] = fmt.Sprint(always)
	}
	var match, patch, invariant, property any
	version := Dialect
	into := map[string]any{
		"name": &r.Name, "description": new(string), "dialect": &version, "match": &match, "params": &r.Params,
		"let": &r.Let, "when": &r.When, "invariant": &invariant, "property": &property,
		"action": &r.Action, "patch": &patch, "message": &r.Message, "snapshot": &r.Snapshot, "critical": &r.Critical,
	}
	for _, key := range ruleKeys {
		if err := convert(fields[key], into[key]); err != nil {
			return r, &fieldError{key, err}
		}
	}
	r.When, r.Message = strings.TrimSpace(r.When), strings.TrimSpace(r.Message)
	for name, text := range r.Let {
		r.Let[name] = strings.TrimSpace(text)
	}
	if _, written := fields["when"]; written && r.When == "" {
		return r, fieldErrorf("when", "is empty; leave it out to match every event")
	}
	if version > Dialect {
		return r, fieldErrorf("dialect", "%d is newer than this release's %d; upgrade thymus", version, Dialect)
	}
	if r.Match, err = matchFrom(match); err != nil {
		return r, &fieldError{"match", err}
	}
	if r.Patch, err = mendsFrom(patch); err != nil {
		return r, &fieldError{"patch", err}
	}
	if invariant != nil {
		if r.Invariant, err = ParseInvariant(invariant); err != nil {
			return r, &fieldError{"invariant", err}
		}
	}
	usual := Deny
	if len(r.Patch) > 0 {
		usual = Patch
	} else if property != nil || r.Snapshot && !r.Critical {
		usual = Watch
	}
	if property != nil {
		if err := convertKnown(property, &r.Property, "each", "by", "formula"); err != nil {
			return r, &fieldError{"property", err}
		}
	}
	r.Action = cmp.Or(Action(fold(string(r.Action))), usual)
	return r, nil
}

func matchFrom(v any) (m Match, err error) {
	if v == nil {
		return m, nil
	}
	fields, err := knownFields(v, selectorKeys)
	if err != nil {
		return m, errors.New(err.Error())
	}
	for _, key := range jsonv.Keys(fields) {
		if jsonv.Blank(fields[key]) {
			return m, fmt.Errorf("%s is empty; leave it out to match any", key)
		}
	}
	err = convert(fields, &m)
	for _, words := range []Globs{m.Op, m.Role, m.Does} {
		for i := range words {
			words[i] = fold(words[i])
		}
	}
	return m, err
}

func mendsFrom(v any) (mends []Mend, err error) {
	items, isList := v.([]any)
	if !isList && v != nil {
		items = []any{v}
	}
	for _, item := range items {
		var m Mend
		if err := convertKnown(item, &m, "op", "path", "to", "min", "max"); err != nil {
			return nil, err
		}
		m.Op, m.To = fold(m.Op), fold(m.To)
		mends = append(mends, m)
	}
	return mends, nil
}

func knownFields(v any, known []string) (map[string]any, error) {
	written, ok := v.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("found %s where the keys %s were expected", jsonv.Kind(v), strings.Join(known, ", "))
	}
	fields := map[string]any{}
	for _, key := range jsonv.Keys(written) {
		if _, twice := fields[fold(key)]; twice {
			return nil, fieldErrorf(key, "is given twice")
		}
		if !slices.Contains(known, fold(key)) {
			return nil, fieldErrorf(key, "is not one of %s", strings.Join(known, ", "))
		}
		fields[fold(key)] = written[key]
	}
	return fields, nil
}

// convertKnown reads an object within a rule. Its error is no [fieldError], as those name a key of the rule itself.
func convertKnown(v, into any, known ...string) error {
	fields, err := knownFields(v, known)
	if err != nil {
		return errors.New(err.Error())
	}
	return convert(fields, into)
}

func convert(v, into any) error {
	err := jsonv.Unmarshal(jsonv.Encode(v), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("a %s does not belong here; text goes in quotes", wrong.Value)
	}
	return err
}

func fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// Labels are the parts of a rule's or a property's file that stay on this node.
type Labels struct {
	Description string
	Kind        string // for reports
	Namespace   string // the only one that it applies in, if set
}

// ParseProperties is [Parse] for a file that must hold properties alone.
func ParseProperties(name string, data []byte) ([]*Program, error) {
	programs, err := parse(data, func(v any) bool { return !hasKey(v, "match") }, Compile)
	if err != nil {
		return nil, yamlv.InFile(name, err)
	}
	if i := slices.IndexFunc(programs, func(p *Program) bool { return p.Property == nil }); i >= 0 {
		return nil, fmt.Errorf("%s: %q is a rule, not a temporal property; thymus check takes rules", name, programs[i].Name)
	}
	if len(programs) == 0 {
		return nil, fmt.Errorf("%s: there is no property in this file", name)
	}
	return programs, nil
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
