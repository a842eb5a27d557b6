package console

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// activityDays is how far back the console counts, today included.
const activityDays = 14

// activity counts what rules have objected to. It reads each objection once a
// day, so a page that follows busy agents pays only for what is new.
type activity struct {
	mu    sync.Mutex
	since time.Time
	// read is, by namespace, the entry up to which all is counted.
	read     map[string]int64
	byMinute map[int64]stops
	byRule   map[ruleID]firing
}

// stops counts events by the strongest thing that a rule at the gate did to them.
type stops struct{ Denied, Held, Flagged int }

func (s stops) plus(t stops) stops {
	return stops{s.Denied + t.Denied, s.Held + t.Held, s.Flagged + t.Flagged}
}

func (s stops) Total() int { return s.Denied + s.Held + s.Flagged }

// strongest reduces the objections to one event to a count of one.
func (s stops) strongest() stops {
	switch {
	case s.Denied > 0:
		return stops{Denied: 1}
	case s.Held > 0:
		return stops{Held: 1}
	}
	return stops{Flagged: min(s.Flagged, 1)}
}

type ruleID struct {
	capsule, name string
	shadow        bool
}

// A firing is how often a rule has objected, and its latest objection.
type firing struct {
	Count int
	ledger.Finding
}

func (f firing) Link() string { return pageLink("run", "ns", f.Namespace, "run", f.Run, "at", f.Event) }

func startOfDay(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
}

// use brings the counts up to date, and calls read while they stand still.
func (a *activity) use(v statecore.View, read func()) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	now, err := v.Checkpoint("")
	if err != nil {
		return err
	}
	if since := startOfDay(time.Now()).AddDate(0, 0, 1-activityDays); !since.Equal(a.since) || a.mayHoldErased(v, now.Heads) {
		a.since = since
		a.read, a.byMinute, a.byRule = map[string]int64{}, map[int64]stops{}, map[ruleID]firing{}
	}
	for _, head := range now.Heads {
		if head.Namespace == statecore.NodeNamespace || a.read[head.Namespace] >= head.Seq {
			continue
		}
		if err := a.catchUp(v, head); err != nil {
			return err
		}
	}
	read()
	return nil
}

// mayHoldErased reports whether there has been an erasure since the last count, which has the names of runs.
func (a *activity) mayHoldErased(v statecore.View, heads []ledger.Head) bool {
	return slices.ContainsFunc(heads, func(head ledger.Head) bool {
		read, begun := a.read[head.Namespace]
		if !begun || read >= head.Seq {
			return false
		}
		erasure, err := v.Ledger().LastErasure(head.Namespace)
		return erasure > read || err != nil
	})
}

// catchUp counts whole entries only, so that a request that is cut short keeps its progress.
func (a *activity) catchUp(v statecore.View, head ledger.Head) (err error) {
	after, begun := a.read[head.Namespace]
	if !begun {
		if after, err = v.Ledger().HeadAt(head.Namespace, a.since); err != nil {
			return err
		}
	}
	var entry []ledger.Finding
	for n, err := range v.Ledger().Findings(head.Namespace, after) {
		if err != nil {
			return err
		}
		if len(entry) > 0 && entry[0].Seq != n.Seq {
			a.count(entry)
			entry = entry[:0]
		}
		entry = append(entry, n)
	}
	if len(entry) > 0 {
		a.count(entry)
	}
	a.read[head.Namespace] = head.Seq
	return nil
}

func (a *activity) count(entry []ledger.Finding) {
	var all stops
	for _, n := range entry {
		id := ruleID{n.Capsule, n.Rule, n.Shadow}
		f := a.byRule[id]
		f.Count++
		if !n.Time.Before(f.Time) {
			f.Finding = n
		}
		a.byRule[id] = f
		switch {
		case n.Shadow:
		case n.Action == rules.Deny:
			all.Denied++
		case n.Action == rules.Ask:
			all.Held++
		default:
			all.Flagged++
		}
	}
	first := entry[0]
	minute := first.Time.Unix() / 60
	a.byMinute[minute] = a.byMinute[minute].plus(all.strongest())
	a.read[first.Namespace] = first.Seq
}

func (a *activity) firings(v statecore.View) (all map[ruleID]firing, _ error) {
	err := a.use(v, func() { all = maps.Clone(a.byRule) })
	return all, err
}

// latest returns those of some firings that are wanted, the latest first.
func latest(all map[ruleID]firing, wanted func(firing) bool) []firing {
	return slices.DeleteFunc(slices.SortedFunc(maps.Values(all), func(a, b firing) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.Violation(), b.Violation()))
	}), func(f firing) bool { return !wanted(f) })
}

// between counts the stops from each of some times, which ascend, up to the next.
func (a *activity) between(v statecore.View, starts []time.Time) ([]stops, error) {
	counts := make([]stops, len(starts))
	return counts, a.use(v, func() {
		for minute, s := range a.byMinute {
			if later, _ := slices.BinarySearchFunc(starts, time.Unix(minute*60, 1), time.Time.Compare); later > 0 {
				counts[later-1] = counts[later-1].plus(s)
			}
		}
	})
}
