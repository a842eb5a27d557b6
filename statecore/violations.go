package statecore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A ViolationGroup is all that one rule has stopped or flagged.
type ViolationGroup struct {
	// ID names the latest violation, as v42 or, outside the default namespace, shop/v42.
	ID      string       `json:"id"`
	Rule    string       `json:"rule"`
	Capsule string       `json:"capsule,omitempty"`
	Action  rules.Action `json:"action"`
	Shadow  bool         `json:"shadow"`
	Count   int          `json:"count"`
	Runs    int          `json:"runs"`
	Run     string       `json:"run"`
	Last    time.Time    `json:"last"`
	// Actions counts the violations by what was done, since a name may have stood for several rules.
	// Action is that of the latest.
	Actions map[rules.Action]int `json:"actions"`
	// Errors counts the events on which the rule could not be evaluated.
	Errors    int    `json:"errors"`
	LastError string `json:"last_error,omitempty"`
}

// Violations groups what rules have stopped or flagged, the most recent first.
func (v View) Violations() ([]ViolationGroup, error) {
	groups := []ViolationGroup{}
	var g ViolationGroup
	for err := range ledger.Rows(v.reader, `SELECT capsule, rule, shadow, sum(NOT failed), sum(failed),
		count(DISTINCT ns || '/' || run) FILTER (WHERE NOT failed) FROM hits GROUP BY capsule, rule, shadow`,
		nil, &g.Capsule, &g.Rule, &g.Shadow, &g.Count, &g.Errors, &g.Runs) {
		group := g
		// A real violation describes the group better than an error, so it is read last.
		if err = cmp.Or(err, v.describeLatest(&group, true), v.describeLatest(&group, false)); err != nil {
			return nil, err
		}
		if group.Actions, err = v.countActions(&group); err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	slices.SortStableFunc(groups, func(a, b ViolationGroup) int { return b.Last.Compare(a.Last) })
	return groups, nil
}

func (v View) countActions(g *ViolationGroup) (map[rules.Action]int, error) {
	counts := map[rules.Action]int{}
	var action rules.Action
	var count int
	for err := range ledger.Rows(v.reader, `SELECT action, count(*) FROM hits WHERE capsule = ? AND rule = ? AND shadow = ? AND NOT failed GROUP BY action`,
		[]any{g.Capsule, g.Rule, g.Shadow}, &action, &count) {
		if err != nil {
			return nil, err
		}
		counts[action] = count
	}
	return counts, nil
}

func (v View) describeLatest(g *ViolationGroup, failed bool) error {
	var id ledger.HitID
	var nanos int64
	found, err := ledger.Get(v.reader, `SELECT ns, seq, nth, run, action, time FROM hits CROSS JOIN entries USING (ns, seq)
		WHERE capsule = ? AND rule = ? AND shadow = ? AND failed = ? ORDER BY entries.rowid DESC LIMIT 1`,
		[]any{g.Capsule, g.Rule, g.Shadow, failed}, &id.Namespace, &id.Seq, &id.Nth, &g.Run, &g.Action, &nanos)
	if !found {
		return err
	}
	g.ID, g.Last = id.String(), time.Unix(0, nanos).UTC()
	if failed {
		_, err = ledger.Get(v.reader, `SELECT payload -> 'hits' -> ? ->> 'error' FROM entries WHERE ns = ? AND seq = ?`,
			[]any{id.Nth, id.Namespace, id.Seq}, &g.LastError)
	}
	return err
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
	id, err := v.resolveViolation(ref)
	if err != nil {
		return Violation{}, err
	}
	var seq int64
	var run, capsule, rule string
	found, err := ledger.Get(v.reader, `SELECT event, run, capsule, rule FROM hits WHERE ns = ? AND seq = ? AND nth = ?`,
		[]any{id.Namespace, id.Seq, id.Nth}, &seq, &run, &capsule, &rule)
	if !found {
		return Violation{}, cmp.Or(err, fmt.Errorf("violation %.80q: %w", ref, ErrNotFound))
	}
	violation := Violation{ID: id.String()}
	if capsule == "" && slices.Contains(refutationCauses, rule) {
		return violation, fmt.Errorf("%w: violation %s is the refuted claim %s, and broke no rule; to share it, write a rule that uses proved()", ErrInvalid, violation.ID, run)
	}
	if violation.Rule, err = v.RuleAsWritten(capsule, rule); errors.Is(err, ErrNotFound) && capsule == "" {
		violation.Rule, err = v.RuleAsWritten(specOwner(id.Namespace), rule)
	}
	if err != nil {
		return violation, fmt.Errorf("violation %s: %w", violation.ID, err)
	}
	if p := violation.Rule.Property; p != nil {
		violation.Run, err = v.traceBefore(id.Namespace, p.Each, seq, id.Seq)
	} else {
		violation.Run, err = v.runUpTo(id.Namespace, run, seq)
	}
	return violation, err
}

func (v View) resolveViolation(ref string) (id ledger.HitID, err error) {
	if id, ok := ledger.ParseHitID(ref); ok {
		return id, nil
	}
	_, err = ledger.Get(v.reader, `SELECT ns, seq, nth FROM hits CROSS JOIN entries USING (ns, seq)
		WHERE rule = ? AND NOT failed ORDER BY entries.rowid DESC LIMIT 1`, []any{ref}, &id.Namespace, &id.Seq, &id.Nth)
	return id, err
}

func (v View) runUpTo(ns, name string, last int64) (event.Run, error) {
	run := event.Run{Name: name, Namespace: ns, Outcome: event.Failed}
	for stored, err := range v.runEvents(ns, name, last+1) {
		if err != nil {
			return run, err
		}
		sent, d := stored.decided(stored.seq)
		if stored.seq == last {
			d.Event = sent
		}
		run.Events = append(run.Events, d.Event)
	}
	if len(run.Events) == 0 {
		return run, noRun(ns, name)
	}
	return run, nil
}
