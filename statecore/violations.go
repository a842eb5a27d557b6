package statecore

import (
	"errors"
	"fmt"

	"github.com/thymus-network/thymus/statecore/claim/claimstore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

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
