package ledger

import (
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

// Stops count the events that rules have denied, held or mended.
type Stops struct {
	// Events counts each once, however many rules objected. It leaves out rules in shadow, and what a person has approved.
	Events int
	ByRule []RuleStops
}

type RuleStops struct {
	Capsule, Rule string
	Shadow        bool
	Count         int
}

func (r Reader) StopsSince(t time.Time) (s Stops, err error) {
	const stops = ` FROM hits CROSS JOIN entries USING (ns, seq) WHERE time >= ? AND action IN ('deny', 'ask', 'patch') `
	s.Events, err = one[int](r, `SELECT count(DISTINCT ns || '/' || seq)`+stops+`AND shadow = 0`+unapproved, Nanos(t))
	if err != nil {
		return s, err
	}
	s.ByRule, err = all[RuleStops](r, `SELECT capsule, rule, shadow, count(*)`+stops+`
		GROUP BY capsule, rule, shadow ORDER BY capsule, rule, shadow`, Nanos(t))
	return s, err
}

// recentEntries is how far back [Reader.RecentWork] looks.
const recentEntries = 5000

// RecentWork is what the latest runs that are not marked as failed have done, and which rules have objected.
type RecentWork struct {
	steps []recentStep
	hits  []recentHit
}

type recentStep struct {
	RunID
	Op      event.Op
	Subject string
	Last    time.Time
}

type recentHit struct {
	RunID
	Capsule, Rule string
	Shadow        bool
	Last          time.Time
}

func (r Reader) RecentWork() (w RecentWork, _ error) {
	last, err := r.LastPosition()
	if err != nil {
		return w, err
	}
	notFailed := ` AS r WHERE ` + outcomeOfR + ` != 'failed'`
	w.steps, err = all[recentStep](r, `SELECT * FROM (SELECT e.ns AS ns, run, op, subject, max(time) FROM entries AS e
		CROSS JOIN events ON events.ns = e.ns AND run = payload ->> '$.event.run' AND events.seq = e.seq
		WHERE e.rowid > ? GROUP BY e.ns, run, op, subject)`+notFailed, last-recentEntries)
	if err != nil {
		return w, err
	}
	w.hits, err = all[recentHit](r, `SELECT * FROM (SELECT ns, run, capsule, rule, shadow, max(time)
		FROM entries AS e CROSS JOIN hits USING (ns, seq)
		WHERE e.rowid > ? AND action IN ('deny', 'ask') GROUP BY ns, run, capsule, rule, shadow)`+notFailed, last-recentEntries)
	return w, err
}

// Among chooses the hits of some rules.
type Among func(capsule, rule string, shadow bool) bool

// Runs counts those that have had an event in some scope since a time, and those of them that some rules have hit.
func (w RecentWork) Runs(since time.Time, inScope func(event.Op, string) bool, among Among) (runs, hit int) {
	isHit := map[RunID]bool{}
	for _, step := range w.steps {
		if !step.Last.Before(since) && inScope(step.Op, step.Subject) {
			isHit[step.RunID] = false
		}
	}
	for _, h := range w.hits {
		if !h.Last.Before(since) && among(h.Capsule, h.Rule, h.Shadow) && !isHit[h.RunID] {
			isHit[h.RunID] = true
			hit++
		}
	}
	return len(isHit), hit
}

// FindingsOf returns the latest of all the rules that have one name, the newest first.
func (r Reader) FindingsOf(rule string, limit int) ([]Finding, error) {
	return all[Finding](r, selectFindings+`WHERE rule = ?`+latestFirst+`LIMIT ?`, rule, limit)
}
