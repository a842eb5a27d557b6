package immune

import (
	"cmp"
	"context"
	"fmt"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// waivers holds the local events that one capsule may stop without that
// counting against it. They go by ledger entry, which no erasure renumbers.
const waivers table.Of[waiver] = "waiver"

type waiver struct {
	Rule string `json:"rule"`
}

func waiverKey(cid string, h capsule.Hit) string {
	return fmt.Sprintf("%s/%s/%d", cid, h.Namespace, h.Seq)
}

// Waive sets or withdraws the waivers of some of a capsule's hits, as each
// one's Waived says. They take effect at its next retest.
func (s *System) Waive(ctx context.Context, cid string, hits ...capsule.Hit) error {
	return s.Store.Update(ctx, func(tx *statecore.Tx) (err error) {
		for _, h := range hits {
			if h.Waived {
				err = cmp.Or(err, waivers.Set(tx, waiverKey(cid, h), waiver{h.Rule}))
			} else if err == nil {
				_, err = waivers.Delete(tx, waiverKey(cid, h))
			}
		}
		return err
	})
}
