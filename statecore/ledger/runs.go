package ledger

import (
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/rules"
)

// SoloPrefix starts the name of a run that is one event standing alone.
const SoloPrefix = "~"

// outcomeOfR selects the outcome of the run in r, a row with the columns ns and run.
//
// A person's mark stands against whatever an agent or a file says later. Next comes a
// mark that does not say who made it, as an import's. Among equals the latest counts.
var outcomeOfR = `coalesce((SELECT outcome FROM outcomes AS o CROSS JOIN entries AS said USING (ns, seq)
	WHERE o.ns = r.ns AND o.run = r.run
	ORDER BY CASE WHEN said.kind != 'mark' THEN 0 WHEN ` + isTrue(`said.payload ->> '$.personal'`) + ` THEN 2 ELSE 1 END DESC, o.seq DESC
	LIMIT 1), 'unknown')`

func (r Reader) Outcome(ns, run string) (event.Outcome, error) {
	return one[event.Outcome](r, `SELECT `+outcomeOfR+` FROM (SELECT ? AS ns, ? AS run) AS r`, ns, run)
}

// A Mark is an outcome that did not come from the agent.
type Mark struct {
	Outcome  event.Outcome
	Personal bool
}

// StandingMark returns the one that decides a run's outcome, or the zero Mark.
func (r Reader) StandingMark(ns, run string) (Mark, error) {
	return one[Mark](r, `SELECT outcome, `+isTrue(`payload ->> '$.personal'`)+` AS personal
		FROM outcomes CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND run = ? AND kind = 'mark' ORDER BY personal DESC, outcomes.seq DESC LIMIT 1`, ns, run)
}

type RunInfo struct {
	Name      string        `json:"run"`
	Namespace string        `json:"ns"`
	Outcome   event.Outcome `json:"outcome"`
	Events    int           `json:"events"`
	Recorded  time.Time     `json:"recorded"` // when its first event reached this node
}

// Runs lists the history, oldest first.
func (r Reader) Runs() ([]RunInfo, error) {
	return all[RunInfo](r, `SELECT run, r.ns, `+outcomeOfR+`, size, time
		FROM (SELECT ns, run, count(*) AS size, min(seq) AS seq FROM events GROUP BY ns, run) AS r
		JOIN entries USING (ns, seq) ORDER BY entries.rowid`)
}

func NoRun(ns, run string) error { return NotFound("run %.80q in namespace %.80q", run, ns) }

// Locate returns the namespace that has a run. If ns is given, it must be that one.
func (r Reader) Locate(ns, run string) (string, error) {
	found, err := all[string](r, `SELECT ns FROM heads WHERE ?1 IN ('', ns)
		AND EXISTS (SELECT 1 FROM events WHERE events.ns = heads.ns AND run = ?2) ORDER BY ns`, ns, run)
	switch {
	case err != nil:
		return "", err
	case len(found) == 0:
		return "", NotFound("run %.80q", run)
	case len(found) > 1:
		return "", Invalid("run %.80q is in the namespaces %s; say which", run, strings.Join(found, ", "))
	}
	return found[0], nil
}

func (r Reader) RunEvents(ns, run string, before int64) iter.Seq2[*Event, error] {
	return r.events(selectEvents+`events CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND run = ? AND seq < ? ORDER BY events.seq`, ns, run, before)
}

// Opening yields a run's first few messages from the user, and its first event that is no message, of its first 200 events.
func (r Reader) Opening(ns, run string) iter.Seq2[*Event, error] {
	return r.events(`WITH start AS (SELECT ns, seq, op, subject FROM events WHERE ns = ? AND run = ? ORDER BY seq LIMIT 200) `+
		selectEvents+`(SELECT * FROM (SELECT ns, seq FROM start WHERE op = 'message' AND subject = 'user' ORDER BY seq LIMIT 5) AS requests
			UNION ALL SELECT * FROM (SELECT ns, seq FROM start WHERE op != 'message' ORDER BY seq LIMIT 1) AS step) AS chosen
		CROSS JOIN entries USING (ns, seq) ORDER BY chosen.seq`, ns, run)
}

// LastRequest returns the user's last message before an entry of a run, or nil.
func (r Reader) LastRequest(ns, run string, before int64) (*Event, error) {
	return r.firstEvent(selectEvents+`entries WHERE ns = ?1 AND seq = (SELECT seq FROM events
		WHERE ns = ?1 AND run = ?2 AND seq < ?3 AND +op = 'message' AND subject = 'user' ORDER BY seq DESC LIMIT 1)`, ns, run, before)
}

// RunPage yields up to limit of a run's events, from an index on.
func (r Reader) RunPage(ns, run string, from, limit int) iter.Seq2[*Event, error] {
	return r.events(selectEvents+`(SELECT ns, seq FROM events WHERE ns = ? AND run = ? ORDER BY seq LIMIT ? OFFSET ?) AS page
		CROSS JOIN entries USING (ns, seq) ORDER BY page.seq`, ns, run, limit, from)
}

// ObjectEvents yields the puts and deletes of an object before an entry.
func (r Reader) ObjectEvents(ns, id string, before int64) iter.Seq2[*Event, error] {
	return r.events(selectEvents+`versions CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND id = ? AND seq < ? AND op != 'idle' ORDER BY versions.seq`, ns, id, before)
}

// SettledCall returns a call with its result, if that came before an entry.
func (r Reader) SettledCall(ns string, seq, before int64) (*event.Event, error) {
	stored, err := r.Event(ns, seq)
	if err != nil {
		return nil, err
	}
	call := stored.Happened()
	if call.Status() != event.Pending {
		return &call, nil
	}
	answer, err := r.firstEvent(selectEvents+`events CROSS JOIN entries USING (ns, seq)
		WHERE ns = ?1 AND run = ?2 AND events.seq > ?3 AND events.seq < ?4 AND answers = ?3 ORDER BY events.seq LIMIT 1`,
		ns, call.Run, seq, before)
	if answer != nil {
		call.Result, call.Returned, call.Error = answer.Sent.Result, answer.Sent.Returned, answer.Sent.Error
	}
	return &call, err
}

// CallsWithID returns the calls of a run, and of its live namesake, that have an agent's own id, newest first.
func (r Reader) CallsWithID(ns, run, callID string) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM events CROSS JOIN entries USING (ns, seq)
		WHERE ns = ?1 AND run IN (?2, ?2 || '@live') AND +op = 'call' AND payload ->> '$.event.call_id' = ?3
		ORDER BY events.seq DESC`, ns, run, callID)
}

// FiledCalls returns the calls of other runs that are filed under a key, since a time and before an event.
func (r Reader) FiledCalls(ns string, key rules.Key, since time.Time, before *event.Event) ([]int64, error) {
	return all[int64](r, `SELECT seq FROM call_keys WHERE ns = ? AND key = ? AND at >= ? AND seq < ? AND run != ? ORDER BY at, seq`,
		ns, key[:], since.Unix(), before.Gate.Seq, before.Run)
}

const keySchemeKey = "key_scheme"

func (r Reader) KeyScheme() (string, error) { return engine.Meta(r.rows, keySchemeKey) }

// SetKeyScheme also empties the index, for the caller to fill again.
func (w Writer) SetKeyScheme(scheme string) error {
	if err := w.tx.Exec(`DELETE FROM call_keys`); err != nil {
		return err
	}
	return w.tx.SetMeta(keySchemeKey, scheme)
}

// These list runs a page at a time, so an answer costs the same however long the ledger is.

const (
	// maxCounted is how many of a run's events a [RunSummary] counts.
	maxCounted = 10_000
	// maxPassed is how many entries one page of runs looks through, as one long run may fill them all.
	maxPassed = 20_000
)

type RunSummary struct {
	Name    string
	Outcome event.Outcome
	// Stopped counts the events that a rule denied, or has held with no approval so far.
	Events, Stopped int
	// Subjects lists the tools that it calls and the types that it writes, cut short if they are many.
	Subjects string
	// Longer is set if the run goes on past the events that were counted.
	Longer bool
	Last   time.Time // when its latest event reached this node
}

// maxSubjects is how many characters [RunSummary.Subjects] has at most.
const maxSubjects = 400

func (r Reader) Summary(ns, run string) (RunSummary, error) {
	const counted = ` FROM (SELECT seq, op, subject FROM events WHERE ns = ?1 AND run = ?2 ORDER BY seq LIMIT ?3 + 1) AS e `
	s, err := one[RunSummary](r, `SELECT ?2, (SELECT `+outcomeOfR+` FROM (SELECT ?1 AS ns, ?2 AS run) AS r), count(*),
			count(*) FILTER (WHERE EXISTS (SELECT 1 FROM hits
				WHERE ns = ?1 AND hits.seq = e.seq AND action IN ('deny', 'ask') AND (failed = 0 OR capsule = '')`+unapproved+`)),
			'', count(*) > ?3,
			coalesce((SELECT time FROM entries WHERE ns = ?1 AND seq = (SELECT max(seq) FROM events WHERE ns = ?1 AND run = ?2)), 0)`+
		counted, ns, run, maxCounted)
	if err != nil {
		return s, err
	}
	if s.Events == 0 {
		return s, NoRun(ns, run)
	}
	subjects, err := all[string](r, `SELECT subject`+counted+`WHERE op IN ('call', 'put', 'delete')
		GROUP BY subject ORDER BY min(seq) LIMIT ?4`, ns, run, maxCounted, maxSubjects)
	s.Events = min(s.Events, maxCounted)
	s.Subjects = fmt.Sprintf("%.*s", maxSubjects, strings.Join(subjects, ", "))
	return s, err
}

// RunsBefore returns up to limit runs whose latest event is before an entry, newest first.
// With 0 it starts at the newest. If there may be more, next is the cursor for them.
func (r Reader) RunsBefore(ns string, before int64, limit int) (runs []RunSummary, next int64, _ error) {
	if before == 0 {
		head, err := r.Head(ns)
		if err != nil {
			return nil, 0, err
		}
		before = head + 1
	}
	floor := max(before-maxPassed, 0)
	type runEvent struct {
		Seq int64
		Run string
	}
	seen := map[string]bool{}
	for e, err := range each[runEvent](r, `SELECT seq, payload ->> '$.event.run' FROM entries
		WHERE ns = ? AND seq >= ? AND seq < ? AND kind = 'event' AND payload IS NOT NULL ORDER BY seq DESC`, ns, floor, before) {
		if err != nil {
			return nil, 0, err
		}
		if seen[e.Run] {
			continue
		}
		seen[e.Run] = true
		onEarlierPage, err := one[bool](r, `SELECT 1 FROM events WHERE ns = ? AND run = ? AND seq > ? LIMIT 1`, ns, e.Run, e.Seq)
		if err != nil {
			return nil, 0, err
		}
		if onEarlierPage {
			continue
		}
		if len(runs) == limit {
			return runs, e.Seq + 1, nil
		}
		s, err := r.Summary(ns, e.Run)
		if err != nil {
			return nil, 0, err
		}
		runs = append(runs, s)
	}
	return runs, floor, nil
}

// LatestRuns yields the runs of a namespace, the one with the latest event first.
func (r Reader) LatestRuns(ns string) iter.Seq2[RunSummary, error] {
	const page = 50
	return func(yield func(RunSummary, error) bool) {
		for before := int64(0); ; {
			runs, next, err := r.RunsBefore(ns, before, page)
			if err != nil {
				yield(RunSummary{}, err)
				return
			}
			for _, run := range runs {
				if !yield(run, nil) {
					return
				}
			}
			if next == 0 {
				return
			}
			before = next
		}
	}
}

// RunsNamed returns up to limit runs whose names start with prefix and sort after the given one.
func (r Reader) RunsNamed(ns, prefix, after string, limit int) (runs []RunSummary, _ error) {
	for len(runs) < limit {
		name, err := one[string](r, `SELECT run FROM events WHERE ns = ? AND run >= ? AND run < ? ORDER BY run LIMIT 1`,
			ns, max(prefix, justAfter(after)), pastPrefix(prefix))
		if err != nil || name == "" {
			return runs, err
		}
		s, err := r.Summary(ns, name)
		if err != nil {
			return nil, err
		}
		runs = append(runs, s)
		after = name
	}
	return runs, nil
}

// RunOf returns the run that an entry's event is in, and its index there.
func (r Reader) RunOf(ns string, seq int64) (run string, index int, _ error) {
	found, err := engine.Get(r.rows, `SELECT payload ->> '$.event.run',
			(SELECT count(*) FROM events WHERE ns = ?1 AND run = payload ->> '$.event.run' AND events.seq < ?2)
		FROM entries WHERE ns = ?1 AND seq = ?2 AND kind = 'event' AND payload IS NOT NULL`, []any{ns, seq}, &run, &index)
	if err == nil && !found {
		return "", 0, NotFound("event %d of namespace %q", seq, ns)
	}
	return run, index, err
}
