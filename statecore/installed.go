package statecore

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/ledger"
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
	// Description is what the operator's file says of the rule. It stays on this node.
	Description string `json:"description,omitempty"`
}

func (r *Installed) AppliesIn(ns string) bool {
	return len(r.Namespaces) == 0 || slices.Contains(r.Namespaces, ns)
}

const (
	ruleTable table.Of[Installed] = "rule"
	// shadowTable has the shadow rules that the writer need not know of. However
	// many come and go, the gate never waits for one to be read or compiled.
	shadowTable table.Of[Installed]      = "shadow-rule"
	tuningTable table.Of[map[string]any] = "tuning"
	aliasTable  table.Of[rules.Alias]    = "alias"
	suspension  table.Of[bool]           = "suspension"
)

var ruleTables = []table.Of[Installed]{ruleTable, shadowTable}

// ruleKey keeps a capsule's rules together, and apart from local ones of the same name.
func ruleKey(capsule, name string) string { return capsule + "/" + name }

// SetRule installs a rule, in place of any with the same name and capsule.
func (tx *Tx) SetRule(r Installed) error { return tx.setRuleAt(ruleKey(r.Capsule, r.Name), r) }

func (tx *Tx) setRuleAt(key string, r Installed) error {
	if _, err := tx.store.compiler.compile(r.Rule); err != nil {
		return ledger.Invalid("rule %.80q: %w", r.Name, err)
	}
	for _, ns := range r.Namespaces {
		if err := ledger.CheckNamespace(ns); err != nil {
			return err
		}
	}
	tx.rulesChanged = true
	return ruleTable.Set(tx, key, r)
}

// SetProgram is [Tx.SetRule] for a rule that is compiled already, so that the gate need not wait for that.
func (tx *Tx) SetProgram(p *rules.Program) error {
	if _, _, err := tx.store.compiler.program(p.Rule, func(rules.Rule) (*rules.Program, error) { return p, nil }); err != nil {
		return err
	}
	return tx.SetRule(Installed{Rule: p.Rule, Origin: p.Origin})
}

// SetShadowRule installs a capsule's rule in shadow. Unless the rule looks across
// runs, for which the gate must file calls, this costs the gate nothing.
func (tx *Tx) SetShadowRule(p *rules.Program) error {
	r := Installed{Rule: p.Rule, Origin: p.Origin, Shadow: true}
	if rules.NewSet(nil, p).KeyScheme() != "" {
		return tx.SetRule(r)
	}
	if err := shadowTable.Set(tx, ruleKey(r.Capsule, r.Name), r); err != nil {
		return err
	}
	return tx.w.SetShadowing(true)
}

// Suspend puts every adopted rule in shadow at once, those adopted later too,
// or ends that. The operator's own rules are untouched.
func (tx *Tx) Suspend(on bool) error {
	tx.rulesChanged = true
	return suspension.Set(tx, "adopted", on)
}

func (v View) Suspended() (bool, error) {
	on, _, err := suspension.Get(v, "adopted")
	return on, err
}

// RemoveRule uninstalls a local rule, and forgets its tuning.
func (tx *Tx) RemoveRule(name string) error {
	if err := tx.SetRuleAside(name); err != nil {
		return err
	}
	return tuningTable.Remove(tx, ruleKey("", name))
}

// SetRuleAside uninstalls a local rule that may come back, so its tuning stays.
func (tx *Tx) SetRuleAside(name string) error {
	found, err := ruleTable.Delete(tx, ruleKey("", name))
	if err != nil {
		return err
	}
	if !found {
		return ledger.NotFound("local rule %.80q", name)
	}
	tx.rulesChanged = true
	return nil
}

// RuleRemoved reports whether there was a local rule of this name, and it has been removed.
func (v View) RuleRemoved(name string) (bool, error) {
	seq, stands, err := ruleTable.Latest(v, ruleKey("", name))
	return seq != 0 && !stands, err
}

// RemoveRules uninstalls a capsule's rules. They may come back, so their tuning stays.
func (tx *Tx) RemoveRules(capsule string) error {
	for _, from := range ruleTables {
		records, err := from.List(tx, ruleKey(capsule, ""))
		if err != nil {
			return err
		}
		for _, record := range records {
			if err := from.Remove(tx, record.Key); err != nil {
				return err
			}
			tx.rulesChanged = tx.rulesChanged || from == ruleTable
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
		return tuningTable.Remove(tx, key)
	}
	if _, err := r.Tuned(values); err != nil {
		return ledger.Invalid("%w", err)
	}
	tuning, _, err := tuningTable.Get(tx, key)
	if err != nil {
		return err
	}
	merged := map[string]any{}
	maps.Copy(merged, tuning)
	maps.Copy(merged, values)
	return tuningTable.Set(tx, key, merged)
}

// Tuning returns the values that this node has set for a rule's parameters.
func (v View) Tuning(capsule, name string) (map[string]any, error) {
	tuning, _, err := tuningTable.Get(v, ruleKey(capsule, name))
	return tuning, err
}

// Tuned returns r with this node's values for its parameters.
func (v View) Tuned(capsule string, r rules.Rule) (rules.Rule, error) {
	if len(r.Params) == 0 {
		return r, nil
	}
	tuning, err := v.Tuning(capsule, r.Name)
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
	if err != nil {
		return r, err
	}
	r.Rule, err = v.Tuned(capsule, r.Rule)
	return r, err
}

// RuleAsWritten is [View.Rule] without this node's tuning.
func (v View) RuleAsWritten(capsule, name string) (Installed, error) {
	for _, from := range ruleTables {
		if r, found, err := from.Get(v, ruleKey(capsule, name)); err != nil || found {
			return r, err
		}
	}
	return Installed{}, ledger.NotFound("rule %.80q", name)
}

// Rules returns the installed rules as tuned, local ones first.
func (v View) Rules() ([]Installed, error) {
	suspended, err := v.Suspended()
	if err != nil {
		return nil, err
	}
	local, adopted := []Installed{}, []Installed{}
	for _, from := range ruleTables {
		stored, err := table.Values(from.List(v, ""))
		if err != nil {
			return nil, err
		}
		for _, r := range stored {
			if r.Rule, err = v.Tuned(r.Capsule, r.Rule); err != nil {
				return nil, err
			}
			if r.Capsule == "" {
				local = append(local, r)
			} else {
				r.Shadow = r.Shadow || suspended
				adopted = append(adopted, r)
			}
		}
	}
	return append(local, adopted...), nil
}

func aliasKey(a rules.Alias) string {
	return strings.Join([]string{string(a.Kind), a.Name, a.Local, a.Tool}, "\n")
}

func (tx *Tx) AddAlias(a rules.Alias) error {
	if err := a.Validate(); err != nil {
		return ledger.Invalid("%w", err)
	}
	tx.rulesChanged = true
	return aliasTable.Set(tx, aliasKey(a), a)
}

func (tx *Tx) RemoveAlias(a rules.Alias) error {
	found, err := aliasTable.Delete(tx, aliasKey(a))
	if err == nil && !found {
		return ledger.NotFound("alias of %.80q to %.80q", a.Name, a.Local)
	}
	tx.rulesChanged = true
	return err
}

func (v View) Aliases() ([]rules.Alias, error) { return table.Values(aliasTable.List(v, "")) }

const maxInvariants = 1000

// specTable keeps each namespace's spec as it was given, to be read back.
const specTable table.Of[any] = "invariants"

// specOwner stands where a capsule would in the keys of a spec's rules, so that
// they are replaced together, and the namespace stays out of their names.
func specOwner(ns string) string { return "@" + ns }

// SetInvariants replaces a namespace's invariants with those of an AgentState
// spec, {"rules": […]}. Each becomes a rule that denies puts.
func (tx *Tx) SetInvariants(ns string, spec any) error {
	listed, _ := jsonv.Get(spec, "rules")
	items, ok := listed.([]any)
	if !ok || len(items) > maxInvariants {
		return ledger.Invalid("spec must have a 'rules' array, of at most %d", maxInvariants)
	}
	installed := make([]Installed, len(items))
	for i, item := range items {
		inv, err := rules.ParseInvariant(item)
		if err != nil {
			return ledger.Invalid("rule %d: %w", i+1, err)
		}
		name := fmt.Sprintf("invariant-%d-%.60s", i+1, inv.Field)
		rule := rules.Rule{Name: name, Match: rules.Match{Op: rules.Globs{"put"}}, Invariant: inv, Action: rules.Deny}
		if _, err := tx.store.compiler.compile(rule); err != nil {
			return ledger.Invalid("rule %d: %w", i+1, err)
		}
		installed[i] = Installed{Rule: rule, Namespaces: []string{ns}}
	}
	if err := ledger.CheckNamespace(ns); err != nil {
		return err
	}
	tx.rulesChanged = true
	if err := tx.RemoveRules(specOwner(ns)); err != nil {
		return err
	}
	for _, r := range installed {
		if err := ruleTable.Set(tx, ruleKey(specOwner(ns), r.Name), r); err != nil {
			return err
		}
	}
	return specTable.Set(tx, ns, spec)
}

func (v View) Invariants(ns string) (spec any, found bool, err error) { return specTable.Get(v, ns) }
