package sanitize

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/statecore/event"
)

// A template is a scenario with a hole for every value and map key. Equal
// values share a slot, so whatever fills it keeps them equal.
type template struct {
	events []any // JSON values, with holes, and members for objects
	slots  []slot
}

type hole int

type member struct{ key, value any }

type kind int

const (
	textKind kind = iota
	numberKind
	boolKind
)

// A slot is what is known of one original value.
type slot struct {
	kind     kind
	original string
	path     jsonv.Path // where it first stands
	time     time.Time  // what it means, if it is a time
	layout   string     // and how that is written
}

func newSlot(k kind, original string) slot {
	s := slot{kind: k, original: original}
	if k == textKind {
		s.time, s.layout, _ = timetext.Parse(original)
	}
	return s
}

func (s slot) isText() bool   { return s.kind == textKind }
func (s slot) isNumber() bool { return s.kind == numberKind }
func (s slot) isTime() bool   { return s.layout != "" }

func newTemplate(events []event.Event, written map[string]bool) template {
	b := templateBuilder{written: written, holes: map[identity]hole{}}
	for i := range events {
		b.events = append(b.events, b.build(jsonv.Path{i}, events[i].Value()))
	}
	return b.template
}

type templateBuilder struct {
	template
	written map[string]bool
	holes   map[identity]hole
}

type identity struct {
	kind     kind
	original string
}

// isFormatKey reports whether the key that ends path, which starts with an
// event's index, belongs to the event format and not to the agent's data.
func isFormatKey(path jsonv.Path) bool {
	return len(path) == 2 || len(path) == 3 && path[1] == "context"
}

func (b *templateBuilder) build(path jsonv.Path, v any) any {
	switch v := v.(type) {
	case map[string]any:
		members := []member{}
		// The rule's keys come first, so that a private key's spelling does not decide its place.
		keys := jsonv.Keys(v)
		private := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return b.written[key] })
		for _, key := range append(slices.DeleteFunc(keys, func(key string) bool { return !b.written[key] }), private...) {
			m, at := member{key: key}, path.With(key)
			if !isFormatKey(at) {
				m.key = b.hole(at, textKind, key)
			}
			m.value = b.build(at, v[key])
			members = append(members, m)
		}
		return members
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = b.build(path.With(i), item)
		}
		return items
	case string:
		if len(path) == 2 && path[1] == "op" {
			return v
		}
		return b.hole(path, textKind, v)
	case json.Number:
		return b.hole(path, numberKind, string(v))
	case bool:
		return b.hole(path, boolKind, strconv.FormatBool(v))
	}
	return nil
}

func (b *templateBuilder) hole(path jsonv.Path, k kind, original string) hole {
	key := identity{k, original}
	// Two flags that happen to be equal have nothing to do with each other.
	if h, seen := b.holes[key]; seen && k != boolKind {
		return h
	}
	s := newSlot(k, original)
	s.path = path
	b.holes[key] = hole(len(b.slots))
	b.slots = append(b.slots, s)
	return b.holes[key]
}

// publicPath hides the keys that may themselves be private.
func publicPath(path jsonv.Path, written map[string]bool) jsonv.Path {
	public := slices.Clone(path)
	for i, step := range path {
		if key, ok := step.(string); ok && !written[key] && !isFormatKey(path[:i+1]) {
			public[i] = "*"
		}
	}
	return public
}

// render fills the holes, and reports whether that makes valid events.
func (t template) render(values []value) ([]event.Event, bool) {
	filled := make([]any, len(values))
	for i, v := range values {
		s := v.String()
		switch t.slots[i].kind {
		case numberKind:
			filled[i] = json.Number(s)
		case boolKind:
			filled[i] = s == "true"
		default:
			filled[i] = s
		}
	}
	return eventsOf(fill(t.events, filled).([]any))
}

func eventsOf(trees []any) (_ []event.Event, valid bool) {
	events := make([]event.Event, len(trees))
	for i, tree := range trees {
		var err error
		if events[i], err = event.FromValue(tree); err != nil {
			return nil, false
		}
	}
	return events, true
}

func fill(tree any, filled []any) any {
	switch tree := tree.(type) {
	case hole:
		return filled[tree]
	case []member:
		fields := make(map[string]any, len(tree))
		for _, m := range tree {
			fields[fill(m.key, filled).(string)] = fill(m.value, filled)
		}
		return fields
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = fill(item, filled)
		}
		return items
	}
	return tree
}
