package browse

import (
	"iter"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// A Finding is one as the ledger has it, from the gate, a monitor or a rule in shadow.
type Finding struct {
	statecore.Finding
	Namespace, Run string
	// Seq is the entry that records it, and Event the one that it is about.
	Seq, Event int64
	Shadow     bool
	Time       time.Time
}

// Findings yields a namespace's findings after an entry, oldest first. A rule that only asks for a snapshot has none.
func Findings(v statecore.View, ns string, after int64) iter.Seq2[Finding, error] {
	return func(yield func(Finding, error) bool) {
		n := Finding{Namespace: ns}
		var nth, nanos int64
		// A local rule that fails stops the event all the same.
		for err := range ledger.Rows(v, `SELECT seq, nth, event, run, capsule, rule, action, shadow, time FROM hits CROSS JOIN entries USING (ns, seq)
			WHERE ns = ? AND hits.seq > ? AND (NOT failed OR capsule = '' AND action = 'deny')
			AND NOT (action = 'watch' AND payload -> 'hits' -> nth ->> 'snapshot' IS TRUE) ORDER BY hits.seq, nth`,
			[]any{ns, after}, &n.Seq, &nth, &n.Event, &n.Run, &n.Capsule, &n.Rule, &n.Action, &n.Shadow, &nanos) {
			n.Violation, n.Time = ledger.HitID{Namespace: ns, Seq: n.Seq, Nth: nth}.String(), time.Unix(0, nanos).UTC()
			if !yield(n, err) || err != nil {
				return
			}
		}
	}
}
