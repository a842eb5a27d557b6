package jsonv

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Keys returns m's keys in byte order.
func Keys[V any](m map[string]V) []string {
	keys := make([]string, 0, len(m))
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// Kind names v's type as JSON Schema does.
func Kind(v any) string {
	switch v.(type) {
	case bool:
		return "boolean"
	case string:
		return "string"
	case json.Number:
		return "number"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

// Valid reports whether v is made of JSON values alone, within [MaxDepth].
func Valid(v any) bool { return valid(v, MaxDepth) }

func valid(v any, room int) bool {
	switch v := v.(type) {
	case nil, bool, string:
		return true
	case json.Number:
		return IsNumber(string(v))
	case []any:
		return room > 0 && !slices.ContainsFunc(v, func(item any) bool { return !valid(item, room-1) })
	case map[string]any:
		for _, item := range v {
			if room == 0 || !valid(item, room-1) {
				return false
			}
		}
		return room > 0
	}
	return false
}

// Equal compares deeply, and numbers by value: 1 equals 1.0.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || normalNumber(a) == normalNumber(b))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	}
	return a == b
}

// Blank reports whether v holds nothing: null, white space, or a container of
// blanks. Zero and false are information.
func Blank(v any) bool {
	for _, leaf := range Walk(v) {
		switch leaf := leaf.(type) {
		case bool, json.Number:
			return false
		case string:
			if strings.TrimSpace(leaf) != "" {
				return false
			}
		}
	}
	return true
}

// Depth is 0 for a scalar and one more than its deepest member for a container.
func Depth(v any) int {
	deepest := 0
	for path, member := range Walk(v) {
		switch member.(type) {
		case []any, map[string]any:
			deepest = max(deepest, len(path)+1)
		}
	}
	return deepest
}

func IsNumber(s string) bool { return s != "" && numberLength(s) == len(s) }

// IsInteger reports whether n is written without a fraction or an exponent.
func IsInteger(n json.Number) bool { return !strings.ContainsAny(string(n), ".eE") }

// Float writes a finite f as a JSON number, without an exponent where it can.
func Float(f float64) json.Number {
	if size := math.Abs(f); size != 0 && (size < 1e-9 || size >= 1e21) {
		return json.Number(strconv.FormatFloat(f, 'g', -1, 64))
	}
	return json.Number(strconv.FormatFloat(f, 'f', -1, 64))
}

// normalNumber gives one spelling to each value. Integers are exact; other
// numbers are as precise as a float64.
func normalNumber(n json.Number) string {
	if !IsInteger(n) {
		f, err := n.Float64()
		if err != nil {
			return string(n)
		}
		n = Float(f)
	}
	if n == "-0" {
		return "0"
	}
	return string(n)
}

// Name spells any value as an id, so that the number 7 names what "7" does. Null names nothing.
func Name(v any) string {
	switch v := v.(type) {
	case nil:
		return ""
	case string:
		return v
	}
	return Key(v)
}

// A Path leads into a value. Each step is a string key or an int index.
type Path []any

// String writes p as a rule would: args.items[2].id.
func (p Path) String() string {
	var b strings.Builder
	for i, step := range p {
		switch step := step.(type) {
		case int:
			fmt.Fprintf(&b, "[%d]", step)
		case string:
			if i > 0 {
				b.WriteByte('.')
			}
			b.WriteString(step)
		}
	}
	return b.String()
}

// Key returns the nearest map key on the way to p's end, or "".
func (p Path) Key() string {
	for _, step := range slices.Backward(p) {
		if key, ok := step.(string); ok {
			return key
		}
	}
	return ""
}

func (p Path) With(step any) Path { return append(slices.Clip(p), step) }

// Walk yields v and everything inside it, parents first and keys in order.
// The path is reused between steps: clone it to keep it.
func Walk(v any) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) { walk(make(Path, 0, 8), v, yield) }
}

func walk(path Path, v any, yield func(Path, any) bool) bool {
	if !yield(path, v) {
		return false
	}
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			if !walk(append(path, i), item, yield) {
				return false
			}
		}
	case map[string]any:
		for _, key := range Keys(v) {
			if !walk(append(path, key), v[key], yield) {
				return false
			}
		}
	}
	return true
}

func Get(v any, path ...any) (any, bool) {
	for _, step := range path {
		var found bool
		switch step := step.(type) {
		case string:
			m, _ := v.(map[string]any)
			v, found = m[step]
		case int:
			list, _ := v.([]any)
			found = 0 <= step && step < len(list)
			if found {
				v = list[step]
			}
		}
		if !found {
			return nil, false
		}
	}
	return v, true
}

// Text returns the string at a path, or "" if there is none.
func Text(v any, path ...any) string {
	v, _ = Get(v, path...)
	s, _ := v.(string)
	return s
}

// Set returns v with value at path, copying only the containers on the way.
// Missing objects are made; a path that cannot exist leaves v as it is.
func Set(v any, path Path, value any) any {
	if len(path) == 0 {
		return value
	}
	switch step := path[0].(type) {
	case string:
		if m, ok := v.(map[string]any); ok || v == nil {
			edited := make(map[string]any, len(m)+1)
			maps.Copy(edited, m)
			edited[step] = Set(m[step], path[1:], value)
			return edited
		}
	case int:
		if list, _ := v.([]any); 0 <= step && step < len(list) {
			edited := slices.Clone(list)
			edited[step] = Set(list[step], path[1:], value)
			return edited
		}
	}
	return v
}

func Delete(v any, path Path) any {
	if _, found := Get(v, path...); !found || len(path) == 0 {
		return v
	}
	parentPath := path[:len(path)-1]
	parent, _ := Get(v, parentPath...)
	switch step := path[len(path)-1].(type) {
	case string:
		edited := maps.Clone(parent.(map[string]any))
		delete(edited, step)
		parent = edited
	case int:
		parent = slices.Delete(slices.Clone(parent.([]any)), step, step+1)
	}
	return Set(v, parentPath, parent)
}

// MapStrings returns a copy of v with each string and map key put through
// change. A key has the path of its value, which is reused between calls.
func MapStrings(v any, change func(Path, string) string) any {
	return mapStrings(make(Path, 0, 8), v, change)
}

func mapStrings(path Path, v any, change func(Path, string) string) any {
	switch v := v.(type) {
	case string:
		return change(path, v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mapStrings(append(path, i), item, change)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(v))
		for _, key := range Keys(v) {
			path := append(path, key)
			members[change(path, key)] = mapStrings(path, v[key], change)
		}
		return members
	}
	return v
}

// A Change is one place where two values differ. Its path is reused between changes.
type Change struct {
	Path           Path
	Old, New       any
	Added, Removed bool
}

// Diff visits the changes from one value to another, with keys in order and arrays by position.
func Diff(before, after any, visit func(Change)) { diff(Change{Old: before, New: after}, visit) }

func diff(c Change, visit func(Change)) {
	member := func(step any) {
		before, wasThere := Get(c.Old, step)
		after, isThere := Get(c.New, step)
		diff(Change{append(c.Path, step), before, after, !wasThere, !isThere}, visit)
	}
	switch kind := Kind(c.Old); {
	case kind == "object" && kind == Kind(c.New):
		both := map[string]any{}
		maps.Copy(both, c.Old.(map[string]any))
		maps.Copy(both, c.New.(map[string]any))
		for _, key := range Keys(both) {
			member(key)
		}
	case kind == "array" && kind == Kind(c.New):
		for i := range max(len(c.Old.([]any)), len(c.New.([]any))) {
			member(i)
		}
	case c.Added || c.Removed || !Equal(c.Old, c.New):
		visit(c)
	}
}
