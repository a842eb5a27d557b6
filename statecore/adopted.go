package statecore

import (
	"cmp"
	"context"
	"time"

	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// SetProgram is [Tx.SetRule] for a rule that is compiled already, so that the gate need not wait for that.
func (tx *Tx) SetProgram(p *rules.Program) error {
	if _, _, err := tx.store.compiler.program(p.Rule, func(rules.Rule) (*rules.Program, error) { return p, nil }); err != nil {
		return err
	}
	return tx.SetRule(Installed{Rule: p.Rule, Origin: p.Origin})
}

// SetShadowRule installs a capsule's rule in shadow. Unless the rule looks across
// runs, for which the gate must file calls, this costs the gate nothing.
func (tx *Tx) SetShadowRule(p *rules.Program) error {
	r := Installed{Rule: p.Rule, Origin: p.Origin, Shadow: true}
	if rules.NewSet(nil, p).KeyScheme() != "" {
		return tx.SetRule(r)
	}
	return cmp.Or(behindTable.Set(tx, ruleKey(r.Capsule, r.Name), r), tx.placeShadowCursors(true))
}

const suspension Table[bool] = "suspension"

// Suspend puts every adopted rule in shadow at once, those adopted later too,
// or ends that. The operator's own rules are untouched.
func (tx *Tx) Suspend(on bool) error {
	tx.rulesChanged = true
	return suspension.Set(tx, "adopted", on)
}

// Suspended reports whether adopted rules are suspended.
func (v View) Suspended() (bool, error) {
	on, _, err := suspension.Get(v, "adopted")
	return on, err
}

// A Denial is an adopted rule's stopping of one event.
type Denial struct {
	Capsule, Namespace, Agent, Actor string
	// Run is empty for an event that stands alone.
	Run  string
	Time time.Time
}

// Hits are what capsules' rules have done in some stretch of the ledger.
type Hits struct {
	Denials []Denial
	// InShadow counts, by capsule, what rules in shadow have objected to or failed on.
	InShadow map[string]int
}

// A HitFeed reads those as they happen. The zero value starts at its first use.
type HitFeed struct{ seen map[string]int64 }

// Next returns the hits since it was last called.
func (f *HitFeed) Next(ctx context.Context, s *Store) (Hits, error) {
	return Read(ctx, s, func(v View) (Hits, error) {
		hits, seen := Hits{InShadow: map[string]int{}}, map[string]int64{}
		now, err := v.Checkpoint("")
		for _, head := range now.Heads {
			if seen[head.Namespace] = head.Seq; err == nil && f.seen != nil && f.seen[head.Namespace] != head.Seq {
				err = hits.add(v, head.Namespace, f.seen[head.Namespace])
			}
		}
		if err != nil {
			return Hits{}, err
		}
		f.seen = seen
		return hits, nil
	})
}

func (h *Hits) add(v View, ns string, after int64) error {
	d := Denial{Namespace: ns}
	var nanos int64
	for err := range ledger.Rows(v.r, `SELECT capsule, iif(run = ?3 || seq, '', run), coalesce(payload ->> '$.event.agent', ''), payload ->> '$.by', time
		FROM hits CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND seq > ?2 AND capsule != '' AND action = 'deny' AND NOT shadow`,
		[]any{ns, after, soloPrefix}, &d.Capsule, &d.Run, &d.Agent, &d.Actor, &nanos) {
		if err != nil {
			return err
		}
		d.Time = time.Unix(0, nanos)
		h.Denials = append(h.Denials, d)
	}
	var capsule string
	for err := range ledger.Rows(v.r, `SELECT capsule FROM hits WHERE ns = ? AND seq > ? AND capsule != '' AND shadow`, []any{ns, after}, &capsule) {
		if err != nil {
			return err
		}
		h.InShadow[capsule]++
	}
	return nil
}
