package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Bundles are loosely typed, and their checks are defined in JavaScript's terms.
// These functions read decoded JSON in that way, and none of them can fail.

func at(v any, path ...any) any {
	v, _ = jsonv.Get(v, path...)
	return v
}

// isSet reports whether JavaScript takes v for true.
func isSet(v any) bool {
	if n, ok := v.(json.Number); ok {
		return number(n) != 0
	}
	return v != nil && v != false && v != ""
}

func or(v, otherwise any) any {
	if isSet(v) {
		return v
	}
	return otherwise
}

func number(v any) float64 {
	n, _ := v.(json.Number)
	f, _ := n.Float64()
	return f
}

func text(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	return jsonv.Key(v)
}

// textAt is text for a member that may be absent.
func textAt(v any, key string) string {
	if member, found := jsonv.Get(v, key); found {
		return text(member)
	}
	return "undefined"
}

// list never returns nil, as the original fails on a null in place of an array.
func list(v any) []any {
	if items, ok := v.([]any); ok {
		return items
	}
	return []any{}
}

func object(v any) map[string]any {
	if members, ok := v.(map[string]any); ok {
		return members
	}
	return map[string]any{}
}

func last(items []any) any { return or(at(items, len(items)-1), nil) }

func pick(v any, keys ...string) map[string]any {
	picked := map[string]any{}
	for _, key := range keys {
		if member, found := jsonv.Get(v, key); found {
			picked[key] = member
		}
	}
	return picked
}

// fill returns exactly the keys, with a default for each that v has not set.
func fill(v, otherwise any, keys ...string) map[string]any {
	filled := map[string]any{}
	for _, key := range keys {
		filled[key] = or(at(v, key), otherwise)
	}
	return filled
}

func stamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

type findings []string

// maxFindings keeps a report from being many times the size of its bundle.
const maxFindings = 1000

func (f *findings) add(applies bool, message string) {
	if applies && len(*f) < maxFindings {
		*f = append(*f, message)
	} else if applies && len(*f) == maxFindings {
		*f = append(*f, "There are more, which are not listed.")
	}
}

func names(all []string) map[string]bool {
	set := make(map[string]bool, len(all))
	for _, name := range all {
		set[name] = true
	}
	return set
}

// keys lists an object's keys as JavaScript does: array indexes in rising
// order, and then the others as the document has them.
func (b *Bundle) keys(path ...string) []string {
	text := b.text
	for _, key := range path {
		text = member(text, key)
	}
	keys, seen := []string{}, map[string]bool{}
	for key := range members(text) {
		if !seen[key] {
			keys = append(keys, key)
			seen[key] = true
		}
	}
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(arrayIndex(a), arrayIndex(b)) })
	return keys
}

func arrayIndex(key string) uint64 {
	if n, err := strconv.ParseUint(key, 10, 32); err == nil && strconv.FormatUint(n, 10) == key {
		return n
	}
	return math.MaxUint32
}

// member returns the text of a key's last value, or nil.
func member(text []byte, key string) (value json.RawMessage) {
	for k, v := range members(text) {
		if k == key {
			value = v
		}
	}
	return value
}

// members yields those of an object, and nothing for any other valid JSON.
func members(text []byte) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		dec := json.NewDecoder(bytes.NewReader(text))
		if open, _ := dec.Token(); open != json.Delim('{') {
			return
		}
		for dec.More() {
			var value json.RawMessage
			token, _ := dec.Token()
			if key, ok := token.(string); !ok || dec.Decode(&value) != nil || !yield(key, value) {
				return
			}
		}
	}
}
