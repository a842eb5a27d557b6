package browse

import (
	"cmp"
	"fmt"
	"iter"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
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
func Summary(v statecore.View, ns, run string) (RunSummary, error) {
	s := RunSummary{Name: run}
	var nanos int64
	_, err := ledger.Get(v, `SELECT count(*),
			count(*) FILTER (WHERE EXISTS (SELECT 1 FROM hits WHERE ns = ?1 AND hits.seq = e.seq AND action IN ('deny', 'ask') AND NOT (failed AND capsule != ''))),
			coalesce(substr(replace(group_concat(DISTINCT subject) FILTER (WHERE op IN ('call', 'put', 'delete')), ',', ', '), 1, 400), ''),
			coalesce((SELECT time FROM entries WHERE ns = ?1 AND seq = (SELECT max(seq) FROM events WHERE ns = ?1 AND run = ?2)), 0)
		FROM (SELECT seq, op, subject FROM events WHERE ns = ?1 AND run = ?2 LIMIT ?3) AS e`, []any{ns, run, maxCounted + 1}, &s.Events, &s.Stopped, &s.Subjects, &nanos)
	if err != nil || s.Events == 0 {
		return s, cmp.Or(err, fmt.Errorf("run %.80q in namespace %.80q: %w", run, ns, statecore.ErrNotFound))
	}
	s.Events, s.Longer, s.Last = min(s.Events, maxCounted), s.Events > maxCounted, time.Unix(0, nanos).UTC()
	_, err = ledger.Get(v, `SELECT `+ledger.OutcomeOf("r")+` FROM (SELECT ? AS ns, ? AS run) AS r`, []any{ns, run}, &s.Outcome)
	return s, err
}

// RunsBefore returns up to limit runs whose latest event is before an entry,
// newest first. If there may be more, next is the cursor for them.
func RunsBefore(v statecore.View, ns string, before int64, limit int) (runs []RunSummary, next int64, err error) {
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
	for err := range ledger.Rows(v, `SELECT seq, payload ->> '$.event.run' FROM entries
		WHERE ns = ? AND seq >= ? AND seq < ? AND kind = ? AND payload IS NOT NULL ORDER BY seq DESC`, []any{ns, floor, before, kindEvent}, &seq, &name) {
		if err != nil {
			return nil, 0, err
		} else if seen[name] {
			continue
		}
		seen[name] = true
		if listed, err := ledger.Get(v, `SELECT 1 FROM events WHERE ns = ? AND run = ? AND seq > ?`, []any{ns, name, seq}, new(int)); err != nil {
			return nil, 0, err
		} else if listed {
			continue
		} else if len(runs) == limit {
			return runs, seq + 1, nil
		}
		s, err := Summary(v, ns, name)
		if err != nil {
			return nil, 0, err
		}
		runs = append(runs, s)
	}
	return runs, floor, nil
}

// LatestRuns yields the runs of a namespace, the one with the latest event first.
func LatestRuns(v statecore.View, ns string) iter.Seq2[RunSummary, error] {
	const page = 50
	return func(yield func(RunSummary, error) bool) {
		for before := int64(0); ; {
			runs, next, err := RunsBefore(v, ns, before, page)
			if err != nil {
				yield(RunSummary{}, err)
				return
			}
			for _, run := range runs {
				if !yield(run, nil) {
					return
				}
			}
			before = next
			if before == 0 {
				return
			}
		}
	}
}

// RunsNamed returns up to limit runs whose names start with prefix and sort after the given one.
func RunsNamed(v statecore.View, ns, prefix, after string, limit int) (runs []RunSummary, _ error) {
	for len(runs) < limit {
		// The least text that sorts after a name is that name and a NUL.
		from := max(prefix, after+"\x00")
		found, err := ledger.Get(v, `SELECT run FROM events WHERE ns = ? AND run >= ? AND run < ? || char(0x10FFFF) ORDER BY run LIMIT 1`, []any{ns, from, prefix}, &after)
		if !found {
			return runs, err
		}
		s, err := Summary(v, ns, after)
		if err != nil {
			return nil, err
		}
		runs = append(runs, s)
	}
	return runs, nil
}

// Place returns the run that an entry's event is in, and its index there.
func Place(v statecore.View, ns string, seq int64) (run string, index int, _ error) {
	found, err := ledger.Get(v, `SELECT payload ->> '$.event.run' AS name, (SELECT count(*) FROM events WHERE ns = ?1 AND run = payload ->> '$.event.run' AND events.seq < ?2)
		FROM entries WHERE ns = ?1 AND seq = ?2 AND kind = 'event' AND payload IS NOT NULL`, []any{ns, seq}, &run, &index)
	if err == nil && !found {
		err = fmt.Errorf("event %d of namespace %q: %w", seq, ns, statecore.ErrNotFound)
	}
	return run, index, err
}
