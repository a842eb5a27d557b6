package immune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/registry"
)

// A RuleChange says what publishing a set of rules has done about one of them.
type RuleChange struct {
	Rule   string `json:"rule"`
	Change Change `json:"change"`
	// CID is the capsule that now stands for the rule, unless that was retracted.
	CID string `json:"cid,omitempty"`

	publish *capsule.Sealed
	revoke  []registry.RuleCapsule
}

type Change string

const (
	Added     Change = "added"
	Changed   Change = "changed"
	Unchanged Change = "unchanged"
	Retracted Change = "retracted"
)

// PublishRules makes the public network's capsules agree with a whole set of rules, each given as a capsule
// of this node's. A rule goes by its name: a changed one supersedes its capsule, and one that is gone is
// revoked. Capsules that were published in another way are left alone. A refusal comes before any change.
func (s *System) PublishRules(ctx context.Context, built []*capsule.Sealed, confirmed []string) ([]RuleChange, error) {
	changes, err := s.planRules(ctx, built)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if err := s.checkChange(ctx, c, confirmed); err != nil {
			return nil, fmt.Errorf("rule %q: %w", c.Rule, err)
		}
	}
	for _, c := range changes {
		if err := s.applyChange(ctx, c, confirmed); err != nil {
			return nil, fmt.Errorf("rule %q: %w", c.Rule, err)
		}
	}
	return changes, nil
}

func (s *System) planRules(ctx context.Context, built []*capsule.Sealed) (changes []RuleChange, _ error) {
	published, err := s.Registry.RuleCapsules(ctx)
	if err != nil {
		return nil, err
	}
	versions := map[string][]registry.RuleCapsule{}
	for _, c := range published {
		name := c.Capsule.Failure.Rule.Name
		versions[name] = append(versions[name], c)
	}
	for _, sealed := range built {
		name := sealed.Capsule.Failure.Rule.Name
		change, err := s.planRule(ctx, sealed, versions[name])
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
		delete(versions, name)
	}
	// Every version is revoked, as an earlier one would come back in the place of its correction.
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		changes = append(changes, RuleChange{Rule: name, Change: Retracted, revoke: versions[name]})
	}
	return changes, nil
}

func (s *System) planRule(ctx context.Context, built *capsule.Sealed, versions []registry.RuleCapsule) (c RuleChange, err error) {
	body := built.Capsule
	c = RuleChange{Rule: body.Failure.Rule.Name, Change: Changed}
	// Only the rule is compared, so neither a new example nor a new release makes a new capsule.
	switch latest := latestOf(versions); {
	case latest == nil:
		c.Change = Added
	case !latest.Lapsed && latest.Programs.Failure.Equal(body.Failure.Rule):
		c.Change, c.CID = Unchanged, latest.CID
		return c, nil
	case latest.Capsule.Publisher == s.ID():
		body.Supersedes = latest.CID
	default:
		c.revoke = versions // a key cannot supersede what an earlier key has published
	}
	if c.publish, err = s.sealUnrevoked(ctx, body); err != nil {
		return c, err
	}
	c.CID = c.publish.CID
	return c, nil
}

// latestOf returns the version that no other supersedes, or nil if there is none.
func latestOf(versions []registry.RuleCapsule) *registry.RuleCapsule {
	for _, v := range slices.Backward(versions) {
		if !slices.ContainsFunc(versions, func(other registry.RuleCapsule) bool { return other.Capsule.Supersedes == v.CID }) {
			return &v
		}
	}
	return nil
}

// sealUnrevoked gives a rule that has come back a CID of its own, since a revocation is for good.
func (s *System) sealUnrevoked(ctx context.Context, body capsule.Capsule) (*capsule.Sealed, error) {
	for {
		sealed, err := capsule.Seal(body, s.key())
		if err != nil {
			return nil, err
		}
		if revoked, err := s.Registry.IsRevoked(ctx, sealed); !revoked || err != nil {
			return sealed, err
		}
		body.Supersedes = sealed.CID
	}
}

func (s *System) checkChange(ctx context.Context, c RuleChange, confirmed []string) error {
	for _, old := range c.revoke {
		if !s.HasKey(old.Capsule.Publisher) {
			return refuse("only the earlier key %s can retract its capsule; put back the data directory's folder keys",
				old.Capsule.Publisher)
		}
	}
	if c.publish == nil {
		return nil
	}
	public := registry.Network{Name: registry.Public, ID: registry.Public}
	usual, err := s.Destinations(ctx, c.publish)
	if err != nil && !errors.Is(err, registry.ErrUnfit) {
		return err
	}
	if !slices.Contains(usual, public) {
		return refuse("a feed's capsules are public, and this node publishes to a private network; " +
			"give the feed a data directory of its own")
	}
	return s.CheckPublishing(ctx, c.publish, confirmed, []registry.Network{public})
}

func (s *System) applyChange(ctx context.Context, c RuleChange, confirmed []string) error {
	if c.publish != nil {
		if err := s.Registry.NoteRuleCapsules(ctx, c.CID); err != nil {
			return err
		}
		if _, _, err := s.PublishConfirmed(ctx, c.publish.Bytes, confirmed, registry.Public); err != nil {
			return err
		}
	}
	for _, old := range c.revoke {
		if _, _, err := s.Revoke(ctx, old.CID); err != nil {
			return err
		}
	}
	return nil
}
