package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Lane is a queue of retests, oldest first.
type Lane int

// The lanes. The strangers' is bounded by their share of the disk.
const (
	Priority Lane = iota // what someone vouches for, and what the operator hands in
	Strangers
)

// lanes hold, for each capsule to be retested, the ledger's head when that was
// asked for. A retest clears only what came before it began, so a request made
// meanwhile is not lost.
var lanes = [...]table.Of[int64]{Priority: "retest", Strangers: "retest-stranger"}

// waits holds the capsules whose verdict time may change.
const waits table.Of[wait] = "wait"

// A wait is for more history in scope, or for a release that reads the capsule.
type wait struct {
	Scope   []rules.Match `json:"scope,omitempty"`
	InScope int           `json:"in_scope,omitempty"`
	// Lacks is how many more events in scope it takes before the capsule could pass.
	Lacks   int  `json:"lacks,omitempty"`
	Version int  `json:"version,omitempty"`
	Dialect int  `json:"dialect,omitempty"`
	Trusted bool `json:"trusted,omitempty"`
}

func enqueue(tx *statecore.Tx, cid string, priority bool) error {
	lane := lanes[Strangers]
	if priority {
		lane = lanes[Priority]
	}
	asked, err := head(tx.View)
	if err != nil {
		return err
	}
	return lane.Set(tx, cid, asked)
}

type Job struct {
	Sealed  *capsule.Sealed
	Trusted bool
	// MinEvents is how many events in scope make a test, for the caller to set.
	MinEvents int

	began int64
	wait  wait
}

// Queued returns the CIDs of the next few capsules in a lane.
func (r *Registry) Queued(ctx context.Context, lane Lane) ([]string, error) {
	const few = 16
	next, err := upNext(ctx, r.store, lanes[lane], &r.done[lane], few)
	cids := make([]string, len(next))
	for i, each := range next {
		cids[i] = each.Key
	}
	return cids, err
}

type queuedKey struct{}

// TrackQueued returns a context under which a change that queues a retest or a sweep sets queued,
// until [Registry.Settled] is next asked. Documents that are taken or imported do not set it:
// they come in batches, and a later one may revoke what an earlier one has brought.
func TrackQueued(ctx context.Context) (_ context.Context, queued *atomic.Bool) {
	queued = new(atomic.Bool)
	return context.WithValue(ctx, queuedKey{}, queued), queued
}

// write commits a change, and notes for [TrackQueued] whether it has queued anything.
func (r *Registry) write(ctx context.Context, change func(*statecore.Tx) error) error {
	queued, tracked := ctx.Value(queuedKey{}).(*atomic.Bool)
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		before, err := head(tx.View)
		if err != nil {
			return err
		}
		if err := change(tx); err != nil || !tracked {
			return err
		}
		for _, queue := range []string{string(lanes[Priority]), string(lanes[Strangers]), string(sweeps)} {
			added, err := table.Of[any](queue).Since(tx.View, before, 1)
			if err != nil {
				return err
			}
			if len(added) > 0 {
				queued.Store(true)
			}
		}
		return nil
	})
}

// Settled reports whether all that has priority has been done.
func (r *Registry) Settled(ctx context.Context) (bool, error) {
	if queued, tracked := ctx.Value(queuedKey{}).(*atomic.Bool); tracked {
		queued.Store(false)
	}
	// Sweeps fill the lane, so they are looked at first.
	if sweeping, err := upNext(ctx, r.store, sweeps, &r.swept, 1); len(sweeping) > 0 || err != nil {
		return false, err
	}
	queued, err := r.Queued(ctx, Priority)
	return len(queued) == 0, err
}

// Begin starts a retest against the history in v. [Registry.Conclude] ends it.
func (r *Registry) Begin(v statecore.View, cid string) (job Job, _ error) {
	c, err := find(v, cid)
	if err != nil {
		return job, err
	}
	envelope, err := c.envelope(v)
	if err != nil {
		return job, err
	}
	if job.Sealed, err = r.open(envelope); errors.Is(err, capsule.ErrInvalid) {
		// It was valid when it was stored; the retest will say what is wrong now.
		job.Sealed = &capsule.Sealed{
			Signed:  capsule.Signed{CID: c.CID, Bytes: envelope},
			Capsule: capsule.Capsule{Title: c.Title, Publisher: c.Publisher},
		}
	}
	by, err := r.vouch(v, &c.Entry)
	if err != nil {
		return job, err
	}
	job.Trusted = by.basis != ""
	job.wait = wait{Version: job.Sealed.Capsule.Version, Dialect: job.Sealed.Capsule.Dialect, Trusted: job.Trusted}
	for _, rule := range job.Sealed.Capsule.Repair {
		job.wait.Scope = append(job.wait.Scope, rule.Match)
	}
	if job.wait.InScope, err = job.wait.count(v); err != nil {
		return job, err
	}
	job.began, err = head(v)
	return job, err
}

// open verifies and compiles a capsule, unless these very bytes have just come in.
func (r *Registry) open(envelope []byte) (*capsule.Sealed, error) {
	if s := r.newest.Swap(nil); s != nil && bytes.Equal(s.Bytes, envelope) {
		return s, nil
	}
	return capsule.Open(envelope)
}

func (j Job) dequeue(tx *statecore.Tx) error {
	for _, lane := range lanes {
		asked, queued, err := lane.Get(tx.View, j.Sealed.CID)
		if queued && asked < j.began {
			err = lane.Remove(tx, j.Sealed.CID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// await has a capsule retested when its verdict may have changed. For a
// stranger's with no rules in shadow, that would change nothing.
func (j Job) await(tx *statecore.Tx, c *record, tally *capsule.Tolerance) error {
	// One that is enforced untested may turn out autoimmune at any event.
	if tally != nil && c.Status != Enforced {
		j.wait.Lacks = max(0, j.MinEvents-tally.Events)
	}
	installed, _, err := installations.Get(tx.View, c.RepairID)
	if err != nil {
		return err
	}
	inUse := c.Standby != "" || installed.CID == c.CID
	if c.automatic() && (c.Verdict == capsule.Unsupported || c.Verdict == capsule.Untested && inUse) {
		return waits.Set(tx, c.CID, j.wait)
	}
	return waits.Remove(tx, c.CID)
}

func (w wait) count(v statecore.View) (int, error) {
	scope, err := v.Scope(w.Scope...)
	if err != nil {
		return 0, err
	}
	return v.CountInScope(scope)
}

// eagerUntil is how many events in scope each bring a new retest. Past it, the
// history must grow by a quarter, so that the total cost stays linear.
const eagerUntil = 50

// over reports whether the wait has ended. counts remembers scopes from one wait to the next.
func (w wait) over(v statecore.View, counts map[string]int, regardless bool) (_ bool, err error) {
	if w.Scope == nil {
		return w.Version <= capsule.Version && w.Dialect <= rules.Dialect, nil
	}
	scope := fmt.Sprintf("%q", w.Scope)
	now, counted := counts[scope]
	if !counted {
		now, err = w.count(v)
		counts[scope] = now
	}
	return regardless || now >= w.InScope+max(1, w.Lacks) && (w.InScope < eagerUntil || 4*now >= 5*w.InScope), err
}

// Requeue queues the untested capsules whose scope has new history, and the
// unsupported ones that this release reads. With regardless it queues all the
// untested, for when outcomes or aliases have changed, and the held ones whose hits have other outcomes by now.
func (r *Registry) Requeue(ctx context.Context, regardless bool) error {
	due, err := statecore.Read(ctx, r.store, func(v statecore.View) (due []table.Record[wait], _ error) {
		waiting, err := waits.List(v, "")
		counts := map[string]int{}
		for _, w := range waiting {
			over, err := w.Value.over(v, counts, regardless)
			if err != nil {
				return nil, err
			}
			if over {
				due = append(due, w)
			}
		}
		if err != nil || !regardless {
			return due, err
		}
		held, err := relabelled(v)
		return append(due, held...), err
	})
	if err != nil {
		return err
	}
	for some := range slices.Chunk(due, sweptTogether) {
		err := r.write(ctx, func(tx *statecore.Tx) error {
			for _, w := range some {
				if err := waits.Remove(tx, w.Key); err != nil {
					return err
				}
				if err := enqueue(tx, w.Key, w.Value.Trusted); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// heldReconsidered is how many of the latest held capsules a change of outcomes is checked against, and as many again of strangers'.
const heldReconsidered = 100

// relabelled returns the held capsules whose reports give some run an outcome that it no longer has.
func relabelled(v statecore.View) (due []table.Record[wait], _ error) {
	for _, strangers := range []bool{false, true} {
		held, err := indexFor(Held, strangers).Before(v, 0, heldReconsidered)
		if err != nil {
			return nil, err
		}
		for _, c := range held {
			report, _, err := reports.Get(v, c.Key)
			if err != nil {
				return nil, err
			}
			changed, err := Relabelled(v, &report)
			if err != nil {
				return nil, err
			}
			if changed {
				due = append(due, table.Record[wait]{Key: c.Key, Value: wait{Trusted: !strangers}})
			}
		}
	}
	return due, nil
}

// Relabelled reports whether a run that a retest has hit has had its outcome changed since.
func Relabelled(v statecore.View, report *capsule.Report) (bool, error) {
	if report == nil || report.Tolerance == nil {
		return false, nil
	}
	var last capsule.Hit
	for _, h := range report.Tolerance.Hits {
		if h.Run == last.Run && h.Namespace == last.Namespace {
			continue
		}
		last = h
		if now, err := v.Ledger().Outcome(h.Namespace, h.Run); err != nil || now != h.Outcome {
			return err == nil, err
		}
	}
	return false, nil
}
