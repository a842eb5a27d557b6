package browse

import (
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// CountErasures counts those of all namespaces. It only grows, so it tells a copy's
// keeper whether there has been another.
func CountErasures(v statecore.View) (n int64, err error) {
	_, err = ledger.Get(v, `SELECT count(*) FROM entries INDEXED BY erasures WHERE kind = 'erasure'`, nil, &n)
	return n, err
}

// IsErased reports whether an entry has lost its payload.
func IsErased(v statecore.View, ns string, seq int64) (bool, error) {
	return ledger.Get(v, `SELECT 1 FROM entries WHERE ns = ? AND seq = ? AND salt IS NULL`, []any{ns, seq}, new(int))
}

// LastWrittenBefore returns the time of the last entry that is dated before t, if there is one.
func LastWrittenBefore(v statecore.View, t time.Time) (_ time.Time, found bool, err error) {
	var nanos int64
	found, err = ledger.Get(v, `SELECT time FROM entries WHERE time < ? ORDER BY rowid DESC LIMIT 1`, []any{t.UnixNano()}, &nanos)
	return time.Unix(0, nanos).UTC(), found, err
}
