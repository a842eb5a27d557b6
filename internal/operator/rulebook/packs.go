package rulebook

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
	"github.com/thymus-network/thymus/statecore/table"
)

// A pack's rules are installed as the operator's own, who may then tune, edit or remove each.

// A choice is what the operator has said of a pack.
type choice struct {
	On         bool     `json:"on"`
	Namespaces []string `json:"namespaces,omitempty"`
	// Aside are the rules that went when it was turned off, and come back with it.
	Aside []string `json:"aside,omitempty"`
}

const (
	choices table.Of[choice] = "pack"
	// editions has the edition of the catalogue that the packs were last brought up to.
	editions table.Of[int] = "pack-edition"
)

const editionKey = "catalogue"

// Left says why a rule of a pack was not installed.
type Left string

const (
	LeftCurrent Left = "current"
	LeftEdited  Left = "edited"
	LeftRemoved Left = "removed"
)

type placement struct {
	statecore.Installed
	left Left // empty if it is to be installed
}

// A plan says which rules to install in which namespaces, and how the choices of packs change.
type plan struct {
	placements []placement
	packs      map[string]choice
}

func (in NewRules) plan(v statecore.View) (p plan, _ error) {
	for _, name := range in.Restore {
		if rule, _ := starter.Find(name); rule == nil {
			return p, ledger.Invalid("%.80q is not a starter rule", name)
		}
	}
	named, err := starter.Named(in.Packs...)
	if err != nil {
		return p, ledger.Invalid("%w", err)
	}
	p.packs = map[string]choice{}
	if in.Starter || len(named)+len(in.Restore) > 0 {
		for _, pack := range starter.Packs() {
			if err := p.addPack(v, in, pack, slices.Contains(named, pack)); err != nil {
				return p, err
			}
		}
	}
	for _, r := range in.Rules {
		p.placements = append(p.placements, placement{Installed: in.installed(r)})
	}
	return p, nil
}

func (in NewRules) installed(r rules.Rule) statecore.Installed {
	placed := statecore.Installed{Rule: r, Namespaces: in.Namespaces, Description: in.Descriptions[r.Name]}
	if ns := in.Only[r.Name]; ns != "" {
		placed.Namespaces = []string{ns}
	}
	return placed
}

// addPack places all of a pack's rules if it is wanted, and otherwise those that are to be restored.
func (p *plan) addPack(v statecore.View, in NewRules, pack starter.Pack, named bool) error {
	before, chosen, err := choices.Get(v, pack.Name)
	if err != nil {
		return err
	}
	wanted := named || in.Starter && (before.On || pack.Default && !chosen)
	namespaces := before.Namespaces
	if len(in.Namespaces) > 0 {
		namespaces = in.Namespaces
	}
	if wanted {
		p.packs[pack.Name] = choice{On: true, Namespaces: namespaces}
	} else if aside := without(before.Aside, in.Restore); len(aside) < len(before.Aside) {
		p.packs[pack.Name] = choice{Namespaces: before.Namespaces, Aside: aside}
	}
	for _, rule := range starter.RulesOf(pack) {
		restored := slices.Contains(in.Restore, rule.Name)
		given := slices.ContainsFunc(in.Rules, func(r rules.Rule) bool { return r.Name == rule.Name })
		if given || !wanted && !restored {
			continue
		}
		placed, err := place(v, statecore.Installed{Rule: rule.Rule, Namespaces: namespaces}, len(in.Namespaces) > 0)
		if err != nil {
			return err
		}
		placed.Shadow = placed.Shadow && !restored
		if restored || placed.left == LeftRemoved && slices.Contains(before.Aside, rule.Name) {
			placed.left = ""
		}
		p.placements = append(p.placements, placed)
	}
	return nil
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// place adds or upgrades a rule, unless the operator has removed or edited it. One that stands keeps its namespaces, unless it is to move.
func place(v statecore.View, r statecore.Installed, move bool) (placement, error) {
	placed := placement{Installed: r}
	standing, err := v.RuleAsWritten("", r.Name)
	if errors.Is(err, statecore.ErrNotFound) {
		removed, err := v.RuleRemoved(r.Name)
		if removed {
			placed.left = LeftRemoved
		}
		return placed, err
	}
	if err != nil {
		return placed, err
	}
	placed.Shadow = standing.Shadow // an upgrade does not undo 'rule disable'
	if !move {
		placed.Namespaces = standing.Namespaces
	}
	switch {
	case !starter.Has(standing.Rule):
		placed.left = LeftEdited
	case standing.Equal(r.Rule) && slices.Equal(standing.Namespaces, placed.Namespaces):
		placed.left = LeftCurrent
	}
	return placed, nil
}

func (p plan) apply(tx *statecore.Tx) error {
	for _, placed := range p.placements {
		if placed.left != "" {
			continue
		}
		if err := tx.SetRule(placed.Installed); err != nil {
			return err
		}
		// The operator's own later word overtakes a version that is on trial. A release's does not.
		if !starter.Has(placed.Rule) {
			if _, err := unstage(tx, placed.Name); err != nil {
				return err
			}
		}
	}
	for _, pack := range starter.Packs() {
		if now, changed := p.packs[pack.Name]; changed {
			if err := choices.Set(tx, pack.Name, now); err != nil {
				return err
			}
		}
	}
	// A later edition is left for [FollowRelease] to reach, in all the packs that are on.
	if known, err := editions.Has(tx, editionKey); err != nil || known || len(p.packs) == 0 {
		return err
	}
	return editions.Set(tx, editionKey, starter.Edition())
}

// FollowRelease brings the packs that are on up to this release's catalogue, if that is later than theirs.
// What the operator has removed, edited, tuned or allowed stays so.
func FollowRelease(ctx context.Context, store *statecore.Store) error {
	if due, err := statecore.Read(ctx, store, isBehind); err != nil || !due {
		return err
	}
	return store.Update(ctx, func(tx *statecore.Tx) error {
		if due, err := isBehind(tx.View); err != nil || !due {
			return err
		}
		p, err := planUpgrade(tx.View)
		if err != nil {
			return err
		}
		if err := p.apply(tx); err != nil {
			return err
		}
		if err := editions.Set(tx, editionKey, starter.Edition()); err != nil {
			return err
		}
		changed := slices.DeleteFunc(p.placements, func(placed placement) bool { return placed.left != "" })
		if len(changed) == 0 {
			return nil
		}
		message := fmt.Sprintf("This release has added or updated %d of the rules in your packs; see thymus pack list.", len(changed))
		return alerts.Raise(tx, alerts.Alert{Kind: "pack", Severity: alerts.Info, Message: message})
	})
}

func isBehind(v statecore.View) (bool, error) {
	edition, known, err := editions.Get(v, editionKey)
	return known && edition < starter.Edition(), err
}

// planUpgrade turns no pack on, not even a new one that is on by default.
func planUpgrade(v statecore.View) (plan, error) {
	var in NewRules
	for _, pack := range starter.Packs() {
		chosen, _, err := choices.Get(v, pack.Name)
		if err != nil {
			return plan{}, err
		}
		if chosen.On {
			in.Packs = append(in.Packs, pack.Name)
		}
	}
	return in.plan(v)
}

// A PackStatus says how a pack stands on this node.
type PackStatus struct {
	starter.Pack
	On bool `json:"on"`
	// Rules counts all that it has, Enforced those at the gate, and Outdated those of them that are as an earlier release wrote them.
	Rules    int `json:"rules"`
	Enforced int `json:"enforced"`
	Outdated int `json:"outdated"`
}

// State is on or off, or else says that its rules were added one by one, or by a release that had no packs.
func (p PackStatus) State() string {
	switch {
	case p.On:
		return "on"
	case p.Outdated > 0:
		return "outdated"
	case p.Enforced > 0:
		return "in part"
	}
	return "off"
}

// Packs lists all of the catalogue's.
func Packs(v statecore.View) (all []PackStatus, _ error) {
	for _, pack := range starter.Packs() {
		chosen, _, err := choices.Get(v, pack.Name)
		if err != nil {
			return nil, err
		}
		status := PackStatus{Pack: pack, On: chosen.On}
		for _, rule := range starter.RulesOf(pack) {
			status.Rules++
			standing, err := v.RuleAsWritten("", rule.Name)
			if errors.Is(err, statecore.ErrNotFound) {
				continue
			} else if err != nil {
				return nil, err
			}
			if !standing.Shadow {
				status.Enforced++
			}
			if starter.IsOutdated(standing.Rule) {
				status.Outdated++
			}
		}
		all = append(all, status)
	}
	return all, nil
}

// PackNames name some packs, or all.
type PackNames struct {
	Packs []string `json:"packs"`
}

// RemovePacks turns packs off, and returns how they then stand. A rule that the operator has edited is theirs, and stays.
func RemovePacks(ctx context.Context, s *immune.System, in PackNames) ([]PackStatus, error) {
	named, err := starter.Named(in.Packs...)
	if err != nil {
		return nil, ledger.Invalid("%w", err)
	}
	err = s.Store.Update(ctx, func(tx *statecore.Tx) error {
		for _, pack := range named {
			if err := turnOff(tx, pack); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	all, err := statecore.Read(ctx, s.Store, Packs)
	return slices.DeleteFunc(all, func(p PackStatus) bool { return !slices.Contains(named, p.Pack) }), err
}

func turnOff(tx *statecore.Tx, pack starter.Pack) error {
	chosen, _, err := choices.Get(tx, pack.Name)
	if err != nil {
		return err
	}
	chosen.On = false
	for _, rule := range starter.RulesOf(pack) {
		standing, err := tx.RuleAsWritten("", rule.Name)
		if errors.Is(err, statecore.ErrNotFound) || err == nil && !starter.Has(standing.Rule) {
			continue
		} else if err != nil {
			return err
		}
		if err := tx.SetRuleAside(rule.Name); err != nil {
			return err
		}
		chosen.Aside = append(chosen.Aside, rule.Name)
	}
	return choices.Set(tx, pack.Name, chosen)
}
