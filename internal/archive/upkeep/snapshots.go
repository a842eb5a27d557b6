package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/thymus-network/thymus/internal/archive/replica"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

const (
	usualSchedule = time.Hour
	usualScrub    = 24 * time.Hour
	usualPush     = time.Minute
	usualScrubMiB = 8
	// violationRest keeps an agent that is stuck on a rule from filling the disk.
	violationRest = time.Minute
	// A part counts as at least smallestRead bytes, as it costs a seek.
	smallestRead = 16 << 10
)

func (k *Keeper) snapshotWorkers() []worker.Worker {
	changed := func() <-chan struct{} { return k.store.Changed("") }
	takePending := func(ctx context.Context) error { return k.store.Snapshots().TakePending(ctx, "", ledger.End) }
	workers := []worker.Worker{{Name: "pending snapshots", Wake: changed, Pause: time.Second, Work: takePending}}
	if !k.policy.IgnoreViolations {
		workers = append(workers, worker.Worker{
			Name: "snapshots of violations", Wake: changed, Pause: 200 * time.Millisecond, Work: k.snapshotViolations(),
		})
	}
	if every := cmp.Or(k.policy.Every, usualSchedule); every != snapshot.Never {
		workers = append(workers, worker.Worker{Name: "scheduled snapshots", Wake: worker.Always, Pause: min(every/10, time.Minute),
			Work: func(ctx context.Context) error {
				return k.store.Snapshots().TakeChanged(ctx, snapshot.Scheduled, every)
			}})
	}
	if every := cmp.Or(k.policy.ScrubEvery, usualScrub); every != snapshot.Never {
		scrub := func(ctx context.Context) error { return k.scrubWhenDue(ctx, every) }
		workers = append(workers, worker.Worker{Name: "scrub snapshots", Wake: worker.Always, Work: scrub})
	}
	if every := cmp.Or(k.policy.PushEvery, usualPush); every != snapshot.Never {
		for _, m := range k.policy.Mirrors {
			workers = append(workers, k.pushing(m, every))
		}
	}
	return workers
}

func (k *Keeper) snapshotViolations() func(context.Context) error {
	var last time.Time
	return func(ctx context.Context) error {
		if !last.IsZero() && !worker.Sleep(ctx, violationRest-time.Since(last)) {
			return nil
		}
		taken, err := k.store.Snapshots().TakeViolated(ctx)
		if taken > 0 {
			last = time.Now()
		}
		return err
	}
}

// scrubWhenDue goes by a time in a file, so that a node which restarts often neither skips the work nor repeats it.
func (k *Keeper) scrubWhenDue(ctx context.Context, every time.Duration) error {
	const stamp = snapstore.Folder + "/scrubbed"
	var last time.Time
	if disk.ReadJSON(k.store.Files(), stamp, &last) == nil && !worker.Sleep(ctx, every-max(time.Since(last), 0)) {
		return nil
	}
	perSecond := min(cmp.Or(k.policy.ScrubMiB, usualScrubMiB), 1<<10) << 20
	limiter := rate.NewLimiter(rate.Limit(perSecond), 1<<20)
	_, err := k.CheckSnapshots(ctx, func(bytes int) (err error) {
		for bytes = max(bytes, smallestRead); bytes > 0 && err == nil; bytes -= limiter.Burst() {
			err = limiter.WaitN(ctx, min(bytes, limiter.Burst()))
		}
		return err
	})
	if err != nil {
		return err
	}
	return disk.WriteJSON(k.store.Files(), stamp, time.Now().UTC())
}

// CheckSnapshots is [snapstore.Store.Check], with a warning of what had to be healed.
func (k *Keeper) CheckSnapshots(ctx context.Context, pace func(bytes int) error, mirrors ...snapshot.Mirror) (snapshot.Checkup, error) {
	c, err := k.store.Snapshots().Check(ctx, pace, mirrors...)
	k.meters.checked(c, err)
	if len(c.Healed) > 0 {
		message := fmt.Sprintf("parts of snapshots were healed from a mirror, %d in all; check the disk. %s: %s",
			len(c.Healed), c.Healed[0].Part, c.Healed[0].Reason)
		err = errors.Join(err, k.warn(ctx, "snapshot", message))
	}
	return c, err
}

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
