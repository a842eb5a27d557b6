package registry

import (
	"cmp"
	"context"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A shelf has the CIDs of the capsules of one status. Strangers' have shelves
// of their own, so that a flood of them buries nothing that someone vouches for.
type shelf = table.Of[bool]

func shelfFor(status Status, strangers bool) shelf {
	if strangers {
		return shelf("shelf/stranger-" + status)
	}
	return shelf("shelf/" + status)
}

// shelve moves a capsule to the shelf that it now belongs on. A pending one is only passing through.
func (c *record) shelve(tx *statecore.Tx) (err error) {
	to := shelfFor(c.Status, c.Basis == "")
	if to == c.Shelf || c.Status == Pending {
		return nil
	} else if c.Shelf != "" {
		err = c.Shelf.Remove(tx, c.CID)
	}
	c.Shelf = to
	return cmp.Or(err, to.Set(tx, c.CID, true))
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
			shelved, err := shelfFor(status, from.Strangers).Before(v, from.Before, limit+1-len(page))
			for _, each := range shelved {
				if len(page) == limit {
					next = &Bookmark{from.Strangers, each.Seq + 1}
					return nil
				}
				c, err := lookUp(v, each.Key)
				if err != nil {
					return err
				} else if c != nil {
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
		vouched, vouchedErr := shelfFor(status, false).CountUpTo(v, limit)
		strangers, err := shelfFor(status, true).CountUpTo(v, limit-vouched)
		return vouched + strangers, cmp.Or(err, vouchedErr)
	})
}
