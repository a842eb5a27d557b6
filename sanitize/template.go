package sanitize

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/internal/timetext"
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
	place    string    // where it first stands
	time     time.Time // what it means, if it is a time
	layout   string    // and how that is written
}

func newSlot(k kind, original string) slot {
	s := slot{kind: k, original: original}
	if k == textKind {
		s.time, s.layout, _ = timetext.Parse(original)
	}
	return s
}

func newTemplate(events []event.Event, written map[string]bool) template {
	b := templateBuilder{written: written, holes: map[slot]hole{}}
	for i := range events {
		b.events = append(b.events, b.build(jsonv.Path{i}, events[i].Value()))
	}
	return b.template
}

type templateBuilder struct {
	template
	written map[string]bool
	holes   map[slot]hole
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
		for _, key := range jsonv.Keys(v) {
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
	key := slot{kind: k, original: original}
	// Two flags that happen to be equal have nothing to do with each other.
	if h, seen := b.holes[key]; seen && k != boolKind {
		return h
	}
	s := newSlot(k, original)
	s.place = "event " + strconv.Itoa(path[0].(int)) + ", " + publicPath(path, b.written)[1:].String()
	b.holes[key], b.slots = hole(len(b.slots)), append(b.slots, s)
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
		switch s := v.String(); t.slots[i].kind {
		case numberKind:
			filled[i] = json.Number(s)
		case boolKind:
			filled[i] = s == "true"
		default:
			filled[i] = s
		}
	}
	events := make([]event.Event, len(t.events))
	for i, tree := range t.events {
		var err error
		if events[i], err = event.FromValue(fill(tree, filled)); err != nil {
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

// A value is what fills a slot for now. Each part of it is either a piece of
// the original or was taken from the pool, and only the pool's parts can leave.
type value []span

type span struct {
	text    string
	private bool
}

func secret(s string) value { return value{{text: s, private: true}} }

func public(s string) value { return value{{text: s}} }

func (v value) private() bool {
	return slices.ContainsFunc(v, func(s span) bool { return s.private })
}

// untouched reports whether none of v is from the pool yet.
func (v value) untouched() bool { return len(v) == 1 && v[0].private }

func (v value) String() string {
	if len(v) == 1 {
		return v[0].text
	}
	var b strings.Builder
	for _, s := range v {
		b.WriteString(s.text)
	}
	return b.String()
}

// replace returns v with each private stretch that find reports given over to
// the pool's text.
func (v value) replace(find func(text string) [][]int, with string) (out value) {
	for _, s := range v {
		if !s.private {
			out = append(out, s)
			continue
		}
		from := 0
		for _, at := range find(s.text) {
			if at[0] > from {
				out = append(out, span{s.text[from:at[0]], true})
			}
			out, from = append(out, span{text: with}), at[1]
		}
		if from < len(s.text) || from == 0 {
			out = append(out, span{s.text[from:], true})
		}
	}
	return out
}
