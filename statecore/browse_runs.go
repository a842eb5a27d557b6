package statecore

import (
	"cmp"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	// maxCounted is how many of a run's events a [RunSummary] counts.
	maxCounted = 10_000
	// maxPassed is how many entries one page of runs looks through, as one long run may fill them all.
	maxPassed = 20_000
)

// A RunSummary is a run as a list shows it.
type RunSummary struct {
	Name    string
	Outcome event.Outcome
	// Stopped counts the events that a rule denied or held.
	Events, Stopped int
	// Subjects lists the tools that it calls and the types that it writes, cut short if they are many.
	Subjects string
	// Longer is set if the run goes on past the events that were counted.
	Longer bool
	Last   time.Time // when its latest event reached this node
}

// Summary describes one run.
func (v View) Summary(ns, run string) (RunSummary, error) {
	s := RunSummary{Name: run}
	var nanos int64
	_, err := ledger.Get(v.r, `SELECT count(*),
			count(*) FILTER (WHERE EXISTS (SELECT 1 FROM hits WHERE ns = ?1 AND hits.seq = e.seq AND action IN ('deny', 'ask') AND NOT (failed AND capsule != ''))),
			coalesce(substr(replace(group_concat(DISTINCT subject) FILTER (WHERE op IN ('call', 'put', 'delete')), ',', ', '), 1, 400), ''),
			coalesce((SELECT time FROM entries WHERE ns = ?1 AND seq = (SELECT max(seq) FROM events WHERE ns = ?1 AND run = ?2)), 0)
		FROM (SELECT seq, op, subject FROM events WHERE ns = ?1 AND run = ?2 LIMIT ?3) AS e`, []any{ns, run, maxCounted + 1}, &s.Events, &s.Stopped, &s.Subjects, &nanos)
	if err != nil || s.Events == 0 {
		return s, cmp.Or(err, noRun(ns, run))
	}
	s.Events, s.Longer, s.Last = min(s.Events, maxCounted), s.Events > maxCounted, time.Unix(0, nanos).UTC()
	s.Outcome, err = v.outcome(ns, run)
	return s, err
}

// RunsBefore returns up to limit runs whose latest event is before an entry,
// newest first. If there may be more, next is the cursor for them.
func (v View) RunsBefore(ns string, before int64, limit int) (runs []RunSummary, next int64, err error) {
	if before == 0 {
		if before, err = v.Head(ns); err != nil {
			return nil, 0, err
		}
		before++
	}
	floor := max(before-maxPassed, 0)
	var seq int64
	var name string
	seen := map[string]bool{}
	for err := range ledger.Rows(v.r, `SELECT seq, payload ->> '$.event.run' FROM entries
		WHERE ns = ? AND seq >= ? AND seq < ? AND kind = ? AND payload IS NOT NULL ORDER BY seq DESC`, []any{ns, floor, before, kindEvent}, &seq, &name) {
		if err != nil {
			return nil, 0, err
		} else if seen[name] {
			continue
		}
		seen[name] = true
		if listed, err := ledger.Get(v.r, `SELECT 1 FROM events WHERE ns = ? AND run = ? AND seq > ?`, []any{ns, name, seq}, new(int)); err != nil {
			return nil, 0, err
		} else if listed {
			continue
		} else if len(runs) == limit {
			return runs, seq + 1, nil
		}
		s, err := v.Summary(ns, name)
		if err != nil {
			return nil, 0, err
		}
		runs = append(runs, s)
	}
	return runs, floor, nil
}

// RunsNamed returns up to limit runs whose names start with prefix and sort after the given one.
func (v View) RunsNamed(ns, prefix, after string, limit int) (runs []RunSummary, _ error) {
	for len(runs) < limit {
		// The least text that sorts after a name is that name and a NUL.
		from := max(prefix, after+"\x00")
		found, err := ledger.Get(v.r, `SELECT run FROM events WHERE ns = ? AND run >= ? AND run < ? || char(0x10FFFF) ORDER BY run LIMIT 1`, []any{ns, from, prefix}, &after)
		if !found {
			return runs, err
		}
		s, err := v.Summary(ns, after)
		if err != nil {
			return nil, err
		}
		runs = append(runs, s)
	}
	return runs, nil
}

// A Step is an event of a run, and what the gate made of it.
type Step struct {
	rules.Decision
	Index int
	// Findings are those of the rules at the gate.
	Findings []Finding
}

// A Finding is one rule's hit on an event.
type Finding struct {
	// Violation is the id that [View.Violation] takes.
	Violation     string
	Rule, Capsule string
	Action        rules.Action
}

// Steps returns up to limit events of a run, from an index on.
func (v View) Steps(ns, run string, from, limit int) ([]Step, error) {
	seqs, err := v.seqs(`SELECT seq FROM events WHERE ns = ? AND run = ? ORDER BY seq LIMIT ? OFFSET ?`, ns, run, limit, from)
	steps := make([]Step, len(seqs))
	for i, seq := range seqs {
		p, _, err := v.event(ns, seq)
		if err != nil {
			return nil, err
		}
		_, steps[i].Decision = p.decided(seq)
		steps[i].Index = from + i
		for nth, h := range p.Hits {
			if onlySnapshots := h.Snapshot && h.Action == rules.Watch; h.Error == "" && !onlySnapshots {
				steps[i].Findings = append(steps[i].Findings, Finding{violationID{ns, seq, int64(nth)}.String(), h.Rule, h.Capsule, h.Action})
			}
		}
	}
	return steps, err
}

// Place returns the run that an entry's event is in, and its index there.
func (v View) Place(ns string, seq int64) (run string, index int, _ error) {
	p, _, err := v.event(ns, seq)
	if err == nil {
		_, err = ledger.Get(v.r, `SELECT count(*) FROM events WHERE ns = ? AND run = ? AND seq < ?`, []any{ns, p.Sent.Run, seq}, &index)
	}
	return p.Sent.Run, index, err
}
