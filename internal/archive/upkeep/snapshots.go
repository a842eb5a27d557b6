package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/time/rate"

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
	for _, m := range k.policy.Mirrors {
		if every := cmp.Or(k.policy.PushEvery, usualPush); every != snapshot.Never {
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

// scrubWhenDue goes by a file's time, so that a node which restarts often neither skips the work nor repeats it.
func (k *Keeper) scrubWhenDue(ctx context.Context, every time.Duration) error {
	stamp := filepath.Join(k.store.Dir(), snapstore.Folder, "scrubbed")
	if info, err := os.Stat(stamp); err == nil && !worker.Sleep(ctx, every-max(time.Since(info.ModTime()), 0)) {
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
	return disk.PutJSON(stamp, time.Now().UTC())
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
