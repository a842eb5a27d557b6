package ledger

import (
	"cmp"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger/internal/sqlite"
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

// ownHits keeps, of hits joined with their entries e, those of one form of a rule.
const ownHits = `capsule = ?1 AND rule = ?2 AND shadow = ?3 AND e.rowid > ?4`

// Account fills in the figures of the rule that p names.
func (r Reader) Account(p *Performance) error {
	since, err := r.presentForm(p.Capsule, p.Rule)
	if err != nil {
		return err
	}
	p.Since = since.Time
	own := []any{p.Capsule, p.Rule, p.Shadow, since.Position}
	var last time.Time
	_, err = sqlite.Get(r.rows, `SELECT count(*) FILTER (WHERE NOT failed), count(*) FILTER (WHERE failed),
			coalesce(max(e.time) FILTER (WHERE NOT failed), 0),
			count(*) FILTER (WHERE answer.kind != 'decline'), count(*) FILTER (WHERE answer.kind = 'decline')
		FROM hits CROSS JOIN entries AS e USING (ns, seq)
		LEFT JOIN settled ON action = 'ask' AND settled.ns = hits.ns AND target = hits.seq
		LEFT JOIN entries AS answer ON answer.ns = settled.ns AND answer.seq = settled.seq
		WHERE `+ownHits, own, &p.Hits, &p.Errors, &last, &p.Approved, &p.Declined)
	if err != nil {
		return err
	}
	p.Overridden = p.Approved >= oftenOverridden && p.Approved > p.Declined
	if p.Hits > 0 {
		p.Last = last
	}
	p.Runs, err = countBy[event.Outcome](r, `SELECT `+outcomeOfR+` AS outcome, count(*)
		FROM (SELECT DISTINCT ns, run FROM hits CROSS JOIN entries AS e USING (ns, seq) WHERE `+ownHits+` AND NOT failed) AS r
		GROUP BY outcome`, own...)
	return err
}

// presentForm returns since when a rule has been written and tuned as it is now.
// Another message, or other namespaces, do not make it another rule.
func (r Reader) presentForm(capsule, name string) (since Stamp, _ error) {
	type change struct {
		Stamp
		Removed bool
		Form    string
	}
	key := capsule + "/" + name
	var present string
	for c, err := range each[change](r, `SELECT e.rowid, time, deleted,
			coalesce(json_remove(payload -> '$.value', '$.message', '$.shadow', '$.namespaces'), '')
		FROM records CROSS JOIN entries AS e USING (ns, seq)
		WHERE records.kind IN ('rule', 'shadow-rule') AND key = ? ORDER BY seq DESC`, key) {
		if err != nil {
			return since, err
		}
		// A capsule's rule is taken out and put back whenever its status changes.
		if c.Removed && capsule != "" {
			continue
		}
		present = cmp.Or(present, c.Form)
		if c.Removed || c.Form != present {
			break
		}
		since = c.Stamp
	}
	tuned, err := one[Stamp](r, `SELECT e.rowid, time FROM records CROSS JOIN entries AS e USING (ns, seq)
		WHERE records.kind = 'tuning' AND key = ? ORDER BY seq DESC LIMIT 1`, key)
	if tuned.Position > since.Position {
		return tuned, err
	}
	return since, err
}
