package control

import (
	"context"

	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

var (
	AddRules     = define("rules/add", onSystem(rulebook.Add))
	Rules        = define("rules/list", reading(statecore.View.Rules))
	TestRules    = define("rules/test", reading(rulebook.Test))
	RemoveRule   = define("rules/remove", onSystem(rulebook.Remove))
	Tune         = define("rules/tune", onSystem(rulebook.Tune))
	Performances = define("rules/report", reading(statecore.View.Performances))

	Packs       = define("packs/list", reading(rulebook.Packs))
	RemovePacks = define("packs/remove", onSystem(rulebook.RemovePacks))

	Explain    = define("rules/explain", onSystem(rulebook.Explain))
	Allow      = define("allowances/add", onSystem(rulebook.Allow))
	Disallow   = define("allowances/remove", onSystem(rulebook.Disallow))
	Allowances = define("allowances/list", reading(statecore.View.Allowances))

	AddAlias    = define("aliases/add", (*Service).addAlias)
	RemoveAlias = define("aliases/remove", (*Service).removeAlias)
	Aliases     = define("aliases/list", reading(statecore.View.Aliases))
)

// An AddedAlias comes with the reason, if any, to doubt that it applies to anything.
type AddedAlias struct {
	rules.Alias
	Warning string `json:"warning,omitempty"`
}

func (s *Service) addAlias(ctx context.Context, a rules.Alias) (AddedAlias, error) {
	if err := s.Store.Update(ctx, func(tx *statecore.Tx) error { return tx.AddAlias(a) }); err != nil {
		return AddedAlias{}, err
	}
	if err := s.reconsider(ctx); err != nil {
		return AddedAlias{}, err
	}
	warning, err := statecore.Read(ctx, s.Store, func(v statecore.View) (string, error) { return rulebook.AliasWarning(ctx, v, a) })
	return AddedAlias{a, warning}, err
}

func (s *Service) removeAlias(ctx context.Context, a rules.Alias) (rules.Alias, error) {
	if err := s.Store.Update(ctx, func(tx *statecore.Tx) error { return tx.RemoveAlias(a) }); err != nil {
		return a, err
	}
	return a, s.reconsider(ctx)
}
