package inquiry

import (
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident/dissent"
	"github.com/thymus-network/thymus/statecore/event"
)

// A Brief is an event for a model to read: in the native format, with long values cut.
type Brief = map[string]any

// Abridge makes a brief of an event, whose texts may each take so many bytes.
func Abridge(e event.Event, room int) Brief {
	brief := e.Value()
	for _, noise := range []string{"run", "call_id", "agent"} {
		delete(brief, noise)
	}
	for key, v := range brief {
		brief[key] = Clip(v, room)
	}
	switch {
	case e.Gate.Stopped:
		brief["note"] = "a rule stopped this, so it never happened"
	case dissent.Refused(&e):
		brief["note"] = "the user refused this call"
	case e.Op == event.Call && dissent.Interrupted(&e):
		brief["note"] = "the user interrupted this call"
	}
	return brief
}

// Clip cuts each text in v at room bytes, and the whole at a few times that. It says where it has.
func Clip(v any, room int) any {
	c := clipper{each: room, left: 4 * room}
	return c.value(v)
}

type clipper struct{ each, left int }

func (c *clipper) value(v any) any {
	c.left -= 4
	switch v := v.(type) {
	case string:
		return c.text(v)
	case []any:
		items := []any{}
		for i, item := range v {
			if c.left <= 0 {
				return append(items, fmt.Sprintf("[%d more items]", len(v)-i))
			}
			items = append(items, c.value(item))
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for i, key := range jsonv.Keys(v) {
			if c.left <= 0 {
				fields["…"] = fmt.Sprintf("[%d more fields]", len(v)-i)
				break
			}
			fields[c.text(key)] = c.value(v[key])
		}
		return fields
	}
	return v
}

func (c *clipper) text(s string) string {
	c.left -= min(len(s), c.each)
	if len(s) <= c.each {
		return s
	}
	return fmt.Sprintf("%s[… %d more bytes]", strings.ToValidUTF8(s[:c.each], ""), len(s)-c.each)
}

// Ref names an event, as commands and tools take it.
func Ref(run string, index int) string { return fmt.Sprint(run, ":", index) }
