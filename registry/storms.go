package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

const (
	// stormWindow is the time within which many stopped runs are a storm.
	stormWindow = 10 * time.Minute
	// shadowHits is how often a stranger's rules may object in shadow. Each time is a ledger entry.
	shadowHits = 1000
)

// A barometer notices an adopted rule that suddenly stops many runs. That is how
// a harmful rule shows, if history held no sign of it.
type barometer struct {
	*Registry
	feed ledger.HitFeed
	// stopped has, by capsule, the latest denial in each run of the window.
	stopped  map[string]map[runName]ledger.Denial
	warned   map[string]time.Time
	inShadow map[string]int
}

type runName struct{ ns, run string }

// StormWatch returns work for one goroutine to do whenever the store has changed. An adopted
// rule that suddenly stops many runs then only asks, and a stranger's that floods the ledger is held.
func (r *Registry) StormWatch() func(context.Context) error {
	b := &barometer{Registry: r, stopped: map[string]map[runName]ledger.Denial{}, warned: map[string]time.Time{}, inShadow: map[string]int{}}
	return b.read
}

func (b *barometer) read(ctx context.Context) error {
	hits, err := statecore.ReadLedger(ctx, b.store, b.feed.Next)
	for cid, n := range hits.InShadow {
		b.inShadow[cid] += n
		if b.inShadow[cid] >= shadowHits {
			err = errors.Join(err, b.silence(ctx, cid, b.inShadow[cid]))
			delete(b.inShadow, cid)
		}
	}
	hit := map[string]bool{}
	for _, d := range hits.Denials {
		// Events with no run may all be one agent's loop.
		if d.Run != "" {
			if b.stopped[d.Capsule] == nil {
				b.stopped[d.Capsule] = map[runName]ledger.Denial{}
			}
			b.stopped[d.Capsule][runName{d.Namespace, d.Run}], hit[d.Capsule] = d, true
		}
	}
	for cid := range hit {
		maps.DeleteFunc(b.stopped[cid], func(_ runName, d ledger.Denial) bool { return time.Since(d.Time).Abs() > stormWindow })
		err = errors.Join(err, b.judge(ctx, cid))
	}
	return err
}

func (b *barometer) judge(ctx context.Context, cid string) error {
	runs := b.stopped[cid]
	if limit, err := b.stormRuns(ctx, cid); len(runs) < limit || err != nil {
		return err
	}
	agents, agent := map[string]bool{}, ""
	for _, d := range runs {
		agents[d.Agent], agent = true, d.Agent
	}
	if len(agents) > 1 || agent == "" {
		delete(b.stopped, cid)
		return b.ease(ctx, cid, len(runs))
	} else if time.Since(b.warned[cid]) < stormWindow {
		return nil
	}
	// One agent that starts run after run must not be able to wear a rule down.
	b.warned[cid] = time.Now()
	return b.warn(ctx, cid, "storm", fmt.Sprintf("it stopped %d runs within %s, all of the agent %.80q, and still denies", len(runs), stormWindow, agent))
}

// A storm is a time when an adopted rule stopped many runs at once.
type storm struct {
	// Eased is set while the rule only asks.
	Eased bool `json:"eased,omitempty"`
	// Runs is how many it stopped. An operator who adopts it again has accepted that many.
	Runs int `json:"runs"`
}

func (s storm) reason() string {
	return fmt.Sprintf("it stopped %d runs in a short time, so it now asks instead; adopt it to deny again, or reject it", s.Runs)
}

// storms are by remedy.
const storms table.Of[storm] = "storm"

// stormRuns returns how many runs a capsule's rules may stop in a short time.
func (r *Registry) stormRuns(ctx context.Context, cid string) (int, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (int, error) {
		c, err := find(v, cid)
		if err != nil {
			return 0, err
		}
		last, _, err := storms.Get(v, c.Remedy)
		return max(r.policy.StormRuns, 4*last.Runs), err
	})
}

// ease has a capsule's rules ask instead of deny, until the operator adopts it.
func (r *Registry) ease(ctx context.Context, cid string, runs int) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		c, err := find(tx.View, cid)
		if err != nil {
			return err
		}
		if last, _, err := storms.Get(tx.View, c.Remedy); err != nil || last.Eased || c.Status != Enforced {
			return err
		}
		now := storm{Eased: true, Runs: runs}
		c.Reason = now.reason()
		return cmp.Or(storms.Set(tx, c.Remedy, now), c.save(tx), r.reseat(tx, c), raise(tx, c, "storm", c.Reason))
	})
}

// silence takes a stranger's capsule out of shadow, for objecting so often that it fills the ledger.
func (r *Registry) silence(ctx context.Context, cid string, hits int) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		c, err := lookUp(tx.View, cid)
		if c == nil || c.Status != Shadow || c.Basis != "" {
			return err
		}
		return cmp.Or(waits.Remove(tx, cid), r.move(tx, c, Held, fmt.Sprintf("it would have acted %d times since its retest; retest it to see where", hits)))
	})
}

// warn raises an alert about a capsule, and changes nothing.
func (r *Registry) warn(ctx context.Context, cid, kind, message string) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		c, err := find(tx.View, cid)
		if err != nil {
			return err
		}
		return raise(tx, c, kind, message)
	})
}

func (r *Registry) endStorm(tx *statecore.Tx, c *record) error {
	last, _, err := storms.Get(tx.View, c.Remedy)
	if !last.Eased {
		return err
	}
	return cmp.Or(storms.Set(tx, c.Remedy, storm{Runs: last.Runs}), r.reseat(tx, c))
}

// reseat installs an enforced capsule's rules afresh, in place of any twin's.
func (r *Registry) reseat(tx *statecore.Tx, c *record) error {
	s, _, err := seats.Get(tx.View, c.Remedy)
	return cmp.Or(err, unseat(tx, c.Remedy, s), r.seat(tx, c))
}
