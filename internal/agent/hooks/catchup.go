package hooks

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/incident/dissent"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// Some things reach no hook: a person's refusal, and on some hosts a failure or a whole call.
// Each time that the hook runs, it takes them from the end of the host's transcript.

const (
	// How many bytes at the end of a transcript are searched: between turns, for each call, and for a call with much output.
	turnTail, callTail, longTail = 512 << 10, 128 << 10, 4 << 20
	// lateCalls is how many of the last calls are looked at for failures. Earlier hooks have seen to the rest.
	lateCalls = 16
)

// missed returns what has gone before a payload, and was not reported.
func (h *Host) missed(p payload) (missed control.Missed) {
	if p.moment() == beforeCall && h.unreported == nil {
		return missed
	}
	run, tail := p.run(), int64(turnTail)
	if p.moment() == beforeCall {
		tail = callTail
	}
	events := lastEvents(p.text("transcript_path"), tail)
	missed.Refusals = refusals(events, run)
	if note, found := lastInterruption(events, p.text("prompt")); found && p.moment() == onPrompt {
		missed.Refusals = append(missed.Refusals, event.Event{Op: event.Message, Run: run, Role: "system", Text: note})
	}
	calls := slices.DeleteFunc(events, func(e event.Event) bool { return e.Op != event.Call || e.CallID == "" })
	for _, call := range calls[max(0, len(calls)-lateCalls):] {
		call.Run, call.Agent = run, h.Name
		call, err := call.Abridged().Normalize()
		switch {
		case err != nil || ownObjection.MatchString(call.Error) || dissent.Refused(&call) || dissent.Interrupted(&call):
		case h.unreported != nil && h.unreported(&call):
			missed.Unjudged = append(missed.Unjudged, call)
		case h.hidesFailures && call.Error != "":
			missed.Failures = append(missed.Failures, call)
		}
	}
	return missed
}

// withHiddenFailure makes an error of a command's result, if the host reports a failed one like any other.
func (h *Host) withHiddenFailure(ctx context.Context, p payload, call event.Event) event.Event {
	if !h.hidesFailures || !call.Returned || !p.isCommand() {
		return call
	}
	if failure := failureOf(ctx, p.text("transcript_path"), call); failure != "" {
		call.Result, call.Returned, call.Error = nil, false, failure
	}
	return call
}

// failureOf returns the error that the transcript has for a call that has just ended, if any.
func failureOf(ctx context.Context, transcript string, call event.Event) string {
	if transcript == "" {
		return ""
	}
	var events []event.Event
	for _, tail := range []int64{callTail, callTail, callTail, longTail} {
		events = lastEvents(transcript, tail)
		ended := func(e event.Event) bool { return e.CallID == call.CallID && e.Status() != event.Pending }
		if i := slices.IndexFunc(events, ended); i >= 0 {
			return events[i].Abridged().Error
		}
		// The host writes its transcript in the background, so the call may not be there just yet.
		worker.Sleep(ctx, 20*time.Millisecond)
	}
	// A command that has outlasted its script is under another id.
	for _, e := range slices.Backward(events) {
		if e.Op == event.Call && e.Tool == call.Tool && jsonv.Equal(e.Args, call.Args) {
			return e.Abridged().Error
		}
	}
	return ""
}

// refusals returns the calls that the user has refused or cut short.
func refusals(events []event.Event, run string) (found []event.Event) {
	for _, e := range events {
		if e.Op == event.Call && (dissent.Refused(&e) || dissent.Interrupted(&e)) {
			// Codex gives its notice as a result, which would read as a success.
			notice, _ := e.Result.(string)
			found = append(found, event.Event{Op: event.Call, Run: run, Tool: e.Tool, CallID: e.CallID, Error: e.Error + notice})
		}
	}
	return found
}

// lastInterruption returns the host's note of an interruption, if nothing but a prompt has followed that.
func lastInterruption(events []event.Event, prompt string) (note string, found bool) {
	for _, e := range slices.Backward(events) {
		switch {
		case e.Op == event.Call && (dissent.Refused(&e) || dissent.Interrupted(&e)):
		case dissent.Interrupted(&e):
			note, _, _ = strings.Cut(e.Text, "\n")
			return note, true
		case e.Op == event.Call || e.Role == "assistant" || effect.UserWords(&e) != "" && e.Text != prompt:
			return "", false
		}
	}
	return "", false
}
