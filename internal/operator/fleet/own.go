package fleet

import (
	"context"
	"errors"
	"slices"

	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// keepUp has this node enforce those of its own capsules that were promoted, or that correct one which it enforces.
func (d *Desk) keepUp(ctx context.Context, cids ...string) error {
	promoted, err := statecore.Read(ctx, d.Store, func(v statecore.View) ([]string, error) {
		return table.Values(submissions.List(v, ""))
	})
	if err != nil {
		return err
	}
	for _, cid := range cids {
		earlier, err := d.enforcedBefore(ctx, cid)
		if err == nil && (len(earlier) > 0 || slices.Contains(promoted, cid)) {
			err = d.adoptOwn(ctx, cid, earlier)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// enforcedBefore returns the earlier versions of a capsule that are at the gate.
func (d *Desk) enforcedBefore(ctx context.Context, cid string) (earlier []string, _ error) {
	c, err := d.Registry.Get(ctx, cid)
	for err == nil && c.Supersedes != "" {
		c, err = d.Registry.Get(ctx, c.Supersedes)
		if err == nil && c.Status == registry.Enforced && c.Publisher == d.ID() {
			earlier = append(earlier, c.CID)
		}
	}
	if errors.Is(err, statecore.ErrNotFound) {
		return earlier, nil
	}
	return earlier, err
}

// adoptOwn leaves a capsule that is unfit here as it is, and its earlier versions in force. The members decide for themselves.
func (d *Desk) adoptOwn(ctx context.Context, cid string, earlier []string) error {
	if _, _, err := d.Retest(ctx, cid); err != nil {
		return err
	}
	_, err := d.Registry.Adopt(ctx, cid, false)
	if errors.Is(err, registry.ErrUnfit) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, old := range earlier {
		if _, err := d.Registry.Retire(ctx, old, cid); err != nil {
			return err
		}
	}
	return nil
}
