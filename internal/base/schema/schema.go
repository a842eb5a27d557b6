// Package schema checks arguments against the types in a tool's JSON Schema.
// It looks at types alone, and where a schema is unclear it finds no fault.
package schema

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// ListTool is the call whose result records input schemas, as in MCP.
const ListTool = "tools/list"

// Words are the keys and type names that this package reads.
var Words = []string{
	ListTool, "tools", "name", "function", "inputSchema", "input_schema", "parameters",
	"type", "properties", "items", "anyOf", "oneOf", "nullable",
	"string", "number", "integer", "boolean", "array", "object", "null",
}

// Find returns a tool's input schema from a listing in MCP's, Anthropic's or
// OpenAI's shape.
func Find(listing any, tool string) (any, bool) {
	if inner, ok := jsonv.Get(listing, "tools"); ok {
		listing = inner
	}
	entries, _ := listing.([]any)
	for _, entry := range entries {
		if inner, ok := jsonv.Get(entry, "function"); ok {
			entry = inner
		}
		if name, _ := jsonv.Get(entry, "name"); name != tool {
			continue
		}
		for _, key := range []string{"inputSchema", "input_schema", "parameters"} {
			if schema, ok := jsonv.Get(entry, key); ok {
				return schema, true
			}
		}
	}
	return nil, false
}

// A Mismatch is a value of a type that its schema does not allow.
type Mismatch struct {
	Path  jsonv.Path
	Value any
	Want  []string
}

func Mismatches(v, schema any) []Mismatch { return mismatches(nil, v, schema) }

func mismatches(path jsonv.Path, v, schema any) (found []Mismatch) {
	if want := allowedTypes(schema); !fitsAny(v, want) {
		return []Mismatch{{Path: path, Value: v, Want: want}}
	}
	switch v := v.(type) {
	case map[string]any:
		for _, key := range jsonv.Keys(v) {
			if inner, ok := jsonv.Get(schema, "properties", key); ok {
				found = append(found, mismatches(path.With(key), v[key], inner)...)
			}
		}
	case []any:
		if inner, ok := jsonv.Get(schema, "items"); ok {
			for i, item := range v {
				found = append(found, mismatches(path.With(i), item, inner)...)
			}
		}
	}
	return found
}

// allowedTypes returns nothing where any type will do.
func allowedTypes(schema any) (types []string) {
	m, _ := schema.(map[string]any)
	for _, name := range jsonv.Walk(m["type"]) {
		if name, ok := name.(string); ok {
			types = append(types, strings.ToLower(name))
		}
	}
	for _, key := range []string{"anyOf", "oneOf"} {
		options, _ := m[key].([]any)
		for _, option := range options {
			more := allowedTypes(option)
			if len(more) == 0 {
				return nil
			}
			types = append(types, more...)
		}
	}
	if len(types) > 0 && m["nullable"] == true {
		types = append(types, "null")
	}
	return types
}

func fitsAny(v any, types []string) bool {
	return len(types) == 0 || slices.ContainsFunc(types, func(t string) bool { return fits(v, t) })
}

func fits(v any, want string) bool {
	switch want {
	case "integer":
		n, ok := v.(json.Number)
		f, _ := n.Float64()
		return ok && f == math.Trunc(f)
	case "string", "number", "boolean", "array", "object", "null":
		return jsonv.Kind(v) == want
	}
	return true
}

// Cast returns the same information as another type, if nothing is lost or
// invented by that: "7" and 7, "true" and true, JSON text and what it holds.
func Cast(v any, to string) (any, bool) {
	if fits(v, to) {
		return v, true
	}
	if text, ok := v.(string); ok {
		if to == "boolean" {
			text = strings.ToLower(text)
		}
		if parsed, err := jsonv.Decode([]byte(text)); err == nil && fits(parsed, to) {
			return parsed, true
		}
	} else if to == "string" && v != nil {
		return string(jsonv.Encode(v)), true
	}
	return v, false
}

// At returns the part of a schema that describes the value at path, or nil.
func At(schema any, path jsonv.Path) any {
	for _, step := range path {
		if key, ok := step.(string); ok {
			schema, _ = jsonv.Get(schema, "properties", key)
		} else {
			schema, _ = jsonv.Get(schema, "items")
		}
	}
	return schema
}

// Conform casts each mistyped value in v to a type that its schema allows, where it can.
func Conform(v, schema any) any {
	if want := allowedTypes(schema); !fitsAny(v, want) {
		for _, to := range want {
			if cast, ok := Cast(v, to); ok {
				v = cast
				break
			}
		}
	}
	switch v := v.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			fields[key] = Conform(field, At(schema, jsonv.Path{key}))
		}
		return fields
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = Conform(item, At(schema, jsonv.Path{i}))
		}
		return items
	}
	return v
}
