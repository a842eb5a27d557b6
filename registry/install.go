package registry

import (
	"context"
	"encoding/hex"
	"slices"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// repairID identifies what a repair does, whatever its names, layout and messages.
// Capsules that share it are duplicates, of which only one has its rules installed.
func repairID(repair []*rules.Program) string {
	var each []string
	for _, p := range repair {
		effect, _ := jsonv.From([]any{p.Fingerprint(), p.Action, p.Params, p.Patch}) // it was decoded from JSON
		each = append(each, string(jsonv.Encode(effect)))
	}
	slices.Sort(each)
	all, _ := jsonv.Marshal(each)
	sum := blake3.Sum256(all)
	return hex.EncodeToString(sum[:16])
}

// An installation names the duplicate whose rules are at the gate.
type installation struct {
	CID      string `json:"cid"`
	Enforced bool   `json:"enforced,omitempty"`
	// Weight is what it takes of the strangers' rules, if it is a stranger's.
	Weight int `json:"weight,omitempty"`
}

const (
	// installations are by repair ID.
	installations table.Of[installation] = "seat"
	// standbys has the duplicates that could be installed, by status, repair ID and CID.
	// Strangers' are left out: of those, the next to be retested is installed.
	standbys table.Of[string] = "claim"
	// strangerRules has, under no key, the weight of all strangers' installations.
	strangerRules table.Of[int] = "stranger-rules"
)

func standbyPrefix(status Status, repair string) string { return pair(status, repair) + "/" }

// syncRules makes the rules at the gate agree with a capsule's new status or basis.
func (r *Registry) syncRules(tx *statecore.Tx, c *record) error {
	if c.RepairID == "" {
		return nil
	}
	if err := c.updateStandby(tx); err != nil {
		return err
	}
	now, taken, err := installations.Get(tx.View, c.RepairID)
	if err != nil {
		return err
	}
	wants, enforced := c.Status.strength() > 0, c.Status == Enforced
	switch mine := now.CID == c.CID; {
	case mine && wants && now.Enforced == enforced && (now.Weight > 0) == (c.Basis == ""):
		return nil
	case mine:
		if err := uninstall(tx, c.RepairID); err != nil {
			return err
		}
		return r.installBest(tx, c)
	case wants && !taken:
		return r.install(tx, c)
	case wants && (enforced && !now.Enforced || now.Weight > 0 && c.Basis != ""):
		return r.reinstall(tx, c)
	}
	return nil
}

func (c *record) updateStandby(tx *statecore.Tx) error {
	old := c.Standby
	c.Standby = ""
	if c.Status.strength() > 0 && c.Basis != "" {
		c.Standby = standbyPrefix(c.Status, c.RepairID) + c.CID
	}
	if old != "" && old != c.Standby {
		if err := standbys.Remove(tx, old); err != nil {
			return err
		}
	}
	if c.Standby == "" || c.Standby == old {
		return nil
	}
	return standbys.Set(tx, c.Standby, c.CID)
}

// installBest installs the strongest capsule with c's repair, which may be c.
func (r *Registry) installBest(tx *statecore.Tx, c *record) error {
	for _, status := range []Status{Enforced, Shadow} {
		if c.Status == status {
			return r.install(tx, c)
		}
		next, err := table.Values(standbys.Page(tx.View, standbyPrefix(status, c.RepairID), "", 1))
		if err != nil {
			return err
		}
		if len(next) > 0 {
			other, err := find(tx.View, next[0])
			if err != nil {
				return err
			}
			return r.install(tx, other)
		}
	}
	return nil
}

// weightUnit is how much of a capsule counts as one more rule, so that a few
// large rules cannot take the memory of many.
const weightUnit = 4 << 10

func (r *Registry) install(tx *statecore.Tx, c *record) error {
	if c.Basis == "" && c.sealed == nil {
		return enqueue(tx, c.CID, false) // compiling a stranger's rules would hold up the gate
	}
	sealed, err := c.open(tx.View)
	if err != nil {
		return err
	}
	s := installation{CID: c.CID, Enforced: c.Status == Enforced}
	repair := sealed.Programs.Repair
	if c.Basis == "" {
		s.Weight = len(sealed.Payload) / weightUnit
		for _, p := range repair {
			s.Weight += p.Conditions()
		}
		used, _, err := strangerRules.Get(tx.View, "")
		switch {
		case err != nil:
			return err
		case rules.NewSet(nil, repair...).KeyScheme() != "":
			c.Reason += "; its hits are not counted, as looking across runs would cost the gate"
			return nil
		case used+s.Weight > r.policy.StrangerRules:
			c.Reason += "; its hits are not counted, as strangers have all the shadow rules that they may"
			return nil
		}
		if err := strangerRules.Set(tx, "", used+s.Weight); err != nil {
			return err
		}
	}
	storm, _, err := storms.Get(tx.View, c.RepairID)
	if err != nil {
		return err
	}
	set := tx.SetShadowRule
	if s.Enforced {
		set = tx.SetProgram
	}
	for _, p := range repair {
		p = p.From(rules.Origin{Capsule: c.CID, Signer: string(c.Publisher)})
		if storm.Eased && p.Action == rules.Deny {
			p = p.As(rules.Ask)
		}
		if err := set(p); err != nil {
			return err
		}
	}
	return installations.Set(tx, c.RepairID, s)
}

func uninstall(tx *statecore.Tx, repair string) error {
	s, _, err := installations.Get(tx.View, repair)
	if err != nil {
		return err
	}
	if s.Weight > 0 {
		used, _, err := strangerRules.Get(tx.View, "")
		if err != nil {
			return err
		}
		if err := strangerRules.Set(tx, "", used-s.Weight); err != nil {
			return err
		}
	}
	if err := tx.RemoveRules(s.CID); err != nil {
		return err
	}
	return installations.Remove(tx, repair)
}

// reinstall installs a capsule's rules afresh, in place of any duplicate's.
func (r *Registry) reinstall(tx *statecore.Tx, c *record) error {
	if err := uninstall(tx, c.RepairID); err != nil {
		return err
	}
	return r.install(tx, c)
}

// onStandby returns the capsules under some prefixes of standbys. For each, the installed
// ones come last, so that moving them all does not install one duplicate after another.
func onStandby(v statecore.View, prefixes ...string) (all []*record, _ error) {
	for _, prefix := range prefixes {
		cids, err := table.Values(standbys.List(v, prefix))
		if err != nil {
			return nil, err
		}
		var installed []*record
		for _, cid := range cids {
			c, err := find(v, cid)
			if err != nil {
				return nil, err
			}
			s, _, err := installations.Get(v, c.RepairID)
			if err != nil {
				return nil, err
			}
			if s.CID == cid {
				installed = append(installed, c)
			} else {
				all = append(all, c)
			}
		}
		all = append(all, installed...)
	}
	return all, nil
}

// Suspend puts all adopted rules in shadow, or with on false back as they were.
// Capsules keep their statuses, and go on being retested.
func (r *Registry) Suspend(ctx context.Context, on bool) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		if already, err := tx.Suspended(); already == on || err != nil {
			return err
		}
		alert := alerts.Alert{Kind: "suspension", Severity: alerts.Info, Message: "adopted rules are in force again"}
		if on {
			alert.Severity, alert.Message = alerts.Warning, "all adopted rules are suspended"
		}
		if err := tx.Suspend(on); err != nil {
			return err
		}
		return alerts.Raise(tx, alert)
	})
}
