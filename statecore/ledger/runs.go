package ledger

import (
	"iter"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// SoloPrefix starts the name of a run that is one event standing alone.
const SoloPrefix = "~"

// outcomeOfR selects the outcome of the run in r, a row with the columns ns and run.
//
// A person's mark stands against whatever an agent or a file says later. Next comes a
// mark that does not say who made it, as an import's. Among equals the latest counts.
const outcomeOfR = `coalesce((SELECT outcome FROM outcomes AS o CROSS JOIN entries AS said USING (ns, seq)
	WHERE o.ns = r.ns AND o.run = r.run
	ORDER BY iif(said.kind = 'mark', 1 + coalesce(said.payload ->> '$.personal', 0), 0) DESC, o.seq DESC LIMIT 1), 'unknown')`

// Outcome returns a run's.
func (r Reader) Outcome(ns, run string) (event.Outcome, error) {
	return one[event.Outcome](r, `SELECT `+outcomeOfR+` FROM (SELECT ? AS ns, ? AS run) AS r`, ns, run)
}

// A RunInfo summarises a run in the history.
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

// NoRun is the error for a run that is not there.
func NoRun(ns, run string) error { return NotFound("run %.80q in namespace %.80q", run, ns) }

// Locate returns the namespace that has a run. If ns is given, it must be that one.
func (r Reader) Locate(ns, run string) (string, error) {
	found, err := all[string](r, `SELECT ns FROM heads WHERE ?1 IN ('', ns)
		AND EXISTS (SELECT 1 FROM events WHERE events.ns = heads.ns AND run = ?2)`, ns, run)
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

// RunEvents yields a run's events before an entry.
func (r Reader) RunEvents(ns, run string, before int64) iter.Seq2[*Event, error] {
	return r.events(selectEvents+`events CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND run = ? AND seq < ? ORDER BY events.seq`, ns, run, before)
}

// RunPage yields up to limit of a run's events, from an index on.
func (r Reader) RunPage(ns, run string, from, limit int) iter.Seq2[*Event, error] {
	return r.events(selectEvents+`(SELECT ns, seq FROM events WHERE ns = ? AND run = ? ORDER BY seq LIMIT ? OFFSET ?)
		CROSS JOIN entries USING (ns, seq)`, ns, run, limit, from)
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
		WHERE ns = ?1 AND run = ?2 AND events.seq > ?3 AND events.seq < ?4 AND answers = ?3`, ns, call.Run, seq, before)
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
	return all[int64](r, `SELECT seq FROM call_keys WHERE ns = ? AND key = ? AND at >= ? AND seq < ? AND run != ?`,
		ns, key[:], since.Unix(), before.Gate.Seq, before.Run)
}

// KeyScheme returns the scheme by which calls are filed.
func (r Reader) KeyScheme() (string, error) {
	return one[string](r, `SELECT value FROM meta WHERE key = 'key_scheme'`)
}

// SetKeyScheme also empties the index, for the caller to fill again.
func (w Writer) SetKeyScheme(scheme string) error {
	if err := w.tx.Exec(`DELETE FROM call_keys`); err != nil {
		return err
	}
	return w.tx.Exec(`REPLACE INTO meta VALUES ('key_scheme', ?)`, scheme)
}
