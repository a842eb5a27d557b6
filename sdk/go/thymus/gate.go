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
func (c *Client) Gate(ctx context.Context, e Event) (d Decision, err error) {
	sent := Event{"run": c.RunName(ctx), "agent": c.config.Agent}
	if e["op"] == "call" {
		// Without these two, rules resolve paths against "." and "~".
		cwd, _ := os.Getwd()
		home, _ := os.UserHomeDir()
		// With an id, the node gives a retry its first decision.
		sent["call_id"] = rand.Text()
		sent["context"] = map[string]string{"cwd": cwd, "home": home}
	}
	maps.Copy(sent, e)
	err = c.send(ctx, request{path: c.base + "/gate", body: sent, once: e["op"] != "call" && e["op"] != "end"}, &d)
	return d, err
}

// awaitApproval returns a decision to go ahead, waiting for a person if need be, or a DeniedError.
func (c *Client) awaitApproval(ctx context.Context, d Decision) (Decision, error) {
	deadline := time.Now().Add(c.config.AskWait)
	for pause := 50 * time.Millisecond; d.Action == Ask && time.Now().Before(deadline); pause = min(2*pause, time.Second) {
		if err := sleep(ctx, pause); err != nil {
			return d, err
		}
		// A call that a rule has held stays held while the node is down.
		var latest Decision
		if err := c.send(ctx, request{path: c.base + "/gate/" + d.ID}, &latest); err == nil {
			d = latest
		} else if !errors.Is(err, ErrUnavailable) {
			return d, err
		}
	}
	if d.Action != Allow && d.Action != Patch {
		return d, &DeniedError{d}
	}
	return d, nil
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
		ctx, own, err := c.work.enter(ctx, &call)
		if err != nil {
			return result, err
		}
		defer c.work.leaveCall(own)
		if call.Status != "" {
			err := c.replay(call, &result)
			return result, err
		}
		d, err := c.Gate(ctx, Event{"op": "call", "tool": name, "args": call.Args, "call_id": call.CallID})
		if errors.Is(err, ErrUnavailable) && c.config.WhenDown == Allow {
			c.config.Log.WarnContext(ctx, "thymus: a call runs unchecked", "tool", name, "error", err)
			return tool(ctx, args)
		}
		if err != nil {
			return result, err
		}
		if d, err = c.awaitApproval(ctx, d); err != nil {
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
		c.warnUnrecorded(ctx, c.report(context.WithoutCancel(ctx), d, result, err))
		return result, err
	}
}

func (c *Client) report(ctx context.Context, d Decision, result any, failure error) error {
	post := func(key string, value any) error {
		err := c.send(ctx, request{path: c.base + "/gate/" + d.ID + "/result", body: Event{key: value}}, nil)
		return ignore(ErrConflict, err) // an earlier try got through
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
	if err != nil && !errors.Is(err, ErrUnavailable) {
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

// RunName returns the run of ctx. Calls outside any share one for each client.
func (c *Client) RunName(ctx context.Context) string {
	name, _ := ctx.Value(runKey{}).(string)
	return cmp.Or(name, c.run)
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
	_, err := c.Gate(ctx, Event{"op": "end", "outcome": outcome})
	return err
}

// Message records something that was said in ctx's run, for rules that use said().
func (c *Client) Message(ctx context.Context, role, text string) error {
	_, err := c.Gate(ctx, Event{"op": "message", "role": role, "text": text})
	return err
}

// warnUnrecorded is for what has happened already, and stands whether or not the node knows.
func (c *Client) warnUnrecorded(ctx context.Context, err error) {
	if err != nil {
		c.config.Log.WarnContext(ctx, "thymus: an event was not recorded", "run", c.RunName(ctx), "error", err)
	}
}
