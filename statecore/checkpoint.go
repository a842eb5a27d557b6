package statecore

import (
	"cmp"
	"encoding/hex"
	"fmt"

	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// A Checkpoint is where a ledger's chains ended at one moment. A hash covers all
// before it, so a copy kept elsewhere fixes the whole history up to then.
type Checkpoint struct {
	Ledger string `json:"ledger"`
	Heads  []Head `json:"heads"`
}

// A Head is the latest entry of a namespace.
type Head struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
	Hash      string `json:"hash"`
}

// Checkpoint returns the head of one namespace, or of all if ns is empty.
func (v View) Checkpoint(ns string) (Checkpoint, error) {
	c := Checkpoint{Ledger: v.store.db.ID, Heads: []Head{}}
	var h Head
	for err := range ledger.Rows(v.reader, `SELECT ns, seq, lower(hex(hash)) FROM heads WHERE ?1 IN ('', ns) ORDER BY ns`, []any{ns}, &h.Namespace, &h.Seq, &h.Hash) {
		if err != nil {
			return c, err
		}
		c.Heads = append(c.Heads, h)
	}
	if ns != "" && len(c.Heads) == 0 {
		return c, noNamespace(ns)
	}
	return c, nil
}

func noNamespace(ns string) error { return fmt.Errorf("namespace %.80q: %w", ns, ErrNotFound) }

// VerifyAgainst is [View.Verify], and also checks that the ledger has only grown
// since a checkpoint.
func (v View) VerifyAgainst(ns string, earlier Checkpoint) (Verification, error) {
	result, err := v.verify(ns)
	if err != nil {
		return result, err
	}
	err = result.compare(v.store.db.ID, ns, earlier, func(h Head) (last int64, hash []byte, err error) {
		_, err = ledger.Get(v.reader, `SELECT coalesce(CAST(max(seq) AS INTEGER), 0), (SELECT hash FROM entries WHERE ns = ?1 AND seq = ?2)
			FROM entries WHERE ns = ?1`, []any{h.Namespace, h.Seq}, &last, &hash)
		return last, hash, err
	})
	return result, cmp.Or(err, result.found(ns))
}

// compare holds a ledger to an earlier checkpoint. For a head, now returns where
// its namespace ends, and the hash of the entry in its place.
func (r *Verification) compare(ledgerID, ns string, earlier Checkpoint, now func(Head) (last int64, hash []byte, err error)) error {
	if earlier.Ledger != ledgerID {
		r.Add(Break{Reason: fmt.Sprintf("the checkpoint is of ledger %.40q and this is %.40q: it was replaced, or is another node's", earlier.Ledger, ledgerID)})
		return nil
	}
	for _, h := range earlier.Heads {
		if ns != "" && h.Namespace != ns {
			continue
		}
		switch last, hash, err := now(h); {
		case err != nil:
			return err
		case last == 0:
			r.Add(Break{h.Namespace, 1, fmt.Sprint("the namespace was removed: at the checkpoint it went up to entry ", h.Seq)})
		case last < h.Seq:
			r.Add(Break{h.Namespace, last + 1, fmt.Sprint("the chain was cut off here: at the checkpoint it went up to entry ", h.Seq)})
		case hex.EncodeToString(hash) != h.Hash:
			r.Add(Break{h.Namespace, h.Seq, "it is not the entry in the checkpoint: the chain was rewritten at or before it"})
		}
	}
	return nil
}

// Holds reports whether a chain has passed through a head. If so, what was
// derived from the ledger up to there was derived from this one.
func (v View) Holds(h Head) (bool, error) {
	var hash string
	_, err := ledger.Get(v.reader, `SELECT lower(hex(hash)) FROM entries WHERE ns = ? AND seq = ?`, []any{h.Namespace, h.Seq}, &hash)
	return hash == h.Hash, err
}
