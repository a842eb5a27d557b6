package claimstore

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/oklog/ulid/v2"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// The causes of a refutation, which stand where a rule's name does among the violations.
const (
	unproved          = "claim:unproved"
	consequenceFailed = "claim:consequence-failed"
	challengeUpheld   = "claim:challenge-upheld"
)

func IsCause(rule string) bool {
	return rule == unproved || rule == consequenceFailed || rule == challengeUpheld
}

const maxOpenChallenges = 32 // of one claim

// A Refutation is the fall of a claim. It has nothing that an agent wrote.
type Refutation struct {
	Namespace, ClaimID, Cause string
	// Dependents counts the claims that rest on it, and so are refuted too.
	Dependents int
	Time       time.Time
}

func (r Refutation) ByOperator() bool { return r.Cause == challengeUpheld }

func (w Writer) follow(ns, kind string, p *followUp) error {
	if _, err := w.tx.Append(ns, kind, p); err != nil || p.cause() == "" {
		return err
	}
	dependents, err := w.db.CountDependents(ns, p.Claim)
	if err != nil {
		return err
	}
	return w.refuted(Refutation{Namespace: ns, ClaimID: p.ClaimID, Cause: p.cause(), Dependents: dependents, Time: w.db.Now()})
}

func (w Writer) Challenge(ns, claimID string, o claim.Objection) (c claim.Challenge, _ error) {
	now := w.db.Now()
	s, err := w.assess(ns, now).byID(claimID)
	if err != nil {
		return c, err
	}
	if err := o.Validate(&s.Proof); err != nil {
		return c, ledger.Invalid("%w", err)
	}
	open := 0
	for _, earlier := range s.challenges {
		open += ledger.Bit(earlier.Status == claim.Open)
	}
	if open >= maxOpenChallenges {
		return c, ledger.Conflict("the claim already has %d open challenges", open)
	}
	o.CounterEvidence = append([]string{}, o.CounterEvidence...)
	c = claim.Challenge{
		ID: ulid.Make().String(), ClaimID: s.Claim.ID, ProofID: s.Proof.ID, Namespace: ns,
		Objection: o, Time: now, Status: claim.Open,
	}
	return c, w.follow(ns, ledger.KindChallenge, &followUp{Claim: s.Claim.Seq, ClaimID: s.Claim.ID, Challenge: &c})
}

func (w Writer) Resolve(ns, challengeID string, verdict claim.Verdict, reason string) (c claim.Challenge, _ error) {
	if verdict != claim.Upheld && verdict != claim.Rejected {
		return c, ledger.Invalid("the status must be %s, which upholds the challenge, or %s", claim.Upheld, claim.Rejected)
	}
	if strings.TrimSpace(reason) == "" || utf8.RuneCountInString(reason) > ledger.MaxReason {
		return c, ledger.Invalid("a resolution needs a reason, of at most %d characters", ledger.MaxReason)
	}
	challengeID = strings.ToUpper(challengeID)
	seq, err := w.db.ClaimOfChallenge(ns, challengeID)
	if err != nil {
		return c, err
	}
	if seq == 0 {
		return c, fmt.Errorf("challenge %w", ledger.ErrNotFound)
	}
	s, err := w.assess(ns, w.db.Now()).claim(seq)
	if err != nil {
		return c, err
	}
	c = s.challenges[s.challenge(challengeID)]
	if c.Status != claim.Open {
		return c, ledger.Conflict("the challenge is already %s", c.Status)
	}
	c.Status, c.Resolution = verdict, reason
	return c, w.follow(ns, ledger.KindChallenge, &followUp{Claim: seq, ClaimID: c.ClaimID, Challenge: &c})
}

// Challenges lists those of one claim or, with no id, of the namespace, claim by claim.
func (r Reader) Challenges(ns, claimID string) ([]claim.Challenge, error) {
	a := r.assess(ns, r.db.Now())
	all := []claim.Challenge{}
	if claimID != "" {
		s, err := a.byID(claimID)
		return append(all, s.challenges...), err
	}
	seqs, err := r.db.ChallengedClaims(ns)
	if err != nil {
		return nil, err
	}
	for _, seq := range seqs {
		s, err := a.trimmed().claim(seq)
		if err != nil {
			return nil, err
		}
		all = append(all, s.challenges...)
	}
	return all, nil
}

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
