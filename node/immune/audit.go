package immune

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/worker"
	"github.com/thymus-network/thymus/statecore"
)

// SignCheckpoint dates a statement about the ledger, and signs it as the publisher.
func (s *System) SignCheckpoint(statement capsule.Statement) (*capsule.Checkpoint, error) {
	statement.Time = time.Now().UTC().Truncate(time.Second)
	return capsule.SignCheckpoint(statement, s.key())
}

// Retention is applied ten times within the shortest limit, but at least daily.
// Any oftener would cost the gate, as each erasure rewrites the file.
const (
	retentionPasses = 10
	retentionPause  = time.Second
	retentionLatest = 24 * time.Hour
)

// retention applies the limits at the node's start and whenever it is due. It
// also finishes an erasure that a crash or a long read cut short.
func (s *System) retention(clock func() time.Time) worker.Worker {
	var last time.Time
	return worker.Worker{
		Name: "retention", Pause: retentionPause, Wake: worker.Always, // payloads grow old even if nothing changes
		Work: func(ctx context.Context) error {
			limits, err := statecore.Read(ctx, s.Store, statecore.View.Retentions)
			if err != nil {
				return err
			}
			period := retentionLatest
			for _, limit := range limits {
				period = min(period, limit.Keep()/retentionPasses)
			}
			// By the wall clock, which counts a suspend, and may have been put back.
			if now := clock().Round(0); now.Sub(last).Abs() >= period {
				if _, err := s.Store.ApplyRetention(ctx, now); err != nil {
					return err
				}
				last = now
			}
			return s.Store.Scrub(ctx)
		},
	}
}
