package rulebook

import (
	"errors"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

type Left string

const (
	LeftCurrent Left = "current"
	LeftEdited  Left = "edited"
	LeftRemoved Left = "removed"
)

// A placement is a rule that was asked for, and what is to become of it.
type placement struct {
	statecore.Installed
	left Left // empty if it is to be installed
}

// place settles which rules to install, and in which namespaces.
func (in NewRules) place(v statecore.View) (all []placement, _ error) {
	pack := starter.Rules()
	for _, name := range in.Restore {
		if !slices.ContainsFunc(pack, func(p *rules.Program) bool { return p.Name == name }) {
			return nil, fmt.Errorf("%w: %.80q is not a starter rule", statecore.ErrInvalid, name)
		}
	}
	for _, p := range pack {
		restored := slices.Contains(in.Restore, p.Name)
		given := slices.ContainsFunc(in.Rules, func(r rules.Rule) bool { return r.Name == p.Name })
		if given || !in.Starter && !restored {
			continue
		}
		placed, err := placeStarter(v, p.Rule, in.Namespaces)
		if err != nil {
			return nil, err
		}
		if restored {
			placed.left = ""
		}
		all = append(all, placed)
	}
	for _, r := range in.Rules {
		placed := placement{Installed: statecore.Installed{Rule: r, Namespaces: in.Namespaces}}
		if ns := in.Only[r.Name]; ns != "" {
			placed.Namespaces = []string{ns}
		}
		all = append(all, placed)
	}
	return all, nil
}

// placeStarter adds or upgrades a starter rule, unless the operator has removed or edited it.
func placeStarter(v statecore.View, r rules.Rule, namespaces []string) (placement, error) {
	placed := placement{Installed: statecore.Installed{Rule: r, Namespaces: namespaces}}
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

	if len(namespaces) == 0 {
		placed.Namespaces = standing.Namespaces
	}
	switch {
	case !starter.Has(standing.Rule):
		placed.left = LeftEdited
	case standing.Equal(r) && slices.Equal(standing.Namespaces, placed.Namespaces):
		placed.left = LeftCurrent
	}
	return placed, nil
}
