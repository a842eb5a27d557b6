package worker_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
)

// The bubble's clock is not the machine's, so this measures no speed.
func TestPacerKeepsAllWorkWithinItsShare(t *testing.T) {
	for busy, share := range map[bool]time.Duration{false: 50 * time.Second, true: 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Second)
			defer cancel()
			p := worker.NewSyncPacer(func() bool { return busy })
			var worked time.Duration
			var callers sync.WaitGroup
			for _, cost := range []time.Duration{time.Millisecond, 20 * time.Millisecond, 100 * time.Millisecond} {
				callers.Go(func() {
					for ctx.Err() == nil && p.Do(ctx, func() error { time.Sleep(cost); worked += cost; return nil }) == nil {
						continue
					}
				})
			}
			callers.Wait()
			if worked < share || worked > share+time.Second {
				t.Errorf("busy %t: worked for %s of 100s", busy, worked)
			}
		})
	}
}
