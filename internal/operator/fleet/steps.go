package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Rollout is one that is under way, of shared rules or of a local one, with what they have done so far.
type Rollout struct {
	Name string `json:"name"`
	// Network is empty for a local rule.
	Network string `json:"network,omitempty"`
	// Stage is shadow, some or halted; after its last step, it is all or cancelled.
	Stage string    `json:"stage"`
	Since time.Time `json:"since"`
	// Members enforce it, Of so many.
	Members []string     `json:"members"`
	Of      int          `json:"of"`
	Rules   []SharedRule `json:"rules"`
	// Halted says why it is. Harm says how it hits much ordinary work, in shadow or not, if it does.
	Halted string `json:"halted,omitempty"`
	Harm   string `json:"harm,omitempty"`

	accepted int
}

func (r Rollout) judged() Rollout {
	switch {
	case r.Halted != "":
		r.Stage = "halted"
	case len(r.Members) > 0:
		r.Stage = "some"
	default:
		r.Stage = "shadow"
	}
	for _, rule := range r.Rules {
		if r.Harm == "" {
			r.Harm = harm(rule.Runs, rule.RunsHit, r.accepted)
		}
	}
	return r
}

// Rollouts lists the local ones, and then those of the fleets whose hub this node is.
func (d *Desk) Rollouts(ctx context.Context) ([]Rollout, error) {
	if err := d.Store.RunShadow(ctx); err != nil {
		return nil, err
	}
	return statecore.Read(ctx, d.Store, func(v statecore.View) ([]Rollout, error) {
		all, err := localRollouts(v)
		if err != nil {
			return nil, err
		}
		fleets, err := table.Values(memberships.List(v, ""))
		for _, fleet := range slices.DeleteFunc(fleets, func(m Membership) bool { return !m.IsHub }) {
			s, err := d.survey(v, fleet)
			if err != nil {
				return nil, err
			}
			under, err := s.rollouts(v, fleet)
			if err != nil {
				return nil, err
			}
			for _, r := range under {
				all = append(all, s.progress(fleet, r))
			}
		}
		return all, err
	})
}

func localRollouts(v statecore.View) (all []Rollout, _ error) {
	staged, err := v.StagedRules()
	recent := &recentWork{View: v}
	for _, r := range staged {
		stops, err := v.Ledger().StopsSince(r.Since)
		if err != nil {
			return nil, err
		}
		own := func(cid, rule string, shadow bool) bool { return cid == "" && rule == r.Name && shadow }
		rule := SharedRule{Title: r.Name}
		_, rule.WouldStop = countStops(stops, own)
		if rule.Runs, rule.RunsHit, err = recent.runs(r.Since, r.Match, own); err != nil {
			return nil, err
		}
		all = append(all, Rollout{Name: r.Name, Since: r.Since, Halted: r.Halted, Rules: []SharedRule{rule}}.judged())
	}
	return all, err
}

// A RolloutRef names one by its name, or by the CID of one of its capsules.
type RolloutRef struct {
	// Network is needed only where several have the name. For a local rule it is [Local].
	Network string `json:"network,omitempty"`
	Name    string `json:"name"`
}

// Local is no network's name.
const Local = "."

func (d *Desk) Rollout(ctx context.Context, ref RolloutRef) (none Rollout, _ error) {
	all, err := d.Rollouts(ctx)
	if err != nil {
		return none, err
	}
	const shortestCID = 10
	hasCID := func(r SharedRule) bool { return len(ref.Name) >= shortestCID && strings.HasPrefix(r.CID, ref.Name) }
	all = slices.DeleteFunc(all, func(r Rollout) bool {
		elsewhere := ref.Network != "" && !strings.EqualFold(ref.Network, cmp.Or(r.Network, Local))
		return elsewhere || r.Name != ref.Name && !slices.ContainsFunc(r.Rules, hasCID)
	})
	switch len(all) {
	case 0:
		return none, fault.New(statecore.ErrNotFound, "no rollout of %.80q is under way; see: thymus rollout", ref.Name)
	case 1:
		return all[0], nil
	}
	return none, invalid("%d rollouts go by %.80q; choose one with --network, which is %s for a local rule", len(all), ref.Name, Local)
}

// A Step widens a rollout by some members, to a share of them in percent, or to all.
type Step struct {
	RolloutRef
	Members []string `json:"members,omitempty"`
	Share   int      `json:"share,omitempty"`
	All     bool     `json:"all,omitempty"`
	// Force goes on although it is halted, or hits much ordinary work.
	Force bool `json:"force,omitempty"`
	// Since, if set, is the rollout's as it was shown. One that has moved on since is left alone.
	Since time.Time `json:"since,omitzero"`
}

// Advance returns the rollout after the step, with the evidence from before it.
func (d *Desk) Advance(ctx context.Context, step Step) (Rollout, error) {
	p, err := d.Rollout(ctx, step.RolloutRef)
	switch some := len(step.Members) > 0 || step.Share != 0; {
	case err != nil:
		return p, err
	case !step.Since.IsZero() && !step.Since.Equal(p.Since):
		return p, conflict("the rollout of %.80q has changed since it was shown; look at it again", p.Name)
	case step.Share < 0 || step.Share > 100:
		return p, invalid("a share is from 1 to 100 percent")
	case some && p.Network == "":
		return p, invalid("%s is a local rule, which has no members; its next step is --all", p.Name)
	case some == step.All:
		return p, invalid("say whom the step is for: --members, --share, or else --all")
	case !step.Force && p.Halted+p.Harm != "":
		return p, fmt.Errorf("%w: %s; to go on all the same, add --force", registry.ErrUnfit, cmp.Or(p.Harm, "it is halted, as "+p.Halted))
	case p.Network == "":
		p.Stage, p.Halted = "all", ""
		return p, d.Store.Update(ctx, func(tx *statecore.Tx) error { return tx.EnforceStagedRule(p.Name) })
	}
	err = d.change(ctx, p, func(h *hubTx, s *survey, r rollout) (err error) {
		if step.All {
			p.Stage, p.Halted = "all", ""
			r.Passes = nil
			return h.narrow(r, func(cid string) bool { return s.byCID[cid] == nil })
		}
		if r.Passes, err = s.widen(h.View, h.fleet, r, step); err != nil {
			return err
		}
		for _, rule := range p.Rules {
			if step.Force {
				r.Accepted = max(r.Accepted, rule.RunsHit)
			}
		}
		r.Halted, r.Since = "", time.Now().UTC()
		p = s.progress(h.fleet, r)
		return h.setRollout(r)
	})
	if err != nil || !step.All {
		return p, err
	}
	var cids []string
	for _, rule := range p.Rules {
		cids = append(cids, rule.CID)
	}
	return p, d.keepUp(ctx, cids...)
}

// change acts on the stored form of a fleet's rollout.
func (d *Desk) change(ctx context.Context, p Rollout, do func(*hubTx, *survey, rollout) error) error {
	return d.atHub(ctx, p.Network, func(h *hubTx) error {
		s, err := d.survey(h.View, h.fleet)
		if err != nil {
			return err
		}
		under, err := s.rollouts(h.View, h.fleet)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(under, func(r rollout) bool { return slices.Contains(r.Capsules, p.Rules[0].CID) })
		if i < 0 {
			return conflict("the rollout of %.80q has just ended", p.Name)
		}
		return do(h, s, under[i])
	})
}

// Halt sends a rollout back to shadow on every member.
func (d *Desk) Halt(ctx context.Context, ref RolloutRef) (Rollout, error) {
	p, err := d.Rollout(ctx, ref)
	if err != nil || p.Network == "" { // a local one is in shadow already
		return p, err
	}
	p.Members, p.Halted = nil, "the admin has halted it"
	return p.judged(), d.change(ctx, p, func(h *hubTx, _ *survey, r rollout) error { return h.halt(r, p.Halted) })
}

// Cancel ends a rollout for good. Its capsules are revoked, and those that they corrected come back.
func (d *Desk) Cancel(ctx context.Context, ref RolloutRef) (Rollout, error) {
	p, err := d.Halt(ctx, ref)
	if err != nil {
		return p, err
	}
	p.Stage, p.Halted = "cancelled", ""
	if p.Network == "" {
		return p, d.Store.Update(ctx, func(tx *statecore.Tx) error {
			_, err := tx.UnstageRule(p.Name)
			return err
		})
	}
	for _, rule := range p.Rules {
		if _, _, err := d.Revoke(ctx, rule.CID); err != nil {
			return p, err
		}
	}
	return p, nil
}
