package bundle

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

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
