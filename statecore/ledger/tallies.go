package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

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
	for err := range engine.Few(r.rows, `SELECT capsule, rule, shadow,
			count(*) FILTER (WHERE failed = 0), count(*) FILTER (WHERE failed = 1),
			count(DISTINCT ns || '/' || run) FILTER (WHERE failed = 0)
		FROM hits GROUP BY capsule, rule, shadow ORDER BY capsule, rule, shadow`,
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
	const latest = ofGroup + latestFirst + `LIMIT 1`
	// A real violation describes the group better than an error.
	f, err := one[Finding](r, selectFindings+latest, g.Capsule, g.Rule, g.Shadow, g.Count == 0)
	if err != nil {
		return g, err
	}
	g.ID, g.Run, g.Action, g.Last = f.Violation(), f.Run, f.Action, f.Time
	g.LastError, err = one[string](r, `SELECT `+ofHit("error")+` FROM hits CROSS JOIN entries USING (ns, seq) `+latest,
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
	sums := map[Objection]Objection{}
	for hit, err := range each[Objection](r, `SELECT rule, capsule, action, failed,
			action = 'ask' AND seq IN (SELECT seq FROM asks WHERE expires > ?3 AND ns = ?1)
				AND NOT EXISTS (SELECT 1 FROM settled WHERE ns = ?1 AND target = hits.seq),
			CASE WHEN op = 'call' THEN subject ELSE '' END, 0, ns, seq, nth
		FROM hits CROSS JOIN events USING (ns, run, seq) WHERE ns = ?1 AND hits.seq > ?2 AND shadow = 0
			AND NOT (action = 'watch' AND EXISTS (SELECT 1 FROM entries WHERE ns = ?1 AND seq = hits.seq AND `+onlySnapshot+`))
		ORDER BY hits.seq, nth`, ns, after, r.nanosNow()) {
		if err != nil {
			return nil, err
		}
		kind := hit
		kind.Latest = HitID{}
		hit.Count = sums[kind].Count + 1
		sums[kind] = hit
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b Objection) int {
		return cmp.Or(cmp.Compare(a.Latest.Seq, b.Latest.Seq), cmp.Compare(a.Capsule, b.Capsule), cmp.Compare(a.Rule, b.Rule))
	}), nil
}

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
	_, err = engine.Get(r.rows, `SELECT count(*) FILTER (WHERE failed = 0), count(*) FILTER (WHERE failed = 1),
			coalesce(max(e.time) FILTER (WHERE failed = 0), 0),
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
		FROM (SELECT DISTINCT ns, run FROM hits CROSS JOIN entries AS e USING (ns, seq) WHERE `+ownHits+` AND failed = 0) AS r
		GROUP BY outcome`, own...)
	return err
}

// presentForm returns since when a rule has been written and tuned as it is now.
// Another message, or other namespaces, do not make it another rule.
func (r Reader) presentForm(capsule, name string) (since Stamp, _ error) {
	type change struct {
		Stamp
		Removed bool
		Payload []byte
	}
	key := capsule + "/" + name
	var present string
	for c, err := range each[change](r, `SELECT e.rowid, time, deleted, payload FROM records CROSS JOIN entries AS e USING (ns, seq)
		WHERE records.kind IN ('rule', 'shadow-rule') AND key = ? ORDER BY seq DESC`, key) {
		if err != nil {
			return since, err
		}
		// A capsule's rule is taken out and put back whenever its status changes.
		if c.Removed && capsule != "" {
			continue
		}
		form := formOf(c.Payload)
		present = cmp.Or(present, form)
		if c.Removed || form != present {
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

// formOf returns a stored rule without what may change while it stays the same rule, or "" if there is none.
func formOf(payload []byte) string {
	stored, _ := jsonv.Decode(payload) // verify tells of damage
	value, _ := jsonv.Get(stored, "value")
	rule, ok := value.(map[string]any)
	if !ok {
		return ""
	}
	delete(rule, "message")
	delete(rule, "shadow")
	delete(rule, "namespaces")
	return string(jsonv.Encode(rule))
}

type Traffic struct {
	// Decisions leaves out results, which are not judged, and imported events.
	Decisions map[DecisionClass]int
	Hits      map[HitClass]int
	Snapshots map[snapshot.Trigger]int
	Restores  int
	// UpTo is where the next stretch starts, and More is set if there is one already.
	UpTo int64
	More bool
}

// A DecisionClass has no rule if none objected.
type DecisionClass struct {
	Namespace, Rule string
	Action          rules.Action
	Unjudged        bool
}

type HitClass struct {
	Action                  rules.Action
	Adopted, Shadow, Failed bool
}

const trafficStretch = 5000

// TrafficAfter counts the stretch after an earlier one's UpTo. With a negative number, it only finds the end.
func (r Reader) TrafficAfter(after int64) (Traffic, error) {
	last, err := r.LastPosition()
	if err != nil || after < 0 {
		return Traffic{UpTo: last}, err
	}
	t := Traffic{UpTo: min(last, after+trafficStretch), More: last > after+trafficStretch}
	const inStretch = ` WHERE entries.rowid > ? AND entries.rowid <= ? `
	t.Decisions, err = countBy[DecisionClass](r, `SELECT +ns, coalesce(payload ->> '$.rule', '') AS rule,
			coalesce(payload ->> '$.decision', '') AS decision, `+isTrue(`payload ->> '$.unjudged'`)+` AS unjudged, count(*)
		FROM entries`+inStretch+`AND kind = 'event' AND payload ->> '$.event.op' != 'result'
		GROUP BY +ns, rule, decision, unjudged`, after, t.UpTo)
	maps.DeleteFunc(t.Decisions, func(c DecisionClass, _ int) bool { return c.Action == "" })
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
