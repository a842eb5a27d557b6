package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore"
)

const (
	// enforcements has the times of each voucher's latest automatic enforcements.
	enforcements statecore.Table[[]time.Time] = "enforcements"
	// deferred has the capsules that wait for one, by voucher and CID.
	deferred statecore.Table[string] = "deferred"
)

// lastDay keeps times that lie ahead too, so that turning the clock back frees nothing.
func lastDay(times []time.Time) []time.Time {
	return slices.DeleteFunc(times, func(t time.Time) bool { return time.Since(t) >= 24*time.Hour })
}

// spendEnforcement reports whether a capsule may be enforced today, and else has it wait.
func (r *Registry) spendEnforcement(tx *statecore.Tx, c *record, root string) (bool, error) {
	s, _, seatErr := seats.Get(tx.View, c.Remedy)
	times, _, err := enforcements.Get(tx.View, root)
	if err = cmp.Or(err, seatErr); err != nil || c.Counted || s.Enforced {
		return true, err // it puts nothing new at the gate
	}
	if times = lastDay(times); len(times) >= r.policy.DailyEnforcements {
		return false, deferred.Set(tx, pair(root, c.CID), c.CID)
	}
	c.Counted = true
	return true, enforcements.Set(tx, root, append(times, time.Now().UTC()))
}

// Release queues as many waiting capsules as their vouchers may enforce by now.
func (r *Registry) Release(ctx context.Context) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		all, err := enforcements.List(tx.View, "")
		for _, spent := range all {
			err = cmp.Or(err, redate(tx, spent))
			free := max(0, r.policy.DailyEnforcements-len(lastDay(spent.Value)))
			due, pageErr := deferred.Page(tx.View, pair(spent.Key, ""), "", free)
			err = cmp.Or(err, pageErr)
			for _, each := range due {
				err = cmp.Or(err, remove(tx, deferred, each.Key), enqueue(tx, each.Value, true))
			}
		}
		return err
	})
}

// redate counts as of now what was enforced before the clock was put back, so that it waits one day and no more.
func redate(tx *statecore.Tx, spent statecore.Record[[]time.Time]) error {
	now, ahead := time.Now().UTC(), false
	for i, t := range spent.Value {
		if t.After(now) {
			spent.Value[i], ahead = now, true
		}
	}
	if !ahead {
		return nil
	}
	return enforcements.Set(tx, spent.Key, spent.Value)
}

// A storm is a time when an adopted rule stopped many runs at once.
type storm struct {
	// Eased is set while the rule only asks.
	Eased bool `json:"eased,omitempty"`
	// Runs is how many it stopped. An operator who adopts it again has accepted that many.
	Runs int `json:"runs"`
}

func (s storm) reason() string {
	return fmt.Sprintf("it stopped %d runs in a short time, so it now asks instead; adopt it to deny again, or reject it", s.Runs)
}

// storms are by remedy.
const storms statecore.Table[storm] = "storm"

// StormRuns returns how many runs a capsule's rules may stop in a short time.
func (r *Registry) StormRuns(ctx context.Context, cid string) (int, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (int, error) {
		c, err := find(v, cid)
		if err != nil {
			return 0, err
		}
		last, _, err := storms.Get(v, c.Remedy)
		return max(r.policy.StormRuns, 4*last.Runs), err
	})
}

// Ease has a capsule's rules ask instead of deny, until the operator adopts it.
func (r *Registry) Ease(ctx context.Context, cid string, runs int) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		c, err := find(tx.View, cid)
		if err != nil {
			return err
		}
		if last, _, err := storms.Get(tx.View, c.Remedy); err != nil || last.Eased || c.Status != Enforced {
			return err
		}
		now := storm{Eased: true, Runs: runs}
		c.Reason = now.reason()
		return cmp.Or(storms.Set(tx, c.Remedy, now), c.save(tx), r.reseat(tx, c), raise(tx, c, "storm", c.Reason))
	})
}

// Silence takes a stranger's capsule out of shadow, for objecting so often that it fills the ledger.
func (r *Registry) Silence(ctx context.Context, cid string, hits int) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		c, err := lookUp(tx.View, cid)
		if c == nil || c.Status != Shadow || c.Basis != "" {
			return err
		}
		return cmp.Or(remove(tx, waits, cid), r.move(tx, c, Held, fmt.Sprintf("it would have acted %d times since its retest; retest it to see where", hits)))
	})
}

// Warn raises an alert about a capsule, and changes nothing.
func (r *Registry) Warn(ctx context.Context, cid, kind, message string) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		c, err := find(tx.View, cid)
		if err != nil {
			return err
		}
		return raise(tx, c, kind, message)
	})
}

func (r *Registry) endStorm(tx *statecore.Tx, c *record) error {
	last, _, err := storms.Get(tx.View, c.Remedy)
	if !last.Eased {
		return err
	}
	return cmp.Or(storms.Set(tx, c.Remedy, storm{Runs: last.Runs}), r.reseat(tx, c))
}

// reseat installs an enforced capsule's rules afresh, in place of any twin's.
func (r *Registry) reseat(tx *statecore.Tx, c *record) error {
	s, _, err := seats.Get(tx.View, c.Remedy)
	return cmp.Or(err, unseat(tx, c.Remedy, s), r.seat(tx, c))
}

// Suspend puts all adopted rules in shadow, or with on false back as they were.
// Capsules keep their statuses, and go on being retested.
func (r *Registry) Suspend(ctx context.Context, on bool) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		if already, err := tx.Suspended(); already == on || err != nil {
			return err
		}
		alert := Alert{Kind: "suspension", Severity: info, Message: "adopted rules are in force again"}
		if on {
			alert.Severity, alert.Message = warning, "all adopted rules are suspended"
		}
		return cmp.Or(tx.Suspend(on), alerts.Add(tx, alert))
	})
}
