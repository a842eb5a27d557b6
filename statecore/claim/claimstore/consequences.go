package claimstore

import (
	"time"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// checksInTurn is how many consequences one write checks, as the gate waits for it.
const checksInTurn = 100

// outcomeOf judges a consequence on its object as that was when it fell due, so
// a late check gives the same answer.
func (r Reader) outcomeOf(c *claim.Claim, q claim.Consequence) (claim.Outcome, error) {
	stored, err := r.db.PutAt(c.Namespace, c.About(q), c.Due(q), c.Due(q))
	if err != nil {
		return "", err
	}
	if stored == nil {
		return claim.Violated, nil
	}
	if put := stored.Happened(); !claim.Meets(q.Predicate, put.Body, put.Tags) {
		return claim.Violated, nil
	}
	return claim.Holds, nil
}

// PendingRows are those that a claim's entry has for the consequences that are yet to be checked. Other payloads have none.
func (r Reader) PendingRows(ns string, seq int64, payload ledger.Payload) (rows []ledger.Row, _ error) {
	p, ok := payload.(*claimPayload)
	if !ok || p.Proof.Status != claim.Proved {
		return nil, nil
	}
	for i, check := range p.Proof.Consequences {
		checked, err := r.db.IsChecked(ledger.Check{Namespace: ns, Claim: seq, Nth: i + 1})
		if err != nil {
			return nil, err
		}
		if !checked {
			rows = append(rows, ledger.Checks.Row(i+1, ledger.Nanos(check.Due)))
		}
	}
	return rows, nil
}

func (w Writer) scheduleChecks(seq int64, p *claimPayload, now time.Time) error {
	ns := p.Claim.Namespace
	for i, check := range p.Proof.Consequences {
		if !check.Due.After(now) {
			if err := w.check(ledger.Check{Namespace: ns, Claim: seq, Nth: i + 1}, p); err != nil {
				return err
			}
		}
	}
	rows, err := w.PendingRows(ns, seq, p)
	if err != nil {
		return err
	}
	return w.tx.Insert(ns, seq, rows)
}

func (w Writer) check(c ledger.Check, p *claimPayload) error {
	outcome, err := w.outcomeOf(&p.Claim, p.Claim.Consequences[c.Nth-1])
	if err != nil {
		return err
	}
	if err := w.tx.RemoveCheck(c, p.Proof.Consequences[c.Nth-1].Due); err != nil {
		return err
	}
	checked := &followUp{Claim: c.Claim, ClaimID: p.Claim.ID, Consequence: c.Nth, Outcome: outcome}
	return w.follow(c.Namespace, ledger.KindConsequence, checked)
}

// CheckSome records the outcomes of some of the consequences that are due, in any namespace.
func (w Writer) CheckSome() error {
	for range checksInTurn {
		c, err := w.db.NextCheck()
		if err != nil || c.Claim == 0 {
			return err
		}
		p, err := w.load(c.Namespace, c.Claim)
		if err != nil {
			return err
		}
		if err := w.check(c, p); err != nil {
			return err
		}
	}
	return nil
}
