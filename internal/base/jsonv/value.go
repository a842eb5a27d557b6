package jsonv

import (
	"encoding/json"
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

// IsNumber reports whether s is a JSON number.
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
