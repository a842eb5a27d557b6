package immune

import (
	"context"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// BuildFromHistory is [Build] with the node's runs and aliases, for a rule that need not be installed. It stores nothing.
func (s *System) BuildFromHistory(ctx context.Context, r Recipe) (*Built, error) {
	return statecore.Read(ctx, s.Store, func(v statecore.View) (*Built, error) { return s.buildIn(ctx, v, r) })
}

// CheckPrevents refuses to publish a rule whose capsule would deny on every node what its author only meant to count.
func CheckPrevents(p *rules.Program) error {
	if p.Action != rules.Watch || p.Property != nil {
		return nil
	}
	return fault.New(fault.ErrFinding,
		"rule %q only watches, and a capsule must prevent its failure; make it deny or ask, or move it out of these rules", p.Name)
}

// Revise says how a capsule of this node's stands to those of the same rule that it has published to some networks.
// It also returns the capsule to publish, which supersedes the latest of them, or nil if that has the same rule.
func (s *System) Revise(ctx context.Context, built *capsule.Sealed, to []registry.Network) (RuleChange, *capsule.Sealed, error) {
	var versions []registry.RuleCapsule
	lacking := false
	for _, n := range to {
		found, err := s.versionsIn(ctx, n, built.Capsule.Failure.Rule.Name)
		if err != nil {
			return RuleChange{}, nil, err
		}
		lacking = lacking || len(found) == 0
		versions = append(versions, found...)
	}
	c, err := s.planRule(ctx, built, versions)
	if err == nil && c.Change == Unchanged && lacking {
		c.Change, c.publish = Added, latestOf(versions).Sealed
	}
	return c, c.publish, err
}

// versionsIn goes by titles first, as opening a capsule is costly. One that is made from a rule has that rule's name.
func (s *System) versionsIn(ctx context.Context, n registry.Network, rule string) (versions []registry.RuleCapsule, _ error) {
	shared, err := statecore.Read(
		ctx,
		s.Store,
		func(v statecore.View) ([]registry.Shared, error) { return registry.SharedBy(v, n.ID, s.ID()) },
	)
	if err != nil {
		return nil, err
	}
	others := func(c registry.Shared) bool {
		return c.Title != rule || c.Status == registry.Rejected || !s.HasKey(c.Publisher)
	}
	for _, c := range slices.DeleteFunc(shared, others) {
		stored, err := s.Registry.Get(ctx, c.CID)
		if err != nil {
			return nil, err
		}
		sealed, err := capsule.Open(stored.Envelope)
		if err != nil {
			return nil, err
		}
		versions = append(versions, registry.RuleCapsule{Sealed: sealed})
	}
	return versions, nil
}

// Reseal makes another's capsule this node's own, so that this node alone can correct or revoke it.
// It then supersedes one of this node's, or none.
func (s *System) Reseal(ctx context.Context, theirs *capsule.Sealed, supersedes string) (*capsule.Sealed, error) {
	body := theirs.Capsule
	body.Supersedes = supersedes
	return s.sealUnrevoked(ctx, body)
}

// CheckPublishing returns the refusal that [System.PublishConfirmed] would give a capsule for its values or its lack of a sign-off.
func (s *System) CheckPublishing(ctx context.Context, sealed *capsule.Sealed, confirmed []string, to []registry.Network) error {
	if s.Registry.NeedsSignOff() {
		return refuse("sign_off is set, so each capsule has to be signed and published by itself")
	}
	open, err := s.Unconfirmed(ctx, sealed, to...)
	if err != nil {
		return err
	}
	return requireConfirmed(open, confirmed)
}
