package registry

import (
	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A correction is a capsule that supersedes another of its publisher's. The old one
// stays in force until the correction's status here is at least as strong, so that
// a faulty correction leaves no gap.
type correction struct {
	CID    string `json:"cid"`
	Effect Status `json:"effect"`
}

// corrections are by the old CID, their publisher, their effect and their own CID.
const corrections table.Of[correction] = "correction"

func correctionPrefix(oldCID string, by capsule.ID, effect Status) string {
	return pair(pair(oldCID, by), effect) + "/"
}

// correctionOf returns the strongest correction of a capsule, or nil.
func correctionOf(v statecore.View, c *record) (*correction, error) {
	for _, effect := range []Status{Enforced, Shadow} {
		found, err := table.Values(corrections.Page(v, correctionPrefix(c.CID, c.Publisher, effect), "", 1))
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return &found[0], nil
		}
	}
	return nil, nil
}

// noteCorrection has the capsule that c corrects looked at again, if c's effect has changed.
func noteCorrection(tx *statecore.Tx, c *record) error {
	if c.Supersedes == "" {
		return nil
	}
	// Whatever has become of c, its own correction stands in for it.
	effect, changed := c.Status, false
	later, err := correctionOf(tx.View, c)
	if err != nil {
		return err
	}
	if later != nil && later.Effect.strength() > effect.strength() {
		effect = later.Effect
	}
	for _, each := range []Status{Enforced, Shadow} {
		key := correctionPrefix(c.Supersedes, c.Publisher, each) + c.CID
		noted, err := corrections.Has(tx.View, key)
		if err == nil && noted != (each == effect) {
			changed = true
			if noted {
				err = corrections.Remove(tx, key)
			} else {
				err = corrections.Set(tx, key, correction{c.CID, effect})
			}
		}
		if err != nil {
			return err
		}
	}
	old, err := lookUp(tx.View, c.Supersedes)
	if !changed || old == nil || old.Publisher != c.Publisher {
		return err
	}
	return enqueue(tx, old.CID, old.Basis != "" || c.Basis != "")
}
