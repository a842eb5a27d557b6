package sanitize

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	// The only objects deeper in a context are the facts of its files and revisions.
	return len(path) == 2 || len(path) > 2 && path[1] == "context"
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

// A value is what fills a slot for now. Each span of it is either a piece of
// the original or was taken from the pool, and only the pool's can leave.
// Nothing turns a private span public: it can only be cut, or replaced.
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

func (v value) size() (bytes int) {
	for _, s := range v {
		bytes += len(s.text)
	}
	return bytes
}

func (v value) String() string {
	if len(v) == 1 {
		return v[0].text
	}
	var b strings.Builder
	b.Grow(v.size())
	for _, s := range v {
		b.WriteString(s.text)
	}
	return b.String()
}

// split cuts the private spans into the matches of unit.
func (v value) split(unit *regexp.Regexp) (pieces value) {
	for _, s := range v {
		if !s.private {
			pieces = append(pieces, s)
			continue
		}
		for _, text := range unit.FindAllString(s.text, -1) {
			pieces = append(pieces, span{text, true})
		}
	}
	return pieces
}

// joined merges neighbouring private spans, so that words in them are whole again.
func (v value) joined() (out value) {
	for len(v) > 0 {
		n := 1
		for n < len(v) && v[0].private && v[n].private {
			n++
		}
		out = append(out, span{v[:n].String(), v[0].private})
		v = v[n:]
	}
	return out
}

// An edit gives stretches of private text over to the pool's.
type edit struct {
	find finder
	with string
	// respelled, if set, picks the stretches that get with in upper case.
	respelled func(stretch string) bool
}

func (v value) apply(e edit) (out value) {
	for _, s := range v {
		var stretches [][2]int
		if s.private {
			stretches = e.find(s.text)
		}
		from := 0
		for _, at := range stretches {
			if at[0] > from {
				out = append(out, span{s.text[from:at[0]], true})
			}
			with := e.with
			if e.respelled != nil && e.respelled(s.text[at[0]:at[1]]) {
				with = strings.ToUpper(with)
			}
			out = append(out, span{text: with})
			from = at[1]
		}
		if from < len(s.text) || len(stretches) == 0 {
			out = append(out, span{s.text[from:], s.private})
		}
	}
	return out
}

// A word is a run of anything but ASCII punctuation and white space. Those
// marks are the only characters that can stay without being written in the rule.
const (
	punctuation = " -/._:,;=\n\"'$~*|&><(){}[]@#+%?!^`\\\t\r"
	wordClass   = "[^[:punct:] \t\r\n]"
)

var (
	word      = regexp.MustCompile(wordClass + `+`)
	wholeWord = regexp.MustCompile(`^` + wordClass + `+$`)
	mark      = regexp.MustCompile("[[:punct:] \t\r\n]")
	token     = regexp.MustCompile(`(?s)` + wordClass + `+|.`)
	chunk     = regexp.MustCompile(`\s*\S+|\s+`)
	line      = regexp.MustCompile(`.*\n|.+`)
)

// A finder reports where something stands in a text.
type finder func(text string) [][2]int

// anywhere finds part in any letter case.
func anywhere(part string) finder {
	return occurrences(part, func(string, int) bool { return true })
}

// wholeWords finds part in any letter case, unless it starts or ends within a word.
func wholeWords(part string) finder {
	inWord := func(c byte) bool { return strings.IndexByte(punctuation, c) < 0 }
	return occurrences(part, func(text string, at int) bool {
		return at == 0 || at == len(text) || !inWord(text[at-1]) || !inWord(text[at])
	})
}

func occurrences(part string, isEdge func(text string, at int) bool) finder {
	return func(text string) (found [][2]int) {
		for from := 0; part != "" && from+len(part) <= len(text); from++ {
			if to := from + len(part); strings.EqualFold(text[from:to], part) && isEdge(text, from) && isEdge(text, to) {
				found = append(found, [2]int{from, to})
				from = to - 1
			}
		}
		return found
	}
}

// nth narrows find to one occurrence, counted from 0 over the texts that it is given in turn.
func (find finder) nth(n int) finder {
	return func(text string) [][2]int {
		all, skip := find(text), n
		n -= len(all)
		if skip < 0 || skip >= len(all) {
			return nil
		}
		return all[skip : skip+1]
	}
}
