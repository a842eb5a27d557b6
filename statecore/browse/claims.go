package browse

import (
	"cmp"
	"math"
	"slices"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// ClaimsBefore returns up to limit claims before an entry, newest first. With 0 it starts at the newest.
func ClaimsBefore(v statecore.View, ns string, before int64, limit int) ([]claim.Claim, error) {
	var first int64
	var count int
	_, err := ledger.Get(v, `SELECT coalesce(min(seq), 0), count(*) FROM (SELECT seq FROM claims WHERE ns = ?1 AND seq < ?2 ORDER BY seq DESC LIMIT ?3)`,
		[]any{ns, cmp.Or(before, math.MaxInt64), limit}, &first, &count)
	if count == 0 || err != nil {
		return nil, err
	}
	claims, err := v.Claims(ns, first-1, count)
	slices.Reverse(claims)
	return claims, err
}
