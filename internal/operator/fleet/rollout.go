package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A rollout is capsules that only some members are to enforce. It travels in the roster, which
// every node has before the capsules. It ends, and is forgotten, once all are to enforce them.
type rollout struct {
	Name     string   `json:"name"`
	Capsules []string `json:"capsules"`
	// Passes are those of the members that enforce them.
	Passes []string  `json:"passes,omitempty"`
	Since  time.Time `json:"since"`
	Halted string    `json:"halted,omitempty"`
	// Accepted is how many stopped runs the admin has gone on in spite of.
	Accepted int `json:"accepted,omitempty"`
}

// rollouts are by network and first capsule.
const rollouts table.Of[rollout] = "rollout"

// fewestHarmed is how many ordinary runs a rule must hit before their share means anything.
const fewestHarmed = 10

// harm says how a rule stops much ordinary work, which is over a quarter of the runs in its scope. It is empty if it does not.
func harm(runs, hit, accepted int) string {
	if hit < max(fewestHarmed, 4*accepted) || 4*hit <= runs {
		return ""
	}
	return fmt.Sprintf("it hit %d of the %d recent runs in its scope that are not marked as failed", hit, runs)
}

// Stage starts a rollout in shadow, and then has its capsules published.
func (d *Desk) Stage(ctx context.Context, name string, cids []string, to []registry.Network, publish func() error) error {
	if len(to) != 1 || to[0].ID == registry.Public {
		return invalid("a staged rollout goes to one private network, from its hub")
	}
	r := rollout{Name: name, Capsules: cids, Since: time.Now().UTC()}
	err := d.atHub(ctx, to[0].Name, func(h *hubTx) error {
		if err := d.checkStaging(h, r); err != nil {
			return err
		}
		return h.setRollout(r)
	})
	if err != nil {
		return err
	}
	if err = publish(); err == nil {
		return nil
	}
	// A capsule that was refused must not be held back when it is published later.
	return errors.Join(err, d.atHub(ctx, to[0].Name, func(h *hubTx) error {
		s, err := d.survey(h.View, h.fleet)
		if err != nil {
			return err
		}
		return h.narrow(r, func(cid string) bool { return s.byCID[cid] != nil })
	}))
}

const stillUnderWay = "a rollout of %.80q is under way; finish it, or run: thymus rollout cancel"

func (d *Desk) checkStaging(h *hubTx, r rollout) error {
	if h.fleet.SecretOpen {
		return conflict(
			"members that go by the secret of %s would enforce it at once; first run: thymus network upgrade %[1]s --close",
			h.fleet.Name,
		)
	}
	s, err := d.survey(h.View, h.fleet)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(r.Capsules, func(cid string) bool { return s.byCID[cid] != nil }) {
		return conflict("%s has that capsule already, and staging it would take it out of force", h.fleet.Name)
	}
	under, err := s.rollouts(h.View, h.fleet)
	if slices.ContainsFunc(under, func(other rollout) bool { return other.Name == r.Name }) {
		return conflict(stillUnderWay, r.Name)
	}
	return err
}

func (h *hubTx) setRollout(r rollout) error {
	if err := rollouts.Set(h, h.key(r.Capsules[0]), r); err != nil {
		return err
	}
	return h.signRoster()
}

// narrow keeps only some of a rollout's capsules withheld.
func (h *hubTx) narrow(r rollout, keep func(cid string) bool) error {
	if err := rollouts.Remove(h, h.key(r.Capsules[0])); err != nil {
		return err
	}
	r.Capsules = slices.DeleteFunc(slices.Clone(r.Capsules), func(cid string) bool { return !keep(cid) })
	if len(r.Capsules) == 0 {
		return h.signRoster()
	}
	return h.setRollout(r)
}

// rollouts leaves out those whose capsules are all revoked. They stay in the roster, as a member may get that before the revocations.
func (s *survey) rollouts(v statecore.View, fleet Membership) ([]rollout, error) {
	all, err := table.Values(rollouts.List(v, key(fleet.ID, "")))
	return slices.DeleteFunc(all, func(r rollout) bool { return len(s.rulesOf(r)) == 0 }), err
}

func (s *survey) rulesOf(r rollout) (standing []SharedRule) {
	for _, cid := range r.Capsules {
		if rule := s.byCID[cid]; rule != nil {
			standing = append(standing, *rule)
		}
	}
	return standing
}

func (s *survey) progress(fleet Membership, r rollout) Rollout {
	p := Rollout{
		Name:     r.Name,
		Network:  fleet.Name,
		Since:    r.Since,
		Halted:   r.Halted,
		Of:       len(s.members),
		Rules:    s.rulesOf(r),
		accepted: r.Accepted,
	}
	for _, m := range s.members {
		if slices.Contains(r.Passes, m.passID) {
			p.Members = append(p.Members, m.Name)
		}
	}
	return p.judged()
}

// haltHarmful sends back to shadow what stops much ordinary work where it is enforced.
func (d *Desk) haltHarmful(ctx context.Context, fleet Membership, s *survey) error {
	under, err := statecore.Read(ctx, d.Store, func(v statecore.View) ([]rollout, error) { return s.rollouts(v, fleet) })
	for _, r := range under {
		for _, rule := range s.rulesOf(r) {
			if why := harm(rule.runsEnforced, rule.runsStopped, r.Accepted); why != "" && len(r.Passes) > 0 {
				err = errors.Join(err, d.atHub(ctx, fleet.Name, func(h *hubTx) error { return h.haltUnasked(r, rule, why) }))
				break
			}
		}
	}
	return err
}

func (h *hubTx) haltUnasked(seen rollout, rule SharedRule, why string) error {
	r, _, err := rollouts.Get(h, h.key(seen.Capsules[0]))
	if err != nil || !r.Since.Equal(seen.Since) { // the admin has moved it meanwhile
		return err
	}
	if err := h.halt(r, why); err != nil {
		return err
	}
	message := fmt.Sprintf("its rollout in %s is halted, as %s; see: thymus rollout", h.fleet.Name, why)
	return alerts.Raise(h.Tx, alerts.Alert{Kind: "storm", Severity: alerts.Warning, CID: rule.CID, Title: rule.Title, Message: message})
}

func (h *hubTx) halt(r rollout, why string) error {
	r.Passes, r.Halted, r.Since = nil, why, time.Now().UTC()
	return h.setRollout(r)
}

// widen returns the passes of the members that are to enforce a rollout after a step, of which those that do so now are a part.
func (s *survey) widen(v statecore.View, fleet Membership, r rollout, step Step) ([]string, error) {
	passes := slices.Clone(r.Passes)
	for _, name := range step.Members {
		m, err := memberNamed(v, fleet, name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(passes, m.PassID) {
			passes = append(passes, m.PassID)
		}
	}
	// Those that would tell of harm go first, and among them each rollout has an order of its own.
	place := func(m Member) string {
		telling := m.Reports && !m.Suspended && time.Since(m.LastSeen) < time.Hour
		return fmt.Sprint(!telling, capsule.DigestOf([]byte(r.Capsules[0]+m.passID)))
	}
	wanted := (len(s.members)*step.Share + 99) / 100
	for _, m := range slices.SortedFunc(slices.Values(s.members), func(a, b Member) int { return cmp.Compare(place(a), place(b)) }) {
		if len(passes) < wanted && !slices.Contains(passes, m.passID) {
			passes = append(passes, m.passID)
		}
	}
	return passes, nil
}

// refuseMidRollout keeps a publication from seeming to enforce, or from replacing, a capsule that a rollout still withholds.
func (d *Desk) refuseMidRollout(ctx context.Context, cids []string) error {
	all, err := d.Rollouts(ctx)
	for _, r := range all {
		if r.Network != "" && slices.ContainsFunc(r.Rules, func(rule SharedRule) bool { return slices.Contains(cids, rule.CID) }) {
			return conflict(stillUnderWay, r.Name)
		}
	}
	return err
}
