package statecore

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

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
	Capsule, Namespace, Agent string
	// Run is empty for an event that stands alone.
	Run  string
	Time time.Time
}

// A DenialFeed reads the denials by adopted rules as they happen. The zero value
// starts at its first use.
type DenialFeed struct{ seen map[string]int64 }

// Next returns the denials since it was last called.
func (f *DenialFeed) Next(ctx context.Context, s *Store) ([]Denial, error) {
	return Read(ctx, s, func(v View) (denials []Denial, _ error) {
		now, err := v.Checkpoint("")
		if err != nil {
			return nil, err
		}
		seen := map[string]int64{}
		for _, head := range now.Heads {
			if seen[head.Namespace] = head.Seq; f.seen == nil || f.seen[head.Namespace] == head.Seq {
				continue
			}
			for d, err := range v.denials(head.Namespace, f.seen[head.Namespace]) {
				if err != nil {
					return nil, err
				}
				denials = append(denials, d)
			}
		}
		f.seen = seen
		return denials, nil
	})
}

func (v View) denials(ns string, after int64) iter.Seq2[Denial, error] {
	return func(yield func(Denial, error) bool) {
		d := Denial{Namespace: ns}
		var nanos int64
		for err := range ledger.Rows(v.r, `SELECT capsule, iif(run = ?3 || seq, '', run), coalesce(payload ->> '$.event.agent', ''), time
			FROM hits CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND seq > ?2 AND capsule != '' AND action = 'deny' AND NOT shadow`,
			[]any{ns, after, soloPrefix}, &d.Capsule, &d.Run, &d.Agent, &nanos) {
			if d.Time = time.Unix(0, nanos); !yield(d, err) {
				return
			}
		}
	}
}
