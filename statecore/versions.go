package statecore

import (
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// A RuleVersion is one form that a local rule has had. The ledger has them all, until retention erases one.
type RuleVersion struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// Change is added, edited, restored, disabled, enabled or removed.
	Change string `json:"change"`
	// Restores is the version that a rollback has put back.
	Restores int `json:"restores,omitempty"`
	// Rule is nil for a removal.
	Rule *Installed `json:"rule,omitempty"`

	seq int64
}

// rollbacks has the entry that each rollback has put back, by the rule's name and the entry that it wrote.
const rollbacks table.Of[int64] = "rule-rollback"

func rollbackKey(name string, seq int64) string { return fmt.Sprint(name, "/", seq) }

// RuleHistory returns a local rule's versions, the oldest first.
func (v View) RuleHistory(name string) (versions []RuleVersion, _ error) {
	changes, err := v.db.Changes(string(ruleTable), ruleKey("", name))
	if err != nil {
		return nil, err
	}
	if len(changes) == 0 {
		return nil, ledger.NotFound("local rule %.80q", name)
	}
	var before *Installed
	for i, c := range changes {
		version := RuleVersion{Version: i + 1, Time: c.Time, Change: "removed", seq: c.Seq}
		if !c.Deleted {
			r, err := ruleTable.At(v, c.Seq)
			if err != nil {
				return nil, err
			}
			version.Rule, version.Change = &r, changeBetween(before, &r)
		}
		restored, isRollback, err := rollbacks.Get(v, rollbackKey(name, c.Seq))
		if err != nil {
			return nil, err
		}
		if isRollback {
			version.Change = "restored"
			version.Restores = 1 + slices.IndexFunc(versions, func(earlier RuleVersion) bool { return earlier.seq == restored })
		}
		versions = append(versions, version)
		before = version.Rule
	}
	return versions, nil
}

func changeBetween(before, after *Installed) string {
	switch {
	case before == nil:
		return "added"
	case !before.sameAs(after) || before.Shadow == after.Shadow:
		return "edited"
	case after.Shadow:
		return "disabled"
	}
	return "enabled"
}

func (r *Installed) sameAs(other *Installed) bool {
	return r.Equal(other.Rule) && slices.Equal(r.Namespaces, other.Namespaces)
}

// RollBackRule enforces an earlier version of a local rule, and returns that. With 0 it is the
// last that differs from the present one, and a second rollback goes further back.
func (tx *Tx) RollBackRule(name string, to int) (none RuleVersion, _ error) {
	versions, err := tx.RuleHistory(name)
	if err != nil {
		return none, err
	}
	staged, _, err := stagedRules.Get(tx, name)
	if err != nil {
		return none, err
	}
	if to == 0 && staged.Halted != "" {
		return none, ledger.Conflict("the halt of %.80q has already put back what stood before; see: thymus rule history", name)
	}
	if to == 0 {
		to = versionBefore(versions)
		if to == 0 {
			return none, ledger.Conflict("rule %.80q has no earlier version; to take it out of force, run: thymus rule disable", name)
		}
	}
	if to < 1 || to > len(versions) || versions[to-1].Rule == nil {
		return none, ledger.Invalid("rule %.80q has no version %d to go back to; see: thymus rule history", name, to)
	}
	target := versions[to-1]
	restored := *target.Rule
	restored.Shadow = false
	return target, tx.restoreRule(restored, target.seq)
}

// restoreRule notes which entry a rule is put back from, so that a rollback goes on from there and not to what was just undone.
func (tx *Tx) restoreRule(r Installed, from int64) error {
	if err := tx.SetRule(r); err != nil {
		return err
	}
	written, _, err := ruleTable.Latest(tx, ruleKey("", r.Name))
	if err != nil {
		return err
	}
	return rollbacks.Set(tx, rollbackKey(r.Name, written), from)
}

// versionBefore returns 0 if there is none.
func versionBefore(versions []RuleVersion) int {
	present := versions[len(versions)-1]
	for at := present; at.Version > 1; {
		if at.Restores > 0 {
			at = versions[at.Restores-1]
			continue
		}
		at = versions[at.Version-2]
		if at.Rule != nil && (present.Rule == nil || !at.Rule.sameAs(present.Rule)) {
			return at.Version
		}
	}
	return 0
}

// DisableRule puts a local rule in shadow, or with off false back in force.
func (tx *Tx) DisableRule(name string, off bool) error {
	r, found, err := ruleTable.Get(tx, ruleKey("", name))
	switch {
	case err != nil:
		return err
	case !found:
		return ledger.NotFound("local rule %.80q", name)
	case r.Shadow == off:
		return nil
	}
	r.Shadow = off
	return tx.SetRule(r)
}
