package statecore

import (
	"context"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/chain"
	"github.com/thymus-network/thymus/internal/table"
)

const (
	retentionTable table.Of[int64] = "retention" // seconds, by namespace
	maxRetention                   = 100 * 365 * 24 * 60 * 60
)

// A Retention is how long a namespace keeps payloads. With no seconds, it is forever.
type Retention struct {
	Namespace string `json:"ns"`
	Seconds   int64  `json:"seconds"`
}

// Keep returns the limit as a duration.
func (r Retention) Keep() time.Duration { return time.Duration(r.Seconds) * time.Second }

// Retain sets a limit, for [Store.ApplyRetention] to apply.
func (tx *Tx) Retain(r Retention) error {
	if err := checkNamespace(r.Namespace); err != nil && r.Namespace != NodeNamespace {
		return err
	} else if r.Seconds < 0 || r.Seconds > maxRetention {
		return fmt.Errorf("%w: a retention limit is from a second to a hundred years", ErrInvalid)
	} else if r.Seconds > 0 {
		return retentionTable.Set(tx, r.Namespace, r.Seconds)
	}
	_, err := retentionTable.Delete(tx, r.Namespace)
	return err
}

// Retentions lists the namespaces that have a limit.
func (v View) Retentions() (limits []Retention, _ error) {
	records, err := retentionTable.List(v, "")
	for _, record := range records {
		limits = append(limits, Retention{record.Key, record.Value})
	}
	return limits, err
}

// ApplyRetention erases the payloads that are past their namespace's limit at a
// time, apart from what is then still in force.
func (s *Store) ApplyRetention(ctx context.Context, now time.Time) (Erased, error) {
	return s.erase(ctx, Erasure{Reason: "retention"}, func(v View) (selection, error) {
		limits, err := v.Retentions()
		chosen := selection{}
		for _, limit := range limits {
			claimed, err := v.keptForClaims(limit.Namespace, now.Add(-limit.Keep()), now)
			if err != nil {
				return nil, err
			}
			seqs, err := v.seqs(`SELECT seq FROM entries WHERE ns = ?1 AND time < ?2 AND kind != ?3 AND salt IS NOT NULL
				AND seq NOT IN (SELECT seq FROM current WHERE ns = ?1 AND expires >= ?4)
				AND seq NOT IN (SELECT seq FROM (SELECT max(seq) AS seq, expires FROM leases WHERE ns = ?1 GROUP BY key) WHERE expires > ?4)
				AND seq NOT IN (SELECT max(seq) FROM handovers WHERE ns = ?1 GROUP BY agent, holder)
				AND seq NOT IN (SELECT seq FROM asks WHERE ns = ?1 AND expires > ?4)
				AND seq NOT IN (`+recordsInForce+`)
				AND seq NOT IN (SELECT value FROM json_each(?6))
				AND NOT (time > ?5 AND seq IN (SELECT seq FROM idempotency WHERE ns = ?1))`,
				limit.Namespace, nanos(now.Add(-limit.Keep())), chain.KindErasure, nanos(now), nanos(now.Add(-keyIsKnown)), jsonList(claimed))
			if err != nil {
				return nil, err
			} else if len(seqs) > 0 {
				chosen[limit.Namespace] = seqs
			}
		}
		return chosen, err
	})
}
