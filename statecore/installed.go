package statecore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// An Installed rule is one that the node applies.
type Installed struct {
	rules.Rule
	rules.Origin
	// Shadow rules count what they would have stopped, and show the agent nothing.
	Shadow bool `json:"shadow,omitempty"`
	// Namespaces narrows the rule; it applies to all if there are none.
	Namespaces []string `json:"namespaces,omitempty"`
}

// AppliesIn reports whether the rule covers a namespace.
func (r *Installed) AppliesIn(ns string) bool {
	return len(r.Namespaces) == 0 || slices.Contains(r.Namespaces, ns)
}

const (
	ruleTable table.Of[Installed] = "rule"
	// behindTable has the shadow rules that the writer need not know of. However
	// many come and go, the gate never waits for one to be read or compiled.
	behindTable table.Of[Installed]      = "shadow-rule"
	tuningTable table.Of[map[string]any] = "tuning"
	aliasTable  table.Of[rules.Alias]    = "alias"
)

// ruleKey keeps a capsule's rules together, and apart from local ones of the same name.
func ruleKey(capsule, name string) string { return capsule + "/" + name }

// SetRule installs a rule, in place of any with the same name and capsule.
func (tx *Tx) SetRule(r Installed) error {
	if _, err := tx.store.compiler.compile(r.Rule); err != nil {
		return fmt.Errorf("%w: rule %.80q: %w", ErrInvalid, r.Name, err)
	}
	for _, ns := range r.Namespaces {
		if err := checkNamespace(ns); err != nil {
			return err
		}
	}
	tx.rulesChanged = true
	return ruleTable.Set(tx, ruleKey(r.Capsule, r.Name), r)
}

// RemoveRule uninstalls a local rule, and forgets its tuning.
func (tx *Tx) RemoveRule(name string) error {
	found, err := ruleTable.Delete(tx, ruleKey("", name))
	if !found {
		return cmp.Or(err, fmt.Errorf("local rule %.80q: %w", name, ErrNotFound))
	}
	tx.rulesChanged = true
	_, tuningErr := tuningTable.Delete(tx, ruleKey("", name))
	return cmp.Or(err, tuningErr)
}

// RuleRemoved reports whether there was a local rule of this name, and it has been removed.
func (v View) RuleRemoved(name string) (bool, error) {
	seq, stands, err := ruleTable.Latest(v, ruleKey("", name))
	return seq != 0 && !stands, err
}

// RemoveRules uninstalls a capsule's rules. They may come back, so their tuning stays.
func (tx *Tx) RemoveRules(capsule string) error {
	for _, from := range []table.Of[Installed]{ruleTable, behindTable} {
		records, err := from.List(tx.View, ruleKey(capsule, ""))
		for _, record := range records {
			if err == nil {
				_, err = from.Delete(tx, record.Key)
			}
			tx.rulesChanged = tx.rulesChanged || from == ruleTable
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Tune sets this node's values for some parameters of a rule, which need not be
// installed yet. With no values, it goes back to the rule's defaults.
func (tx *Tx) Tune(capsule string, r rules.Rule, values map[string]any) error {
	key := ruleKey(capsule, r.Name)
	tx.rulesChanged = true
	if len(values) == 0 {
		_, err := tuningTable.Delete(tx, key)
		return err
	}
	if _, err := r.Tuned(values); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	tuning, _, err := tuningTable.Get(tx.View, key)
	if err != nil {
		return err
	}
	merged := map[string]any{}
	maps.Copy(merged, tuning)
	maps.Copy(merged, values)
	return tuningTable.Set(tx, key, merged)
}

// Tuned returns r with this node's values for its parameters.
func (v View) Tuned(capsule string, r rules.Rule) (rules.Rule, error) {
	if len(r.Params) == 0 {
		return r, nil
	}
	tuning, _, err := tuningTable.Get(v, ruleKey(capsule, r.Name))
	for name, value := range tuning {
		// A newer version of the rule may have dropped the parameter.
		if tuned, unfit := r.Tuned(map[string]any{name: value}); unfit == nil {
			r = tuned
		}
	}
	return r, err
}

// Rule returns one of a capsule's rules or, if capsule is empty, a local one, as tuned.
func (v View) Rule(capsule, name string) (Installed, error) {
	r, err := v.RuleAsWritten(capsule, name)
	if err == nil {
		r.Rule, err = v.Tuned(capsule, r.Rule)
	}
	return r, err
}

// RuleAsWritten is [View.Rule] without this node's tuning.
func (v View) RuleAsWritten(capsule, name string) (Installed, error) {
	r, found, err := ruleTable.Get(v, ruleKey(capsule, name))
	if !found && err == nil {
		r, found, err = behindTable.Get(v, ruleKey(capsule, name))
	}
	if !found && err == nil {
		err = fmt.Errorf("rule %.80q: %w", name, ErrNotFound)
	}
	return r, err
}

// Rules returns the installed rules as tuned, local ones first.
func (v View) Rules() ([]Installed, error) {
	installed := []Installed{}
	suspended, err := v.Suspended()
	for _, from := range []table.Of[Installed]{ruleTable, behindTable} {
		records, listErr := from.List(v, "")
		err = cmp.Or(err, listErr)
		for _, record := range records {
			r := record.Value
			r.Shadow = r.Shadow || suspended && r.Capsule != ""
			if err == nil {
				r.Rule, err = v.Tuned(r.Capsule, r.Rule)
			}
			installed = append(installed, r)
		}
	}
	slices.SortStableFunc(installed, func(a, b Installed) int { return cmp.Compare(flag(a.Capsule != ""), flag(b.Capsule != "")) })
	return installed, err
}

func aliasKey(a rules.Alias) string {
	return strings.Join([]string{string(a.Kind), a.Name, a.Local, a.Tool}, "\n")
}

// AddAlias makes rules about a.Name apply to a.Local.
func (tx *Tx) AddAlias(a rules.Alias) error {
	if err := a.Validate(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	tx.rulesChanged = true
	return aliasTable.Set(tx, aliasKey(a), a)
}

// RemoveAlias undoes AddAlias.
func (tx *Tx) RemoveAlias(a rules.Alias) error {
	found, err := aliasTable.Delete(tx, aliasKey(a))
	if err == nil && !found {
		return fmt.Errorf("alias of %.80q to %.80q: %w", a.Name, a.Local, ErrNotFound)
	}
	tx.rulesChanged = true
	return err
}

// Aliases returns the operator's aliases.
func (v View) Aliases() (aliases []rules.Alias, err error) {
	records, err := aliasTable.List(v, "")
	for _, record := range records {
		aliases = append(aliases, record.Value)
	}
	return aliases, err
}
