package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// Run returns the run as a gate would have seen it. It refuses a document that
// fails [Bundle.Validate], or whose seal is broken.
func (b *Bundle) Run() (event.Run, error) {
	if v := b.Validate(); !v.Valid {
		return event.Run{}, errors.New(strings.Join(v.Errors, " "))
	}
	if _, err := b.Signer(); err != nil {
		return event.Run{}, err
	}
	r := b.runOrNone()
	out := event.Run{Name: jsonv.Name(r.ID), Outcome: r.outcome()}
	values, native := r.nativeEvents()
	if !native {
		values = r.timeline()
	} else if outcome, err := event.ParseOutcome(text(r.Metadata["thymusOutcome"])); err == nil {
		out.Outcome = outcome
	}
	for i, v := range values {
		e, err := event.FromValue(jsonv.Set(object(v), jsonv.Path{"run"}, out.Name))
		if err == nil {
			e, err = e.Normalize()
		}
		if err != nil {
			return event.Run{}, fmt.Errorf("event %d of the bundle's run: %w", i+1, err)
		}
		out.Events = append(out.Events, e)
	}
	if len(out.Events) == 0 {
		return out, errors.New("the bundle holds no call or message")
	}
	return out, nil
}

func (r *run) outcome() event.Outcome {
	switch r.Status {
	case completed:
		return event.OK
	case failed:
		return event.Failed
	}
	return event.Unknown
}

// nativeEvents returns what [FromRun] recorded, unless something else has carried the run on since.
func (r *run) nativeEvents() (events []any, only bool) {
	for _, item := range r.Events {
		if at(item, "type") != nativeEvent {
			return nil, false
		}
		events = append(events, at(item, "payload"))
	}
	return events, len(events) > 0
}

// timeline merges the run's lists. They have no common clock, so a call goes
// where the message that asked for it stands, or else after all of them.
func (r *run) timeline() (events []any) {
	calls, next := r.calls(), 0
	places := queues[int]{}
	for i, c := range calls {
		places.push(c["tool"], i)
	}
	say := func(role, content any) {
		if said := spoken(content); said != "" {
			events = append(events, map[string]any{"op": "message", "role": role, "text": said})
		}
	}
	if !slices.ContainsFunc(r.Messages, func(m any) bool { return at(m, "role") == "user" }) {
		say("user", r.Input)
	}
	for _, m := range r.Messages {
		if role := at(m, "role"); role != "function" && role != "tool" {
			say(role, at(m, "content"))
		}
		for _, tool := range toolsAskedFor(m) {
			for place, found := places.pop(tool); found && next <= place; next++ {
				events = append(events, calls[next])
			}
		}
	}
	for _, c := range calls[next:] {
		events = append(events, c)
	}
	if spoken(r.Output) != spoken(at(last(r.Messages), "content")) {
		say("assistant", r.Output)
	}
	return events
}

// spoken is the text of a message's content, which may be a list of blocks.
func spoken(content any) string {
	blocks, ok := content.([]any)
	if !ok {
		return jsonv.Name(content)
	}
	var parts []string
	for _, block := range blocks {
		if part, ok := or(at(block, "text"), block).(string); ok {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "\n")
}

func toolsAskedFor(message any) (tools []any) {
	if call := at(message, "function_call"); call != nil {
		tools = append(tools, at(call, "name"))
	}
	for _, call := range list(at(message, "tool_calls")) {
		tools = append(tools, or(at(call, "function", "name"), at(call, "name")))
	}
	return tools
}

// calls pairs each tool call with how it went. Results carry no ids and leave
// failures out, so they count only for calls that have no step.
func (r *run) calls() (calls []map[string]any) {
	steps, results := queues[any]{}, queues[any]{}
	for _, s := range r.Steps {
		if at(s, "type") == "tool" {
			steps.push([]any{at(s, "payload", "toolName"), at(s, "payload", "arguments")}, s)
		}
	}
	for _, result := range r.ToolResults {
		results.push(at(result, "toolName"), result)
	}
	for _, c := range r.ToolCalls {
		tool := or(at(c, "toolName"), at(c, "toolCall", "name"))
		args := or(at(c, "arguments"), at(c, "toolCall", "arguments"))
		call := map[string]any{"op": "call", "tool": tool, "args": args, "call_id": at(c, "toolCall", "id")}
		s, stepped := steps.pop([]any{tool, args})
		call["ts"] = at(s, "createdAt")
		if status := at(s, "status"); status == failed {
			call["error"] = cmp.Or(jsonv.Name(or(at(s, "error", "message"), at(s, "error"))), failed)
		} else if !stepped || status == completed {
			if result, found := results.pop(tool); found {
				call["result"] = at(result, "result")
			} else if stepped {
				call["result"] = at(s, "output")
			}
		}
		calls = append(calls, call)
	}
	return calls
}

// queues keeps items in their order, under any JSON value.
type queues[T any] map[string][]T

func (q queues[T]) push(under any, item T) {
	key := jsonv.Key(under)
	q[key] = append(q[key], item)
}

func (q queues[T]) pop(under any) (item T, found bool) {
	key := jsonv.Key(under)
	found = len(q[key]) > 0
	if found {
		item, q[key] = q[key][0], q[key][1:]
	}
	return item, found
}
