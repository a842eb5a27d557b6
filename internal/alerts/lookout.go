package alerts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// noticed has, by namespace, the entry up to which the gate's objections have been told or withheld.
const noticed table.Of[int64] = "noticed"

// A Lookout raises alerts for what rules do at the gate. It works behind the
// ledger, so no agent waits for it. A store must have only one at work at a time.
type Lookout struct {
	store *statecore.Store
	// seen is ahead of noticed where there was nothing to tell.
	seen map[string]int64
	// changed is closed once there is more to see.
	changed <-chan struct{}
	// released is an entry before which nothing is withheld.
	released atomic.Int64
}

// NewLookout returns one that goes on from where the last stopped.
func NewLookout(store *statecore.Store) *Lookout {
	return &Lookout{store: store, seen: map[string]int64{}}
}

// Look tells of what has happened since the last look, and of what has been withheld for long enough.
func (l *Lookout) Look(ctx context.Context, now time.Time) error {
	if err := l.notice(ctx, now); err != nil {
		return err
	}
	return l.release(ctx, now)
}

// notices are what one look has found.
type notices struct {
	byCause map[string]Alert
	// heads has the namespaces that were read, and objected those that had anything.
	heads    map[string]int64
	objected []string
}

func (l *Lookout) notice(ctx context.Context, now time.Time) error {
	select {
	case <-l.changed:
	default:
		if l.changed != nil {
			return nil
		}
	}
	changed := l.store.Changed("")
	found, err := statecore.Read(ctx, l.store, l.read)
	if err == nil && len(found.objected) > 0 {
		err = l.store.Update(ctx, func(tx *statecore.Tx) (err error) {
			for _, cause := range slices.Sorted(maps.Keys(found.byCause)) {
				err = cmp.Or(err, repeat(tx, cause, found.byCause[cause], now))
			}
			for _, ns := range found.objected {
				err = cmp.Or(err, noticed.Set(tx, ns, found.heads[ns]))
			}
			return err
		})
	}
	if err == nil {
		maps.Copy(l.seen, found.heads)
		l.changed = changed
	}
	return err
}

func (l *Lookout) read(v statecore.View) (notices, error) {
	found := notices{byCause: map[string]Alert{}, heads: map[string]int64{}}
	ledger, err := v.Checkpoint("")
	if err != nil {
		return found, err
	}
	for _, head := range ledger.Heads {
		ns := head.Namespace
		after, known := l.seen[ns]
		if after == head.Seq {
			continue
		} else if !known {
			after, _, err = noticed.Get(v, ns)
		}
		objections, readErr := v.Ledger().Objections(ns, after)
		if err = cmp.Or(err, readErr); err != nil {
			return found, err
		}
		found.heads[ns] = head.Seq
		if len(objections) > 0 {
			found.objected = append(found.objected, ns)
		}
		for _, o := range objections {
			alert, cause := objectionAlert(ns, o)
			alert.absorb(found.byCause[cause])
			found.byCause[cause] = alert
		}
	}
	return found, nil
}

// objectionAlert has, of all that the agent sent, only the names of the tool and the namespace.
func objectionAlert(ns string, o ledger.Objection) (a Alert, cause string) {
	a = Alert{Kind: "violation", Severity: Warning, Rule: o.Rule, CID: o.Capsule, Namespace: ns, Violation: o.Latest.String(), Count: o.Count}
	var did string
	switch {
	case o.Waiting:
		a.Kind, did = "ask", "holds an action for a person; see thymus pending"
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

func (l *Lookout) release(ctx context.Context, now time.Time) error {
	waiting, err := statecore.Read(ctx, l.store, func(v statecore.View) ([]table.Record[Alert], error) {
		return withheld.UpNext(v, &l.released, pageSize)
	})
	if err != nil {
		return err
	}
	for _, w := range waiting {
		due, err := statecore.Read(ctx, l.store, func(v statecore.View) (bool, error) {
			_, due, err := allowance(v, w.Key, now)
			return due, err
		})
		if due && err == nil {
			err = l.store.Update(ctx, func(tx *statecore.Tx) error {
				// A monitor may have added to it meanwhile, or told it.
				a, found, err := withheld.Get(tx.View, w.Key)
				a.Count = 0
				if !found || err != nil {
					return err
				}
				return repeat(tx, w.Key, a, now)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
