package thymus

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync/atomic"
)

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
