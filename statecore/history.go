package statecore

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A RunInfo summarises a run in the history.
type RunInfo struct {
	Name      string        `json:"run"`
	Namespace string        `json:"ns"`
	Outcome   event.Outcome `json:"outcome"`
	Events    int           `json:"events"`
	Recorded  time.Time     `json:"recorded"` // when its first event reached this node
}

// Runs lists the history, oldest first.
func (v View) Runs() ([]RunInfo, error) {
	runs := []RunInfo{}
	var r RunInfo
	var nanos int64
	for err := range ledger.Rows(v.reader, `SELECT r.ns, run, size, time, `+ledger.OutcomeOf("r")+`
		FROM (SELECT ns, run, count(*) AS size, min(seq) AS seq FROM events GROUP BY ns, run) AS r
		JOIN entries USING (ns, seq) ORDER BY entries.rowid`, nil, &r.Namespace, &r.Name, &r.Events, &nanos, &r.Outcome) {
		if err != nil {
			return nil, err
		}
		r.Recorded = time.Unix(0, nanos).UTC()
		runs = append(runs, r)
	}
	return runs, nil
}

// Run returns one run as it happened: patched events as patched, and stopped
// ones marked in their Gate field.
func (v View) Run(ns, name string) (event.Run, error) {
	run := event.Run{Name: name, Namespace: ns}
	for stored, err := range v.runEvents(ns, name, wholeRun) {
		if err != nil {
			return run, err
		}
		_, d := stored.decided(stored.seq)
		run.Events = append(run.Events, d.Event)
	}
	if len(run.Events) == 0 {
		return run, noRun(ns, name)
	}
	var err error
	run.Outcome, err = v.outcome(ns, name)
	return run, err
}

func (v View) outcome(ns, run string) (o event.Outcome, err error) {
	_, err = ledger.Get(v.reader, `SELECT `+ledger.OutcomeOf("r")+` FROM (SELECT ? AS ns, ? AS run) AS r`, []any{ns, run}, &o)
	return o, err
}

func noRun(ns, name string) error {
	return fmt.Errorf("run %.80q in namespace %.80q: %w", name, ns, ErrNotFound)
}

type storedEvent struct {
	eventPayload
	seq   int64
	bytes int
}

func (v View) runEvents(ns, name string, before int64) iter.Seq2[*storedEvent, error] {
	return func(yield func(*storedEvent, error) bool) {
		var seq int64
		var payload []byte
		for err := range ledger.Rows(v.reader, `SELECT seq, payload FROM events CROSS JOIN entries USING (ns, seq)
			WHERE ns = ? AND run = ? AND seq < ? ORDER BY events.seq`, []any{ns, name, before}, &seq, &payload) {
			stored := &storedEvent{seq: seq, bytes: len(payload)}
			if err == nil {
				err = decode(ns, seq, payload, &stored.eventPayload)
			}
			if !yield(stored, err) || err != nil {
				return
			}
		}
	}
}

// eventsAbout selects the events whose op and subject are among some [subjects], given as JSON.
const eventsAbout = `json_each(?) AS wanted CROSS JOIN events ON op = wanted.value ->> 0 AND subject = wanted.value ->> 1`

// A subject is what some events are about: a tool, a type or a role.
type subject struct {
	op   event.Op
	name string
}

type subjects []subject

func (list subjects) json() string {
	pairs := make([]any, len(list))
	for i, s := range list {
		pairs[i] = []any{string(s.op), s.name}
	}
	return string(jsonv.Encode(pairs))
}

// subjects returns those that occur and are wanted. It leaps from each to the
// next in the index, so its cost does not grow with the history.
func (v View) subjects(wanted func(event.Op, string) bool) (list subjects, _ error) {
	for _, op := range []event.Op{event.Call, event.Put, event.Delete, event.Message} {
		// No name holds a NUL, so none lies between one and its next from.
		for name, from := "", ""; ; from = name + "\x01" {
			found, err := ledger.Get(v.reader, `SELECT subject FROM events WHERE op = ? AND subject >= ? ORDER BY subject LIMIT 1`, []any{string(op), from}, &name)
			if err != nil {
				return nil, err
			} else if !found {
				break
			} else if wanted(op, name) {
				list = append(list, subject{op, name})
			}
		}
	}
	return list, nil
}

// Subjects returns, by op, the tools, types and roles that occur in the history.
func (v View) Subjects() (map[event.Op][]string, error) {
	all, err := v.subjects(func(event.Op, string) bool { return true })
	byOp := map[event.Op][]string{}
	for _, s := range all {
		byOp[s.op] = append(byOp[s.op], s.name)
	}
	return byOp, err
}

// History yields, one at a time and oldest first, the runs that have an event
// which set looks at or looks back on.
func (v View) History(set *rules.Set) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		wanted, err := v.subjects(func(op event.Op, subject string) bool {
			return set.InScope(op, subject) || op == event.Call && set.Remembers(subject)
		})
		if err != nil {
			yield(event.Run{}, err)
			return
		}
		var ns, name string
		for err := range ledger.Rows(v.reader, `SELECT ns, run FROM `+eventsAbout+` GROUP BY ns, run ORDER BY ns, min(seq)`, []any{wanted.json()}, &ns, &name) {
			var run event.Run
			if err == nil {
				run, err = v.Run(ns, name)
			}
			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}

// CountInScope returns how many events of the history set looks at, without reading them.
func (v View) CountInScope(set *rules.Set) (count int, err error) {
	wanted, err := v.subjects(set.InScope)
	if err == nil {
		_, err = ledger.Get(v.reader, `SELECT count(*) FROM `+eventsAbout, []any{wanted.json()}, &count)
	}
	return count, err
}

// Mark sets or corrects a run's outcome, as a person judges it: only another Mark
// changes it. With ns empty, the name must belong to one namespace alone.
func (s *Store) Mark(ctx context.Context, ns, run string, outcome event.Outcome) error {
	outcome, err := event.ParseOutcome(string(outcome))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return s.Update(ctx, func(tx *Tx) error {
		ns, err := tx.Locate(ns, run)
		if err == nil {
			_, err = tx.append(ns, kindMark, &markPayload{Run: run, Outcome: outcome, Personal: true})
		}
		return err
	})
}

// Locate returns the namespace that has a run. If ns is given, it must be that one.
func (v View) Locate(ns, run string) (string, error) {
	var found []string
	var candidate string
	for err := range ledger.Rows(v.reader, `SELECT ns FROM heads WHERE ?1 IN ('', ns)
		AND EXISTS (SELECT 1 FROM events WHERE events.ns = heads.ns AND run = ?2)`, []any{ns, run}, &candidate) {
		if err != nil {
			return "", err
		}
		found = append(found, candidate)
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("run %.80q: %w", run, ErrNotFound)
	case 1:
		return found[0], nil
	}
	return "", fmt.Errorf("%w: run %.80q is in the namespaces %s; say which", ErrInvalid, run, strings.Join(found, ", "))
}
