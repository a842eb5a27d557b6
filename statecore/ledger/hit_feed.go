package ledger

import (
	"time"

	"github.com/thymus-network/thymus/statecore/actor"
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

// CapsuleHits are what capsules' rules have done in some stretch of the ledger.
type CapsuleHits struct {
	Denials []Denial
	// InShadow counts, by capsule, what rules in shadow have objected to or failed on.
	InShadow map[string]int
}

// A HitFeed reads those as they happen. The zero value starts at its first use.
type HitFeed struct{ seen map[string]int64 }

// Next returns the hits since it was last called.
func (f *HitFeed) Next(r Reader) (CapsuleHits, error) {
	heads, err := r.Heads("")
	if err != nil {
		return CapsuleHits{}, err
	}
	hits := CapsuleHits{InShadow: map[string]int{}}
	seen := map[string]int64{}
	for _, head := range heads {
		seen[head.Namespace] = head.Seq
		if f.seen != nil && f.seen[head.Namespace] != head.Seq {
			if err := hits.add(r, head.Namespace, f.seen[head.Namespace]); err != nil {
				return CapsuleHits{}, err
			}
		}
	}
	f.seen = seen
	return hits, nil
}

func (h *CapsuleHits) add(r Reader, ns string, after int64) error {
	type row struct {
		Denial
		Actor string
	}
	for d, err := range each[row](r, `SELECT capsule, ns, coalesce(payload ->> '$.event.agent', ''), iif(run = ?3 || seq, '', run),
			time, payload ->> '$.by'
		FROM hits CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND seq > ?2 AND capsule != '' AND action = 'deny' AND NOT shadow`,
		ns, after, SoloPrefix) {
		if err != nil {
			return err
		}
		if actor.Relays(d.Actor) {
			d.Agent = ""
		}
		h.Denials = append(h.Denials, d.Denial)
	}
	capsules, err := all[string](r, `SELECT capsule FROM hits WHERE ns = ? AND seq > ? AND capsule != '' AND shadow`, ns, after)
	for _, capsule := range capsules {
		h.InShadow[capsule]++
	}
	return err
}
