package upkeep

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/internal/worker"
	"github.com/thymus-network/thymus/statecore"
)

// Retention is applied ten times within the shortest limit, but at least daily.
// Any oftener would cost the gate, as each erasure rewrites the file.
const (
	retentionPasses = 10
	retentionPause  = time.Second
	retentionLatest = 24 * time.Hour
)

// retention applies the limits at the node's start and whenever it is due. It
// also finishes an erasure that a crash or a long read cut short.
func (k *Keeper) retention(wall func() time.Time) worker.Worker {
	var last time.Time
	var clock waryClock
	started := time.Now()
	return worker.Worker{
		Name: "retention", Pause: retentionPause, Wake: worker.Always, // payloads grow old even if nothing changes
		Work: func(ctx context.Context) error {
			limits, err := statecore.Read(ctx, k.store, statecore.View.Retentions)
			if err != nil {
				return err
			}
			period := retentionLatest
			for _, limit := range limits {
				period = min(period, limit.Keep()/retentionPasses)
			}
			if now := clock.now(wall(), time.Since(started)); now.Sub(last).Abs() >= period {
				if _, err := k.store.ApplyRetention(ctx, now); err != nil {
					return err
				}
				last = now
			}
			return k.store.Scrub(ctx)
		},
	}
}
