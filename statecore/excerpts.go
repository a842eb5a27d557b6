package statecore

import (
	"cmp"
	"iter"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxSought is how many subjects are looked up in a run one by one. Past it, the whole run is read.
const maxSought = 16

// Excerpts yields, in no useful order, the runs that have an event in set's scope.
// Each has at least the events that set reads and their results, so set objects
// to something in it if it does in the whole run. The cost follows those events.
func (v View) Excerpts(set *rules.Set) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		inScope, scopeErr := v.subjects(set.InScope)
		others, err := v.subjects(func(op event.Op, subject string) bool { return set.Reads(op, subject) && !set.InScope(op, subject) })
		if err = cmp.Or(err, scopeErr); err != nil {
			yield(event.Run{}, err)
			return
		}
		for run, err := range v.runsAbout(inScope) {
			if err == nil && len(others) > maxSought {
				run, err = v.Run(run.Namespace, run.Name)
			} else if err == nil {
				err = v.complete(&run, others)
			}
			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}

// runsAbout yields runs with only their events about some subjects.
func (v View) runsAbout(wanted subjects) iter.Seq2[event.Run, error] {
	// The limit has SQLite sort the keys before it fetches the payloads.
	keys, args := `SELECT ns, run, seq FROM `+eventsAbout+` ORDER BY ns, run, seq LIMIT -1`, []any{wanted.json()}
	if len(wanted) == 1 { // the index has them in order
		keys, args = `SELECT ns, run, seq FROM events WHERE op = ? AND subject = ? ORDER BY ns, run, seq LIMIT -1`, []any{string(wanted[0].op), wanted[0].name}
	}
	return func(yield func(event.Run, error) bool) {
		var run event.Run
		var ns, name, outcome string
		var seq int64
		var payload []byte
		for err := range ledger.RowsAhead(v.reader, `SELECT ns, run, `+ledger.OutcomeOf("e")+`, seq, payload FROM (`+keys+`) AS e CROSS JOIN entries USING (ns, seq)`,
			args, &ns, &name, &outcome, &seq, &payload) {
			if err == nil && (name != run.Name || ns != run.Namespace) {
				if len(run.Events) > 0 && !yield(run, nil) {
					return
				}
				run = event.Run{Name: name, Namespace: ns, Outcome: event.Outcome(outcome), Events: make([]event.Event, 0, len(run.Events))}
			}
			if err = cmp.Or(err, addStored(&run, seq, payload)); err != nil {
				yield(run, err)
				return
			}
		}
		if len(run.Events) > 0 {
			yield(run, nil)
		}
	}
}

// complete adds to a run its events about more subjects, and then the results of its calls.
func (v View) complete(run *event.Run, more subjects) error {
	had := len(run.Events)
	if len(more) > 0 {
		if err := v.extend(run, `SELECT seq, payload FROM `+eventsAbout+` AND events.ns = ?2 AND run = ?3 CROSS JOIN entries USING (ns, seq)`,
			more.json(), run.Namespace, run.Name); err != nil {
			return err
		}
	}
	var pending []int64
	for i := range run.Events {
		if e := &run.Events[i]; e.Op == event.Call && e.Status() == event.Pending {
			pending = append(pending, e.Gate.Seq)
		}
	}
	if len(pending) > 0 {
		calls, _ := jsonv.Marshal(pending) // numbers cannot fail
		if err := v.extend(run, `SELECT seq, payload FROM events CROSS JOIN entries USING (ns, seq)
			WHERE ns = ? AND run = ? AND events.seq > ? AND answers > 0 AND answers IN (SELECT value FROM json_each(?))`,
			run.Namespace, run.Name, slices.Min(pending), string(calls)); err != nil {
			return err
		}
	}
	if len(run.Events) > had {
		slices.SortFunc(run.Events, func(a, b event.Event) int { return cmp.Compare(a.Gate.Seq, b.Gate.Seq) })
	}
	return nil
}

func (v View) extend(run *event.Run, query string, args ...any) error {
	var seq int64
	var payload []byte
	for err := range ledger.Rows(v.reader, query, args, &seq, &payload) {
		if err = cmp.Or(err, addStored(run, seq, payload)); err != nil {
			return err
		}
	}
	return nil
}

func addStored(run *event.Run, seq int64, payload []byte) error {
	var p eventPayload
	err := decode(run.Namespace, seq, payload, &p)
	_, d := p.decided(seq)
	run.Events = append(run.Events, d.Event)
	return err
}
