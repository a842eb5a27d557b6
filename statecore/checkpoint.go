package statecore

import (
	"fmt"
	"iter"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// A Checkpoint is where a ledger's chains ended at one moment. A hash covers all
// before it, so a copy kept elsewhere fixes the whole history up to then.
type Checkpoint struct {
	Ledger string        `json:"ledger"`
	Heads  []ledger.Head `json:"heads"`
}

// Checkpoint returns the head of one namespace, or of all if ns is empty.
func (v View) Checkpoint(ns string) (Checkpoint, error) {
	heads, err := v.db.Heads(ns)
	if err == nil && ns != "" && len(heads) == 0 {
		err = noNamespace(ns)
	}
	return Checkpoint{Ledger: v.db.ID(), Heads: heads}, err
}

func noNamespace(ns string) error { return ledger.NotFound("namespace %.80q", ns) }

// EntriesSince yields the entries of all namespaces that came after a checkpoint
// of this ledger, in the order that they were written.
func (v View) EntriesSince(earlier Checkpoint) iter.Seq2[chain.Entry, error] {
	var after int64
	for _, h := range earlier.Heads {
		stamp, err := v.db.Stamp(h.Namespace, h.Seq)
		if err != nil {
			return func(yield func(chain.Entry, error) bool) { yield(chain.Entry{}, err) }
		}
		after = max(after, stamp.Position)
	}
	return v.db.EntriesAfter(after)
}

// VerifyAgainst is [View.Verify], and also checks that the ledger has only grown
// since a checkpoint.
func (v View) VerifyAgainst(ns string, earlier Checkpoint) (Verification, error) {
	result, err := v.verify(ns)
	if err != nil {
		return result, err
	}
	err = result.compare(v.db.ID(), ns, earlier, func(h ledger.Head) (int64, bool, error) {
		last, err := v.db.HeadUpTo(h.Namespace, ledger.End)
		if err != nil {
			return 0, false, err
		}
		holds, err := v.db.Holds(h)
		return last.Seq, holds, err
	})
	if err != nil {
		return result, err
	}
	return result, result.found(ns)
}

// A headCheck returns where a head's namespace ends now, and whether it has passed through that head.
type headCheck func(ledger.Head) (last int64, holds bool, _ error)

// compare holds a ledger to an earlier checkpoint.
func (r *Verification) compare(ledgerID, ns string, earlier Checkpoint, check headCheck) error {
	if earlier.Ledger != ledgerID {
		const format = "the checkpoint is of ledger %.40q and this is %.40q: it was replaced, or is another node's"
		r.Add(Break{Reason: fmt.Sprintf(format, earlier.Ledger, ledgerID)})
		return nil
	}
	for _, h := range earlier.Heads {
		if ns != "" && h.Namespace != ns {
			continue
		}
		last, holds, err := check(h)
		switch {
		case err != nil:
			return err
		case last == 0:
			r.Add(Break{h.Namespace, 1, fmt.Sprint("the namespace was removed: at the checkpoint it went up to entry ", h.Seq)})
		case last < h.Seq:
			r.Add(Break{h.Namespace, last + 1, fmt.Sprint("the chain was cut off here: at the checkpoint it went up to entry ", h.Seq)})
		case !holds:
			r.Add(Break{h.Namespace, h.Seq, "it is not the entry in the checkpoint: the chain was rewritten at or before it"})
		}
	}
	return nil
}
