package alias

import (
	"slices"
	"strconv"
	"strings"
)

// A Place is where an object lies in a tool's arguments or result, in the words of rules.
// With only Tool set it is the top, and at the zero Place no alias applies.
type Place struct {
	Tool   string
	within string // such as "flights."
}

// Below returns the place of what lies under a name.
func (t *Table) Below(p Place, name string) Place {
	if t == nil || len(t.nests) == 0 || p.Tool == "" {
		return Place{}
	}
	p.within += name + "."
	if !t.nests[p.within] {
		return Place{}
	}
	return p
}

// Field returns what an object holds under the name that a rule uses.
func (t *Table) Field(p Place, fields map[string]any, name string) (value any, found bool) {
	if value, found := fields[name]; found {
		return value, true
	}
	keys := t.Keys(p, fields, name)
	if keys == nil {
		return nil, false
	}
	return follow(fields, keys)
}

// Keys returns the keys that lead to that field, or nil if the object lacks it.
// The name itself always wins over an alias.
func (t *Table) Keys(p Place, fields map[string]any, name string) []string {
	if _, found := fields[name]; found {
		return []string{name}
	}
	if p.Tool == "" {
		return nil
	}
	if keys := t.ownKeys(p, fields, name); keys != nil || p.within != "" {
		return keys
	}
	for _, other := range argGroups[name] {
		if _, found := fields[other]; found {
			return []string{other}
		}
	}
	return nil
}

// ownKeys is Keys by the operator's aliases.
func (t *Table) ownKeys(p Place, fields map[string]any, name string) []string {
	if t == nil {
		return nil
	}
	for _, local := range t.localArgs[p.within+name] {
		if local.tool != "" && !slices.Contains(t.Tool(p.Tool), local.tool) {
			continue
		}
		for _, keys := range [][]string{{local.name}, strings.Split(local.name, ".")} {
			if _, found := follow(fields, keys); found {
				return keys
			}
		}
	}
	return nil
}

func follow(v any, keys []string) (_ any, found bool) {
	for _, key := range keys {
		fields, _ := v.(map[string]any)
		v, found = fields[key]
		if !found {
			return nil, false
		}
	}
	return v, true
}

// Arg returns the key under which a tool's arguments hold, at their top, what a rule calls name.
func (t *Table) Arg(tool string, args map[string]any, name string) (key string, found bool) {
	keys := t.Keys(Place{Tool: tool}, args, name)
	if len(keys) != 1 {
		return "", false
	}
	return keys[0], true
}

// Path spells a rule's path into v with v's own keys. In a list, a step is * or an index.
func (t *Table) Path(p Place, v any, steps []string) []string {
	if len(steps) == 0 || p.Tool == "" {
		return steps
	}
	switch v := v.(type) {
	case map[string]any:
		if keys := t.Keys(p, v, steps[0]); keys != nil {
			member, _ := follow(v, keys)
			return append(keys, t.Path(t.Below(p, steps[0]), member, steps[1:])...)
		}
	case []any:
		for i, item := range v {
			if steps[0] != "*" && steps[0] != strconv.Itoa(i) {
				continue
			}
			if rest := t.Path(p, item, steps[1:]); !slices.Equal(rest, steps[1:]) {
				return append([]string{steps[0]}, rest...)
			}
		}
	}
	return steps
}
