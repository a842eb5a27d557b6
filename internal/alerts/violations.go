package alerts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim/claimstore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// noticed has, by namespace, the entry up to which the gate's objections have been told or withheld.
const noticed table.Of[int64] = "noticed"

// A Watcher raises alerts for what rules do at the gate. It works behind the
// ledger, so no agent waits for it. A store must have only one at work at a time.
type Watcher struct {
	// URL is where people reach the node. Without it, an ask has no link.
	URL string

	store *statecore.Store
	// seen is ahead of noticed where there was nothing to tell.
	seen map[string]int64
	// changed is closed once there is more to see.
	changed <-chan struct{}
	// released is an entry before which nothing is withheld.
	released atomic.Int64
}

// NewWatcher returns one that goes on from where the last stopped.
func NewWatcher(store *statecore.Store) *Watcher {
	return &Watcher{store: store, seen: map[string]int64{}}
}

// Look tells of what has happened since the last look, and of what has been withheld for long enough.
func (w *Watcher) Look(ctx context.Context, now time.Time) error {
	if err := w.notice(ctx, now); err != nil {
		return err
	}
	return w.release(ctx, now)
}

type notices struct {
	byCause map[string]Alert
	asks    []Alert
	// heads has the namespaces that were read, and objected those that had anything.
	heads    map[string]int64
	objected []string
}

func (w *Watcher) notice(ctx context.Context, now time.Time) error {
	select {
	case <-w.changed:
	default:
		if w.changed != nil {
			return nil
		}
	}
	changed := w.store.Changed("")
	found, err := statecore.Read(ctx, w.store, w.read)
	if err != nil {
		return err
	}
	if len(found.objected) > 0 {
		err := w.store.Update(ctx, func(tx *statecore.Tx) error {
			for _, ask := range found.asks {
				if err := Raise(tx, ask); err != nil {
					return err
				}
			}
			for _, cause := range slices.Sorted(maps.Keys(found.byCause)) {
				if err := repeat(tx, cause, found.byCause[cause], now); err != nil {
					return err
				}
			}
			for _, ns := range found.objected {
				if err := noticed.Set(tx, ns, found.heads[ns]); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	maps.Copy(w.seen, found.heads)
	w.changed = changed
	return nil
}

func (w *Watcher) read(v statecore.View) (notices, error) {
	found := notices{byCause: map[string]Alert{}, heads: map[string]int64{}}
	ledger, err := v.Checkpoint("")
	if err != nil {
		return found, err
	}
	for _, head := range ledger.Heads {
		ns := head.Namespace
		after, known := w.seen[ns]
		if after == head.Seq {
			continue
		}
		if !known {
			if after, _, err = noticed.Get(v, ns); err != nil {
				return found, err
			}
		}
		asks, err := w.askAlerts(v, ns, after)
		if err != nil {
			return found, err
		}
		found.asks = append(found.asks, asks...)
		objections, err := v.Ledger().Objections(ns, after)
		if err != nil {
			return found, err
		}
		found.heads[ns] = head.Seq
		if len(objections)+len(asks) > 0 {
			found.objected = append(found.objected, ns)
		}
		for _, o := range objections {
			if o.Waiting {
				continue
			}
			alert, cause := objectionAlert(ns, o)
			alert.absorb(found.byCause[cause])
			found.byCause[cause] = alert
		}
	}
	return found, nil
}

// objectionAlert has, of all that the agent sent, only the names of the tool and the namespace.
func objectionAlert(ns string, o ledger.Objection) (a Alert, cause string) {
	a = Alert{
		Kind: "violation", Severity: Warning,
		Rule: o.Rule, CID: o.Capsule, Namespace: ns, Violation: o.Latest.String(), Count: o.Count,
	}
	var did string
	switch {
	case o.Failed:
		did = "could not be evaluated; see thymus violations"
	case o.Action == rules.Deny:
		did = "stopped an action"
	case o.Action == rules.Ask:
		a.Severity, did = Info, "asked about an action, which no longer waits"
	case o.Action == rules.Patch:
		a.Severity, did = Info, "mended an action"
	default:
		a.Severity, did = Info, "flagged an action"
	}
	a.Message = fmt.Sprintf("the rule %s %s", o.Rule, did)
	if o.Tool != "" {
		a.Tools = []string{clipName(o.Tool)}
	}
	return a, o.Capsule + "/" + a.Message
}

func (w *Watcher) release(ctx context.Context, now time.Time) error {
	waiting, err := statecore.Read(ctx, w.store, func(v statecore.View) ([]table.Record[Alert], error) {
		return withheld.UpNext(v, &w.released, pageSize)
	})
	if err != nil {
		return err
	}
	for _, each := range waiting {
		due, err := statecore.Read(ctx, w.store, func(v statecore.View) (bool, error) {
			_, due, err := allowance(v, each.Key, now)
			return due, err
		})
		if due && err == nil {
			err = w.store.Update(ctx, func(tx *statecore.Tx) error {
				// A monitor may have added to it meanwhile, or told it.
				a, found, err := withheld.Get(tx.View, each.Key)
				a.Count = 0
				if !found || err != nil {
					return err
				}
				return repeat(tx, each.Key, a, now)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Monitor brings a store's monitors up to now, and raises alerts for what they find.
func Monitor(ctx context.Context, store *statecore.Store) error {
	return store.RunMonitors(ctx, raiseLapses)
}

// raiseLapses tells, in one alert, of what a monitor has found. One in shadow only counts.
// One that keeps finding more has its alerts grouped, for a [Watcher] to release.
func raiseLapses(tx *statecore.Tx, lapses []statecore.Lapse) error {
	latest := lapses[len(lapses)-1]
	m := latest.Monitor
	if m.Shadow {
		return nil
	}
	subject := fmt.Sprintf("run %.80q", latest.Event.Run)
	if m.Property.Each == rules.EachObject {
		subject = fmt.Sprintf("%.80s %.80q", latest.Event.Type, latest.Event.ID)
	}
	a := Alert{
		Kind: "monitor", Severity: Warning, Message: subject + ": " + latest.Reason,
		Rule: m.Name, Count: len(lapses), Violation: latest.ID,
	}
	if m.Capsule == "" {
		a.Message = m.Name + ": " + a.Message
	} else {
		a.CID, a.Title, a.Publisher = m.Capsule, m.Name, capsule.ID(m.Signer)
	}
	if m.Message != "" {
		a.Message += ". " + m.Message
	}
	for _, l := range lapses {
		if l.Event.Tool != "" {
			a.absorb(Alert{Tools: []string{clipName(l.Event.Tool)}})
		}
	}
	return repeat(tx, m.Capsule+"/"+m.Name, a, time.Now())
}

// What an agent can bring about at will raises a few alerts at once, and then
// one in each period, for all that has happened since.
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
