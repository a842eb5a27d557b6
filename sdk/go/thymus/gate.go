package thymus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"os"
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
