package bundle

import (
	"encoding/json"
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

// text spells v for a message.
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

// pick returns those of the keys that v has.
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

// findings are a report's errors or warnings.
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

// names is a set of names.
func names(all []string) map[string]bool {
	set := make(map[string]bool, len(all))
	for _, name := range all {
		set[name] = true
	}
	return set
}
