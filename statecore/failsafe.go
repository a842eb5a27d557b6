package statecore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// A FailSafe is an agent whose actions are refused, after it broke a critical rule.
// It is recognised by its name, its run or its token's id, whichever the event had.
// If the event had none, every event of the namespace that has none is refused.
type FailSafe struct {
	Violation string    `json:"violation"`
	Rule      string    `json:"rule"`
	Since     time.Time `json:"since"`
	Namespace string    `json:"ns"`
	Agent     string    `json:"agent,omitempty"`
	Run       string    `json:"run,omitempty"`
	Token     string    `json:"token,omitempty"`
}

func (f *FailSafe) Who() string {
	for _, known := range [][2]string{{"agent", f.Agent}, {"token", f.Token}, {"run", f.Run}} {
		if known[1] != "" {
			return fmt.Sprintf("%s %.80q", known[0], known[1])
		}
	}
	return "the nameless agent"
}

const failSafeTable table.Of[FailSafe] = "fail-safe"

// A trait is one way to know an agent again.
type trait struct{ ns, agent, run, token string }

// failSafes is the table in memory.
type failSafes map[trait]*FailSafe

func (v View) readFailSafes() (failSafes, error) {
	stopped, err := v.FailSafes()
	all := failSafes{}
	for _, f := range stopped {
		all.add(&f)
	}
	return all, err
}

func (all failSafes) add(f *FailSafe) {
	for _, t := range []trait{{ns: f.Namespace, agent: f.Agent}, {ns: f.Namespace, run: f.Run}, {token: f.Token}} {
		if t.agent+t.run+t.token != "" || t.ns != "" && f.Agent+f.Run+f.Token == "" {
			all[t] = f
		}
	}
}

// find returns the fail-safe that someone is in, or nil.
func (all failSafes) find(who FailSafe) *FailSafe {
	if f := all[trait{token: who.Token}]; f != nil {
		return f
	}
	if f := all[trait{ns: who.Namespace, agent: who.Agent}]; f != nil && (who.Agent != "" || who.Run+who.Token == "") {
		return f
	}
	// Agents that have names may share a run.
	if f := all[trait{ns: who.Namespace, run: who.Run}]; f != nil && who.Run != "" && (who.Agent == "" || f.Agent == "") {
		return f
	}
	return nil
}

// FailSafes lists the agents that are in fail-safe, oldest first.
func (v View) FailSafes() ([]FailSafe, error) { return table.Values(failSafeTable.List(v, "")) }

// LatestFailSafes is the end of that list, newest first.
func (v View) LatestFailSafes(limit int) ([]FailSafe, error) {
	return table.Values(failSafeTable.Before(v, 0, limit))
}

func (v View) CountFailSafes(limit int) (int, error) { return failSafeTable.CountUpTo(v, limit) }

func agentOf(ns string, p *eventPayload, sender string) FailSafe {
	e := &p.Sent
	who := FailSafe{Namespace: ns, Agent: cmp.Or(e.Agent, e.Tags["agent"], cmp.Or(p.Cause, &ledger.Cause{}).Actor)}
	if e.Run != soloRun(e.Gate.Seq) {
		who.Run = e.Run
	}
	// Whoever approves a call or redeems its permit is not the one who wanted it.
	if p.Settles == 0 {
		who.Token = actor.Holder(sender)
	}
	return who
}

// refusal returns why an event is refused, or "". Results, messages and the end of a run are evidence, and pass.
func (all failSafes) refusal(ns string, p *eventPayload, sender string) string {
	if len(all) == 0 || !slices.Contains([]event.Op{event.Call, event.Put, event.Delete}, p.Sent.Op) {
		return ""
	}
	return all.find(agentOf(ns, p, sender)).refusal()
}

func (f *FailSafe) refusal() string {
	if f == nil {
		return ""
	}
	return "You are in fail-safe for breaking the critical rule " + f.Rule +
		". Stop, and tell the user; only an operator can release you."
}

// enterFailSafe stops the agent of a recorded event, for the event's nth hit.
func (tx *Tx) enterFailSafe(p *eventPayload, nth int) error {
	book, err := tx.rules()
	f := agentOf(p.Namespace, p, tx.w.Actor)
	if err != nil || book.failSafes.find(f) != nil {
		return err
	}
	f.Violation = ledger.HitID{Namespace: p.Namespace, Seq: p.Seq, Nth: int64(nth)}.String()
	f.Rule = p.Hits[nth].Rule
	f.Since = tx.db.Now()
	book.failSafes.add(&f)
	if err := failSafeTable.Set(tx, f.Violation, f); err != nil {
		return err
	}
	const format = "%s of namespace %q broke the critical rule %q, and is refused until: thymus fail-safe release %s"
	return tx.alarm("fail-safe", fmt.Sprintf(format, f.Who(), f.Namespace, f.Rule, f.Violation))
}

// ReleaseFailSafe lets an agent act again. It is named by the violation, or by its
// name, run or token, in one namespace or in any if ns is empty.
func (s *Store) ReleaseFailSafe(ctx context.Context, ns, name string) ([]FailSafe, error) {
	return writeAndWait(ctx, s, func(tx *Tx) ([]FailSafe, error) {
		all, err := tx.FailSafes()
		if err != nil {
			return nil, err
		}
		released := slices.DeleteFunc(all, func(f FailSafe) bool {
			named := name != "" && slices.Contains([]string{f.Violation, f.Agent, f.Run, f.Token}, name)
			return !named || ns != "" && ns != f.Namespace
		})
		if len(released) == 0 {
			return nil, ledger.NotFound("%.80q in fail-safe", name)
		}
		for _, f := range released {
			if err := failSafeTable.Remove(tx, f.Violation); err != nil {
				return nil, err
			}
		}
		tx.rulesChanged = true
		return released, nil
	})
}
