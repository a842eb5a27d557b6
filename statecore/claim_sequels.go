package statecore

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/oklog/ulid/v2"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// The causes of a refutation, which stand where a rule's name does among the violations.
const (
	unproved          = "claim:unproved"
	consequenceFailed = "claim:consequence-failed"
	challengeUpheld   = "claim:challenge-upheld"
)

const (
	maxOpenChallenges = 32  // of one claim
	duesInTurn        = 100 // that one write checks, as the gate waits for it
)

var refutationCauses = []string{unproved, consequenceFailed, challengeUpheld}

// A Refutation is the fall of a claim. It has nothing that an agent wrote.
type Refutation struct {
	Namespace, ClaimID, Cause string
	// Dependents counts the claims that rest on it, and so are refuted too.
	Dependents int
	Time       time.Time
}

// ByOperator reports whether it took the operator's decision.
func (r Refutation) ByOperator() bool { return r.Cause == challengeUpheld }

func refutationRow(seq int64, claimID, cause string) row {
	return hitRows([]hitPayload{{Rule: cause, Action: rules.Watch}}, seq, claimID, false)[0]
}

// A sequelPayload is what later happens to a claim: a challenge as it is made
// or resolved, or else the outcome of a consequence.
type sequelPayload struct {
	Claim       int64            `json:"claim_seq"`
	ClaimID     string           `json:"claim_id"`
	Challenge   *claim.Challenge `json:"challenge,omitempty"`
	Consequence int              `json:"consequence,omitempty"` // from 1
	Outcome     claim.Outcome    `json:"outcome,omitempty"`
}

// cause is empty unless the sequel refutes its claim.
func (p *sequelPayload) cause() string {
	if p.Outcome == claim.Violated {
		return consequenceFailed
	} else if p.Challenge != nil && p.Challenge.Status == claim.Upheld {
		return challengeUpheld
	}
	return ""
}

func (p *sequelPayload) rows(seq int64) []row {
	rows := []row{{"sequels", []any{p.Claim, cmp.Or(p.Challenge, &claim.Challenge{}).ID, p.Consequence}}}
	if cause := p.cause(); cause != "" {
		rows = append(rows, refutationRow(seq, p.ClaimID, cause))
	}
	return rows
}

func (tx *Tx) appendSequel(ns, kind string, p *sequelPayload) ([]Refutation, error) {
	if _, err := tx.append(ns, kind, p); err != nil || p.cause() == "" {
		return nil, err
	}
	r := Refutation{Namespace: ns, ClaimID: p.ClaimID, Cause: p.cause(), Time: tx.store.now().UTC()}
	_, err := ledger.Get(tx.r, `WITH RECURSIVE fallen(seq) AS (SELECT ?2 UNION SELECT priors.seq FROM fallen CROSS JOIN priors WHERE ns = ?1 AND prior = fallen.seq)
		SELECT count(*) - 1 FROM fallen`, []any{ns, p.Claim}, &r.Dependents)
	return []Refutation{r}, err
}

// Challenge suspends a claim, and all that rests on it, until [Tx.Resolve].
func (tx *Tx) Challenge(ns, claimID string, o claim.Objection) (claim.Challenge, error) {
	now := tx.store.now().UTC()
	s, err := tx.assess(ns, now).byID(claimID)
	if err != nil {
		return claim.Challenge{}, err
	} else if err := o.Validate(&s.Proof); err != nil {
		return claim.Challenge{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	open := 0
	for _, c := range s.challenges {
		if open += flag(c.Status == claim.Open); open == maxOpenChallenges {
			return claim.Challenge{}, conflict(fmt.Sprintf("the claim already has %d open challenges", open))
		}
	}
	o.CounterEvidence = append([]string{}, o.CounterEvidence...)
	c := claim.Challenge{ID: ulid.Make().String(), ClaimID: s.Claim.ID, ProofID: s.Proof.ID, Namespace: ns, Objection: o, Time: now, Status: claim.Open}
	_, err = tx.appendSequel(ns, kindChallenge, &sequelPayload{Claim: s.Claim.Seq, ClaimID: s.Claim.ID, Challenge: &c})
	return c, err
}

// Resolve upholds or rejects an open challenge, for good.
func (tx *Tx) Resolve(ns, challengeID string, verdict claim.Verdict, reason string) (c claim.Challenge, _ []Refutation, _ error) {
	if verdict != claim.Upheld && verdict != claim.Rejected {
		return c, nil, fmt.Errorf("%w: the status must be %s, which upholds the challenge, or %s", ErrInvalid, claim.Upheld, claim.Rejected)
	} else if strings.TrimSpace(reason) == "" || utf8.RuneCountInString(reason) > maxReason {
		return c, nil, fmt.Errorf("%w: a resolution needs a reason, of at most %d characters", ErrInvalid, maxReason)
	}
	var seq int64
	challengeID = strings.ToUpper(challengeID)
	found, err := ledger.Get(tx.r, `SELECT claim FROM sequels INDEXED BY sequels_by_challenge WHERE ns = ? AND challenge = ? AND challenge != ''`, []any{ns, challengeID}, &seq)
	if !found {
		return c, nil, cmp.Or(err, fmt.Errorf("challenge %w", ErrNotFound))
	}
	s, err := tx.assess(ns, tx.store.now()).claim(seq)
	if err != nil {
		return c, nil, err
	}
	if c = s.challenges[s.challenge(challengeID)]; c.Status != claim.Open {
		return c, nil, conflict("the challenge is already " + string(c.Status))
	}
	c.Status, c.Resolution = verdict, reason
	refuted, err := tx.appendSequel(ns, kindChallenge, &sequelPayload{Claim: seq, ClaimID: c.ClaimID, Challenge: &c})
	return c, refuted, err
}

// Challenges lists those of one claim or, with no id, of the namespace, claim by claim.
func (v View) Challenges(ns, claimID string) ([]claim.Challenge, error) {
	all, a := []claim.Challenge{}, v.assess(ns, v.store.now())
	if claimID != "" {
		s, err := a.byID(claimID)
		return append(all, s.challenges...), err
	}
	seqs, err := v.seqs(`SELECT DISTINCT claim FROM sequels WHERE ns = ? AND challenge > '' ORDER BY claim`, ns)
	for _, seq := range seqs {
		s, err := a.trimmed().claim(seq)
		if err != nil {
			return nil, err
		}
		all = append(all, s.challenges...)
	}
	return all, err
}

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
		checked, err := ledger.Get(v.r, `SELECT 1 FROM sequels WHERE ns = ? AND claim = ? AND consequence = ?`, []any{ns, seq, i + 1}, new(int))
		if err != nil {
			return nil, err
		} else if !checked && p.Proof.Status == claim.Proved {
			rows = append(rows, row{"dues", []any{i + 1, nanos(check.Due)}})
		}
	}
	return rows, nil
}

func (tx *Tx) scheduleConsequences(seq int64, p *claimPayload, now time.Time) (refuted []Refutation, _ error) {
	for i, check := range p.Proof.Consequences {
		if !check.Due.After(now) {
			fallen, err := tx.checkConsequence(seq, p, i+1)
			if refuted = append(refuted, fallen...); err != nil {
				return nil, err
			}
		}
	}
	rows, err := tx.dueRows(p.Claim.Namespace, seq, p)
	return refuted, cmp.Or(err, tx.insert(p.Claim.Namespace, seq, rows))
}

func (tx *Tx) checkConsequence(seq int64, p *claimPayload, nth int) ([]Refutation, error) {
	c := &p.Claim
	outcome, err := tx.outcomeOf(c, c.Consequences[nth-1])
	if err == nil {
		err = tx.tx.Exec(`DELETE FROM dues WHERE at = ? AND ns = ? AND seq = ? AND consequence = ?`, nanos(p.Proof.Consequences[nth-1].Due), c.Namespace, seq, nth)
	}
	if err != nil {
		return nil, err
	}
	return tx.appendSequel(c.Namespace, kindConsequence, &sequelPayload{Claim: seq, ClaimID: c.ID, Consequence: nth, Outcome: outcome})
}

const nextDue = `SELECT ns, seq, consequence FROM dues WHERE at <= ? ORDER BY at LIMIT 1`

// ConsequencesDue reports whether [Tx.CheckConsequences] has anything to do.
func (v View) ConsequencesDue() (bool, error) {
	return ledger.Get(v.r, nextDue, []any{v.nanosNow()}, new(string), new(int64), new(int))
}

// CheckConsequences records the outcomes of some of those that are due, in any namespace.
func (tx *Tx) CheckConsequences() (refuted []Refutation, _ error) {
	for range duesInTurn {
		var ns string
		var seq int64
		var nth int
		if due, err := ledger.Get(tx.r, nextDue, []any{tx.nanosNow()}, &ns, &seq, &nth); !due {
			return refuted, err
		}
		p, err := tx.claimEntry(ns, seq)
		if err != nil {
			return nil, err
		}
		fallen, err := tx.checkConsequence(seq, &p, nth)
		if refuted = append(refuted, fallen...); err != nil {
			return nil, err
		}
	}
	return refuted, nil
}
