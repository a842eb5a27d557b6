package thymus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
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

type stage int

const (
	working  stage = iota
	draining       // no step starts
	frozen         // no call starts, even within a step
	shutDown
)

// A step is work that a snapshot does not cut in two: one guarded call, or all that [Client.Step] encloses.
type step struct {
	calls []Call
	// parked is set for a lone call that is done, and whose caller has yet to learn so.
	parked bool
}

// A place is where in a client's work some code runs.
type place struct {
	step   *step
	inCall bool
}

// work is what a client has under way. It is also the key of a context's place.
type work struct {
	// pausing is held from the start of a drain to the end of its snapshot.
	pausing chan struct{}

	mu      sync.Mutex
	changed chan struct{}
	stage   stage
	steps   map[*step]bool
	// earlier has the calls of the last hand-over that have not come up again.
	earlier []Call
	leases  map[string]Lease
}

func newWork() *work {
	return &work{pausing: make(chan struct{}, 1), changed: make(chan struct{}), steps: map[*step]bool{}, leases: map[string]Lease{}}
}

func (w *work) change(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
	close(w.changed)
	w.changed = make(chan struct{})
}

// await calls done under the lock, now and after each change, until it is true.
func (w *work) await(ctx context.Context, done func() bool) error {
	for {
		w.mu.Lock()
		finished, changed := done(), w.changed
		w.mu.Unlock()
		if finished {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// enter joins the step of ctx, or else starts one, which is then the caller's own to end.
// A call is noted in the step, unless it is part of another call.
func (w *work) enter(ctx context.Context, call *Call) (_ context.Context, own *step, refusal error) {
	at, _ := ctx.Value(w).(place)
	err := w.await(ctx, func() bool {
		switch within := w.steps[at.step]; {
		case w.stage == shutDown:
			refusal = ErrShutDown
			return true
		case w.stage == frozen || w.stage == draining && !within:
			return false
		case !within:
			own = new(step)
			w.steps[own] = true
			at = place{step: own}
		}
		if call != nil && !at.inCall {
			w.recall(call)
			at.step.calls = append(at.step.calls, *call)
			at.inCall = true
		}
		return true
	})
	if err != nil {
		return ctx, nil, err
	}
	return context.WithValue(ctx, w, at), own, refusal
}

// recall replaces a call with the same one from the last hand-over, if that has it.
func (w *work) recall(call *Call) {
	if i := slices.IndexFunc(w.earlier, call.same); i >= 0 {
		*call = w.earlier[i]
		w.earlier = slices.Delete(w.earlier, i, i+1)
	}
}

func (w *work) leave(own *step) {
	if own != nil {
		w.change(func() { delete(w.steps, own) })
	}
}

// leaveCall holds a lone call's result back during a pause. The agent's memory
// then surely lacks it, and the hand-over surely has it.
func (w *work) leaveCall(own *step) {
	if own == nil {
		return
	}
	w.change(func() { own.parked = true })
	_ = w.await(context.Background(), func() bool { return w.stage == working || w.stage == shutDown }) // it never ends
	w.leave(own)
}

// pause stops all work, after waiting a while for the steps under way, but for that of ctx.
func (w *work) pause(ctx context.Context, patience time.Duration) (resume func(stage), _ error) {
	select {
	case w.pausing <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	var before stage
	w.change(func() { before, w.stage = w.stage, max(w.stage, draining) })
	at, _ := ctx.Value(w).(place)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// What is not done in time is handed over.
	_ = w.await(ctx, func() bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(w.steps)), func(s *step) bool { return !s.parked && s != at.step })
	})
	w.change(func() { w.stage = max(w.stage, frozen) })
	return func(next stage) {
		w.change(func() { w.stage = max(before, next) })
		<-w.pausing
	}, nil
}

func (w *work) inFlight() []Call {
	w.mu.Lock()
	defer w.mu.Unlock()
	calls := slices.Clone(w.earlier)
	for s := range w.steps {
		calls = append(calls, s.calls...)
	}
	for i, c := range calls {
		calls[i] = Call{Run: c.Run, CallID: c.CallID, Tool: c.Tool, Args: c.Args}
	}
	return calls
}

// maxLeases is how many a snapshot can release. Any more run out by themselves.
const maxLeases = 1000

func (w *work) hold(l Lease) {
	w.change(func() {
		if len(w.leases) >= maxLeases {
			maps.DeleteFunc(w.leases, func(_ string, held Lease) bool { return held.Expires.Before(time.Now()) })
		}
		if len(w.leases) < maxLeases {
			w.leases[l.Key] = l
		}
	})
}

func (w *work) drop(l Lease) {
	w.change(func() {
		if w.leases[l.Key].Token == l.Token {
			delete(w.leases, l.Key)
		}
	})
}

func (w *work) held() []Lease {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.leases))
}
