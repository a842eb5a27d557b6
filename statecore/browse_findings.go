package statecore

import (
	"cmp"
	"iter"
	"sort"
	"time"

	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// A NotedFinding is one as the ledger has it, from the gate, a monitor or a rule in shadow.
type NotedFinding struct {
	Finding
	Namespace, Run string
	// Seq is the entry that records it, and Event the one that it is about.
	Seq, Event int64
	Shadow     bool
	Time       time.Time
}

// Findings yields a namespace's findings after an entry, oldest first. A rule that only asks for a snapshot has none.
func (v View) Findings(ns string, after int64) iter.Seq2[NotedFinding, error] {
	return func(yield func(NotedFinding, error) bool) {
		n := NotedFinding{Namespace: ns}
		var nth, nanos int64
		// A local rule that fails stops the event all the same.
		for err := range ledger.Rows(v.r, `SELECT seq, nth, event, run, capsule, rule, action, shadow, time FROM hits CROSS JOIN entries USING (ns, seq)
			WHERE ns = ? AND hits.seq > ? AND (NOT failed OR capsule = '' AND action = 'deny')
			AND NOT (action = 'watch' AND payload -> 'hits' -> nth ->> 'snapshot' IS TRUE) ORDER BY hits.seq, nth`,
			[]any{ns, after}, &n.Seq, &nth, &n.Event, &n.Run, &n.Capsule, &n.Rule, &n.Action, &n.Shadow, &nanos) {
			n.Violation, n.Time = violationID{ns, n.Seq, nth}.String(), time.Unix(0, nanos).UTC()
			if !yield(n, err) || err != nil {
				return
			}
		}
	}
}

// HeadAt returns the last entry of a namespace that was written before a time, or 0.
func (v View) HeadAt(ns string, t time.Time) (int64, error) {
	head, err := v.Head(ns)
	seq := sort.Search(int(head), func(i int) bool {
		var written int64
		_, readErr := ledger.Get(v.r, `SELECT time FROM entries WHERE ns = ? AND seq = ?`, []any{ns, i + 1}, &written)
		err = cmp.Or(err, readErr)
		return written >= nanos(t)
	})
	return int64(seq), err
}

// LastErasure returns the entry of a namespace's latest erasure, or 0.
func (v View) LastErasure(ns string) (seq int64, err error) {
	_, err = ledger.Get(v.r, `SELECT seq FROM entries INDEXED BY erasures WHERE ns = ? AND kind = 'erasure' ORDER BY seq DESC LIMIT 1`, []any{ns}, &seq)
	return seq, err
}
