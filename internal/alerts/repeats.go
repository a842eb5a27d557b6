package alerts

import (
	"cmp"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore"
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
	// rested has when a cause will have its whole burst again.
	rested table.Of[time.Time] = "alert-rested"
	// withheld has what is yet to be told.
	withheld table.Of[Alert] = "alert-withheld"
)

// allowance returns when a cause is rested, and whether it may raise an alert now.
func allowance(v statecore.View, cause string, now time.Time) (time.Time, bool, error) {
	at, _, err := rested.Get(v, cause)
	// Further ahead than it can be set, it shows that the clock was put back.
	if at.Before(now) || at.Sub(now) > 2*repeatBurst*repeatPeriod {
		at = now
	}
	return at, at.Sub(now) <= (repeatBurst-1)*repeatPeriod, err
}

// repeat raises an alert along with what was withheld of its cause, or withholds it too.
func repeat(tx *statecore.Tx, cause string, a Alert, now time.Time) error {
	earlier, _, err := withheld.Get(tx.View, cause)
	a.absorb(earlier)
	at, allowed, restErr := allowance(tx.View, cause, now)
	if err = cmp.Or(err, restErr); err != nil {
		return err
	} else if !allowed {
		return withheld.Set(tx, cause, a)
	}
	return cmp.Or(Raise(tx, a), rested.Set(tx, cause, at.Add(repeatPeriod)), withheld.Remove(tx, cause))
}

// absorb makes an alert stand for an earlier one of its cause as well.
func (a *Alert) absorb(earlier Alert) {
	a.Count += earlier.Count
	a.Tools = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Tools, earlier.Tools))))
	if len(a.Tools) > maxTools {
		a.Tools = []string{"*"}
	}
}
