package browse

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// A Denial is an adopted rule's stopping of one event.
type Denial struct {
	Capsule, Namespace string
	// Agent is empty if nothing but its run tells it from others.
	Agent string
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
func (f *HitFeed) Next(ctx context.Context, s *statecore.Store) (Hits, error) {
	return statecore.Read(ctx, s, func(v statecore.View) (Hits, error) {
		hits, seen := Hits{InShadow: map[string]int{}}, map[string]int64{}
		now, err := v.Checkpoint("")
		for _, head := range now.Heads {
			seen[head.Namespace] = head.Seq
			if err == nil && f.seen != nil && f.seen[head.Namespace] != head.Seq {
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

func (h *Hits) add(v statecore.View, ns string, after int64) error {
	d := Denial{Namespace: ns}
	var by string
	var nanos int64
	for err := range ledger.Rows(v, `SELECT capsule, iif(run = ?3 || seq, '', run), coalesce(payload ->> '$.event.agent', ''), payload ->> '$.by', time
		FROM hits CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND seq > ?2 AND capsule != '' AND action = 'deny' AND NOT shadow`,
		[]any{ns, after, soloPrefix}, &d.Capsule, &d.Run, &d.Agent, &by, &nanos) {
		if err != nil {
			return err
		}
		d.Time = time.Unix(0, nanos)
		if actor.Relays(by) {
			d.Agent = ""
		}
		h.Denials = append(h.Denials, d)
	}
	var capsule string
	for err := range ledger.Rows(v, `SELECT capsule FROM hits WHERE ns = ? AND seq > ? AND capsule != '' AND shadow`, []any{ns, after}, &capsule) {
		if err != nil {
			return err
		}
		h.InShadow[capsule]++
	}
	return nil
}
