package registry

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

const (
	// enforcements has the times of each voucher's latest automatic enforcements.
	enforcements table.Of[[]time.Time] = "enforcements"
	// deferred has the capsules that wait for one, by voucher and CID.
	deferred table.Of[string] = "deferred"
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
	times = lastDay(times)
	if len(times) >= r.policy.DailyEnforcements {
		return false, deferred.Set(tx, pair(root, c.CID), c.CID)
	}
	c.Counted = true
	return true, enforcements.Set(tx, root, append(times, time.Now().UTC()))
}

// release queues as many waiting capsules as their vouchers may enforce by now.
func (r *Registry) release(ctx context.Context) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		all, err := enforcements.List(tx.View, "")
		for _, spent := range all {
			err = cmp.Or(err, redate(tx, spent))
			free := max(0, r.policy.DailyEnforcements-len(lastDay(spent.Value)))
			due, pageErr := deferred.Page(tx.View, pair(spent.Key, ""), "", free)
			err = cmp.Or(err, pageErr)
			for _, each := range due {
				err = cmp.Or(err, deferred.Remove(tx, each.Key), enqueue(tx, each.Value, true))
			}
		}
		return err
	})
}

// redate counts as of now what was enforced before the clock was put back, so that it waits one day and no more.
func redate(tx *statecore.Tx, spent table.Record[[]time.Time]) error {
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
