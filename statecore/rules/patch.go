package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/schema"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

const maxMends = 16

// A Mend is one operation of a patch. None can put text of its own in an event.
type Mend struct {
	// Op is parse (JSON text becomes what it holds), cast, drop, keep (a blank or
	// missing value becomes the object's previous one) or clamp.
	Op string `json:"op"`
	// Path starts at args or body. A * stands for every member.
	Path string `json:"path"`
	// To is cast's type, or "schema" for what the tool's input schema declares.
	To string `json:"to,omitempty"`
	// Min and Max are clamp's bounds: a number, or the name of a parameter as params.NAME.
	Min any `json:"min,omitempty"`
	Max any `json:"max,omitempty"`
}

var castTypes = []string{"string", "number", "integer", "boolean", "array", "object", "schema"}

func (m Mend) validate(params map[string]any) error {
	steps := strings.Split(m.Path, ".")
	switch {
	case !slices.Contains([]string{"parse", "cast", "drop", "keep", "clamp"}, m.Op):
		return fmt.Errorf("op %.40q is not parse, cast, drop, keep or clamp", m.Op)
	case steps[0] != "args" && steps[0] != "body" || slices.Contains(steps, "") || len(m.Path) > maxPattern:
		return fmt.Errorf("path %.40q must be like args.items.*.price or body.goals", m.Path)
	case m.Op == "cast" && !slices.Contains(castTypes, m.To), m.Op != "cast" && m.To != "":
		return fmt.Errorf("cast, and no other op, takes to: %s", strings.Join(castTypes, ", "))
	case (m.Op == "clamp") != (m.Min != nil || m.Max != nil):
		return errors.New("clamp, and no other op, takes min or max")
	case m.Op == "keep" && steps[0] != "body":
		return errors.New("keep restores an object's previous values, so its path starts at body")
	case m.Op == "drop" && len(steps) == 1:
		return fmt.Errorf("drop needs a field within %s", m.Path)
	}
	if _, err := bound(m.Min, params); err != nil {
		return err
	}
	_, err := bound(m.Max, params)
	return err
}

func bound(v any, params map[string]any) (json.Number, error) {
	if text, ok := v.(string); ok && strings.HasPrefix(text, "params.") {
		if n, ok := params[strings.TrimPrefix(text, "params.")].(json.Number); ok {
			return n, nil
		}
	}
	if n, ok := v.(json.Number); ok && jsonv.IsNumber(string(n)) || v == nil {
		return n, nil
	}
	return "", fmt.Errorf("the bound %.40v is neither a number nor a parameter that holds one", v)
}

func (m Mend) fields() []string {
	return slices.DeleteFunc(strings.Split(m.Path, ".")[1:], func(step string) bool { return step == "*" })
}

// mend applies p's patch. An operation that does not fit leaves its value
// alone; the rule then still matches, and the event is denied.
func (p *Program) mend(e event.Event, seen *past) event.Event {
	var fields any = map[string]any{"args": e.Args, "body": e.Body}
	for _, m := range p.Patch {
		from := fields
		if m.Op == "keep" {
			// An unreadable object has nothing to keep.
			previous, _ := seen.Object(e.Type, e.ID)
			from = map[string]any{"body": previous}
		}
		steps := localPath(seen.aliases, &e, strings.Split(m.Path, "."))
		fields = edit(fields, from, nil, steps, func(path jsonv.Path, value, source any) (any, bool) {
			return m.apply(p, seen, path, value, source)
		})
	}
	e.Args, _ = jsonv.Get(fields, "args")
	e.Body, _ = jsonv.Get(fields, "body")
	return e
}

// apply returns the mended value, and false to drop it.
func (m Mend) apply(p *Program, seen *past, path jsonv.Path, value, source any) (any, bool) {
	switch m.Op {
	case "drop":
		return nil, false
	case "keep":
		if jsonv.Blank(value) {
			return source, true
		}
	case "parse":
		if text, ok := value.(string); ok {
			if parsed, err := jsonv.Decode([]byte(text)); err == nil && len(path)+jsonv.Depth(parsed) < jsonv.MaxDepth {
				return parsed, true
			}
		}
	case "cast":
		if m.To == "schema" {
			return schema.Conform(value, schema.At(dialect.InputSchema(seen, seen.now.Tool), path[1:])), true
		}
		value, _ = schema.Cast(value, m.To)
	case "clamp":
		low, _ := bound(m.Min, p.Params)
		high, _ := bound(m.Max, p.Params)
		return clamp(value, low, high), true
	}
	return value, true
}

func clamp(value any, low, high json.Number) any {
	n, ok := value.(json.Number)
	f, _ := n.Float64()
	least, _ := low.Float64()
	most, _ := high.Float64()
	switch {
	case ok && low != "" && f < least:
		return low
	case ok && high != "" && f > most:
		return high
	}
	return value
}

// edit returns v with change applied wherever steps lead in source, which is v
// itself except when previous values are kept.
func edit(v, source any, path jsonv.Path, steps []string, change func(path jsonv.Path, value, source any) (any, bool)) any {
	visit := func(step, member, from any) (any, bool) {
		if len(steps) == 1 {
			return change(path.With(step), member, from)
		}
		return edit(member, from, path.With(step), steps[1:], change), true
	}
	switch source := source.(type) {
	case map[string]any:
		fields, ok := v.(map[string]any)
		if !ok && v != nil {
			return v
		}
		edited := make(map[string]any, len(fields))
		maps.Copy(edited, fields)
		for key, from := range source {
			if steps[0] != "*" && steps[0] != key {
				continue
			}
			if edited[key], ok = visit(key, fields[key], from); !ok {
				delete(edited, key)
			}
		}
		return edited
	case []any:
		items, ok := v.([]any)
		if !ok {
			return v
		}
		edited := make([]any, 0, len(items))
		for i, item := range items {
			kept := true
			if i < len(source) && (steps[0] == "*" || steps[0] == strconv.Itoa(i)) {
				item, kept = visit(i, item, source[i])
			}
			if kept {
				edited = append(edited, item)
			}
		}
		return edited
	}
	return v
}
