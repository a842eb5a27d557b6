package alerts

import (
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim/claimstore"
	"github.com/thymus-network/thymus/statecore/table"
)

// What an agent can bring about at will raises a few alerts at once, and then
// one in each period, for all that has happened since. The period is well
// within the time that an ask waits.
const (
	repeatBurst  = 5
	repeatPeriod = 5 * time.Minute
	// maxTools is how many tools an alert names. For more it has a *, which every filter matches.
	maxTools = 16
)

// Both tables are by cause. They are stored, since a command may be a process of its own.
const (
	// refilled has when a cause will have its whole burst again.
	refilled table.Of[time.Time] = "alert-rested"
	// withheld has what is yet to be told.
	withheld table.Of[Alert] = "alert-withheld"
)

// allowance returns when a cause has its whole burst again, and whether it may raise an alert now.
func allowance(v statecore.View, cause string, now time.Time) (time.Time, bool, error) {
	at, _, err := refilled.Get(v, cause)
	// Further ahead than it can be set, it shows that the clock was put back.
	if at.Before(now) || at.Sub(now) > 2*repeatBurst*repeatPeriod {
		at = now
	}
	return at, at.Sub(now) <= (repeatBurst-1)*repeatPeriod, err
}

// repeat raises an alert along with what was withheld of its cause, or withholds it too.
func repeat(tx *statecore.Tx, cause string, a Alert, now time.Time) error {
	earlier, _, err := withheld.Get(tx.View, cause)
	if err != nil {
		return err
	}
	a.absorb(earlier)
	at, allowed, err := allowance(tx.View, cause, now)
	if err != nil {
		return err
	}
	if !allowed {
		return withheld.Set(tx, cause, a)
	}
	if err := Raise(tx, a); err != nil {
		return err
	}
	if err := refilled.Set(tx, cause, at.Add(repeatPeriod)); err != nil {
		return err
	}
	return withheld.Remove(tx, cause)
}

// absorb makes an alert stand for an earlier one of its cause as well.
func (a *Alert) absorb(earlier Alert) {
	a.Count += earlier.Count
	a.Tools = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Tools, earlier.Tools))))
	if len(a.Tools) > maxTools {
		a.Tools = []string{"*"}
	}
}

// claimAlertsInHour is how many alerts there are in an hour for each cause that
// an agent can bring about at will.
const claimAlertsInHour = 10

// An alertWindow counts the alerts of one cause since the first of them.
type alertWindow struct {
	Since  time.Time `json:"since"`
	Alerts int       `json:"alerts"`
}

// alertWindows are stored by cause, since a command may be a process of its own.
const alertWindows table.Of[alertWindow] = "claim-alerts"

// Refuted raises an alert of the kind "claim". It is for [statecore.Store.OnRefutation].
func Refuted(tx *statecore.Tx, r claimstore.Refutation) error {
	alert := Alert{Kind: "claim", Severity: Warning}
	alert.Message = fmt.Sprintf("claim %s in namespace %s is refuted (%s)", r.ClaimID, r.Namespace, r.Cause)
	if r.Dependents > 0 {
		alert.Message += fmt.Sprintf(", and with it %d more", r.Dependents)
	}
	if r.ByOperator() {
		return Raise(tx, alert)
	}
	s, _, err := alertWindows.Get(tx.View, r.Cause)
	if r.Time.Sub(s.Since).Abs() >= time.Hour {
		s = alertWindow{Since: r.Time}
	}
	s.Alerts++
	if s.Alerts > claimAlertsInHour || err != nil {
		return err
	}
	if s.Alerts == claimAlertsInHour {
		alert.Message += ". For up to an hour, more like it are only in thymus violations"
	}
	if err := Raise(tx, alert); err != nil {
		return err
	}
	return alertWindows.Set(tx, r.Cause, s)
}
