package event

import (
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Describe writes all of an event on one line, the way that a person would say it.
func (e Event) Describe() string {
	fields := e.Value()
	var words []string
	take := func(key, prefix string) {
		if v, found := fields[key]; found {
			text, isName := v.(string)
			if !isName || key == "args" || key == "result" || key == "body" || key == "text" || key == "error" {
				text = string(jsonv.Encode(v))
			}
			words = append(words, prefix+text)
			delete(fields, key)
		}
	}
	if e.Op == Call {
		delete(fields, "op")
	}
	for _, key := range []string{"op", "tool", "type", "id", "role", "args", "body", "text", "outcome"} {
		take(key, "")
	}
	take("result", "→ ")
	take("error", "→ error ")
	for _, key := range jsonv.Keys(fields) {
		take(key, " "+key+"=")
	}
	return strings.Join(words, " ")
}

// DescribeAction is [Event.Describe] for what was attempted alone: not where, when or by whom, nor what came of it.
func (e Event) DescribeAction() string {
	action := Event{Op: e.Op, Tool: e.Tool, Args: e.Args, Type: e.Type, ID: e.ID, Body: e.Body, Role: e.Role, Text: e.Text}
	return action.Describe()
}
