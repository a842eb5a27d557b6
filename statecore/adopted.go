package statecore

import (
	"cmp"

	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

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
	return cmp.Or(behindTable.Set(tx, ruleKey(r.Capsule, r.Name), r), tx.placeShadowCursors(true))
}

const suspension table.Of[bool] = "suspension"

// Suspend puts every adopted rule in shadow at once, those adopted later too,
// or ends that. The operator's own rules are untouched.
func (tx *Tx) Suspend(on bool) error {
	tx.rulesChanged = true
	return suspension.Set(tx, "adopted", on)
}

// Suspended reports whether adopted rules are suspended.
func (v View) Suspended() (bool, error) {
	on, _, err := suspension.Get(v, "adopted")
	return on, err
}
