package browse

import (
	"cmp"
	"time"

	"github.com/thymus-network/thymus/internal/ledger"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Performance is what one installed rule has done at the gate.
type Performance struct {
	Rule    string       `json:"rule"`
	Capsule string       `json:"capsule,omitempty"`
	Action  rules.Action `json:"action"`
	Shadow  bool         `json:"shadow"`
	// Since is when a rule of this name was first installed.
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
	all := make([]Performance, len(installed))
	for i, r := range installed {
		all[i] = Performance{Rule: r.Name, Capsule: r.Capsule, Action: r.Action, Shadow: r.Shadow, Runs: map[event.Outcome]int{}}
		err = cmp.Or(err, account(v, &all[i]))
	}
	return all, err
}

func account(v statecore.View, p *Performance) error {
	var since, last int64
	_, sinceErr := ledger.Get(v, `SELECT coalesce(min(time), 0) FROM records CROSS JOIN entries USING (ns, seq) WHERE records.kind = ? AND key = ?`,
		[]any{"rule", p.Capsule + "/" + p.Rule}, &since)
	own := []any{p.Capsule, p.Rule, p.Shadow}
	_, err := ledger.Get(v, `SELECT count(*) FILTER (WHERE NOT failed), count(*) FILTER (WHERE failed), coalesce(max(e.time) FILTER (WHERE NOT failed), 0),
			count(*) FILTER (WHERE answer.kind != ?4), count(*) FILTER (WHERE answer.kind = ?4)
		FROM hits CROSS JOIN entries AS e USING (ns, seq)
		LEFT JOIN settled ON action = 'ask' AND settled.ns = hits.ns AND target = hits.seq
		LEFT JOIN entries AS answer ON answer.ns = settled.ns AND answer.seq = settled.seq
		WHERE capsule = ?1 AND rule = ?2 AND shadow = ?3`, append(own, kindDecline), &p.Hits, &p.Errors, &last, &p.Approved, &p.Declined)
	if err = cmp.Or(err, sinceErr); err != nil {
		return err
	}
	p.Since, p.Overridden = time.Unix(0, since).UTC(), p.Approved >= oftenOverridden && p.Approved > p.Declined
	if p.Hits > 0 {
		p.Last = time.Unix(0, last).UTC()
	}
	var outcome event.Outcome
	var runs int
	for err := range ledger.Rows(v, `SELECT `+outcomeOfRun+` AS outcome, count(*)
		FROM (SELECT DISTINCT ns, run FROM hits WHERE capsule = ? AND rule = ? AND shadow = ? AND NOT failed) AS r GROUP BY outcome`, own, &outcome, &runs) {
		if err != nil {
			return err
		}
		p.Runs[outcome] = runs
	}
	return nil
}
