package thymus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"sync"
	"syscall"
	"time"
)

// A Trigger is why a snapshot was taken.
type Trigger string

// The triggers.
const (
	Scheduled       Trigger = "scheduled"
	PreAction       Trigger = "pre-action"
	AnomalyDetected Trigger = "anomaly-detected"
	ManualOverride  Trigger = "manual-override"
	Shutdown        Trigger = "shutdown"
)

// A Version has hashes of what an agent is made of.
type Version struct {
	Code   string `json:"code,omitempty"`
	Model  string `json:"model,omitempty"`
	Prompt string `json:"prompt,omitempty"`
}

// A Handover is what an agent needs to go on after a restart. The client adds the calls in flight.
type Handover struct {
	WorkingMemory  any `json:"working_memory,omitempty"`
	MemoryPointers any `json:"memory_pointers,omitempty"`
	// Environment is cut down by the node to the variables that it allows.
	Environment map[string]string `json:"environment,omitempty"`
	Version     Version           `json:"-"`
}

// A Snapshot is the node's receipt for one.
type Snapshot struct {
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Position int64     `json:"position"`
	// Dropped has the variables that were kept out, and Released the leases' keys.
	Dropped  []string `json:"dropped"`
	Released []string `json:"released"`
}

// A Call was in flight at a hand-over. From Status on, it is the ledger's word as of the resumption.
type Call struct {
	Run    string          `json:"run"`
	CallID string          `json:"call_id"`
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args,omitempty"`

	Status   string `json:"status,omitempty"` // ok, error, pending, held, stopped or unknown
	Finished bool   `json:"finished,omitempty"`
	// Uncertain is set if it may or may not have had its effect.
	Uncertain bool            `json:"uncertain,omitempty"`
	Result    json.RawMessage `json:"result,omitempty"`
	Error     string          `json:"error,omitempty"`
}

func (c *Call) same(other Call) bool {
	return c.Tool == other.Tool && reflect.DeepEqual(argsOf(*c), argsOf(other))
}

func argsOf(c Call) (args any) {
	decoder := json.NewDecoder(bytes.NewReader(c.Args))
	decoder.UseNumber()
	_ = decoder.Decode(&args) // what is absent is nil
	return args
}

// Step does a task that [Client.Quiesce] waits for as a whole. Put a guarded call
// in one with the change that it makes to the agent's memory, so that no
// hand-over has one without the other.
func (c *Client) Step(ctx context.Context, task func(context.Context) error) error {
	ctx, own, err := c.work.enter(ctx, nil)
	if err != nil {
		return err
	}
	defer c.work.leave(own)
	return task(ctx)
}

// Snapshot takes one now, of the agent's objects and a hand-over. Config.Agent must be set.
func (c *Client) Snapshot(ctx context.Context, why Trigger, h Handover) (Snapshot, error) {
	return c.snapshot(ctx, why, func() Handover { return h }, nil)
}

func (c *Client) snapshot(ctx context.Context, why Trigger, handover func() Handover, release []Lease) (s Snapshot, err error) {
	// The calls are listed first, so that one which ends meanwhile is in the list or the memory.
	var sent struct {
		Handover
		InFlight []Call `json:"in_flight,omitempty"`
	}
	sent.InFlight = c.work.inFlight()
	sent.Handover = handover()
	body := map[string]any{"agent": c.config.Agent, "trigger": why, "handover": sent, "release": release}
	if sent.Version != (Version{}) {
		body["version"] = sent.Version
	}
	err = c.send(ctx, request{path: c.base + "/snapshots", body: body}, &s)
	return s, err
}

// Quiesce holds back new guarded calls and steps, waits up to Config.DrainWait
// for those under way, takes a snapshot with what handover then returns, and goes on.
func (c *Client) Quiesce(ctx context.Context, why Trigger, handover func() Handover) (Snapshot, error) {
	resume, err := c.work.pause(ctx, c.config.DrainWait)
	if err != nil {
		return Snapshot{}, err
	}
	defer resume(working)
	return c.snapshot(ctx, why, handover, nil)
}

// Shutdown is a last [Client.Quiesce], which also releases the client's leases.
// Guarded calls and steps then fail with [ErrShutDown].
func (c *Client) Shutdown(ctx context.Context, handover func() Handover) (Snapshot, error) {
	resume, err := c.work.pause(ctx, c.config.DrainWait)
	if err != nil {
		return Snapshot{}, err
	}
	defer resume(shutDown)
	return c.snapshot(ctx, Shutdown, handover, c.work.held())
}

// ShutdownOnSignal has SIGINT and SIGTERM shut the client down and end the process:
// with 0, or with 1 if there was no snapshot. A second signal ends it at once.
// Defer stop, which also keeps main from returning in the middle of a shutdown.
func (c *Client) ShutdownOnSignal(handover func() Handover) (stop func()) {
	signals, stopped := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer close(stopped)
		if _, signalled := <-signals; !signalled {
			return
		}
		signal.Stop(signals)
		// The pause never ends, so that nothing happens between the snapshot and the exit.
		ctx := context.Background()
		_, _ = c.work.pause(ctx, c.config.DrainWait) // only the end of ctx could fail it
		if _, err := c.snapshot(ctx, Shutdown, handover, c.work.held()); err != nil {
			c.config.Log.Error("thymus: there is no final snapshot", "error", err)
			os.Exit(1)
		}
		os.Exit(0)
	}()
	return sync.OnceFunc(func() {
		signal.Stop(signals)
		close(signals)
		<-stopped
	})
}

// A Resumption is an agent's last hand-over.
type Resumption struct {
	Handover
	Snapshot string
	Trigger  Trigger
	Time     time.Time
	InFlight []Call
}

// Resume fetches the agent's last hand-over, and decodes its working memory into
// memory, unless that is nil. It fails with [ErrNotFound] on a first start.
//
// A call that was in flight and went ahead is then not made again. The first guarded
// call with its tool and arguments gets its recorded result, or a [NotRepeatedError].
func (c *Client) Resume(ctx context.Context, memory any) (Resumption, error) {
	var answer struct {
		Snapshot string
		Trigger  Trigger
		Time     time.Time
		Version  Version
		Handover struct {
			Handover
			InFlight []Call `json:"in_flight"`
		}
	}
	h := &answer.Handover
	h.WorkingMemory = memory
	if err := c.send(ctx, request{path: c.base + "/handover?agent=" + url.QueryEscape(c.config.Agent)}, &answer); err != nil {
		return Resumption{}, err
	}
	c.work.change(func() {
		c.work.earlier = slices.DeleteFunc(slices.Clone(h.InFlight), func(call Call) bool { return !call.Finished && !call.Uncertain })
	})
	h.Version = answer.Version
	return Resumption{h.Handover, answer.Snapshot, answer.Trigger, answer.Time, h.InFlight}, nil
}

// ErrShutDown is the error of work that would start after [Client.Shutdown].
var ErrShutDown = errors.New("thymus: the client has shut down")

// A NotRepeatedError is a call from before a restart that failed, or may have had its effect.
// Making it once more runs it.
type NotRepeatedError struct{ Call }

func (e *NotRepeatedError) Error() string {
	if e.Uncertain || e.Call.Error == "" {
		return "This call was made before a restart, and may have had its effect. Check before you repeat it."
	}
	return "This call was made before a restart, and failed: " + e.Call.Error
}

// replay gives a call from before a restart its answer.
func (c *Client) replay(call Call, result any) error {
	if call.Status != "ok" || len(call.Result) > 0 && c.decode(call.Result, result) != nil {
		return &NotRepeatedError{call}
	}
	return nil
}
