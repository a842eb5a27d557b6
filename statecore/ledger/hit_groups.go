package ledger

import (
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/ledger/internal/sqlite"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A ViolationGroup is all that one rule has stopped or flagged.
type ViolationGroup struct {
	// ID names the latest violation, as v42 or, outside the default namespace, shop/v42.
	ID      string       `json:"id"`
	Rule    string       `json:"rule"`
	Capsule string       `json:"capsule,omitempty"`
	Action  rules.Action `json:"action"`
	Shadow  bool         `json:"shadow"`
	Count   int          `json:"count"`
	Runs    int          `json:"runs"`
	Run     string       `json:"run"`
	Last    time.Time    `json:"last"`
	// Actions counts the violations by what was done, since a name may have stood for several rules.
	// Action is that of the latest.
	Actions map[rules.Action]int `json:"actions"`
	// Errors counts the events on which the rule could not be evaluated.
	Errors    int    `json:"errors"`
	LastError string `json:"last_error,omitempty"`
}

// Violations groups what rules have stopped or flagged, the most recent first.
func (r Reader) Violations() ([]ViolationGroup, error) {
	groups := []ViolationGroup{}
	var g ViolationGroup
	for err := range sqlite.Rows(r.rows, `SELECT capsule, rule, shadow, sum(NOT failed), sum(failed),
		count(DISTINCT ns || '/' || run) FILTER (WHERE NOT failed) FROM hits GROUP BY capsule, rule, shadow`,
		nil, &g.Capsule, &g.Rule, &g.Shadow, &g.Count, &g.Errors, &g.Runs) {
		if err != nil {
			return nil, err
		}
		group, err := r.describe(g)
		if err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	slices.SortStableFunc(groups, func(a, b ViolationGroup) int { return b.Last.Compare(a.Last) })
	return groups, nil
}

func (r Reader) describe(g ViolationGroup) (_ ViolationGroup, err error) {
	const ofGroup = `WHERE capsule = ? AND rule = ? AND shadow = ? AND failed = ? `
	const latest = ofGroup + `ORDER BY entries.rowid DESC LIMIT 1`
	// A real violation describes the group better than an error.
	f, err := one[Finding](r, selectFindings+latest, g.Capsule, g.Rule, g.Shadow, g.Count == 0)
	if err != nil {
		return g, err
	}
	g.ID, g.Run, g.Action, g.Last = f.Violation(), f.Run, f.Action, f.Time
	g.LastError, err = one[string](r, `SELECT payload -> 'hits' -> nth ->> 'error' FROM hits CROSS JOIN entries USING (ns, seq) `+latest,
		g.Capsule, g.Rule, g.Shadow, true)
	if err != nil {
		return g, err
	}
	g.Actions, err = countBy[rules.Action](r, `SELECT action, count(*) FROM hits `+ofGroup+`GROUP BY action`,
		g.Capsule, g.Rule, g.Shadow, false)
	return g, err
}

// An Objection is what one rule has done at the gate, in one way, to the events of one tool.
type Objection struct {
	Rule, Capsule string
	Action        rules.Action
	// Failed is set if the rule could not be evaluated, and Waiting if the events still wait for a person.
	Failed, Waiting bool
	// Tool is empty for events that are not calls.
	Tool   string
	Count  int
	Latest HitID
}

// Objections sums up a namespace's entries after a cursor, the latest last. It
// leaves out monitors, rules in shadow and those that only ask for a snapshot.
func (r Reader) Objections(ns string, after int64) ([]Objection, error) {
	return all[Objection](r, `SELECT rule, capsule, action, failed,
			action = 'ask' AND seq IN (SELECT seq FROM asks WHERE expires > ?3 AND ns = ?1)
				AND NOT EXISTS (SELECT 1 FROM settled WHERE ns = ?1 AND target = hits.seq) AS waiting,
			iif(op = 'call', subject, '') AS tool, count(*), ns, max(seq) AS latest, nth
		FROM hits CROSS JOIN events USING (ns, run, seq) WHERE ns = ?1 AND hits.seq > ?2 AND NOT shadow
			AND NOT (action = 'watch' AND EXISTS (SELECT 1 FROM entries WHERE ns = ?1 AND seq = hits.seq AND `+onlySnapshot+`))
		GROUP BY capsule, rule, action, failed, waiting, tool ORDER BY latest`, ns, after, r.nanosNow())
}
