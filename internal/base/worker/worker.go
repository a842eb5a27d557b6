// Package worker runs background work that is driven by stored state.
package worker

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// How long a worker waits after a failure: the first time, and at most.
const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 30 * time.Second
)

// A Worker looks for work at its start, and again whenever something changes.
type Worker struct {
	Name string
	// Wake returns a channel that is closed at the next change.
	Wake func() <-chan struct{}
	Work func(context.Context) error
	// Pause, if set, is the least rest between two turns. The worker then also
	// rests four times as long as it worked, so that it cannot crowd out the gate.
	Pause time.Duration
	// Lag, if set, is a wait after a change, so that work which cannot wait has the processor first.
	Lag time.Duration
}

// Always is the Wake of a worker that works after every pause.
func Always() <-chan struct{} {
	awake := make(chan struct{})
	close(awake)
	return awake
}

// Run works until ctx ends. It logs a failure and tries again, ever more slowly.
func (w Worker) Run(ctx context.Context, log *slog.Logger) {
	for retry := firstRetry; ctx.Err() == nil; {
		changed := w.Wake()
		started := time.Now()
		if err := w.Work(ctx); err != nil {
			if ctx.Err() == nil {
				log.Error("background work failed", "work", w.Name, "error", err, "retry_in", retry)
			}
			Sleep(ctx, retry)
			retry = min(2*retry, lastRetry)
			continue
		}
		retry = firstRetry
		if w.Pause > 0 {
			Sleep(ctx, max(w.Pause, 4*time.Since(started)))
		}
		select {
		case <-changed:
			if w.Lag > 0 {
				Sleep(ctx, w.Lag)
			}
		case <-ctx.Done():
		}
	}
}

// RunAll runs workers side by side, and returns when ctx has ended and they have.
func RunAll(ctx context.Context, log *slog.Logger, workers ...Worker) {
	var running sync.WaitGroup
	for _, w := range workers {
		running.Go(func() { w.Run(ctx, log) })
	}
	running.Wait()
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Await calls next until it has something, and again at each change.
func Await[T any](ctx context.Context, wake func() <-chan struct{}, next func(context.Context) ([]T, error)) ([]T, error) {
	for {
		changed := wake()
		if some, err := next(ctx); len(some) > 0 || err != nil {
			return some, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Shares are one part in so many of one core.
const (
	idleShare     = 2 // for any work, while no agent needs the processor
	syncShare     = 20
	strangerShare = 50
)

// credit lets a little work after a quiet time go through without a rest.
const credit = time.Second

// A Pacer has work take turns, and rests between them so that all of it together
// stays within a share of one core. It charges the time that work really took,
// so no kind of input is cheap to send and dear to receive.
type Pacer struct {
	busy  func() bool
	share time.Duration
	turn  chan struct{}
	free  time.Time // when the work so far is paid for; the turn guards it
}

// NewPacer returns a pacer for taking in strangers' documents, or for retesting them.
// busy reports whether agents are at work.
func NewPacer(busy func() bool) *Pacer {
	return &Pacer{busy: busy, share: strangerShare, turn: make(chan struct{}, 1)}
}

// NewSyncPacer returns one for comparing with peers and serving them.
func NewSyncPacer(busy func() bool) *Pacer {
	return &Pacer{busy: busy, share: syncShare, turn: make(chan struct{}, 1)}
}

// Do waits for a turn, first come first served, and does work. Only the wait ends with ctx.
func (p *Pacer) Do(ctx context.Context, work func() error) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if rest := time.Until(p.free); rest > 0 && !Sleep(ctx, rest) {
		return ctx.Err()
	}
	started := time.Now()
	err := work()
	share := time.Duration(idleShare)
	if p.busy() {
		share = p.share
	}
	if earliest := started.Add(-credit); p.free.Before(earliest) {
		p.free = earliest
	}
	p.free = p.free.Add(share * time.Since(started))
	return err
}

// Unpaced is a [Pacer.Do] for work that need not wait.
func Unpaced(_ context.Context, work func() error) error { return work() }
