package statecore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/claim/claimstore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal"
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

// scopeRule is a template, whose match is replaced.
var scopeRule = sync.OnceValues(func() (*rules.Program, error) {
	return rules.Compile(rules.Rule{Name: "scope", Match: rules.Match{Op: rules.Globs{"*"}}, Action: rules.Watch})
})

// Scope returns a set that looks at what some matches select, under the node's aliases.
func (v View) Scope(matches ...rules.Match) (*rules.Set, error) {
	template, err := scopeRule()
	if err != nil {
		return nil, err
	}
	aliases, err := v.Aliases()
	programs := make([]*rules.Program, len(matches))
	for i, match := range matches {
		programs[i] = new(*template)
		programs[i].Match = match
	}
	return rules.NewSet(aliases, programs...), err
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

// Happening returns the event that an entry lets through, or nil if it has none.
func Happening(e *chain.Entry) (*event.Happening, error) {
	if e.Kind != ledger.KindEvent {
		return nil, nil
	}
	happened := &event.Happening{Namespace: e.Namespace, Arrived: time.Unix(0, e.Time).UTC(), Erased: len(e.Payload) == 0}
	if happened.Erased {
		return happened, nil
	}
	var stored ledger.Event
	if err := ledger.Decode(e, &stored); err != nil || stored.Decision.Stops() || stored.Idle {
		return nil, err
	}
	happened.Event = stored.Happened()
	return happened, nil
}

// Happenings yields the events that went ahead in one namespace, or in all if ns is empty.
func (v View) Happenings(ns string) temporal.Source {
	return func(yield func(*event.Happening, error) bool) {
		for arrival, err := range v.db.Arrivals(ns, 0) {
			var happened *event.Happening
			if err == nil {
				happened, err = Happening(&arrival.Entry)
			}
			if (happened != nil || err != nil) && !yield(happened, err) {
				return
			}
		}
	}
}

// A Violation is one event that a rule objected to, with the run that led to it.
type Violation struct {
	ID   string
	Rule Installed // as it is written now, without this node's tuning
	// Run ends with the event, as the agent sent it. For a monitor, it is the trace so far.
	Run event.Run
}

// Violation finds a violation by its id, or the latest of a rule by its name.
func (v View) Violation(ref string) (Violation, error) {
	f, err := v.db.Violation(ref)
	if err != nil {
		return Violation{}, err
	}
	violation := Violation{ID: f.Violation()}
	if f.Capsule == "" && claimstore.IsCause(f.Rule) {
		const format = "violation %s is the refuted claim %s, and broke no rule; to share it, write a rule that uses proved()"
		return violation, ledger.Invalid(format, f.Violation(), f.Run)
	}
	violation.Rule, err = v.RuleAsWritten(f.Capsule, f.Rule)
	if errors.Is(err, ErrNotFound) && f.Capsule == "" {
		violation.Rule, err = v.RuleAsWritten(specOwner(f.Namespace), f.Rule)
	}
	if err != nil {
		return violation, fmt.Errorf("violation %s: %w", f.Violation(), err)
	}
	violation.Run, err = v.leadUp(f, violation.Rule.Property)
	return violation, err
}

// leadUp returns a finding's run up to its event or, for a monitor, the trace that the event is in up to the finding.
func (v View) leadUp(f ledger.Finding, monitored *rules.Property) (event.Run, error) {
	ns := f.Namespace
	run := event.Run{Name: f.Run, Namespace: ns, Outcome: event.Failed}
	culprit, err := v.db.Event(ns, f.Event)
	if err != nil {
		return run, err
	}
	switch {
	case monitored == nil:
		err = extend(&run, v.db.RunEvents(ns, f.Run, f.Event))
		run.Events = append(run.Events, culprit.AsSent())
	case monitored.Each == rules.EachObject:
		err = extend(&run, v.db.ObjectEvents(ns, culprit.Sent.ID, f.Seq))
	default:
		err = extend(&run, v.db.RunEvents(ns, f.Run, f.Seq))
	}
	return run, err
}

// Performances accounts for each installed rule, in the order of [View.Rules].
func (v View) Performances() ([]ledger.Performance, error) {
	installed, err := v.Rules()
	all := make([]ledger.Performance, len(installed))
	for i, r := range installed {
		all[i] = ledger.Performance{Rule: r.Name, Capsule: r.Capsule, Action: r.Action, Shadow: r.Shadow}
		if err := v.db.Account(&all[i]); err != nil {
			return nil, err
		}
	}
	return all, err
}
