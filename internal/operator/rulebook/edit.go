package rulebook

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// An Edit is rules that a person has written in place of one local rule, or of none. Unlike [Add], it replaces
// nothing that they have not seen, and what they have written is all that then counts: a rule that they have
// renamed leaves the gate, and a parameter that they have changed loses its tuning.
type Edit struct {
	// Name is the rule that was opened, if any, and Stamp what [StampOf] gave for it then.
	Name, Stamp string
	Rules       []*rules.Program
	Namespaces  []string
}

// StampOf tells a rule as it is written from its other versions.
func StampOf(r statecore.Installed) string {
	written, _ := jsonv.Marshal(r) // it was decoded from JSON
	return capsule.DigestOf(written).String()
}

// Backtest says what the rules would have done, and changes nothing.
func (e Edit) Backtest(ctx context.Context, store *statecore.Store) ([]AddedRule, error) {
	return statecore.Read(ctx, store, func(v statecore.View) ([]AddedRule, error) {
		versions, err := e.versions(v)
		if err != nil {
			return nil, err
		}
		return backtest(ctx, v, versions)
	})
}

// Save installs the rules, all or none, unless one would stop most work.
func (e Edit) Save(ctx context.Context, store *statecore.Store) ([]AddedRule, error) {
	added, err := e.Backtest(ctx, store)
	if err != nil {
		return nil, err
	}
	for i, p := range e.Rules {
		if err := admit(p.Rule, added[i]); err != nil {
			return nil, err
		}
	}
	return added, store.Update(ctx, e.apply)
}

// Successor returns the name that the opened rule goes on under. It is empty if that cannot be told.
func (e Edit) Successor() string {
	switch {
	case slices.ContainsFunc(e.Rules, func(p *rules.Program) bool { return p.Name == e.Name }):
		return e.Name
	case e.Name != "" && len(e.Rules) == 1:
		return e.Rules[0].Name
	}
	return ""
}

func (e Edit) versions(v statecore.View) (versions []version, _ error) {
	opened, err := v.RuleAsWritten("", e.Name)
	if err != nil && !errors.Is(err, statecore.ErrNotFound) {
		return nil, err
	}
	tuning, err := v.Tuning("", e.Name)
	if err != nil {
		return nil, err
	}
	in := NewRules{Namespaces: e.Namespaces}.With(e.Rules)
	for _, r := range in.Rules {
		kept := maps.Clone(tuning)
		maps.DeleteFunc(kept, func(param string, _ any) bool {
			return r.Name != e.Successor() || !jsonv.Equal(r.Params[param], opened.Params[param])
		})
		versions = append(versions, withTuning(in.installed(r), kept))
	}
	return versions, nil
}

func (e Edit) check(v statecore.View) error {
	for _, p := range e.Rules {
		if _, missing := v.RuleAsWritten("", p.Name); missing == nil && p.Name != e.Name {
			return ledger.Conflict("there is already a rule named %.80q; edit that one, or choose another name", p.Name)
		}
	}
	if e.Name == "" {
		return nil
	}
	standing, err := v.RuleAsWritten("", e.Name)
	switch {
	case errors.Is(err, statecore.ErrNotFound):
		return ledger.Conflict("the rule %.80q has been removed since you opened it; copy your text into a new rule", e.Name)
	case err == nil && StampOf(standing) != e.Stamp:
		return ledger.Conflict("the rule %.80q has changed since you opened it; copy your text, and start over", e.Name)
	}
	return err
}

func (e Edit) apply(tx *statecore.Tx) error {
	if err := e.check(tx.View); err != nil {
		return err
	}
	versions, err := e.versions(tx.View)
	if err != nil {
		return err
	}
	if err := e.retire(tx); err != nil {
		return err
	}
	var p plan
	for _, r := range versions {
		p.placements = append(p.placements, placement{Installed: r.Installed})
		if err := r.retune(tx); err != nil {
			return err
		}
	}
	return p.apply(tx)
}

// retire removes the opened rule if none of the new ones has its name.
func (e Edit) retire(tx *statecore.Tx) error {
	successor := e.Successor()
	if successor == e.Name {
		return nil
	}
	if successor != "" {
		if err := incident.MoveTests(tx, e.Name, successor); err != nil {
			return err
		}
	}
	return remove(tx, e.Name)
}

// retune leaves a rule with exactly its version's tuning.
func (r version) retune(tx *statecore.Tx) error {
	standing, err := tx.Tuning("", r.Name)
	if err != nil || maps.EqualFunc(standing, r.tuning, jsonv.Equal) {
		return err
	}
	if err := tx.Tune("", r.Rule, nil); err != nil {
		return err
	}
	return tx.Tune("", r.Rule, r.tuning)
}
