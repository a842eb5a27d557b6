package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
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

// nativeEvent is the type of the items of run.events whose payload is one of our events.
const nativeEvent = "thymus_event"

// FromRun makes a bundle of a run, with every value as it is. held is the Seq
// of a call that waits for approval, or 0.
func FromRun(source event.Run, held int64, exported time.Time) (*Bundle, error) {
	events := withCallIDs(source.Events)
	objects := map[string]any{}
	r := loadRun(map[string]any{"id": source.Name, "metadata": map[string]any{"lineage": map[string]any{"rootRunId": source.Name}}})
	var trail rules.Trail
	var calls []*event.Event // the trail puts their results in
	for i, e := range events {
		happened := trail.Record(e, rules.Decision{Action: rules.Allow, Event: e})
		id := fmt.Sprint(source.Name, ":", i+1)
		r.Events = append(r.Events, map[string]any{"id": id, "type": nativeEvent, "timestamp": stamp(e.Time), "payload": e})
		switch {
		case e.Op == event.Call:
			calls = append(calls, happened)
		case e.Gate.Stopped:
		case e.Op == event.Message:
			r.addMessage(e)
		case e.Op == event.Put:
			objects[e.ID] = map[string]any{"type": e.Type, "body": e.Body}
		case e.Op == event.Delete:
			delete(objects, e.ID)
		}
	}
	for _, call := range calls {
		r.addCall(call, held != 0 && call.Gate.Seq == held)
	}
	if len(objects) > 0 {
		r.State["objects"] = objects
	}
	r.conclude(source.Outcome, events, exported)
	r.Metadata["thymusOutcome"] = cmp.Or(source.Outcome, event.Unknown)
	text, err := jsonv.Marshal(r)
	if err != nil {
		return nil, err
	}
	return New(Parts{Run: text}, exported)
}

// withCallIDs names the calls that only the ledger could pair with their results.
func withCallIDs(events []event.Event) []event.Event {
	events = slices.Clone(events)
	calls := map[int64]int{}
	for i := range events {
		switch e := &events[i]; {
		case e.Op == event.Call && e.CallID == "":
			calls[e.Gate.Seq] = i
		case e.Op == event.Result && e.Gate.Answers != 0:
			if call, unnamed := calls[e.Gate.Answers]; unnamed {
				e.CallID = fmt.Sprint("call#", call+1)
				events[call].CallID = e.CallID
			}
		}
	}
	return events
}

func (r *run) addMessage(e event.Event) {
	r.Messages = append(r.Messages, map[string]any{"role": e.Role, "content": e.Text})
	if e.Role == "user" && r.Input == "" {
		r.Input = e.Text
	} else if e.Role == "assistant" {
		r.Output = e.Text
	}
}

func (r *run) addCall(e *event.Event, held bool) {
	request := map[string]any{
		"runId": r.ID, "toolName": e.Tool, "arguments": e.Args, "metadata": map[string]any{},
		"toolCall": map[string]any{"id": or(e.CallID, nil), "name": e.Tool, "arguments": e.Args},
	}
	s := map[string]any{
		"id": fmt.Sprint(r.ID, ":step:", len(r.Steps)+1), "type": "tool", "status": running,
		"createdAt": stamp(e.Time), "updatedAt": stamp(e.Time),
		"payload": map[string]any{"toolName": e.Tool, "arguments": e.Args}, "output": e.Result, "error": nil,
	}
	fail := func(name, message string) {
		s["status"], s["error"] = failed, map[string]any{"name": name, "message": message}
		r.Errors = append(r.Errors, s["error"])
	}
	switch {
	case held:
		s["status"] = paused
		r.PendingApproval = jsonv.Set(request, jsonv.Path{"reason"}, "A rule holds this call for a person.")
	case e.Gate.Stopped:
		fail("ThymusDenied", fmt.Sprintf(`The gate stopped a call of "%s"`, e.Tool))
	case e.Status() == event.Errored:
		fail("ToolExecutionError", e.Error)
	case e.Status() == event.Succeeded:
		s["status"] = completed
		r.ToolResults = append(r.ToolResults, map[string]any{"toolName": e.Tool, "result": e.Result})
	}
	r.ToolCalls = append(r.ToolCalls, request)
	r.Steps = append(r.Steps, s)
}

// conclude sets the status and the times. The original would invent those that every run has.
func (r *run) conclude(outcome event.Outcome, events []event.Event, exported time.Time) {
	var first, latest time.Time
	for _, e := range events {
		first, latest = cmp.Or(first, e.Time), cmp.Or(e.Time, latest)
	}
	r.Timestamps["createdAt"], r.Timestamps["updatedAt"] = stamp(cmp.Or(first, exported)), stamp(cmp.Or(latest, exported))
	r.Timestamps["startedAt"] = stamp(first)
	switch {
	case r.PendingApproval != nil:
		r.Status = awaitingApproval
	case outcome == event.Failed:
		r.Status = failed
		r.Timestamps["failedAt"] = stamp(latest)
	case outcome == event.OK || slices.ContainsFunc(events, func(e event.Event) bool { return e.Op == event.End }):
		r.Status = completed
		r.Timestamps["completedAt"] = stamp(latest)
	default:
		r.Status = running
	}
}
