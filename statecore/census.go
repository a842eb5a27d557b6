package statecore

import (
	"cmp"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// A Census counts a table's records by one of their fields. Bringing it up to
// date costs only what has changed. The zero value has counted nothing yet.
type Census struct {
	// Counts is by the field's text. For true that is 1, and it is empty where the field is absent.
	Counts map[string]int
	upTo   int64
}

// Count brings a census up to date.
func (t Table[T]) Count(v View, c *Census, field string) error {
	version, err := t.Version(v)
	if version == c.upTo || err != nil {
		return err
	}
	// Each record that has changed counts as it stands now, less as it stood before.
	changes := map[string]int{}
	var value string
	var n int
	for err := range ledger.Rows(v.r, `WITH changed AS (
			SELECT key, max(seq) AS latest FROM records INDEXED BY records_in_order WHERE kind = ?1 AND seq > ?2 GROUP BY key
		), versions AS (
			SELECT latest AS seq, 1 AS weight FROM changed UNION ALL
			SELECT (SELECT max(seq) FROM records WHERE kind = ?1 AND key = changed.key AND seq <= ?2), -1 FROM changed WHERE ?2 > 0
		) SELECT coalesce(CAST(payload ->> ?4 AS TEXT), '') AS value, sum(weight) FROM versions
		CROSS JOIN records INDEXED BY records_in_order ON records.kind = ?1 AND records.seq = versions.seq AND NOT deleted
		CROSS JOIN entries ON entries.ns = ?3 AND entries.seq = versions.seq GROUP BY value`,
		[]any{string(t), c.upTo, NodeNamespace, "$.value." + field}, &value, &n) {
		if err != nil {
			return err
		}
		changes[value] = n
	}
	for value, n := range c.Counts {
		changes[value] += n
	}
	c.Counts, c.upTo = changes, version
	return nil
}

// A Traffic is what has happened in a stretch of the ledger.
type Traffic struct {
	// Decisions leaves out results, which are not judged, and imported events.
	Decisions map[rules.Action]int
	Hits      map[HitClass]int
	Snapshots map[snapshot.Trigger]int
	Restores  int
	// UpTo is where the next stretch starts, and More is set if there is one already.
	UpTo int64
	More bool
}

// A HitClass is a kind of violation.
type HitClass struct {
	Action                  rules.Action
	Adopted, Shadow, Failed bool
}

// trafficStretch is the most entries in a stretch.
const trafficStretch = 5000

// Traffic counts the stretch after an earlier one's UpTo. With a negative number, it only finds the end.
func (v View) Traffic(after int64) (Traffic, error) {
	t := Traffic{Decisions: map[rules.Action]int{}, Hits: map[HitClass]int{}, Snapshots: map[snapshot.Trigger]int{}}
	_, err := ledger.Get(v.r, `SELECT coalesce(max(rowid), 0) FROM entries`, nil, &t.UpTo)
	if after < 0 || err != nil {
		return t, err
	}
	t.UpTo, t.More = min(t.UpTo, after+trafficStretch), t.UpTo > after+trafficStretch
	var class HitClass
	var n int
	for rowErr := range ledger.Rows(v.r, `SELECT payload ->> '$.decision' AS decision, count(*) FROM entries
		WHERE rowid > ? AND rowid <= ? AND kind = ? AND payload ->> '$.event.op' != ? GROUP BY decision HAVING decision IS NOT NULL`,
		[]any{after, t.UpTo, kindEvent, string(event.Result)}, &class.Action, &n) {
		t.Decisions[class.Action], err = n, cmp.Or(err, rowErr)
	}
	for rowErr := range ledger.Rows(v.r, `SELECT action, capsule != '' AS adopted, shadow, failed, count(*) FROM entries CROSS JOIN hits USING (ns, seq)
		WHERE entries.rowid > ? AND entries.rowid <= ? GROUP BY action, adopted, shadow, failed`,
		[]any{after, t.UpTo}, &class.Action, &class.Adopted, &class.Shadow, &class.Failed, &n) {
		t.Hits[class], err = n, cmp.Or(err, rowErr)
	}
	var trigger snapshot.Trigger
	for rowErr := range ledger.Rows(v.r, `SELECT cause, count(*) FROM entries CROSS JOIN snapshots USING (ns, seq)
		WHERE entries.rowid > ? AND entries.rowid <= ? AND entries.ns = ? GROUP BY cause`, []any{after, t.UpTo, NodeNamespace}, &trigger, &n) {
		t.Snapshots[trigger], err = n, cmp.Or(err, rowErr)
	}
	_, restoresErr := ledger.Get(v.r, `SELECT count(*) FROM entries CROSS JOIN restores USING (ns, seq)
		WHERE entries.rowid > ? AND entries.rowid <= ?`, []any{after, t.UpTo}, &t.Restores)
	return t, cmp.Or(err, restoresErr)
}

// A Backlog is what waits, and when the latest snapshot was taken.
type Backlog struct {
	// Asks wait for a person, and Snapshots for the node to take them.
	Asks, Snapshots int
	LatestSnapshot  time.Time
}

// Backlog reads no payload.
func (v View) Backlog() (b Backlog, err error) {
	var latest int64
	_, err = ledger.Get(v.r, `SELECT
		(SELECT count(*) FROM asks WHERE expires > ?1 AND NOT EXISTS (SELECT 1 FROM settled WHERE settled.ns = asks.ns AND target = asks.seq)),
		(SELECT count(*) FROM owed_snapshots),
		coalesce((SELECT time FROM entries WHERE ns = ?2 AND seq = (SELECT max(seq) FROM snapshots WHERE ns = ?2)), 0)`,
		[]any{nanos(v.store.now()), NodeNamespace}, &b.Asks, &b.Snapshots, &latest)
	b.LatestSnapshot = time.Unix(0, latest)
	return b, err
}
