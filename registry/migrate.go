package registry

import (
	"context"
	"slices"

	"github.com/thymus-network/thymus/statecore"
)

// markOwn completes the records of an earlier release, which knew a capsule for the node's own only while
// it was a draft or published. The history of those two indexes still tells.
func (r *Registry) markOwn(ctx context.Context) error {
	if r.ownMarked.Load() {
		return nil
	}
	cids, err := statecore.Read(ctx, r.store, unmarkedOwn)
	if err != nil {
		return err
	}
	for _, cid := range cids {
		err := r.store.Update(ctx, func(tx *statecore.Tx) error {
			c, err := lookUp(tx.View, cid)
			if c == nil || err != nil {
				return err
			}
			c.Own = true
			return c.save(tx)
		})
		if err != nil {
			return err
		}
	}
	r.ownMarked.Store(true)
	return nil
}

func unmarkedOwn(v statecore.View) (unmarked []string, _ error) {
	indexes := []statusIndex{indexFor(Draft, false), indexFor(Draft, true), indexFor(Published, false), indexFor(Published, true)}
	var cids []string
	for _, index := range indexes {
		listed, err := v.Ledger().KeysEver(string(index))
		if err != nil {
			return nil, err
		}
		cids = append(cids, listed...)
	}
	slices.Sort(cids)
	own, err := lookUpAll(v, slices.Compact(cids))
	for _, c := range own {
		if !c.Own && !c.Status.isOwn() {
			unmarked = append(unmarked, c.CID)
		}
	}
	return unmarked, err
}
