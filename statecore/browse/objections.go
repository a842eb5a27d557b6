package browse

import (
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// An Objection is what one rule has done at the gate, in one way, to the events of one tool.
type Objection struct {
	Rule, Capsule string
	Action        rules.Action
	// Failed is set if the rule could not be evaluated, and Waiting if the events still wait for a person.
	Failed, Waiting bool
	// Tool is empty for events that are not calls.
	Tool  string
	Count int
	// Seq is the latest of the events, and Violation its id.
	Seq       int64
	Violation string
}

// Objections sums up a namespace's entries after a cursor, the latest last. It
// leaves out monitors, rules in shadow and those that only ask for a snapshot.
func Objections(v statecore.View, ns string, after int64) (all []Objection, _ error) {
	var o Objection
	id := ledger.HitID{Namespace: ns}
	for err := range ledger.Rows(v, `SELECT rule, capsule, action, failed,
			action = 'ask' AND seq IN (SELECT seq FROM asks WHERE expires > ?3 AND ns = ?1)
				AND NOT EXISTS (SELECT 1 FROM settled WHERE ns = ?1 AND target = hits.seq) AS waiting,
			iif(op = ?4, subject, '') AS tool, count(*), max(seq) AS latest, nth
		FROM hits CROSS JOIN events USING (ns, run, seq) WHERE ns = ?1 AND hits.seq > ?2 AND NOT shadow
			AND NOT (action = 'watch' AND (SELECT payload -> 'hits' -> nth ->> 'snapshot' FROM entries WHERE ns = ?1 AND seq = hits.seq) IS TRUE)
		GROUP BY capsule, rule, action, failed, waiting, tool ORDER BY latest`,
		[]any{ns, after, time.Now().UnixNano(), string(event.Call)},
		&o.Rule, &o.Capsule, &o.Action, &o.Failed, &o.Waiting, &o.Tool, &o.Count, &id.Seq, &id.Nth) {
		if err != nil {
			return nil, err
		}
		o.Seq, o.Violation = id.Seq, id.String()
		all = append(all, o)
	}
	return all, nil
}
