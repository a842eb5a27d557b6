package browse

import (
	"cmp"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Performance is what one installed rule has done at the gate.
type Performance struct {
	Rule    string       `json:"rule"`
	Capsule string       `json:"capsule,omitempty"`
	Action  rules.Action `json:"action"`
	Shadow  bool         `json:"shadow"`
	// Since is when the rule was added, or last edited or tuned. All is counted from then.
	Since time.Time `json:"since"`
	// Hits counts the events that it stopped, held, mended or flagged; in shadow,
	// those that it would have. Errors counts those that it could not judge.
	Hits   int       `json:"hits"`
	Errors int       `json:"errors"`
	Last   time.Time `json:"last,omitzero"`
	// Runs counts the runs that it hit, by their outcome.
	Runs map[event.Outcome]int `json:"runs"`
	// Approved and Declined count a person's answers to what it held.
	Approved int `json:"approved"`
	Declined int `json:"denied"`
	// Overridden is set if people have often approved what it held, and mostly.
	Overridden bool `json:"often_overridden"`
}

// oftenOverridden is how many approvals make a habit.
const oftenOverridden = 3

// Performances accounts for each installed rule, in the order of [statecore.View.Rules].
func Performances(v statecore.View) ([]Performance, error) {
	installed, err := v.Rules()
	if err != nil {
		return nil, err
	}
	all := make([]Performance, len(installed))
	for i, r := range installed {
		all[i] = Performance{Rule: r.Name, Capsule: r.Capsule, Action: r.Action, Shadow: r.Shadow, Runs: map[event.Outcome]int{}}
		if err := account(v, &all[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// ownHits keeps, of hits joined with their entries e, those of one form of a rule.
const ownHits = `capsule = ?1 AND rule = ?2 AND shadow = ?3 AND e.rowid > ?4`

func account(v statecore.View, p *Performance) error {
	since, err := presentForm(v, p.Capsule, p.Rule)
	if err != nil {
		return err
	}
	p.Since = time.Unix(0, since.nanos).UTC()

	own := []any{p.Capsule, p.Rule, p.Shadow, since.row}
	var last int64
	_, err = ledger.Get(v, `SELECT count(*) FILTER (WHERE NOT failed), count(*) FILTER (WHERE failed), coalesce(max(e.time) FILTER (WHERE NOT failed), 0),
			count(*) FILTER (WHERE answer.kind != ?5), count(*) FILTER (WHERE answer.kind = ?5)
		FROM hits CROSS JOIN entries AS e USING (ns, seq)
		LEFT JOIN settled ON action = 'ask' AND settled.ns = hits.ns AND target = hits.seq
		LEFT JOIN entries AS answer ON answer.ns = settled.ns AND answer.seq = settled.seq
		WHERE `+ownHits, append(own, kindDecline), &p.Hits, &p.Errors, &last, &p.Approved, &p.Declined)
	if err != nil {
		return err
	}
	p.Overridden = p.Approved >= oftenOverridden && p.Approved > p.Declined
	if p.Hits > 0 {
		p.Last = time.Unix(0, last).UTC()
	}

	var outcome event.Outcome
	var runs int
	for err := range ledger.Rows(v, `SELECT `+ledger.OutcomeOf("r")+` AS outcome, count(*)
		FROM (SELECT DISTINCT ns, run FROM hits CROSS JOIN entries AS e USING (ns, seq) WHERE `+ownHits+` AND NOT failed) AS r
		GROUP BY outcome`, own, &outcome, &runs) {
		if err != nil {
			return err
		}
		p.Runs[outcome] = runs
	}
	return nil
}

// A moment is an entry's place among those of all namespaces, and its time.
type moment struct{ row, nanos int64 }

// presentForm returns since when a rule has been written and tuned as it is now.
// Another message, or other namespaces, do not make it another rule.
func presentForm(v statecore.View, capsule, name string) (moment, error) {
	key := capsule + "/" + name
	var since, at moment
	var present, form string
	var removed bool
	for err := range ledger.Rows(v, `SELECT e.rowid, time, deleted, coalesce(json_remove(payload -> '$.value', '$.message', '$.shadow', '$.namespaces'), '')
		FROM records CROSS JOIN entries AS e USING (ns, seq)
		WHERE records.kind IN ('rule', 'shadow-rule') AND key = ? ORDER BY seq DESC`, []any{key}, &at.row, &at.nanos, &removed, &form) {
		if err != nil {
			return moment{}, err
		}
		// A capsule's rule is taken out and put back whenever its status changes.
		if removed && capsule != "" {
			continue
		}
		present = cmp.Or(present, form)
		if removed || form != present {
			break
		}
		since = at
	}

	tuned, err := ledger.Get(v, `SELECT e.rowid, time FROM records CROSS JOIN entries AS e USING (ns, seq)
		WHERE records.kind = 'tuning' AND key = ? ORDER BY seq DESC LIMIT 1`, []any{key}, &at.row, &at.nanos)
	if tuned && at.row > since.row {
		since = at
	}
	return since, err
}
