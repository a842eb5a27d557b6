package thymus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	probePause  = 250 * time.Millisecond
	probeWait   = time.Second
	maxEvents   = 10_000
	maxBytes    = 32 << 20
	batchEvents = 1000
	batchBytes  = maxRequest - 1024
)

// A courier takes events to the gate. While the node does not answer, it stops asking, and keeps them for its return.
type courier struct {
	*Client

	mu sync.Mutex // guards all that follows
	// silent is set from when the node has not answered until it has the backlog.
	silent         bool
	backlog        []json.RawMessage
	bytes, dropped int
	// recovered is closed once nothing is left to do, and is nil then.
	recovered chan struct{}
	// While a node that has returned is given the backlog, new events wait for delivered, but not once that is overdue.
	delivered chan struct{}
	overdue   time.Time
}

// ask returns the gate's decision, or ErrUnavailable.
func (c *courier) ask(ctx context.Context, e Event) (Decision, error) {
	c.catchUp(ctx)
	return c.sendNow(ctx, request{path: c.base + "/gate", body: e})
}

// lookUp returns an earlier decision as it stands now, or ErrUnavailable.
func (c *courier) lookUp(ctx context.Context, id string) (Decision, error) {
	c.catchUp(ctx)
	return c.sendNow(ctx, request{path: c.base + "/gate/" + id})
}

// tell records what has happened, now or once the node is back.
func (c *courier) tell(ctx context.Context, e Event) error {
	at := time.Now()
	c.catchUp(ctx)
	if c.left() == 0 {
		if _, err := c.sendNow(ctx, request{path: c.base + "/gate", body: e}); !errors.Is(err, ErrUnavailable) {
			return err
		}
	}
	return c.keep(e, at, false)
}

// keep adds an event to the backlog. A call that was given up is notRun.
func (c *courier) keep(e Event, at time.Time, notRun bool) error {
	late := maps.Clone(e)
	late["ts"] = at.UTC()
	delete(late, "event_id")
	entry, err := encode(Event{"event_id": e["event_id"], "not_run": notRun, "event": late})
	if err != nil {
		return err
	}
	if len(entry) > batchBytes {
		return errTooLarge
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.backlog) < maxEvents && c.bytes+len(entry) <= maxBytes {
		c.backlog = append(c.backlog, entry)
		c.bytes += len(entry)
	} else {
		if c.dropped == 0 {
			c.config.Log.Warn("thymus: the backlog is full, so events are being dropped")
		}
		c.dropped++
	}
	c.startRecovery()
	return nil
}

// Flush waits until the backlog of an outage is delivered or ctx ends, and returns how
// many events are left. Call it before the process exits, since they would be lost.
func (c *Client) Flush(ctx context.Context) int {
	c.courier.mu.Lock()
	recovered := c.courier.recovered
	c.courier.mu.Unlock()
	if recovered != nil {
		select {
		case <-recovered:
		case <-ctx.Done():
		}
	}
	return c.courier.left()
}

func (c *courier) left() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.backlog)
}

func (c *courier) catchUp(ctx context.Context) {
	c.mu.Lock()
	delivered, waits := c.delivered, c.silent && time.Now().Before(c.overdue)
	c.mu.Unlock()
	if waits {
		select {
		case <-delivered:
		case <-time.After(c.config.GateWait):
		case <-ctx.Done():
		}
	}
}

func (c *courier) sendNow(ctx context.Context, r request) (d Decision, _ error) {
	c.mu.Lock()
	silent := c.silent
	c.mu.Unlock()
	// The caller's deadline is no outage, and must not let a call run unchecked.
	if err := ctx.Err(); err != nil {
		return d, err
	}
	if silent {
		return d, ErrUnavailable
	}
	r.within = c.config.GateWait
	err := c.send(ctx, r, &d)
	if isSilence(err) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.silent {
			c.config.Log.WarnContext(ctx, "thymus: the node is not asked again until it is back", "error", err)
		}
		c.silent = true
		c.startRecovery()
	}
	return d, err
}

// isSilence is false for a node that says that it cannot store. That still denies, so it is asked.
func isSilence(err error) bool {
	var refused *RefusedError
	return errors.Is(err, ErrUnavailable) && !errors.As(err, &refused)
}

// startRecovery needs the lock.
func (c *courier) startRecovery() {
	if c.recovered == nil {
		c.recovered = make(chan struct{})
		go func() {
			for back := false; !back; {
				back = c.tryToRecover(context.Background())
			}
		}()
	}
}

func (c *courier) tryToRecover(ctx context.Context) (done bool) {
	time.Sleep(probePause)
	delivered := make(chan struct{})
	defer close(delivered)
	probe := batch{Version: 1, Events: []json.RawMessage{}}
	err := c.send(ctx, request{path: c.base + "/backlog", body: probe, once: true, within: probeWait}, nil)
	if !errors.Is(err, ErrUnavailable) {
		err = c.deliver(ctx, delivered)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.overdue = time.Time{}
	if err != nil && !isSilence(err) {
		c.silent = false
	}
	if c.silent || len(c.backlog) > 0 {
		return false
	}
	close(c.recovered)
	c.recovered = nil
	return true
}

type batch struct {
	Version int               `json:"version"`
	Gather  bool              `json:"gather"`
	Dropped int               `json:"dropped"`
	Events  []json.RawMessage `json:"events"`
}

func (c *courier) deliver(ctx context.Context, delivered chan struct{}) error {
	for gather := true; ; gather = false {
		b, size := c.nextBatch(delivered)
		if len(b.Events) == 0 {
			return nil
		}
		b.Gather = gather
		if err := c.post(ctx, b); err != nil {
			return err
		}
		c.mu.Lock()
		c.backlog = slices.Delete(c.backlog, 0, len(b.Events))
		c.bytes -= size
		c.dropped -= b.Dropped
		c.mu.Unlock()
	}
}

// nextBatch also ends the silence, if there is none.
func (c *courier) nextBatch(delivered chan struct{}) (_ batch, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b := batch{Version: 1, Dropped: c.dropped}
	for _, entry := range c.backlog[:min(len(c.backlog), batchEvents)] {
		if size+len(entry)+len(b.Events) > batchBytes {
			break
		}
		b.Events = append(b.Events, entry)
		size += len(entry)
	}
	c.silent = c.silent && len(b.Events) > 0
	c.delivered, c.overdue = delivered, time.Now().Add(c.config.GateWait)
	return b, size
}

// passing are the refusals that may pass: of the token, and of its rate.
var passing = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}

func (c *courier) post(ctx context.Context, b batch) error {
	var receipt struct {
		Refused   []string
		WouldStop []struct{ Run, Tool, Decision, Rule string } `json:"would_stop"`
	}
	err := c.send(ctx, request{path: c.base + "/backlog", body: b, once: true}, &receipt)
	var refused *RefusedError
	if errors.As(err, &refused) && !errors.Is(err, ErrUnavailable) && !slices.Contains(passing, refused.Status) {
		receipt.Refused, err = []string{fmt.Sprintf("%d at once: %v", len(b.Events), err)}, nil
	}
	for _, why := range receipt.Refused {
		c.config.Log.Warn("thymus: an event of an outage was not recorded", "error", why)
	}
	for _, w := range receipt.WouldStop {
		c.config.Log.Warn("thymus: a rule objects to a call that ran unchecked",
			"run", w.Run, "tool", w.Tool, "rule", w.Rule, "decision", w.Decision)
	}
	return err
}
