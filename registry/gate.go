package registry

import (
	"cmp"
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

// remedyOf identifies what a repair does, whatever its names, layout and messages.
// Capsules with one remedy are twins, of which only one has its rules installed.
func remedyOf(repair []*rules.Program) string {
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

// A seat names the twin whose rules are installed.
type seat struct {
	CID      string `json:"cid"`
	Enforced bool   `json:"enforced,omitempty"`
	// Weight is what it takes of the strangers' rules, if it is a stranger's.
	Weight int `json:"weight,omitempty"`
}

const (
	seats table.Of[seat] = "seat"
	// claims has the twins that are next in line, by status, remedy and CID.
	// Strangers have none: a free seat goes to the next one to be retested.
	claims table.Of[string] = "claim"
	// strangerRules has, under that name, the weight of all strangers' seats.
	strangerRules table.Of[int] = "stranger-rules"
)

func claimPrefix(status Status, remedy string) string { return pair(status, remedy) + "/" }

// place makes the rules at the gate agree with a capsule's new status or basis.
func (r *Registry) place(tx *statecore.Tx, c *record) error {
	if c.Remedy == "" {
		return nil
	}
	wants, enforced := c.Status.strength() > 0, c.Status == Enforced
	s, taken, err := seats.Get(tx.View, c.Remedy)
	if err = cmp.Or(err, c.stakeClaim(tx)); err != nil {
		return err
	}
	switch mine := s.CID == c.CID; {
	case mine && wants && s.Enforced == enforced && (s.Weight > 0) == (c.Basis == ""):
		return nil
	case mine:
		return cmp.Or(unseat(tx, c.Remedy, s), r.fillSeat(tx, c))
	case wants && !taken:
		return r.seat(tx, c)
	case wants && (enforced && !s.Enforced || s.Weight > 0 && c.Basis != ""):
		return cmp.Or(unseat(tx, c.Remedy, s), r.seat(tx, c))
	}
	return nil
}

func (c *record) stakeClaim(tx *statecore.Tx) (err error) {
	claim := ""
	if c.Status.strength() > 0 && c.Basis != "" {
		claim = claimPrefix(c.Status, c.Remedy) + c.CID
	}
	if claim != c.Claim && c.Claim != "" {
		err = claims.Remove(tx, c.Claim)
	}
	if claim != c.Claim && claim != "" {
		err = cmp.Or(err, claims.Set(tx, claim, c.CID))
	}
	c.Claim = claim
	return err
}

// fillSeat finds the best twin for the seat that c had, which may be c again.
func (r *Registry) fillSeat(tx *statecore.Tx, c *record) error {
	for _, status := range []Status{Enforced, Shadow} {
		if c.Status == status {
			return r.seat(tx, c)
		}
		next, err := table.Values(claims.Page(tx.View, claimPrefix(status, c.Remedy), "", 1))
		if err != nil {
			return err
		} else if len(next) > 0 {
			twin, err := find(tx.View, next[0])
			if err != nil {
				return err
			}
			return r.seat(tx, twin)
		}
	}
	return nil
}

// weightUnit is how much of a capsule counts as one more rule, so that a few
// large rules cannot take the memory of many.
const weightUnit = 4 << 10

func (r *Registry) seat(tx *statecore.Tx, c *record) error {
	if c.Basis == "" && c.sealed == nil {
		return enqueue(tx, c.CID, false) // compiling a stranger's rules would hold up the gate
	}
	sealed, err := c.open(tx.View)
	if err != nil {
		return err
	}
	s, repair := seat{CID: c.CID, Enforced: c.Status == Enforced}, sealed.Programs.Repair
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
	weather, _, err := storms.Get(tx.View, c.Remedy)
	for _, p := range repair {
		p = p.From(rules.Origin{Capsule: c.CID, Signer: string(c.Publisher)})
		if weather.Eased && p.Action == rules.Deny {
			p = p.As(rules.Ask)
		}
		if s.Enforced {
			err = cmp.Or(err, tx.SetProgram(p))
		} else {
			err = cmp.Or(err, tx.SetShadowRule(p))
		}
	}
	return cmp.Or(err, seats.Set(tx, c.Remedy, s))
}

func unseat(tx *statecore.Tx, remedy string, s seat) error {
	if s.Weight > 0 {
		used, _, err := strangerRules.Get(tx.View, "")
		if err = cmp.Or(err, strangerRules.Set(tx, "", used-s.Weight)); err != nil {
			return err
		}
	}
	return cmp.Or(tx.RemoveRules(s.CID), seats.Remove(tx, remedy))
}

// claimants returns the capsules whose claims start with a prefix. Those that
// have a seat come last, so that moving them all passes no seat down the line.
func claimants(v statecore.View, prefix string) ([]*record, error) {
	cids, err := table.Values(claims.List(v, prefix))
	if err != nil {
		return nil, err
	}
	var standing, seated []*record
	for _, cid := range cids {
		c, err := find(v, cid)
		if err != nil {
			return nil, err
		}
		if s, _, err := seats.Get(v, c.Remedy); err != nil {
			return nil, err
		} else if s.CID == cid {
			seated = append(seated, c)
		} else {
			standing = append(standing, c)
		}
	}
	return append(standing, seated...), nil
}

// twinsOf returns the other capsules that have a claim to c's seat.
func twinsOf(v statecore.View, c *record) ([]*record, error) {
	shadow, shadowErr := claimants(v, claimPrefix(Shadow, c.Remedy))
	enforced, err := claimants(v, claimPrefix(Enforced, c.Remedy))
	return slices.DeleteFunc(append(shadow, enforced...), func(twin *record) bool { return twin.CID == c.CID }), cmp.Or(err, shadowErr)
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
		return cmp.Or(tx.Suspend(on), alerts.Raise(tx, alert))
	})
}
