package statecore

import "github.com/thymus-network/thymus/statecore/internal/ledger"

// Holds reports whether a chain has passed through a head. If so, what was
// derived from the ledger up to there was derived from this one.
func (v View) Holds(h Head) (bool, error) {
	var hash string
	_, err := ledger.Get(v.r, `SELECT lower(hex(hash)) FROM entries WHERE ns = ? AND seq = ?`, []any{h.Namespace, h.Seq}, &hash)
	return hash == h.Hash, err
}
