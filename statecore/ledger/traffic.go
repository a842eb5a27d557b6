package ledger

import (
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
func (r Reader) TrafficAfter(after int64) (Traffic, error) {
	last, err := r.LastPosition()
	if err != nil || after < 0 {
		return Traffic{UpTo: last}, err
	}
	t := Traffic{UpTo: min(last, after+trafficStretch), More: last > after+trafficStretch}
	const inStretch = ` WHERE entries.rowid > ? AND entries.rowid <= ? `
	t.Decisions, err = countBy[rules.Action](r, `SELECT payload ->> '$.decision' AS decision, count(*) FROM entries`+inStretch+`
		AND kind = 'event' AND payload ->> '$.event.op' != 'result' GROUP BY decision HAVING decision IS NOT NULL`, after, t.UpTo)
	if err != nil {
		return t, err
	}
	t.Hits, err = countBy[HitClass](r, `SELECT action, capsule != '' AS adopted, shadow, failed, count(*)
		FROM entries CROSS JOIN hits USING (ns, seq)`+inStretch+`GROUP BY action, adopted, shadow, failed`, after, t.UpTo)
	if err != nil {
		return t, err
	}
	t.Snapshots, err = countBy[snapshot.Trigger](r, `SELECT cause, count(*)
		FROM entries CROSS JOIN snapshots USING (ns, seq)`+inStretch+`AND entries.ns = ? GROUP BY cause`, after, t.UpTo, NodeNamespace)
	if err != nil {
		return t, err
	}
	t.Restores, err = one[int](r, `SELECT count(*) FROM entries CROSS JOIN restores USING (ns, seq)`+inStretch, after, t.UpTo)
	return t, err
}
