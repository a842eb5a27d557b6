package statecore

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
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

func (r Retention) Keep() time.Duration { return time.Duration(r.Seconds) * time.Second }

func (r Retention) validate() error {
	if err := ledger.CheckNamespace(r.Namespace); err != nil && r.Namespace != NodeNamespace {
		return err
	}
	if r.Seconds < 0 || r.Seconds > maxRetention {
		return ledger.Invalid("a retention limit is from a second to a hundred years")
	}
	return nil
}

// Retain sets a limit, for a caller of [Store.ApplyCutoffs] to apply.
func (tx *Tx) Retain(r Retention) error {
	if err := r.validate(); err != nil {
		return err
	}
	if r.Seconds > 0 {
		return retentionTable.Set(tx, r.Namespace, r.Seconds)
	}
	return retentionTable.Remove(tx, r.Namespace)
}

func (v View) Retentions() (limits []Retention, _ error) {
	records, err := retentionTable.List(v, "")
	for _, record := range records {
		limits = append(limits, Retention{record.Key, record.Value})
	}
	return limits, err
}

// A Cutoff is a limit, which need not have been set, as of some time.
type Cutoff struct {
	Retention
	Now time.Time
}

// ApplyCutoffs erases the payloads that are past the limits, apart from what is
// then still in force. A dry run only says what would go.
func (s *Store) ApplyCutoffs(ctx context.Context, dryRun bool, cutoffs ...Cutoff) (Erased, error) {
	return s.erase(ctx, Erasure{Reason: "retention", DryRun: dryRun, cause: ledger.ByAge}, func(v View) (selection, error) {
		chosen := selection{}
		for _, c := range cutoffs {
			seqs, err := v.pastLimit(c)
			if err != nil {
				return nil, err
			}
			if len(seqs) > 0 {
				chosen[c.Namespace] = seqs
			}
		}
		return chosen, nil
	})
}

func (v View) pastLimit(c Cutoff) ([]int64, error) {
	if err := c.validate(); err != nil || c.Seconds == 0 {
		return nil, err
	}
	oldest := c.Now.Add(-c.Keep())
	claimed, err := v.Claims().Needed(c.Namespace, oldest, c.Now)
	if err != nil {
		return nil, err
	}
	return v.db.PastRetention(c.Namespace, oldest, c.Now, c.Now.Add(-keyIsKnown), claimed)
}
