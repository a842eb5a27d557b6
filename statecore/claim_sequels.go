package statecore

import (
	"cmp"
	"context"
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

// OnRefutation has report told of each refutation, within the write that makes it. An
// error from report undoes that write. Call it before anything is written.
func (s *Store) OnRefutation(report func(*Tx, Refutation) error) { s.refuted = report }

func (tx *Tx) refute(r Refutation) error {
	if tx.store.refuted == nil {
		return nil
	}
	return tx.store.refuted(tx, r)
}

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

func (tx *Tx) appendSequel(ns, kind string, p *sequelPayload) error {
	if _, err := tx.append(ns, kind, p); err != nil || p.cause() == "" {
		return err
	}
	r := Refutation{Namespace: ns, ClaimID: p.ClaimID, Cause: p.cause(), Time: tx.store.now().UTC()}
	_, err := ledger.Get(tx.reader, `WITH RECURSIVE fallen(seq) AS (SELECT ?2 UNION SELECT priors.seq FROM fallen CROSS JOIN priors WHERE ns = ?1 AND prior = fallen.seq)
		SELECT count(*) - 1 FROM fallen`, []any{ns, p.Claim}, &r.Dependents)
	if err != nil {
		return err
	}
	return tx.refute(r)
}

// Challenge suspends a claim, and all that rests on it, until [Store.Resolve].
func (s *Store) Challenge(ctx context.Context, ns, claimID string, o claim.Objection) (claim.Challenge, error) {
	return write(ctx, s, func(tx *Tx) (claim.Challenge, error) { return tx.challenge(ns, claimID, o) })
}

func (tx *Tx) challenge(ns, claimID string, o claim.Objection) (claim.Challenge, error) {
	now := tx.store.now().UTC()
	s, err := tx.assess(ns, now).byID(claimID)
	if err != nil {
		return claim.Challenge{}, err
	} else if err := o.Validate(&s.Proof); err != nil {
		return claim.Challenge{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	open := 0
	for _, c := range s.challenges {
		open += flag(c.Status == claim.Open)
		if open == maxOpenChallenges {
			return claim.Challenge{}, conflict(fmt.Sprintf("the claim already has %d open challenges", open))
		}
	}
	o.CounterEvidence = append([]string{}, o.CounterEvidence...)
	c := claim.Challenge{ID: ulid.Make().String(), ClaimID: s.Claim.ID, ProofID: s.Proof.ID, Namespace: ns, Objection: o, Time: now, Status: claim.Open}
	return c, tx.appendSequel(ns, kindChallenge, &sequelPayload{Claim: s.Claim.Seq, ClaimID: s.Claim.ID, Challenge: &c})
}

// Resolve upholds or rejects an open challenge, for good.
func (s *Store) Resolve(ctx context.Context, ns, challengeID string, verdict claim.Verdict, reason string) (claim.Challenge, error) {
	return write(ctx, s, func(tx *Tx) (claim.Challenge, error) { return tx.resolve(ns, challengeID, verdict, reason) })
}

func (tx *Tx) resolve(ns, challengeID string, verdict claim.Verdict, reason string) (c claim.Challenge, _ error) {
	if verdict != claim.Upheld && verdict != claim.Rejected {
		return c, fmt.Errorf("%w: the status must be %s, which upholds the challenge, or %s", ErrInvalid, claim.Upheld, claim.Rejected)
	} else if strings.TrimSpace(reason) == "" || utf8.RuneCountInString(reason) > maxReason {
		return c, fmt.Errorf("%w: a resolution needs a reason, of at most %d characters", ErrInvalid, maxReason)
	}
	var seq int64
	challengeID = strings.ToUpper(challengeID)
	found, err := ledger.Get(tx.reader, `SELECT claim FROM sequels INDEXED BY sequels_by_challenge WHERE ns = ? AND challenge = ? AND challenge != ''`, []any{ns, challengeID}, &seq)
	if !found {
		return c, cmp.Or(err, fmt.Errorf("challenge %w", ErrNotFound))
	}
	s, err := tx.assess(ns, tx.store.now()).claim(seq)
	if err != nil {
		return c, err
	}
	c = s.challenges[s.challenge(challengeID)]
	if c.Status != claim.Open {
		return c, conflict("the challenge is already " + string(c.Status))
	}
	c.Status, c.Resolution = verdict, reason
	return c, tx.appendSequel(ns, kindChallenge, &sequelPayload{Claim: seq, ClaimID: c.ClaimID, Challenge: &c})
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
