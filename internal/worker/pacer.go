package worker

import (
	"context"
	"time"
)

// A Pacer's share of one core is one part in this many.
const (
	busyParts = 20
	idleParts = 2
)

// credit lets a little work after a quiet time go through without a rest.
const credit = time.Second

// A Pacer has work take turns, and rests between them so that all of it together
// stays within a share of one core. It charges the time that work really took,
// so no kind of input is cheap to send and dear to receive.
type Pacer struct {
	busy func() bool
	turn chan struct{}
	free time.Time // when the work so far is paid for; the turn guards it
}

// NewPacer returns a pacer whose share is a half, or a twentieth while busy reports true.
func NewPacer(busy func() bool) *Pacer { return &Pacer{busy: busy, turn: make(chan struct{}, 1)} }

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
	started, parts := time.Now(), time.Duration(idleParts)
	err := work()
	if p.busy() {
		parts = busyParts
	}
	if earliest := started.Add(-credit); p.free.Before(earliest) {
		p.free = earliest
	}
	p.free = p.free.Add(parts * time.Since(started))
	return err
}

// Unpaced is a [Pacer.Do] for work that need not wait.
func Unpaced(_ context.Context, work func() error) error { return work() }
