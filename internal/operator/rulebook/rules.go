// Package rulebook changes a node's own rules. It tries each change on the history
// first, refuses what would stop most work, and warns of what may never apply.
package rulebook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
	"github.com/thymus-network/thymus/statecore/temporal"
)

// NewRules are local rules to install, all or none.
type NewRules struct {
	Rules      []rules.Rule `json:"rules"`
	Namespaces []string     `json:"namespaces,omitempty"`
	// Starter adds the starter rules too, and upgrades them. One that the operator
	// has removed or edited is left so, unless Restore names it.
	Starter bool `json:"starter,omitempty"`
	// Packs of the catalogue are turned on, even if the operator had turned them off.
	Packs   []string `json:"packs,omitempty"`
	Restore []string `json:"restore,omitempty"`
	// Only narrows single rules, by name, to one namespace in place of those.
	Only map[string]string `json:"only,omitempty"`
	// Descriptions are by the rules' names.
	Descriptions map[string]string `json:"descriptions,omitempty"`
	// Staged puts Rules on trial in shadow, and leaves their earlier versions in force.
	Staged bool `json:"staged,omitempty"`
	// Force installs them even if one would stop most healthy or everyday runs.
	Force bool `json:"force,omitempty"`
}

// With returns in with the rules of a file, and their labels.
func (in NewRules) With(programs []*rules.Program) NewRules {
	in.Rules, in.Only, in.Descriptions = nil, map[string]string{}, map[string]string{}
	for _, p := range programs {
		in.Rules = append(in.Rules, p.Rule)
		if ns := p.Labels.Namespace; ns != "" {
			in.Only[p.Name] = ns
		}
		if description := p.Labels.Description; description != "" {
			in.Descriptions[p.Name] = description
		}
	}
	return in
}

type AddedRule struct {
	Name     string             `json:"name"`
	Action   rules.Action       `json:"action"`
	Replaced bool               `json:"replaced"`
	Backtest *capsule.Tolerance `json:"backtest"`
	// Partial is set if the history was too long to go through in time.
	Partial bool `json:"partial,omitempty"`
	// Warnings are reasons to doubt that it looks at what it was meant to.
	Warnings []string `json:"warnings,omitempty"`
	// Left is set for a starter rule that was not installed. Its backtest is empty.
	Left Left `json:"left,omitempty"`
}

// Add installs rules, and says what each would have stopped so far.
func Add(ctx context.Context, s *immune.System, in NewRules) ([]AddedRule, error) {
	if in.Staged && (in.Starter || len(in.Packs)+len(in.Restore) > 0) {
		return nil, ledger.Invalid("only rule files can be staged")
	}
	planned, err := statecore.Read(ctx, s.Store, in.plan)
	if err != nil {
		return nil, err
	}
	var placed []statecore.Installed
	var left []AddedRule
	for _, p := range planned.placements {
		if p.left == "" {
			placed = append(placed, p.Installed)
		} else {
			left = append(left, AddedRule{Name: p.Name, Action: p.Action, Left: p.left, Backtest: new(capsule.Tolerance)})
		}
	}

	added, err := statecore.Read(ctx, s.Store, func(v statecore.View) ([]AddedRule, error) {
		versions, err := withStandingTuning(v, placed)
		if err != nil {
			return nil, err
		}
		return backtest(ctx, v, versions)
	})
	if err != nil {
		return nil, err
	}
	if in.Staged {
		for i := range added {
			added[i].Replaced = false
		}
		return added, s.Store.Update(ctx, planned.stage)
	}
	for i, r := range placed {
		if err := admit(r.Rule, added[i]); err != nil && !in.Force {
			return nil, err
		}
	}
	return append(added, left...), s.Store.Update(ctx, planned.apply)
}

func admit(r rules.Rule, tried AddedRule) error {
	if starter.Has(r) {
		return nil // what it hits in a history is what it is for
	}
	return harness.Admit(r, tried.Backtest)
}

// failingTests warns of the tests that came with a rule, and that a new version of it fails.
func failingTests(v statecore.View, p *rules.Program) (warnings []string, _ error) {
	results, err := incident.RunTests(v, p)
	for _, r := range results {
		if !r.OK {
			warnings = append(warnings, fmt.Sprintf("it no longer passes its test %q: %s", r.Example, r.Problem))
		}
	}
	return warnings, err
}

func Test(v statecore.View) ([]ruletest.Result, error) {
	installed, err := v.Rules()
	if err != nil {
		return nil, err
	}
	var all []ruletest.Result
	for _, r := range installed {
		if r.Capsule != "" {
			continue
		}
		p, err := rules.Reload(r.Rule)
		if err != nil {
			return nil, err
		}
		results, err := incident.RunTests(v, p)
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	return all, nil
}

// propertyWarnings returns the warnings about a set's one property. That nothing is in its scope yet is no reason for one.
func propertyWarnings(ctx context.Context, set *rules.Set, history harness.Ledger) ([]string, error) {
	report, err := temporal.Verify(ctx, set, history.Happenings(""), time.Now)
	if err != nil {
		return nil, err
	}
	result := report.Results[0]
	if result.Steps == 0 {
		return result.Warnings[:len(result.Unseen)], nil
	}
	return result.Warnings, nil
}

type RuleRef struct {
	Name    string `json:"name"`
	Capsule string `json:"capsule,omitempty"`
}

// Remove drops a local rule, and its tests.
func Remove(ctx context.Context, s *immune.System, ref RuleRef) (RuleRef, error) {
	return ref, s.Store.Update(ctx, func(tx *statecore.Tx) error { return remove(tx, ref.Name) })
}

func remove(tx *statecore.Tx, name string) error {
	wasStaged, err := unstage(tx, name)
	if err != nil {
		return err
	}
	if err := tx.RemoveRule(name); err != nil && (!wasStaged || !errors.Is(err, statecore.ErrNotFound)) {
		return notLocal(tx.View, name, err)
	}
	return incident.ForgetTests(tx, name)
}

// unstage ends a rule's trial, and reports whether there was one.
func unstage(tx *statecore.Tx, name string) (bool, error) {
	_, err := tx.UnstageRule(name)
	if errors.Is(err, statecore.ErrNotFound) {
		return false, nil
	}
	return true, err
}

// notLocal adds what to do, if a local rule was not found because its name is an adopted one's.
func notLocal(v statecore.View, name string, err error) error {
	if !errors.Is(err, statecore.ErrNotFound) {
		return err
	}
	if cid := adoptedFrom(v, name); cid != "" {
		return fmt.Errorf("%w; that name is capsule %s's, so reject the capsule", err, cid)
	}
	return err
}

// adoptedFrom returns the capsule of the first installed rule with this name, if any.
func adoptedFrom(v statecore.View, name string) string {
	installed, _ := v.Rules() // the caller's own reads will meet any fault
	if i := slices.IndexFunc(installed, func(r statecore.Installed) bool { return r.Name == name }); i >= 0 {
		return installed[i].Capsule
	}
	return ""
}

// A Tuning sets some of a rule's parameters or, with no values, resets all.
type Tuning struct {
	RuleRef
	Values map[string]any `json:"values"`
	// Force sets a local rule's even if it would then stop most healthy or everyday runs.
	Force bool `json:"force,omitempty"`
	// Retested is where a capsule stands with the new values.
	Retested *registry.Entry `json:"retested,omitempty"`
}

// ParseValue reads a parameter's value as a person types it: JSON, or else text.
func ParseValue(text string) any {
	if value, notJSON := jsonv.Decode([]byte(text)); notJSON == nil {
		return value
	}
	return text
}

// Tune sets a rule's parameters, and retests the capsule that the rule came in, if any.
func Tune(ctx context.Context, s *immune.System, t Tuning) (Tuning, error) {
	r, err := findRule(ctx, s, &t.RuleRef)
	if err != nil {
		return t, err
	}
	if t.Capsule == "" && !t.Force && len(t.Values) > 0 {
		if err := admitTuned(ctx, s, r, t.Values); err != nil {
			return t, err
		}
	}
	if err := s.Store.Update(ctx, func(tx *statecore.Tx) error { return tx.Tune(t.Capsule, r, t.Values) }); err != nil {
		return t, err
	}
	if r, err = findRule(ctx, s, &t.RuleRef); err == nil && t.Capsule != "" {
		// Its verdict was for other values.
		t.Retested = new(registry.Entry)
		_, *t.Retested, err = s.Retest(ctx, t.Capsule)
	}
	t.Values = r.Params
	return t, err
}

// admitTuned turns down values that make a rule harmful. A capsule's rule is retested instead.
func admitTuned(ctx context.Context, s *immune.System, standing rules.Rule, values map[string]any) error {
	tuned, err := standing.Tuned(values)
	if err != nil {
		return ledger.Invalid("%w", err)
	}
	return s.Store.View(ctx, func(v statecore.View) error {
		after, err := try(ctx, v, tuned)
		if err != nil {
			return err
		}
		refusal := harness.Admit(tuned, after)
		if refusal == nil {
			return nil
		}
		// One that was forced in may be on its way to being narrowed.
		before, err := try(ctx, v, standing)
		if err != nil || harness.Admit(standing, before) != nil {
			return err
		}
		return refusal
	})
}

// try tries another form of a local rule, where that rule applies.
func try(ctx context.Context, v statecore.View, r rules.Rule) (*capsule.Tolerance, error) {
	standing, err := v.RuleAsWritten("", r.Name)
	if err != nil {
		return nil, err
	}
	p, err := rules.Reload(r)
	if err != nil {
		return nil, err
	}
	aliases, err := v.Aliases()
	if err != nil {
		return nil, err
	}
	trials, err := harness.Try(ctx, aliases, []*rules.Program{p}, narrowed{v, standing.Namespaces})
	if err != nil {
		return nil, err
	}
	return trials[0].Backtest, nil
}

// findRule returns a rule as tuned, and completes ref. A capsule's rule is found
// even while it is not at the gate.
func findRule(ctx context.Context, s *immune.System, ref *RuleRef) (rules.Rule, error) {
	return statecore.Read(ctx, s.Store, func(v statecore.View) (r rules.Rule, _ error) {
		ref.Capsule = cmp.Or(ref.Capsule, adoptedFrom(v, ref.Name))
		if ref.Capsule == "" {
			installed, err := v.Rule("", ref.Name)
			return installed.Rule, err
		}
		stored, err := s.Registry.Get(ctx, ref.Capsule)
		if err != nil {
			return r, err
		}
		sealed, err := capsule.Open(stored.Envelope)
		if err != nil {
			return r, err
		}
		for _, r := range sealed.Capsule.Repair {
			if r.Name == ref.Name {
				ref.Capsule = stored.CID
				return v.Tuned(stored.CID, r)
			}
		}
		return r, fmt.Errorf("rule %.80q in that capsule: %w", ref.Name, statecore.ErrNotFound)
	})
}
