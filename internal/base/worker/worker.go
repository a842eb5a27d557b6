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
