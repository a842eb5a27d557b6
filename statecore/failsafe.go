package statecore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// A FailSafe is an agent whose actions are refused, after it broke a critical rule.
// It is known by whatever the event had of a name, a run and a token's id. With none
// of them, it stands for all that its namespace gets with none.
type FailSafe struct {
	Violation string    `json:"violation"`
	Rule      string    `json:"rule"`
	Since     time.Time `json:"since"`
	Namespace string    `json:"ns"`
	Agent     string    `json:"agent,omitempty"`
	Run       string    `json:"run,omitempty"`
	Token     string    `json:"token,omitempty"`
}

// Who names the agent for a person.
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

// failSafes is the writer's mirror of the table.
type failSafes map[trait]*FailSafe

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
	} else if f := all[trait{ns: who.Namespace, agent: who.Agent}]; f != nil && (who.Agent != "" || who.Run+who.Token == "") {
		return f
	}
	// Agents that have names may share a run.
	if f := all[trait{ns: who.Namespace, run: who.Run}]; f != nil && who.Run != "" && (who.Agent == "" || f.Agent == "") {
		return f
	}
	return nil
}

func (v View) loadFailSafes() (failSafes, error) {
	all := failSafes{}
	list, err := v.FailSafes()
	for i := range list {
		all.add(&list[i])
	}
	return all, err
}

// FailSafes lists the agents that are in fail-safe, oldest first.
func (v View) FailSafes() ([]FailSafe, error) {
	list := []FailSafe{}
	records, err := failSafeTable.List(v, "")
	for _, r := range records {
		list = append(list, r.Value)
	}
	return list, err
}

func (tx *Tx) doer(ns string, p *eventPayload) FailSafe {
	e := &p.Sent
	who := FailSafe{Namespace: ns, Agent: cmp.Or(e.Agent, e.Tags["agent"], cmp.Or(p.Cause, &Cause{}).Actor)}
	if e.Run != fmt.Sprint(soloPrefix, e.Gate.Seq) {
		who.Run = e.Run
	}
	// Whoever approves a call or redeems its permit is not the one who wanted it.
	if p.Settles == 0 {
		who.Token = actor.Holder(tx.actor)
	}
	return who
}

// inFailSafe returns why an event is refused, or "". Results, messages and the end of a run are evidence, and pass.
func (tx *Tx) inFailSafe(book *ruleBook, ns string, p *eventPayload) string {
	if len(book.failSafes) == 0 || !slices.Contains([]event.Op{event.Call, event.Put, event.Delete}, p.Sent.Op) {
		return ""
	}
	return book.failSafes.find(tx.doer(ns, p)).refusal()
}

func (f *FailSafe) refusal() string {
	if f == nil {
		return ""
	}
	return "You are in fail-safe for breaking the critical rule " + f.Rule + ". Stop, and tell the user; only an operator can release you."
}

func (tx *Tx) enterFailSafe(id ledger.HitID, p *eventPayload) error {
	book, err := tx.rules()
	f := tx.doer(id.Namespace, p)
	if err != nil || book.failSafes.find(f) != nil {
		return err
	}
	f.Violation, f.Rule, f.Since = id.String(), p.Hits[id.Nth].Rule, tx.store.now().UTC()
	book.failSafes.add(&f)
	return cmp.Or(failSafeTable.Set(tx, f.Violation, f), tx.alarm("fail-safe",
		"%s of namespace %q broke the critical rule %q, and is refused until: thymus fail-safe release %s", f.Who(), f.Namespace, f.Rule, f.Violation))
}

// ReleaseFailSafe lets an agent act again. It is named by the violation, or by its
// name, run or token, in one namespace or in any if ns is empty.
func (s *Store) ReleaseFailSafe(ctx context.Context, ns, name string) ([]FailSafe, error) {
	return write(ctx, s, func(tx *Tx) ([]FailSafe, error) {
		all, err := tx.FailSafes()
		released := slices.DeleteFunc(all, func(f FailSafe) bool {
			return name == "" || cmp.Or(ns, f.Namespace) != f.Namespace || !slices.Contains([]string{f.Violation, f.Agent, f.Run, f.Token}, name)
		})
		if len(released) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("%.80q in fail-safe: %w", name, ErrNotFound))
		}
		for _, f := range released {
			_, failed := failSafeTable.Delete(tx, f.Violation)
			err = cmp.Or(err, failed)
		}
		tx.rulesChanged = true
		return released, err
	})
}
