package statecore

import (
	"cmp"
	"fmt"

	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// LastGood returns the latest snapshot before a violation, which is named as for
// [View.Violation]: of the whole namespace, or of the objects of the agent at fault.
func (v View) LastGood(violation string) (snapshot.Info, error) {
	id, err := v.resolveViolation(violation)
	var seq int64
	var agent string
	found, hitErr := ledger.Get(v.reader, `SELECT event, coalesce((SELECT `+writer+` FROM entries WHERE ns = hits.ns AND seq = hits.event), '')
		FROM hits WHERE ns = ? AND seq = ? AND nth = ?`, []any{id.Namespace, id.Seq, id.Nth}, &seq, &agent)
	if !found {
		return snapshot.Info{}, cmp.Or(err, hitErr, fmt.Errorf("violation %.80q: %w", violation, ErrNotFound))
	}
	s, err := v.lastSeal(goodBefore+` AND owner IN ('', ?)`, id.Namespace, seq, agent)
	if s.ID == "" {
		return snapshot.Info{}, cmp.Or(err, fmt.Errorf("a snapshot from before violation %s: %w", id, ErrNotFound))
	}
	info := s.info(s.seq)
	info.LastGood, info.Seal = true, nil
	return info, err
}

// lastKnownGood returns the ID of the latest snapshot before the latest violation.
// A restore puts the violations before it behind.
func (v View) lastKnownGood(ns, owner string) (string, error) {
	restored, _, err := v.lastRestore(ns, wholeRun)
	violation, violationErr := v.lastViolation(ns, 0)
	if violation < restored {
		if s, err := v.lastSeal(goodBefore+` AND owner = ? AND position >= ?`, ns, wholeRun, owner, restored); s.ID != "" || err != nil {
			return s.ID, err
		}
	}
	s, sealErr := v.lastSeal(goodBefore+` AND owner = ?`, ns, cmp.Or(violation, wholeRun), owner)
	return s.ID, cmp.Or(err, violationErr, sealErr)
}

// goodBefore selects, of a namespace's snapshots, those before an entry that are not themselves evidence.
const goodBefore = `target = ? AND position < ? AND cause != '` + string(snapshot.Anomaly) + `'`

// lastViolation returns the event of a namespace's latest violation after an entry, or 0.
// Rules in shadow do not count, nor do those that only ask for a snapshot.
func (v View) lastViolation(ns string, after int64) (event int64, err error) {
	_, err = ledger.Get(v.reader, `SELECT event FROM hits CROSS JOIN entries USING (ns, seq) WHERE ns = ? AND seq > ? AND NOT shadow AND NOT failed
		AND NOT (action = 'watch' AND payload -> 'hits' -> nth ->> 'snapshot' IS TRUE AND payload -> 'hits' -> nth ->> 'critical' IS NULL)
		ORDER BY hits.seq DESC LIMIT 1`, []any{ns, after}, &event)
	return event, err
}
