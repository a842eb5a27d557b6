package statecore

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// outcomeOf judges a consequence on its object as that was when it fell due, so
// a late check gives the same answer.
func (v View) outcomeOf(c *claim.Claim, q claim.Consequence) (claim.Outcome, error) {
	o, err := v.objectAt(c.Namespace, c.About(q), c.Due(q), c.Due(q))
	if errors.Is(err, errNoObject) || err == nil && !claim.Meets(q.Predicate, o.Body, o.Tags) {
		return claim.Violated, nil
	}
	return claim.Holds, err
}

// dueRows are those that a claim has for the consequences that are yet to be checked.
func (v View) dueRows(ns string, seq int64, p *claimPayload) (rows []row, _ error) {
	for i, check := range p.Proof.Consequences {
		checked, err := ledger.Get(v.reader, `SELECT 1 FROM sequels WHERE ns = ? AND claim = ? AND consequence = ?`, []any{ns, seq, i + 1}, new(int))
		if err != nil {
			return nil, err
		} else if !checked && p.Proof.Status == claim.Proved {
			rows = append(rows, row{"dues", []any{i + 1, nanos(check.Due)}})
		}
	}
	return rows, nil
}

func (tx *Tx) scheduleConsequences(seq int64, p *claimPayload, now time.Time) error {
	for i, check := range p.Proof.Consequences {
		if !check.Due.After(now) {
			if err := tx.checkConsequence(seq, p, i+1); err != nil {
				return err
			}
		}
	}
	rows, err := tx.dueRows(p.Claim.Namespace, seq, p)
	return cmp.Or(err, tx.insert(p.Claim.Namespace, seq, rows))
}

func (tx *Tx) checkConsequence(seq int64, p *claimPayload, nth int) error {
	c := &p.Claim
	outcome, err := tx.outcomeOf(c, c.Consequences[nth-1])
	if err == nil {
		err = tx.tx.Exec(`DELETE FROM dues WHERE at = ? AND ns = ? AND seq = ? AND consequence = ?`, nanos(p.Proof.Consequences[nth-1].Due), c.Namespace, seq, nth)
	}
	if err != nil {
		return err
	}
	return tx.appendSequel(c.Namespace, kindConsequence, &sequelPayload{Claim: seq, ClaimID: c.ID, Consequence: nth, Outcome: outcome})
}

const nextDue = `SELECT ns, seq, consequence FROM dues WHERE at <= ? ORDER BY at LIMIT 1`

// CheckConsequences records the outcome of each consequence that is due, in any namespace.
func (s *Store) CheckConsequences(ctx context.Context) error {
	anyDue := func(v View) (bool, error) {
		return ledger.Get(v.reader, nextDue, []any{v.nanosNow()}, new(string), new(int64), new(int))
	}
	for {
		if due, err := Read(ctx, s, anyDue); !due {
			return err
		} else if err := s.Update(ctx, (*Tx).checkSomeConsequences); err != nil {
			return err
		}
	}
}

func (tx *Tx) checkSomeConsequences() error {
	for range duesInTurn {
		var ns string
		var seq int64
		var nth int
		if due, err := ledger.Get(tx.reader, nextDue, []any{tx.nanosNow()}, &ns, &seq, &nth); !due {
			return err
		}
		p, err := tx.claimEntry(ns, seq)
		if err == nil {
			err = tx.checkConsequence(seq, &p, nth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
