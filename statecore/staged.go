package statecore

import (
	"time"

	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// A StagedRule is a local rule on trial in shadow. An earlier version of it stays in force meanwhile.
type StagedRule struct {
	Installed
	Since time.Time `json:"since"`
	// Halted says why it was taken out of force again, if it was.
	Halted string `json:"halted,omitempty"`
}

// A probation is the first day of a rule that was staged, in which a storm takes it out of force.
type probation struct {
	// Seq is the entry that enforced it, and Replaced what stood before.
	Seq         int64      `json:"seq"`
	Replaced    *Installed `json:"replaced,omitempty"`
	ReplacedSeq int64      `json:"replaced_seq,omitempty"`
	Until       time.Time  `json:"until"`
}

const (
	stagedRules table.Of[StagedRule] = "staged-rule"
	probations  table.Of[probation]  = "rule-probation"

	probationTime = 24 * time.Hour
	// stagedOwner stands where a capsule would in the keys of the rules on trial. No namespace starts with @, so it is no spec's.
	stagedOwner = "@@staged"
)

// StageRule puts a local rule on trial.
func (tx *Tx) StageRule(r Installed) error { return tx.stage(StagedRule{Installed: r}) }

func (tx *Tx) stage(s StagedRule) error {
	s.Shadow, s.Since = true, time.Now().UTC()
	if err := tx.setRuleAt(ruleKey(stagedOwner, s.Name), s.Installed); err != nil {
		return err
	}
	return stagedRules.Set(tx, s.Name, s)
}

func (v View) StagedRules() ([]StagedRule, error) { return table.Values(stagedRules.List(v, "")) }

// UnstageRule ends a trial, and returns its rule.
func (tx *Tx) UnstageRule(name string) (Installed, error) {
	s, found, err := stagedRules.Get(tx, name)
	if err != nil {
		return s.Installed, err
	}
	if !found {
		return s.Installed, ledger.NotFound("staged rule %.80q", name)
	}
	tx.rulesChanged = true
	if err := ruleTable.Remove(tx, ruleKey(stagedOwner, name)); err != nil {
		return s.Installed, err
	}
	return s.Installed, stagedRules.Remove(tx, name)
}

// EnforceStagedRule ends a trial by putting its rule in force, on probation.
func (tx *Tx) EnforceStagedRule(name string) error {
	r, err := tx.UnstageRule(name)
	if err != nil {
		return err
	}
	p := probation{Until: time.Now().UTC().Add(probationTime)}
	replaced, found, err := ruleTable.Get(tx, ruleKey("", name))
	if err != nil {
		return err
	}
	if found {
		p.Replaced = &replaced
		if p.ReplacedSeq, _, err = ruleTable.Latest(tx, ruleKey("", name)); err != nil {
			return err
		}
	}
	r.Shadow = false
	if err := tx.SetRule(r); err != nil {
		return err
	}
	if p.Seq, _, err = ruleTable.Latest(tx, ruleKey("", name)); err != nil {
		return err
	}
	return probations.Set(tx, name, p)
}

// HaltRule sends a rule that is on probation back to its trial, and puts back what it replaced. It reports whether it has.
func (tx *Tx) HaltRule(name, why string) (bool, error) {
	p, _, err := probations.Get(tx, name)
	if err != nil || time.Now().After(p.Until) {
		return false, err
	}
	seq, _, err := ruleTable.Latest(tx, ruleKey("", name))
	if err != nil || seq != p.Seq {
		return false, err
	}
	r, err := ruleTable.At(tx, seq)
	if err != nil {
		return false, err
	}
	if p.Replaced == nil {
		err = tx.SetRuleAside(name)
	} else {
		err = tx.restoreRule(*p.Replaced, p.ReplacedSeq)
	}
	if err != nil {
		return false, err
	}
	// A later version may be on trial already. This one stays in the history.
	if later, err := stagedRules.Has(tx, name); later || err != nil {
		return true, err
	}
	return true, tx.stage(StagedRule{Installed: r, Halted: why})
}
