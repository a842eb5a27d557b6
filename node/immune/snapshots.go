package immune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/time/rate"

	"github.com/thymus-network/thymus/internal/replica"
	"github.com/thymus-network/thymus/internal/worker"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// SnapshotSettings say when snapshots are taken, checked and copied. The zero value has the defaults.
type SnapshotSettings struct {
	// Every is the schedule, ScrubEvery the time between two checks of everything,
	// and PushEvery that between two pushes. [Never] turns one off.
	Every, ScrubEvery, PushEvery time.Duration
	// ScrubMiB is how much the scrubber reads in a second.
	ScrubMiB int
	// IgnoreViolations takes none for a violation, unless its rule is critical.
	IgnoreViolations bool
	// Environment and Mirrors are those of [statecore.SnapshotSettings]. Mirrors are also pushed to.
	Environment []string
	Mirrors     []snapshot.Mirror
}

// Never is the period of work that is turned off.
const Never time.Duration = -1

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

// Mirrors returns those that the node pushes to.
func (s *System) Mirrors() []snapshot.Mirror { return s.settings.Snapshots.Mirrors }

func (s *System) snapshotWorkers() []worker.Worker {
	settings := s.settings.Snapshots
	changed := func() <-chan struct{} { return s.Store.Changed("") }
	workers := []worker.Worker{{Name: "owed snapshots", Wake: changed, Pause: time.Second, Work: s.Store.TakeOwedSnapshots}}
	if !settings.IgnoreViolations {
		workers = append(workers, worker.Worker{Name: "snapshots of violations", Wake: changed, Pause: followPause, Work: s.snapshotViolations()})
	}
	if every := cmp.Or(settings.Every, usualSchedule); every != Never {
		workers = append(workers, worker.Worker{Name: "scheduled snapshots", Wake: worker.Always, Pause: min(every/10, time.Minute),
			Work: func(ctx context.Context) error { return s.Store.SnapshotChanged(ctx, snapshot.Scheduled, every) }})
	}
	if every := cmp.Or(settings.ScrubEvery, usualScrub); every != Never {
		workers = append(workers, worker.Worker{Name: "scrub snapshots", Wake: worker.Always, Work: func(ctx context.Context) error { return s.scrubWhenDue(ctx, every) }})
	}
	for _, m := range settings.Mirrors {
		if every := cmp.Or(settings.PushEvery, usualPush); every != Never {
			workers = append(workers, s.pushing(m, every))
		}
	}
	return workers
}

func (s *System) snapshotViolations() func(context.Context) error {
	var last time.Time
	return func(ctx context.Context) error {
		if !last.IsZero() && !worker.Sleep(ctx, violationRest-time.Since(last)) {
			return nil
		}
		taken, err := s.Store.SnapshotViolated(ctx)
		if taken > 0 {
			last = time.Now()
		}
		return err
	}
}

// scrubWhenDue goes by a file's time, so that a node which restarts often neither skips the work nor repeats it.
func (s *System) scrubWhenDue(ctx context.Context, every time.Duration) error {
	stamp := filepath.Join(s.Store.Dir(), statecore.VaultFolder, "scrubbed")
	if info, err := os.Stat(stamp); err == nil && !worker.Sleep(ctx, every-max(time.Since(info.ModTime()), 0)) {
		return nil
	}
	perSecond := min(cmp.Or(s.settings.Snapshots.ScrubMiB, usualScrubMiB), 1<<10) << 20
	limiter := rate.NewLimiter(rate.Limit(perSecond), 1<<20)
	_, err := s.CheckSnapshots(ctx, func(bytes int) (err error) {
		for bytes = max(bytes, smallestRead); bytes > 0 && err == nil; bytes -= limiter.Burst() {
			err = limiter.WaitN(ctx, min(bytes, limiter.Burst()))
		}
		return err
	})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(stamp), 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(stamp, []byte(time.Now().UTC().Format(time.RFC3339)+"\n"), 0o600)
}

// CheckSnapshots is [statecore.Store.CheckSnapshots], with a warning of what had to be healed.
func (s *System) CheckSnapshots(ctx context.Context, pace func(bytes int) error, mirrors ...snapshot.Mirror) (snapshot.Checkup, error) {
	c, err := s.Store.CheckSnapshots(ctx, pace, mirrors...)
	if s.meters.checked(c, err); len(c.Healed) > 0 {
		err = errors.Join(err, s.warn(ctx, fmt.Sprintf("parts of snapshots were healed from a mirror, %d in all; check the disk. %s: %s", len(c.Healed), c.Healed[0].Part, c.Healed[0].Reason)))
	}
	return c, err
}

func (s *System) warn(ctx context.Context, message string) error {
	return s.Store.Update(ctx, func(tx *statecore.Tx) error { return registry.Warn(tx, "snapshot", message) })
}

// pushing warns once each time that a mirror stops taking pushes.
func (s *System) pushing(to snapshot.Mirror, every time.Duration) worker.Worker {
	var failing bool
	return worker.Worker{Name: "push", Wake: worker.Always, Pause: every, Work: func(ctx context.Context) error {
		_, err := s.push(ctx, to, false)
		if err != nil && !failing && ctx.Err() == nil {
			err = errors.Join(err, s.warn(ctx, err.Error()))
		}
		failing = err != nil
		return err
	}}
}

func (s *System) push(ctx context.Context, to snapshot.Mirror, all bool) (replica.Pushed, error) {
	turn, _ := s.pushes.LoadOrStore(to.String(), make(chan struct{}, 1))
	select {
	case turn.(chan struct{}) <- struct{}{}:
		defer func() { <-turn.(chan struct{}) }()
	case <-ctx.Done():
		return replica.Pushed{}, ctx.Err()
	}
	pushed, err := replica.Push(ctx, s.Store, to, all, s.SignCheckpoint)
	s.meters.pushes.WithLabelValues(resultOf(err)).Inc()
	return pushed, err
}

// Push sends each of some mirrors what it lacks of the ledger and the snapshots or, with all, everything again.
func (s *System) Push(ctx context.Context, all bool, mirrors ...snapshot.Mirror) (sent []replica.Pushed, err error) {
	for _, m := range mirrors {
		pushed, failed := s.push(ctx, m, all)
		sent, err = append(sent, pushed), errors.Join(err, failed)
	}
	return sent, err
}

// WindDown is a node's last work, once it has stopped serving and [System.Run] has ended.
func (s *System) WindDown(ctx context.Context) error {
	err := errors.Join(s.Store.TakeOwedSnapshots(ctx), s.Store.SnapshotChanged(ctx, snapshot.Shutdown, 0))
	if s.settings.Snapshots.PushEvery == Never {
		return err
	}
	_, pushErr := s.Push(ctx, false, s.Mirrors()...)
	return errors.Join(err, pushErr)
}
