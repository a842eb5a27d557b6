package worker

import (
	"context"
	"time"
)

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
