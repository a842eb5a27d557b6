package upkeep

import (
	"context"
	"errors"
	"time"

	"github.com/thymus-network/thymus/internal/archive/replica"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// Mirrors returns those that the node pushes to.
func (k *Keeper) Mirrors() []snapshot.Mirror { return k.policy.Mirrors }

// pushing warns once each time that a mirror stops taking pushes.
func (k *Keeper) pushing(to snapshot.Mirror, every time.Duration) worker.Worker {
	var failing bool
	return worker.Worker{Name: "push", Wake: worker.Always, Pause: every, Work: func(ctx context.Context) error {
		_, err := k.push(ctx, to, false)
		if err != nil && !failing && ctx.Err() == nil {
			err = errors.Join(err, k.warn(ctx, "snapshot", err.Error()))
		}
		failing = err != nil
		return err
	}}
}

func (k *Keeper) push(ctx context.Context, to snapshot.Mirror, all bool) (replica.Pushed, error) {
	turn, _ := k.pushes.LoadOrStore(to.String(), make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		defer func() { <-turn.(chan struct{}) }()
	case <-ctx.Done():
		return replica.Pushed{}, ctx.Err()
	}
	pushed, err := replica.Push(ctx, k.store, to, all, k.SignCheckpoint)
	k.meters.pushes.WithLabelValues(resultOf(err)).Inc()
	return pushed, err
}

// Push sends each of some mirrors what it lacks of the ledger and the snapshots or, with all, everything again.
func (k *Keeper) Push(ctx context.Context, all bool, mirrors ...snapshot.Mirror) (sent []replica.Pushed, err error) {
	for _, m := range mirrors {
		pushed, failed := k.push(ctx, m, all)
		sent = append(sent, pushed)
		err = errors.Join(err, failed)
	}
	return sent, err
}
