package formats

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// An object is a JSON object of a shape that is not fixed, with its keys in lower case.
type object map[string]any

// objectOf returns nil for anything but an object.
func objectOf(v any) object {
	members, ok := v.(map[string]any)
	if !ok {
		return nil
	}
	o := make(object, len(members))
	for _, key := range jsonv.Keys(members) {
		o[keyword(key)] = members[key]
	}
	return o
}

func (r record) object() (object, error) {
	v, err := jsonv.Decode(r.data)
	return objectOf(v), err
}

// first returns the first of these members that is set.
func (o object) first(keys ...string) any {
	for _, key := range keys {
		if o[key] != nil {
			return o[key]
		}
	}
	return nil
}

func (o object) text(keys ...string) string { return text(o.first(keys...)) }

func (o object) kind() string { return keyword(o.text("type")) }

func (o object) list(keys ...string) []any {
	items, _ := o.first(keys...).([]any)
	return items
}

// turns converts one message or item of OpenAI's Chat Completions or Responses
// or Anthropic's Messages. One that holds several results gives a turn for each.
func turns(m object) ([]message, error) {
	switch m.kind() {
	case "function_call", "custom_tool_call":
		return []message{{role: "assistant", calls: []call{openAICall(m.text("call_id", "id"), m)}}}, nil
	case "function_call_output", "custom_tool_call_output":
		return []message{{role: "tool", callID: m.text("call_id"), text: content(m["output"])}}, nil
	case "reasoning":
		return nil, nil
	}
	switch role := keyword(m.text("role")); role {
	case "tool", "function":
		return []message{{role: "tool", callID: m.text("tool_call_id"), text: content(m["content"])}}, nil
	case "system", "developer", "user", "assistant":
		return spoken(role, m), nil
	}
	return nil, errStrange
}

func spoken(role string, m object) (all []message) {
	turn, said := message{role: role, text: content(m["content"])}, []any{}
	for _, item := range m.list("content") {
		switch block := objectOf(item); {
		case strings.HasSuffix(block.kind(), "tool_use"):
			turn.calls = append(turn.calls, call{id: block.text("id"), tool: block.text("name"), args: block["input"]})
		case block.kind() == "tool_result":
			all = append(all, anthropicResult(block))
		case block != nil && !strings.HasSuffix(block.kind(), "_result"):
			said = append(said, map[string]any(block))
		}
	}
	if len(m.list("content")) > 0 {
		turn.text = content(said)
	}
	for _, item := range m.list("tool_calls") {
		c := objectOf(item)
		turn.calls = append(turn.calls, openAICall(c.text("id"), objectOf(c.first("function", "custom"))))
	}
	if legacy := objectOf(m["function_call"]); legacy != nil {
		turn.calls = append(turn.calls, openAICall("", legacy))
	}
	if turn.text != "" || len(turn.calls) > 0 {
		all = append(all, turn)
	}
	return all
}

func openAICall(id string, function object) call {
	c := call{id: id, tool: function.text("name"), args: unwrapArgs(function["arguments"])}
	if c.args == nil {
		c.args = function["input"] // a custom tool's is free text
	}
	return c
}

func anthropicResult(block object) message {
	m := message{role: "tool", callID: block.text("tool_use_id"), text: content(block["content"])}
	if block["is_error"] == true {
		m.refusal = cmp.Or(m.text, "error")
	}
	return m
}

// hear adds a message or item, which was sent at the given time.
func (t *transcript) hear(m object, at time.Time) error {
	all, err := turns(m)
	for _, turn := range all {
		asked := len(turn.calls)
		turn.calls = slices.DeleteFunc(turn.calls, func(c call) bool { return c.tool == "" })
		if len(turn.calls) < asked {
			err = errStrange
		}
		turn.time, t.turns = at, t.turns+1
		if err := t.add(t.turns, turn); err != nil {
			return err
		}
	}
	return err
}

// flush emits the run, unless it has no events.
func (t *transcript) flush(emit func(event.Run) error) error {
	if len(t.events) == 0 {
		return nil
	}
	return emit(event.Run{Name: t.run, Outcome: event.Unknown, Events: t.events})
}

// A messageList reads messages that stand alone as one run, and each array of them as another.
type messageList struct {
	emit    func(event.Run) error
	current transcript
}

func newMessageList(emit func(event.Run) error) reader { return &messageList{emit: emit} }

func (l *messageList) add(rec record) error {
	m, err := rec.object()
	if err == nil && rec.number == 1 {
		err = l.finish()
	}
	if err != nil {
		return err
	}
	return l.current.hear(m, time.Time{})
}

func (l *messageList) finish() error {
	defer func() { l.current = transcript{} }()
	return l.current.flush(l.emit)
}

// conversations reads records that each hold a run under "messages", as requests and training files do.
type conversations struct{ emit func(event.Run) error }

func newConversations(emit func(event.Run) error) reader { return conversations{emit} }

func (c conversations) add(rec record) error {
	r, err := rec.object()
	if err != nil {
		return err
	} else if r.list("messages") == nil {
		return errStrange
	}
	t, strange := transcript{run: strings.Join(strings.Fields(id(r["id"])), "_")}, 0
	system := map[string]any{"role": "system", "content": r["system"]}
	for i, m := range append([]any{system}, r.list("messages")...) {
		if err := t.hear(objectOf(m), time.Time{}); errors.Is(err, errStrange) {
			strange++
		} else if err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
	}
	if err := t.flush(c.emit); err != nil || strange == 0 {
		return err
	}
	return strangers(strange)
}

func (conversations) finish() error { return nil }
