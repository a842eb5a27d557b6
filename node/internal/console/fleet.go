package console

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
)

type fleetPage struct {
	fleet.View
	// Networks names all those that have a hub.
	Networks []string
	// Shown is a page of the members, with those in trouble first.
	Shown    []fleet.Member
	Pager    pager
	Rollouts []fleet.Rollout
}

func (c *console) fleet(r request) (_ any, err error) {
	var p fleetPage
	if p.Rollouts, err = control.Rollouts.Call(r, c.operator, control.None{}); err != nil {
		return nil, err
	}
	networks, err := control.Networks.Call(r, c.operator, control.None{})
	if err != nil {
		return nil, err
	}
	for _, n := range networks {
		if n.Fleet != nil {
			p.Networks = append(p.Networks, n.Name)
		}
	}
	if len(p.Networks) == 0 {
		return p, nil
	}
	if p.View, err = control.Fleet.Call(r, c.operator, fleet.Ref{Network: cmp.Or(r.Get("network"), p.Networks[0])}); err != nil {
		return nil, err
	}
	slices.SortStableFunc(p.Members, func(a, b fleet.Member) int { return min(len(b.Troubles), 1) - min(len(a.Troubles), 1) })
	p.Shown, p.Pager = slicePage(r, "fleet", p.Members, pageSize)
	return p, nil
}

func (c *console) promote(r request) (outcome, error) {
	promotion := fleet.Promotion{Network: r.Get("network"), Submission: r.Get("cid"), Staged: r.Has("staged")}
	sent, err := control.Promote.Call(r, c.operator, promotion)
	notice := "Published." + whenHeard
	if promotion.Staged {
		notice = "Published in shadow." + whenHeard
	}
	return outcome{Notice: withWarnings(notice, sent.Warnings)}, err
}

// whenHeard ends the notice of a step that a member which is away knows nothing of yet.
const whenHeard = " Each member follows once it is connected."

func (c *console) removeMember(r request) (outcome, error) {
	removal, err := control.RemoveMember.Call(r, c.operator, fleet.MemberRef{Network: r.Get("network"), Name: r.Get("name")})
	notice := "Removed " + removal.Name + ", and voided " + count(removal.Voided, "invitation") + "."
	if len(removal.CutOff) > 0 {
		notice += " " + count(len(removal.CutOff), "member") + " that went by the earlier secret must now run this release."
	}
	return outcome{Notice: notice}, err
}

func rolloutOf(r request) fleet.RolloutRef {
	return fleet.RolloutRef{Network: cmp.Or(r.Get("network"), fleet.Local), Name: r.Get("name")}
}

func (c *console) advanceRollout(r request) (outcome, error) {
	step := fleet.Step{RolloutRef: rolloutOf(r), Share: int(r.number("share")), All: !r.Has("share"), Force: r.Has("force")}
	if since, unshown := strconv.ParseInt(r.Get("since"), 10, 64); unshown == nil {
		step.Since = time.Unix(0, since)
	}
	now, err := control.AdvanceRollout.Call(r, c.operator, step)
	switch {
	case now.Network == "":
		return outcome{Notice: "It is at the gate."}, err
	case step.All:
		return outcome{Notice: "All members are to enforce it." + whenHeard}, err
	}
	return outcome{Notice: "It is to be enforced on " + count(len(now.Members), "member") + "." + whenHeard}, err
}

func (c *console) haltRollout(r request) (outcome, error) {
	_, err := control.HaltRollout.Call(r, c.operator, rolloutOf(r))
	return outcome{Notice: "It goes back to shadow." + whenHeard}, err
}

func (c *console) cancelRollout(r request) (outcome, error) {
	ended, err := control.CancelRollout.Call(r, c.operator, rolloutOf(r))
	notice := "The rollout is cancelled."
	if ended.Network != "" {
		notice += whenHeard
	}
	return outcome{Notice: notice}, err
}
