package registry

import (
	"context"
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/registry/peerbook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// Strangers share a quota of disk in each network. A document is charged to the peer
// that brought it, and refunded when the operator blocks that peer or decides on the
// capsule. Nothing that a stranger can bring about is refunded: the ledger keeps
// every byte, so a flood could otherwise grow it without end.
const (
	// usages are by network.
	usages table.Of[usage] = "strangers-usage"
	// debts are the bytes charged to a peer, by peer and network. A file is the peer with no name.
	debts table.Of[int64] = "strangers-debt"
	// charges are by CID, peer and network.
	charges table.Of[charge] = "strangers-charge"
	// brought has the capsules that were new here when a peer brought them, by peer and CID.
	brought table.Of[string] = "strangers-brought"
	// evictions has, for each blocked peer whose capsules are being rejected, the last that is done.
	evictions table.Of[string] = "strangers-eviction"
	// reopened changes when a network that was full has room again.
	reopened table.Of[bool] = "strangers-reopened"
)

// A usage is the disk that strangers have taken in one network.
type usage struct {
	Bytes int64 `json:"bytes"`
	// Heaviest is the peer that has brought the most.
	Heaviest string `json:"heaviest,omitempty"`
}

// A charge is what one peer's copies of a capsule have cost in one network.
type charge struct {
	Peer    string `json:"peer,omitempty"`
	Network string `json:"network,omitempty"`
	Bytes   int64  `json:"bytes"`
}

// footprint is about what a document comes to take in the ledger: a capsule is
// also there as an entry, a report and rules.
func footprint(d capsule.Document) int64 {
	size := int64(len(d.Envelope()))
	if _, isCapsule := d.(*capsule.Sealed); isCapsule {
		return 4*size + 8<<10
	}
	return 2*size + 2<<10
}

func (r *Registry) full(u usage) bool { return u.Bytes >= r.policy.StrangerBytes }

// noteCharge records a stranger's capsule that is about to be admitted, so that it can be refunded.
func noteCharge(tx *statecore.Tx, from source, s *capsule.Sealed) error {
	known, err := records.Has(tx.View, s.CID)
	if err != nil {
		return err
	}
	if !known && from.peer != "" {
		if err := brought.Set(tx, pair(from.peer, s.CID), s.CID); err != nil {
			return err
		}
	}
	key := pair(s.CID, pair(from.peer, from.network))
	earlier, _, err := charges.Get(tx.View, key)
	if err != nil {
		return err
	}
	return charges.Set(tx, key, charge{Peer: from.peer, Network: from.network, Bytes: earlier.Bytes + footprint(s)})
}

// spend adds to a peer's debt and to its network's usage, and tells the operator if that is now full.
func (r *Registry) spend(tx *statecore.Tx, from source, used usage, bytes int64) error {
	debt, _, err := debts.Get(tx.View, pair(from.peer, from.network))
	if err != nil {
		return err
	}
	most, _, err := debts.Get(tx.View, pair(used.Heaviest, from.network))
	if err != nil {
		return err
	}
	debt += bytes
	used.Bytes += bytes
	if debt > most {
		used.Heaviest = from.peer
	}
	if err := debts.Set(tx, pair(from.peer, from.network), debt); err != nil {
		return err
	}
	if err := usages.Set(tx, from.network, used); err != nil {
		return err
	}
	if !r.full(used) {
		return nil
	}
	message := fmt.Sprintf("strangers have used their %d MiB of disk, so no more of theirs is kept; trusted keys are not affected. "+
		"To make room, reject their capsules", r.policy.StrangerBytes>>20)
	if used.Heaviest != "" {
		message += ", or block the peer that brought the most: thymus peer block " + used.Heaviest
	}
	return alerts.Warn(tx, "quota", message)
}

// refund gives back a charge, as far as its peer still owes it.
func (r *Registry) refund(tx *statecore.Tx, c charge) error {
	key := pair(c.Peer, c.Network)
	debt, owes, err := debts.Get(tx.View, key)
	if !owes || err != nil {
		return err
	}
	bytes := min(c.Bytes, debt)
	if bytes == debt {
		err = debts.Remove(tx, key)
	} else {
		err = debts.Set(tx, key, debt-bytes)
	}
	if err != nil {
		return err
	}

	used, _, err := usages.Get(tx.View, c.Network)
	if err != nil {
		return err
	}
	wasFull := r.full(used)
	used.Bytes -= bytes
	if wasFull && !r.full(used) {
		if err := reopened.Set(tx, c.Network, true); err != nil {
			return err
		}
	}
	return usages.Set(tx, c.Network, used)
}

func (r *Registry) refundCapsule(tx *statecore.Tx, cid string) error {
	all, err := charges.List(tx.View, pair(cid, ""))
	if err != nil {
		return err
	}
	for _, each := range all {
		if err := r.refund(tx, each.Value); err != nil {
			return err
		}
		if err := charges.Remove(tx, each.Key); err != nil {
			return err
		}
	}
	return nil
}

func blockedDebts(v statecore.View) (owed []charge, _ error) {
	peers, err := peerbook.List(v)
	if err != nil {
		return nil, err
	}
	for _, p := range peers {
		if !p.Blocked {
			continue
		}
		prefix := pair(p.Addr, "")
		all, err := debts.List(v, prefix)
		if err != nil {
			return nil, err
		}
		for _, debt := range all {
			owed = append(owed, charge{Peer: p.Addr, Network: strings.TrimPrefix(debt.Key, prefix), Bytes: debt.Value})
		}
	}
	return owed, nil
}

// blocksAreDue reports whether a block has yet to take its whole effect.
func blocksAreDue(v statecore.View) (bool, error) {
	owed, err := blockedDebts(v)
	if len(owed) > 0 || err != nil {
		return true, err
	}
	underWay, err := evictions.CountUpTo(v, 1)
	return underWay > 0, err
}

// sweepBlocked refunds at once all that blocked peers were charged, and rejects a few
// of the capsules that they brought. It reports whether there was anything to do.
func (r *Registry) sweepBlocked(ctx context.Context) (bool, error) {
	if due, err := statecore.Read(ctx, r.store, blocksAreDue); !due || err != nil {
		return false, err
	}
	return true, r.store.Update(ctx, func(tx *statecore.Tx) error {
		owed, err := blockedDebts(tx.View)
		if err != nil {
			return err
		}
		for _, debt := range owed {
			if err := r.refund(tx, debt); err != nil {
				return err
			}
			if err := evictions.Set(tx, debt.Peer, ""); err != nil {
				return err
			}
		}
		due, err := evictions.Page(tx.View, "", "", 1)
		if len(due) == 0 || err != nil {
			return err
		}
		return advance(tx, evictions, brought, due[0], r.evict)
	})
}

// evict frees what else a blocked peer's capsule holds: its rules in shadow, and its place
// in the queue. The verdict is not the operator's, so trust or a retest can bring it back.
func (r *Registry) evict(tx *statecore.Tx, peer, cid string) error {
	if err := brought.Remove(tx, pair(peer, cid)); err != nil {
		return err
	}
	if err := r.refundCapsule(tx, cid); err != nil {
		return err
	}
	c, err := find(tx.View, cid)
	if err != nil || !c.automatic() {
		return err
	}
	if by, err := r.vouch(tx.View, &c.Entry); by.basis != "" || err != nil {
		return err
	}
	if err := lanes[Strangers].Remove(tx, cid); err != nil {
		return err
	}
	if err := waits.Remove(tx, cid); err != nil {
		return err
	}
	// A retest that is under way must not undo this.
	if c.Retest.Began, err = head(tx.View); err != nil {
		return err
	}
	return r.move(tx, c, Rejected, "the peer that brought it was blocked")
}
