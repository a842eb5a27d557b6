package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/term"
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

// A stormDetector notices a rule that suddenly stops many runs. That is how
// a harmful rule shows, if history held no sign of it.
type stormDetector struct {
	*Registry
	feed ledger.HitFeed
	// stopped has the latest denial in each run of the window.
	stopped  map[culprit]map[runName]ledger.Denial
	warned   map[culprit]time.Time
	inShadow map[string]int
}

type runName struct{ ns, run string }

// A culprit is a capsule, or else a local rule.
type culprit struct{ cid, rule string }

// StormWatch returns work for one goroutine to do whenever the store has changed. An adopted
// rule that suddenly stops many runs then only asks, and a stranger's that floods the ledger is held.
// Of a local rule there is an alert, and one that was rolled out in stages is halted.
func (r *Registry) StormWatch() func(context.Context) error {
	s := &stormDetector{
		Registry: r,
		stopped:  map[culprit]map[runName]ledger.Denial{},
		warned:   map[culprit]time.Time{},
		inShadow: map[string]int{},
	}
	return s.read
}

func (s *stormDetector) read(ctx context.Context) error {
	hits, err := statecore.ReadLedger(ctx, s.store, s.feed.Next)
	for cid, n := range hits.InShadow {
		s.inShadow[cid] += n
		if s.inShadow[cid] >= shadowHits {
			err = errors.Join(err, s.silence(ctx, cid, s.inShadow[cid]))
			delete(s.inShadow, cid)
		}
	}
	hit := map[culprit]bool{}
	for _, d := range hits.Denials {
		// Events with no run may all be one agent's loop.
		if d.Run == "" {
			continue
		}
		by := culprit{cid: d.Capsule}
		if d.Capsule == "" {
			by.rule = d.Rule
		}
		if s.stopped[by] == nil {
			s.stopped[by] = map[runName]ledger.Denial{}
		}
		s.stopped[by][runName{d.Namespace, d.Run}] = d
		hit[by] = true
	}
	for by := range hit {
		maps.DeleteFunc(s.stopped[by], func(_ runName, d ledger.Denial) bool { return time.Since(d.Time).Abs() > stormWindow })
		if by.cid == "" {
			err = errors.Join(err, s.judgeLocal(ctx, by))
		} else {
			err = errors.Join(err, s.judgeAdopted(ctx, by))
		}
	}
	return err
}

// soleAgent returns the one that all of some runs name, if they do.
func soleAgent(runs map[runName]ledger.Denial) (agent string) {
	for _, d := range runs {
		if d.Agent == "" || agent != "" && d.Agent != agent {
			return ""
		}
		agent = d.Agent
	}
	return agent
}

// judgeLocal leaves the operator's own rule in force, unless they have asked for a rollout that can halt.
func (s *stormDetector) judgeLocal(ctx context.Context, by culprit) error {
	runs := s.stopped[by]
	if len(runs) < s.policy.StormRuns {
		return nil
	}
	delete(s.stopped, by)
	return s.store.Update(ctx, func(tx *statecore.Tx) (err error) {
		what, halted := fmt.Sprintf("it stopped %d runs within %s", len(runs), stormWindow), false
		if soleAgent(runs) == "" {
			if halted, err = tx.HaltRule(by.rule, what); err != nil {
				return err
			}
		}
		alert := alerts.Alert{Kind: "storm", Severity: alerts.Warning, Rule: by.rule}
		switch {
		case halted:
			alert.Message = fmt.Sprintf("the rollout of your rule %s is halted, as %s; see: thymus rollout", by.rule, what)
		case time.Since(s.warned[by]) < stormWindow:
			return nil
		default:
			s.warned[by] = time.Now()
			alert.Message = fmt.Sprintf("your rule %s still denies, though %s; if that is wrong, run: %s",
				by.rule, what, term.Command("thymus", "rule", "rollback", by.rule))
		}
		return alerts.Raise(tx, alert)
	})
}

func (s *stormDetector) judgeAdopted(ctx context.Context, by culprit) error {
	cid, runs := by.cid, s.stopped[by]
	if limit, err := s.stormRuns(ctx, cid); len(runs) < limit || err != nil {
		return err
	}
	agent := soleAgent(runs)
	if agent == "" {
		delete(s.stopped, by)
		return s.ease(ctx, cid, len(runs))
	}
	if time.Since(s.warned[by]) < stormWindow {
		return nil
	}
	// One agent that starts run after run must not be able to wear a rule down.
	s.warned[by] = time.Now()
	_, err := s.update(ctx, cid, func(tx *statecore.Tx, c *record) error {
		message := fmt.Sprintf("it stopped %d runs within %s, all of the agent %.80q, and still denies", len(runs), stormWindow, agent)
		return raise(tx, c, "storm", message)
	})
	return err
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

// storms are by repair ID.
const storms table.Of[storm] = "storm"

func (r *Registry) stormRuns(ctx context.Context, cid string) (int, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (int, error) {
		c, err := find(v, cid)
		if err != nil {
			return 0, err
		}
		last, _, err := storms.Get(v, c.RepairID)
		return max(r.policy.StormRuns, 4*last.Runs), err
	})
}

// ease has a capsule's rules ask instead of deny, until the operator adopts it.
func (r *Registry) ease(ctx context.Context, cid string, runs int) error {
	_, err := r.update(ctx, cid, func(tx *statecore.Tx, c *record) error {
		if last, _, err := storms.Get(tx.View, c.RepairID); err != nil || last.Eased || c.Status != Enforced {
			return err
		}
		now := storm{Eased: true, Runs: runs}
		c.Reason = now.reason()
		if err := storms.Set(tx, c.RepairID, now); err != nil {
			return err
		}
		if err := c.save(tx); err != nil {
			return err
		}
		if err := r.reinstall(tx, c); err != nil {
			return err
		}
		return raise(tx, c, "storm", c.Reason)
	})
	return err
}

// silence takes a stranger's capsule out of shadow, for objecting so often that it fills the ledger.
func (r *Registry) silence(ctx context.Context, cid string, hits int) error {
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		c, err := lookUp(tx.View, cid)
		if c == nil || c.Status != Shadow || c.Basis != "" {
			return err
		}
		if err := waits.Remove(tx, cid); err != nil {
			return err
		}
		return r.move(tx, c, Held, fmt.Sprintf("it would have acted %d times since its retest; retest it to see where", hits))
	})
}

func (r *Registry) endStorm(tx *statecore.Tx, c *record) error {
	last, _, err := storms.Get(tx.View, c.RepairID)
	if !last.Eased {
		return err
	}
	if err := storms.Set(tx, c.RepairID, storm{Runs: last.Runs}); err != nil {
		return err
	}
	return r.reinstall(tx, c)
}
