package thymus

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

// An Action is what the gate says to do with an event.
type Action string

// The actions.
const (
	Allow Action = "allow"
	Patch Action = "patch" // go ahead with the mended event
	Ask   Action = "ask"   // wait for a person
	Deny  Action = "deny"
)

// An Event is in the native format, such as {"op": "call", "tool": "pay", "args": …}.
type Event map[string]any

// A Decision is what the gate says to do with one event.
type Decision struct {
	ID      string          `json:"id"`
	Action  Action          `json:"decision"`
	Rule    string          `json:"rule"`
	Message string          `json:"message"`
	Capsule string          `json:"capsule"` // if an adopted rule decided
	Event   json.RawMessage `json:"event"`
}

// Gate judges and records any event in ctx's run. Acting on the decision is up
// to the caller; [Guard] does that for calls.
func (c *Client) Gate(ctx context.Context, e Event) (Decision, error) {
	return c.courier.ask(ctx, c.complete(ctx, e))
}

func (c *Client) complete(ctx context.Context, e Event) Event {
	// With an id, the node gives a retry its first decision.
	sent := Event{"run": c.RunName(ctx), "agent": c.config.Agent, "event_id": rand.Text()}
	if e["op"] == "call" {
		// Without these two, rules resolve paths against "." and "~".
		cwd, _ := os.Getwd()
		home, _ := os.UserHomeDir()
		sent["call_id"] = rand.Text()
		sent["context"] = map[string]string{"cwd": cwd, "home": home}
	}
	maps.Copy(sent, e)
	return sent
}

// note records what has happened, now or once the node is back.
func (c *Client) note(ctx context.Context, e Event) error {
	return c.courier.tell(ctx, c.complete(ctx, e))
}

// Guard returns a tool that puts each call through the gate, and records how
// it went. A call that is stopped fails with a [DeniedError]. Rules see the
// arguments as JSON, and a patched call gets what the mended JSON decodes to.
func Guard[Args, Result any](
	c *Client, name string, tool func(context.Context, Args) (Result, error),
) func(context.Context, Args) (Result, error) {
	return func(ctx context.Context, args Args) (result Result, _ error) {
		sent, err := encode(args)
		if err != nil {
			return result, err
		}
		call := Call{Run: c.RunName(ctx), CallID: rand.Text(), Tool: name, Args: sent}
		held, _ := ctx.Value(ticketKey{}).(ticket)
		resumes := held.Tool == name
		if resumes {
			call.Run, call.CallID = held.Run, held.CallID
		}
		ctx, own, err := c.work.enter(ctx, &call)
		if err != nil {
			return result, err
		}
		defer c.work.leaveCall(own)
		if call.Status != "" {
			err := c.replay(call, &result)
			return result, err
		}
		d, err := c.admit(ctx, call, resumes)
		if err != nil {
			return result, err
		}
		if d.Action == Patch {
			var mended struct{ Args Args }
			err = c.decode(d.Event, &mended)
			args = mended.Args
		}
		if err == nil {
			result, err = tool(ctx, args)
		}
		c.warnUnrecorded(ctx, c.report(context.WithoutCancel(ctx), call, result, err))
		return result, err
	}
}

// admit returns a decision to go ahead. A call that resumes waits for nobody, and never runs unchecked.
func (c *Client) admit(ctx context.Context, call Call, resumes bool) (Decision, error) {
	sent := c.complete(ctx, Event{"op": "call", "run": call.Run, "call_id": call.CallID, "tool": call.Tool, "args": call.Args})
	if resumes {
		sent["resumes"] = true
	}
	started := time.Now()
	d, err := c.courier.ask(ctx, sent)
	if errors.Is(err, ErrUnavailable) {
		runs := c.config.WhenDown == Allow && !resumes
		if err := c.courier.keep(sent, started, !runs); err != nil {
			return d, err
		}
		if !runs {
			c.trace(ctx, call, started, Decision{Action: "unavailable"})
			return d, notCheckedError{err}
		}
		c.trace(ctx, call, started, Decision{Action: "unchecked"})
		c.config.Log.WarnContext(ctx, "thymus: a call runs unchecked", "tool", call.Tool, "error", err)
		return Decision{Action: Allow}, nil
	}
	if err != nil {
		return d, err
	}
	c.trace(ctx, call, started, d)
	if !resumes {
		d, err = c.settle(ctx, d)
	}
	switch {
	case err != nil || d.Action == Allow || d.Action == Patch:
		return d, err
	case d.Action == Ask:
		return d, pending(call, d)
	}
	return d, &DeniedError{d}
}

// A notCheckedError has text for the model, and the outage as its cause.
type notCheckedError struct{ cause error }

func (e notCheckedError) Unwrap() error { return e.cause }

func (notCheckedError) Error() string {
	return "This action was not carried out, because a safety check that it needs is unavailable just now. " +
		"Try it once more in a moment. If that fails too, tell the user that it cannot be done at present."
}

// A Span describes one decision on a call, which has just been made. See [Config].
type Span struct {
	Name       string
	Start      time.Time
	Attributes map[string]string
}

func (c *Client) trace(ctx context.Context, call Call, started time.Time, d Decision) {
	if c.config.Trace != nil {
		about := map[string]string{
			"thymus.run": call.Run, "thymus.tool": call.Tool, "thymus.decision": string(d.Action), "thymus.rule": d.Rule,
		}
		c.config.Trace(ctx, Span{"thymus.gate " + call.Tool, started, about})
	}
}

func (c *Client) report(ctx context.Context, call Call, result any, failure error) error {
	post := func(key string, value any) error {
		return c.note(ctx, Event{"op": "result", "run": call.Run, "call_id": call.CallID, key: value})
	}
	if failure != nil {
		text := failure.Error()
		text = fmt.Sprintf("%.65536s", cmp.Or(text, "error"))
		if errors.Is(failure, context.Canceled) {
			text = "interrupted: " + text // which tells rules that it may have had its effect
		}
		return post("error", text)
	}
	err := post("result", result)
	if err != nil {
		return post("result", fmt.Sprintf("(not recorded: %v)", err))
	}
	return err
}

// An Outcome is how a run went. Retests take the runs that were OK as healthy.
type Outcome string

// The outcomes.
const (
	OK      Outcome = "ok"
	Failed  Outcome = "failed"
	Unknown Outcome = "unknown"
)

type runKey struct{}

func newRunName() string { return "run-" + rand.Text() }

// WithRun puts what is done under the returned context in a run, one task of
// an agent. Rules see the earlier calls of the same run. An empty name gets a new one.
func WithRun(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, runKey{}, cmp.Or(name, newRunName()))
}

// RunName returns the run of ctx. Outside any, each event has a new one of its own.
func (c *Client) RunName(ctx context.Context) string {
	if name, inRun := ctx.Value(runKey{}).(string); inRun {
		return name
	}
	return newRunName()
}

// Run does a task [WithRun], ends the run, and returns the task's error. The run has
// Failed if there is one, unless it was cancelled. A task that returns no error may
// still have done its work badly, so its outcome is Unknown unless it calls [SetOutcome].
func (c *Client) Run(ctx context.Context, name string, task func(context.Context) error) error {
	chosen := new(atomic.Value)
	ctx = context.WithValue(WithRun(ctx, name), outcomeKey{}, chosen)
	err := task(ctx)

	outcome := Unknown
	if err != nil && ctx.Err() != context.Canceled {
		outcome = Failed
	}
	if own, ok := chosen.Load().(Outcome); ok {
		outcome = own
	}
	c.warnUnrecorded(ctx, c.End(context.WithoutCancel(ctx), outcome))
	return err
}

type outcomeKey struct{}

// SetOutcome chooses how the [Client.Run] that ctx belongs to will end. Outside one it
// does nothing; end a run of [WithRun] with [Client.End].
func SetOutcome(ctx context.Context, outcome Outcome) {
	if chosen, ok := ctx.Value(outcomeKey{}).(*atomic.Value); ok {
		chosen.Store(outcome)
	}
}

// End records the outcome of ctx's run.
func (c *Client) End(ctx context.Context, outcome Outcome) error {
	return c.note(ctx, Event{"op": "end", "outcome": outcome})
}

// Labelled says what has become of some outcomes.
type Labelled struct {
	Changed, Unchanged int
	Kept               int      // runs that a person has marked otherwise
	Missing            []string // runs that the node does not know
}

const labelsAtOnce = 1000

// SetOutcomes sets the outcomes of runs by their names, as from ratings or evaluations.
func (c *Client) SetOutcomes(ctx context.Context, outcomes map[string]Outcome) (total Labelled, _ error) {
	for runs := range slices.Chunk(slices.Sorted(maps.Keys(outcomes)), labelsAtOnce) {
		var labels []Event
		for _, run := range runs {
			labels = append(labels, Event{"run": run, "outcome": outcomes[run]})
		}
		var done Labelled
		if err := c.send(ctx, request{path: c.base + "/outcomes", body: Event{"outcomes": labels}}, &done); err != nil {
			return total, err
		}
		total.Changed += done.Changed
		total.Unchanged += done.Unchanged
		total.Kept += done.Kept
		total.Missing = append(total.Missing, done.Missing...)
	}
	return total, nil
}

// Message records something that was said in ctx's run, for rules that use said().
func (c *Client) Message(ctx context.Context, role, text string) error {
	return c.note(ctx, Event{"op": "message", "role": role, "text": text})
}

// warnUnrecorded is for what has happened already, and stands whether or not the node knows.
func (c *Client) warnUnrecorded(ctx context.Context, err error) {
	if err != nil {
		c.config.Log.WarnContext(ctx, "thymus: an event was not recorded", "run", c.RunName(ctx), "error", err)
	}
}
