package alerts

import (
	"cmp"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim/claimstore"
	"github.com/thymus-network/thymus/statecore/table"
)

// claimAlertsInHour is how many alerts there are in an hour for each cause that
// an agent can bring about at will.
const claimAlertsInHour = 10

// A spell counts the alerts of one cause since the first of them.
type spell struct {
	Since  time.Time `json:"since"`
	Alerts int       `json:"alerts"`
}

// spells are stored by cause, since a command may be a process of its own.
const spells table.Of[spell] = "claim-alerts"

// Refuted raises an alert of the kind "claim". It is for [statecore.Store.OnRefutation].
func Refuted(tx *statecore.Tx, r claimstore.Refutation) error {
	alert := Alert{Kind: "claim", Severity: Warning, Message: fmt.Sprintf("claim %s in namespace %s is refuted (%s)", r.ClaimID, r.Namespace, r.Cause)}
	if r.Dependents > 0 {
		alert.Message += fmt.Sprintf(", and with it %d more", r.Dependents)
	}
	if r.ByOperator() {
		return Raise(tx, alert)
	}
	s, _, err := spells.Get(tx.View, r.Cause)
	if r.Time.Sub(s.Since).Abs() >= time.Hour {
		s = spell{Since: r.Time}
	}
	s.Alerts++
	if s.Alerts > claimAlertsInHour || err != nil {
		return err
	} else if s.Alerts == claimAlertsInHour {
		alert.Message += ". For up to an hour, more like it are only in thymus violations"
	}
	return cmp.Or(Raise(tx, alert), spells.Set(tx, r.Cause, s))
}
