package upkeep

import (
	"context"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

const (
	roomPause = time.Minute
	// sweepEvery is the time between two sweeps of expired objects.
	sweepEvery = 24 * time.Hour

	roomFile = snapstore.Folder + "/room.json"
)

// A roomNote spares each pass the work of those before it. One that is lost is worked out again.
type roomNote struct {
	statecore.Usage
	Sweep trustedTime `json:"sweep"`
}

func (k *Keeper) room() worker.Worker {
	return worker.Worker{Name: "the bound", Wake: worker.Always, Pause: roomPause, Work: func(ctx context.Context) error {
		return k.keepWithinBound(ctx, time.Now())
	}}
}

func (k *Keeper) keepWithinBound(ctx context.Context, wall time.Time) error {
	k.retaining.Lock()
	defer k.retaining.Unlock()
	bound, err := statecore.Read(ctx, k.store, statecore.View.Bound)
	if err != nil || bound.ResultBytes == 0 {
		return err
	}
	var last roomNote
	if disk.ReadJSON(k.store.Files(), roomFile, &last) != nil {
		last = roomNote{Sweep: trustedTime{Believed: wall, Wall: wall}}
	}
	next := last
	next.Usage, err = statecore.Read(ctx, k.store, func(v statecore.View) (statecore.Usage, error) { return v.UsageSince(last.Usage) })
	if err != nil {
		return err
	}
	if next.Bytes > bound.ResultBytes {
		if _, next.Usage, err = k.store.ApplyBound(ctx, bound, false); err != nil {
			return err
		}
	}
	if wall.Sub(last.Sweep.Wall).Abs() >= sweepEvery {
		// As for retention, a clock that has jumped ahead is believed only gradually.
		next.Sweep, _ = last.Sweep.advance(wall, usualGap)
		now := slices.MinFunc([]time.Time{next.Sweep.Believed, wall}, time.Time.Compare)
		if _, err := k.store.SweepExpired(ctx, now, false); err != nil {
			return err
		}
	}
	if next == last && k.store.Files().Has(roomFile) {
		return nil
	}
	return disk.WriteJSON(k.store.Files(), roomFile, next)
}

// A Bounded is what setting a bound has erased, or in a dry run would.
type Bounded struct {
	statecore.Bound
	// Results and Expired count payloads.
	Results int64 `json:"results_erased"`
	Expired int64 `json:"expired_erased"`
	// UsedBytes is what the results take that are left, and not spared.
	UsedBytes int64 `json:"used_bytes"`
	DryRun    bool  `json:"dry_run,omitempty"`
}

// Bound sets one, and applies it by the clock, which the operator vouches for.
func (k *Keeper) Bound(ctx context.Context, bound statecore.Bound, dryRun bool) (b Bounded, _ error) {
	k.retaining.Lock()
	defer k.retaining.Unlock()
	b = Bounded{Bound: bound, DryRun: dryRun}
	if !dryRun {
		if err := k.store.Update(ctx, func(tx *statecore.Tx) error { return tx.SetBound(bound) }); err != nil {
			return b, err
		}
	}
	if bound.ResultBytes <= 0 {
		return b, nil
	}
	results, left, err := k.store.ApplyBound(ctx, bound, dryRun)
	if err != nil {
		return b, err
	}
	expired, err := k.store.SweepExpired(ctx, time.Now(), dryRun)
	b.Results, b.Expired, b.UsedBytes = results.Count, expired.Count, left.Bytes
	return b, err
}
