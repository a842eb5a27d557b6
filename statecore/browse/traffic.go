package browse

import (
	"cmp"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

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

// TrafficAfter counts the stretch after an earlier one's UpTo. With a negative number, it only finds the end.
func TrafficAfter(v statecore.View, after int64) (Traffic, error) {
	t := Traffic{Decisions: map[rules.Action]int{}, Hits: map[HitClass]int{}, Snapshots: map[snapshot.Trigger]int{}}
	_, err := ledger.Get(v, `SELECT coalesce(max(rowid), 0) FROM entries`, nil, &t.UpTo)
	if after < 0 || err != nil {
		return t, err
	}
	t.UpTo, t.More = min(t.UpTo, after+trafficStretch), t.UpTo > after+trafficStretch
	var class HitClass
	var n int
	for rowErr := range ledger.Rows(v, `SELECT payload ->> '$.decision' AS decision, count(*) FROM entries
		WHERE rowid > ? AND rowid <= ? AND kind = ? AND payload ->> '$.event.op' != ? GROUP BY decision HAVING decision IS NOT NULL`,
		[]any{after, t.UpTo, kindEvent, string(event.Result)}, &class.Action, &n) {
		t.Decisions[class.Action], err = n, cmp.Or(err, rowErr)
	}
	for rowErr := range ledger.Rows(v, `SELECT action, capsule != '' AS adopted, shadow, failed, count(*) FROM entries CROSS JOIN hits USING (ns, seq)
		WHERE entries.rowid > ? AND entries.rowid <= ? GROUP BY action, adopted, shadow, failed`,
		[]any{after, t.UpTo}, &class.Action, &class.Adopted, &class.Shadow, &class.Failed, &n) {
		t.Hits[class], err = n, cmp.Or(err, rowErr)
	}
	var trigger snapshot.Trigger
	for rowErr := range ledger.Rows(v, `SELECT cause, count(*) FROM entries CROSS JOIN snapshots USING (ns, seq)
		WHERE entries.rowid > ? AND entries.rowid <= ? AND entries.ns = ? GROUP BY cause`, []any{after, t.UpTo, statecore.NodeNamespace}, &trigger, &n) {
		t.Snapshots[trigger], err = n, cmp.Or(err, rowErr)
	}
	_, restoresErr := ledger.Get(v, `SELECT count(*) FROM entries CROSS JOIN restores USING (ns, seq)
		WHERE entries.rowid > ? AND entries.rowid <= ?`, []any{after, t.UpTo}, &t.Restores)
	return t, cmp.Or(err, restoresErr)
}
