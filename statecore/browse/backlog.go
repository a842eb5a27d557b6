package browse

import (
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Backlog is what waits, and when the latest snapshot was taken.
type Backlog struct {
	// Asks wait for a person, and Snapshots for the node to take them.
	Asks, Snapshots int
	LatestSnapshot  time.Time
}

// Waiting reads no payload.
func Waiting(v statecore.View) (b Backlog, err error) {
	var latest int64
	_, err = ledger.Get(v, `SELECT
		(SELECT count(*) FROM asks WHERE expires > ?1 AND NOT EXISTS (SELECT 1 FROM settled WHERE settled.ns = asks.ns AND target = asks.seq)),
		(SELECT count(*) FROM owed_snapshots),
		coalesce((SELECT time FROM entries WHERE ns = ?2 AND seq = (SELECT max(seq) FROM snapshots WHERE ns = ?2)), 0)`,
		[]any{time.Now().UnixNano(), statecore.NodeNamespace}, &b.Asks, &b.Snapshots, &latest)
	b.LatestSnapshot = time.Unix(0, latest)
	return b, err
}

const failSafes table.Of[statecore.FailSafe] = "fail-safe"

// LatestFailSafes is the end of [statecore.View.FailSafes], newest first.
func LatestFailSafes(v statecore.View, limit int) ([]statecore.FailSafe, error) {
	return table.Values(failSafes.Before(v, 0, limit))
}

// CountFailSafes counts the agents in fail-safe, and stops at limit.
func CountFailSafes(v statecore.View, limit int) (int, error) { return failSafes.CountUpTo(v, limit) }
