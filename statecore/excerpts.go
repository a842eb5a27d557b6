package statecore

import (
	"cmp"
	"iter"
	"slices"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxSought is how many subjects are looked up in a run one by one. Past it, the whole run is read.
const maxSought = 16

// Excerpts yields, in no useful order, the runs that have an event in set's scope.
// Each has at least the events that set reads and their results, so set objects
// to something in it if it does in the whole run. The cost follows those events.
func (v View) Excerpts(set *rules.Set) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		inScope, err := v.db.Subjects(set.InScope)
		if err != nil {
			yield(event.Run{}, err)
			return
		}
		others, err := v.db.Subjects(func(op event.Op, subject string) bool { return set.Reads(op, subject) && !set.InScope(op, subject) })
		if err != nil {
			yield(event.Run{}, err)
			return
		}
		for run, err := range v.db.Excerpts(inScope) {
			if err == nil {
				run, err = v.complete(run, others)
			}
			if !yield(run, err) || err != nil {
				return
			}
		}
	}
}

// complete adds to a run its events about more subjects, and then the results of its calls.
func (v View) complete(run event.Run, more []ledger.Subject) (event.Run, error) {
	if len(more) > maxSought {
		return v.Run(run.Namespace, run.Name)
	}
	had := len(run.Events)
	if len(more) > 0 {
		if err := extend(&run, v.db.RunEventsAbout(run.Namespace, run.Name, more)); err != nil {
			return run, err
		}
	}
	var pending []int64
	for i := range run.Events {
		if e := &run.Events[i]; e.Op == event.Call && e.Status() == event.Pending {
			pending = append(pending, e.Gate.Seq)
		}
	}
	if len(pending) > 0 {
		if err := extend(&run, v.db.Results(run.Namespace, run.Name, pending)); err != nil {
			return run, err
		}
	}
	if len(run.Events) > had {
		slices.SortFunc(run.Events, func(a, b event.Event) int { return cmp.Compare(a.Gate.Seq, b.Gate.Seq) })
	}
	return run, nil
}
