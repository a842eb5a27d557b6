package upkeep

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

// Retention is applied ten times within the shortest limit, but at least daily.
// Any oftener would cost the gate, as each erasure rewrites the file.
const (
	retentionPasses = 10
	retentionPause  = time.Second
	retentionLatest = 24 * time.Hour
	// usualGap is the time between two passes that is believed under any limit. It has room for a late daily one.
	usualGap = 36 * time.Hour
	// justWritten covers the entries that a process writes as it starts, under the same clock.
	justWritten = 10 * time.Minute
)

// retention applies the limits whenever they are due, and finishes erasures.
func (k *Keeper) retention(wall func() time.Time) worker.Worker {
	var clock waryClock
	started, finish := time.Now(), k.finishErasures()
	return worker.Worker{
		Name: "retention", Pause: retentionPause, Wake: worker.Always, // payloads grow old even if nothing changes
		Work: func(ctx context.Context) error {
			if _, err := k.retainIfDue(ctx, clock.now(wall(), time.Since(started))); err != nil {
				return err
			}
			return finish(ctx)
		},
	}
}

// ApplyDueRetention does a node's work of retention where none is running. Unless a
// pass is due, it costs one query and, if there is a limit, reading one small file.
func (k *Keeper) ApplyDueRetention(ctx context.Context) error {
	erased, err := k.retainIfDue(ctx, time.Now())
	if err != nil || erased.Count == 0 {
		return err
	}
	return k.purgeOrWarn(ctx, erased)
}

// Retain sets a limit, and erases what is past it by the clock, which the operator vouches for.
// A dry run does neither, and says what would be erased.
func (k *Keeper) Retain(ctx context.Context, limit statecore.Retention, dryRun bool) (Erased, error) {
	k.retaining.Lock()
	defer k.retaining.Unlock()
	now := time.Now().UTC()
	if !dryRun {
		if err := k.store.Update(ctx, func(tx *statecore.Tx) error { return tx.Retain(limit) }); err != nil {
			return Erased{}, err
		}
		c := k.loadCalendar()
		c[limit.Namespace] = trustedTime{Believed: now, Wall: now}
		if err := disk.WriteJSON(k.store.Files(), calendarFile, c); err != nil {
			return Erased{}, err
		}
	}
	erased, err := k.store.ApplyCutoffs(ctx, dryRun, statecore.Cutoff{Retention: limit, Now: now})
	if err != nil || erased.Count == 0 {
		return Erased{Erased: erased}, err
	}
	return k.followUp(ctx, erased)
}

func (k *Keeper) retainIfDue(ctx context.Context, wall time.Time) (none statecore.Erased, _ error) {
	k.retaining.Lock()
	defer k.retaining.Unlock()
	limits, err := statecore.Read(ctx, k.store, statecore.View.Retentions)
	if err != nil || len(limits) == 0 {
		return none, err
	}
	last := k.loadCalendar()
	if !isDue(limits, last, wall) {
		return none, nil
	}

	next := calendar{}
	var cutoffs []statecore.Cutoff
	for _, limit := range limits {
		r, err := k.catchUp(ctx, limit, last, wall)
		if err != nil {
			return none, err
		}
		next[limit.Namespace] = r
		now := slices.MinFunc([]time.Time{r.Believed, wall}, time.Time.Compare)
		cutoffs = append(cutoffs, statecore.Cutoff{Retention: limit, Now: now})
	}
	erased, err := k.store.ApplyCutoffs(ctx, false, cutoffs...)
	if err != nil {
		return erased, err
	}
	return erased, disk.WriteJSON(k.store.Files(), calendarFile, next)
}

func isDue(limits []statecore.Retention, last calendar, wall time.Time) bool {
	for _, limit := range limits {
		// A clock that is behind what has been believed has nothing more to erase.
		r, known := last[limit.Namespace]
		if !known || wall.After(r.Believed) && wall.Sub(r.Wall).Abs() >= min(retentionLatest, limit.Keep()/retentionPasses) {
			return true
		}
	}
	return false
}

// catchUp brings a namespace's trustedTime up to a wall time, and warns if it is left far behind.
func (k *Keeper) catchUp(ctx context.Context, limit statecore.Retention, last calendar, wall time.Time) (trustedTime, error) {
	r, known := last[limit.Namespace]
	if !known {
		written, err := k.lastSignOfLife(ctx, wall)
		if err != nil {
			return r, err
		}
		r = trustedTime{Believed: written, Wall: written}
	}
	r, doubted := r.advance(wall, max(usualGap, limit.Keep()/retentionPasses))
	if doubted < max(usualGap, limit.Keep()/2) {
		return r, nil
	}
	message := fmt.Sprintf("the clock has moved on by %d days since retention last ran in namespace %s, "+
		"so it will catch up only gradually; if the clock is right, set the limit again with thymus audit retain",
		doubted/(24*time.Hour), limit.Namespace)
	return r, k.warn(ctx, "retention", message)
}

// lastSignOfLife stands in for the time of a pass of which there is no note.
func (k *Keeper) lastSignOfLife(ctx context.Context, wall time.Time) (time.Time, error) {
	return statecore.Read(ctx, k.store, func(v statecore.View) (time.Time, error) {
		written, err := v.Ledger().LastWrittenBefore(wall.Add(-justWritten))
		if written.IsZero() {
			return wall, err
		}
		return written, err
	})
}

// A trustedTime is the time by which one namespace's retention goes. It outlasts the
// process, because a clock can as well be wrong from the start, where a [waryClock] sees no jump.
type trustedTime struct {
	// Believed is the time of the last pass, and Wall what the clock said then.
	Believed time.Time `json:"believed"`
	Wall     time.Time `json:"wall"`
}

// advance returns the trustedTime for a pass at a later wall time.
//
// A gap of up to usual is believed. A longer one is either time switched off or a
// wrong clock, and nothing here can tell which. So it is made up for only as further
// time passes, and a wrong clock costs at most as much again as it has stood.
func (r trustedTime) advance(wall time.Time, usual time.Duration) (next trustedTime, doubted time.Duration) {
	if wall.Before(r.Wall) {
		r.Wall = r.Believed // the clock has been put back
	}
	gap, behind := wall.Sub(r.Wall), r.Wall.Sub(r.Believed)
	switch {
	case gap < 0:
		return r, 0
	case gap <= usual:
		return trustedTime{r.Believed.Add(gap + min(gap, behind)), wall}, 0
	}
	// Without this, a store that is opened only now and then would never be believed.
	credit := min(gap, behind)
	return trustedTime{r.Believed.Add(credit), wall}, gap - credit
}

// A calendar has the trusted times by namespace. It is kept outside the ledger, or each pass would add an entry.
type calendar map[string]trustedTime

const calendarFile = snapstore.Folder + "/retention.json"

// loadCalendar returns an empty one in place of one that cannot be read. The ledger's own dates then stand in.
func (k *Keeper) loadCalendar() calendar {
	var c calendar
	if disk.ReadJSON(k.store.Files(), calendarFile, &c) != nil || c == nil {
		return calendar{}
	}
	return c
}

const (
	// jumpGrace is how long a jump ahead must stand before it is believed.
	jumpGrace = time.Hour
	// jumpSize is the least that counts as a jump.
	jumpSize = time.Minute
)

// A waryClock is for what cannot be undone. It follows the wall clock back at
// once, but ahead only after a while, in which a wrong clock may be put right.
// A suspend looks the same as a jump.
type waryClock struct {
	// Each is when the process started, by the wall clock at some time since.
	believed, doubted time.Time
	doubtedSince      time.Duration
}

// now takes the wall clock, and how long the process has been running.
func (c *waryClock) now(wall time.Time, running time.Duration) time.Time {
	start := wall.Round(0).Add(-running)
	switch {
	case c.believed.IsZero() || start.Sub(c.believed) < jumpSize:
		c.believed, c.doubted = start, time.Time{}
	case c.doubted.IsZero():
		c.doubted, c.doubtedSince = start, running
	case c.doubted.Sub(start) >= jumpSize: // it was put partly right
		c.doubted = start
	case running-c.doubtedSince >= jumpGrace:
		c.believed, c.doubted = c.doubted, time.Time{}
	}
	return c.believed.Add(running)
}
