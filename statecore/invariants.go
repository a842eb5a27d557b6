package statecore

import (
	"fmt"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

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

// Invariants returns a namespace's spec, if it has one.
func (v View) Invariants(ns string) (spec any, found bool, err error) { return specTable.Get(v, ns) }
