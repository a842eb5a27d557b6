package thymus

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// A stage is how far a client has gone in stopping its work.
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
