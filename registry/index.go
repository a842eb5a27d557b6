package registry

import (
	"context"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A statusIndex has the CIDs of the capsules of one status. Strangers' have indexes
// of their own, so that a flood of them buries nothing that someone vouches for.
type statusIndex = table.Of[bool]

func indexFor(status Status, strangers bool) statusIndex {
	if strangers {
		return statusIndex("shelf/stranger-" + status)
	}
	return statusIndex("shelf/" + status)
}

// reindex lists a capsule under its present status. A pending one is only passing through.
func (c *record) reindex(tx *statecore.Tx) error {
	to := indexFor(c.Status, c.Basis == "")
	if to == c.Index || c.Status == Pending {
		return nil
	}
	if c.Index != "" {
		if err := c.Index.Remove(tx, c.CID); err != nil {
			return err
		}
	}
	c.Index = to
	return to.Set(tx, c.CID, true)
}

// A Bookmark is a place among the capsules of one status. The zero value is the start.
type Bookmark struct {
	Strangers bool
	Before    int64
}

// WithStatus returns up to limit capsules of any status but pending: first those
// that someone vouches for, then strangers', each with the latest first. If there
// are more, it says where to go on.
func (r *Registry) WithStatus(ctx context.Context, status Status, from Bookmark, limit int) (page []Entry, next *Bookmark, _ error) {
	err := r.store.View(ctx, func(v statecore.View) error {
		for ; ; from = (Bookmark{Strangers: true}) {
			listed, err := indexFor(status, from.Strangers).Before(v, from.Before, limit+1-len(page))
			for _, each := range listed {
				if len(page) == limit {
					next = &Bookmark{from.Strangers, each.Seq + 1}
					return nil
				}
				c, err := lookUp(v, each.Key)
				if err != nil {
					return err
				}
				if c != nil {
					page = append(page, c.Entry)
				}
			}
			if from.Strangers || err != nil {
				return err
			}
		}
	})
	return page, next, err
}

// Count counts the capsules that [Registry.WithStatus] lists, and stops at limit.
func (r *Registry) Count(ctx context.Context, status Status, limit int) (int, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (int, error) {
		vouched, err := indexFor(status, false).CountUpTo(v, limit)
		if err != nil {
			return 0, err
		}
		strangers, err := indexFor(status, true).CountUpTo(v, limit-vouched)
		return vouched + strangers, err
	})
}

// A Census counts what is in the registry. The zero value has counted nothing yet.
type Census struct {
	capsules, offers table.Census
	lanes            [len(lanes)]table.Census
}

// Update costs only what has changed since the last one.
func (c *Census) Update(v statecore.View) error {
	if err := records.Count(v, &c.capsules, "status"); err != nil {
		return err
	}
	for lane, queue := range lanes {
		if err := queue.Count(v, &c.lanes[lane], "none"); err != nil {
			return err
		}
	}
	return offers.Count(v, &c.offers, "ours")
}

func (c *Census) Capsules(s Status) int { return c.capsules.Counts[string(s)] }

func (c *Census) Queued(l Lane) int { return c.lanes[l].Counts[""] }

// Offered counts the documents that entered a network here, and those that came from peers.
func (c *Census) Offered() (published, received int) {
	return c.offers.Counts["1"], c.offers.Counts[""]
}
