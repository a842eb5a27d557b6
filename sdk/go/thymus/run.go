package thymus

import (
	"cmp"
	"context"
	"crypto/rand"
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

// Run does a task [WithRun], and ends the run as OK or Failed by the task's
// error, which it returns. The outcome of a task that was cancelled is unknown.
func (c *Client) Run(ctx context.Context, name string, task func(context.Context) error) error {
	ctx = WithRun(ctx, name)
	err := task(ctx)
	outcome := OK
	if err != nil && ctx.Err() == context.Canceled {
		outcome = Unknown
	} else if err != nil {
		outcome = Failed
	}
	c.warnUnrecorded(ctx, c.End(context.WithoutCancel(ctx), outcome))
	return err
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
