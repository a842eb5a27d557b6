package statecore

import (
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
	for err := range ledger.Rows(v.r, `SELECT ns, seq, lower(hex(hash)) FROM heads WHERE ?1 IN ('', ns) ORDER BY ns`, []any{ns}, &h.Namespace, &h.Seq, &h.Hash) {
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
