package statecore

import (
	"context"
	"iter"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Run returns one run as it happened: patched events as patched, and stopped
// ones marked in their Gate field.
func (v View) Run(ns, name string) (run event.Run, err error) {
	run = event.Run{Name: name, Namespace: ns}
	if err := extend(&run, v.db.RunEvents(ns, name, ledger.End)); err != nil {
		return run, err
	}
	if len(run.Events) == 0 {
		return run, ledger.NoRun(ns, name)
	}
	run.Outcome, err = v.db.Outcome(ns, name)
	return run, err
}

// extend adds events to a run, as they happened.
func extend(run *event.Run, events iter.Seq2[*ledger.Event, error]) error {
	for e, err := range events {
		if err != nil {
			return err
		}
		run.Events = append(run.Events, e.Happened())
	}
	return nil
}

// A Step is an event of a run, and what the gate made of it.
type Step struct {
	rules.Decision
	Index int
	// Findings are those of the rules at the gate.
	Findings []ledger.Finding
}

// Steps returns up to limit events of a run, from an index on.
func (v View) Steps(ns, run string, from, limit int) (steps []Step, _ error) {
	for e, err := range v.db.RunPage(ns, run, from, limit) {
		if err != nil {
			return nil, err
		}
		step := Step{Decision: e.Decided(), Index: from + len(steps)}
		for nth, h := range e.Hits {
			if onlySnapshot := h.Snapshot && h.Action == rules.Watch; h.Error == "" && !onlySnapshot {
				id := ledger.HitID{Namespace: ns, Seq: e.Seq, Nth: int64(nth)}
				step.Findings = append(step.Findings, ledger.Finding{HitID: id, Rule: h.Rule, Capsule: h.Capsule, Action: h.Action})
			}
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// Subjects returns, by op, the tools, types and roles that occur in the history.
func (v View) Subjects() (map[event.Op][]string, error) {
	byOp := map[event.Op][]string{}
	_, err := v.db.Subjects(func(op event.Op, name string) bool {
		byOp[op] = append(byOp[op], name)
		return false
	})
	return byOp, err
}

// History yields, one at a time and oldest first, the runs that have an event
// which set looks at or looks back on.
func (v View) History(set *rules.Set) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		wanted, err := v.db.Subjects(func(op event.Op, subject string) bool {
			return set.InScope(op, subject) || op == event.Call && set.Remembers(subject)
		})
		if err != nil {
			yield(event.Run{}, err)
			return
		}
		for id, err := range v.db.RunsAbout(wanted) {
			var run event.Run
			if err == nil {
				run, err = v.Run(id.Namespace, id.Name)
			}
			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}

// CountInScope returns how many events of the history set looks at, without reading them.
func (v View) CountInScope(set *rules.Set) (int, error) {
	wanted, err := v.db.Subjects(set.InScope)
	if err != nil {
		return 0, err
	}
	return v.db.CountAbout(wanted)
}

// Mark sets or corrects a run's outcome, as a person judges it: only another Mark
// changes it. With ns empty, the name must belong to one namespace alone.
func (s *Store) Mark(ctx context.Context, ns, run string, outcome event.Outcome) error {
	outcome, err := event.ParseOutcome(string(outcome))
	if err != nil {
		return ledger.Invalid("%w", err)
	}
	return s.Update(ctx, func(tx *Tx) error {
		ns, err := tx.db.Locate(ns, run)
		if err != nil {
			return err
		}
		return tx.append(ns, ledger.KindMark, &markPayload{Run: run, Outcome: outcome, Personal: true})
	})
}
