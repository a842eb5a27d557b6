package statecore

import (
	"cmp"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// The reads in this file go backwards a page at a time, so that they cost the
// same however long the ledger is. A cursor of 0 starts at the newest.

func orNewest(cursor int64) int64 { return cmp.Or(cursor, never) }

const standingBefore = `FROM records AS r INDEXED BY records_in_order WHERE kind = ?1 AND seq < ?2 AND NOT deleted
	AND NOT EXISTS (SELECT 1 FROM records WHERE kind = ?1 AND key = r.key AND seq > r.seq) ORDER BY seq DESC LIMIT ?3`

// Before returns up to limit records that were last set before an entry, newest first.
func (t Table[T]) Before(v View, seq int64, limit int) ([]Record[T], error) {
	return t.records(v, `SELECT key, seq `+standingBefore, orNewest(seq), limit)
}

// CountUpTo counts the records, and stops at limit.
func (t Table[T]) CountUpTo(v View, limit int) (n int, err error) {
	_, err = ledger.Get(v.r, `SELECT count(*) FROM (SELECT 1 `+standingBefore+`)`, []any{string(t), orNewest(0), limit}, &n)
	return n, err
}

// A Chain is a namespace's head, and when it was written.
type Chain struct {
	Head
	Time time.Time
}

// Chains returns the limit namespaces that were written last, the latest first.
func (v View) Chains(limit int) (chains []Chain, _ error) {
	var c Chain
	var nanos int64
	for err := range ledger.Rows(v.r, `SELECT ns, seq, lower(hex(heads.hash)), coalesce(time, 0) FROM heads LEFT JOIN entries USING (ns, seq)
		ORDER BY time DESC LIMIT ?`, []any{limit}, &c.Namespace, &c.Seq, &c.Hash, &nanos) {
		if err != nil {
			return nil, err
		}
		c.Time = time.Unix(0, nanos).UTC()
		chains = append(chains, c)
	}
	return chains, nil
}

// A Caller is an agent that has used the gate. Its name may be empty.
type Caller struct {
	Namespace, Agent string
	Last             time.Time
}

// Callers returns the agents behind a namespace's latest entries, the latest first.
func (v View) Callers(ns string, entries int) (callers []Caller, _ error) {
	c := Caller{Namespace: ns}
	var nanos int64
	for err := range ledger.Rows(v.r, `SELECT coalesce(payload ->> '$.event.agent', '') AS agent, max(time) AS last FROM entries
		WHERE ns = ?1 AND seq > (SELECT seq FROM heads WHERE ns = ?1) - ?2 AND kind = ?3 AND payload ->> '$.decision' IS NOT NULL
		AND payload ->> '$.event.op' NOT IN ('result', 'end')
		GROUP BY agent ORDER BY last DESC`, []any{ns, entries, kindEvent}, &c.Agent, &nanos) {
		if err != nil {
			return nil, err
		}
		c.Last = time.Unix(0, nanos).UTC()
		callers = append(callers, c)
	}
	return callers, nil
}

// FirstPending is the start of [View.Pending], and how long all of it is.
func (v View) FirstPending(limit int) (questions []Question, total int, _ error) {
	const unanswered = `FROM asks WHERE expires > ? AND NOT EXISTS (SELECT 1 FROM settled WHERE settled.ns = asks.ns AND target = asks.seq)`
	var q Question
	now := v.nanosNow()
	for err := range ledger.Rows(v.r, `SELECT ns, seq `+unanswered+` ORDER BY expires LIMIT ?`, []any{now, limit}, &q.Namespace, &q.Seq) {
		var p eventPayload
		if err == nil {
			p, _, err = v.event(q.Namespace, q.Seq)
		}
		if err != nil {
			return nil, 0, err
		}
		q.Reason, q.Event, q.Expires = p.Reason, p.Sent, p.AskUntil
		questions = append(questions, q)
	}
	_, err := ledger.Get(v.r, `SELECT count(*) `+unanswered, []any{now}, &total)
	return questions, total, err
}

// A Revision is a put or a delete of an object. A delete has no body.
type Revision struct {
	Object
	Deleted bool
	Run     string
}

// Revisions returns up to limit of an object's revisions before an entry, newest first.
func (v View) Revisions(ns, id string, before int64, limit int) ([]Revision, error) {
	seqs, err := v.seqs(`SELECT seq FROM versions WHERE ns = ? AND id = ? AND seq < ? AND op != 'idle' ORDER BY seq DESC LIMIT ?`, ns, id, orNewest(before), limit)
	revisions := make([]Revision, len(seqs))
	for i, seq := range seqs {
		p, _, err := v.event(ns, seq)
		if err == nil {
			revisions[i].Object, err = v.version(ns, seq)
		}
		if err != nil {
			return nil, err
		}
		revisions[i].Deleted, revisions[i].Run = p.Sent.Op == event.Delete, p.Sent.Run
	}
	return revisions, err
}

// ClaimsBefore is [View.Claims] from the other end.
func (v View) ClaimsBefore(ns string, before int64, limit int) ([]claim.Claim, error) {
	seqs, err := v.seqs(`SELECT seq FROM claims WHERE ns = ? AND seq < ? ORDER BY seq DESC LIMIT ?`, ns, orNewest(before), limit)
	claims, a := make([]claim.Claim, len(seqs)), v.assess(ns, v.store.now())
	for i, seq := range seqs {
		found, err := a.trimmed().claim(seq)
		if err != nil {
			return nil, err
		}
		claims[i] = found.Claim
	}
	return claims, err
}

// RuleAsWritten returns a local rule without this node's tuning.
func (v View) RuleAsWritten(name string) (Installed, error) { return v.ruleAsWritten("", name) }

// SnapshotsBefore is [View.Snapshots] for those of one namespace that were recorded
// before an entry. It also returns the last known good one of the whole namespace
// and of each agent in the list, however old those are.
func (v View) SnapshotsBefore(ns string, before int64, limit int) (list, good []snapshot.Info, _ error) {
	seqs, err := v.seqs(`SELECT seq FROM snapshots WHERE ns = ? AND seq < ? AND +target = ? ORDER BY seq DESC LIMIT ?`, NodeNamespace, orNewest(before), ns, limit)
	owners := []string{""}
	for _, seq := range seqs {
		s, err := v.sealAt(seq)
		if err != nil {
			return nil, nil, err
		} else if owner := ownerOf(&s.Manifest); !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
		list = append(list, s.info(seq))
	}
	for _, owner := range owners {
		id, goodErr := v.lastKnownGood(ns, owner)
		if err = cmp.Or(err, goodErr); id != "" {
			info, infoErr := v.Snapshot(id)
			good, err = append(good, info), cmp.Or(err, infoErr)
		}
	}
	for i := range list {
		list[i].LastGood = slices.ContainsFunc(good, func(g snapshot.Info) bool { return g.ID == list[i].ID })
	}
	return list, good, err
}

// LatestFailSafes is the end of [View.FailSafes], newest first, and a count of them that stops at most.
func (v View) LatestFailSafes(limit, most int) (latest []FailSafe, total int, _ error) {
	records, recordsErr := failSafeTable.Before(v, 0, limit)
	for _, r := range records {
		latest = append(latest, r.Value)
	}
	total, err := failSafeTable.CountUpTo(v, most)
	return latest, total, cmp.Or(err, recordsErr)
}
