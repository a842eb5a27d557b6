// Package claim defines what an agent asserts, the domain packs that say what
// would prove it, and the proofs. The JSON is AgentState's, with keys added.
//
// Start with a [Request] under one of the [BuiltIn] packs, or one from [ParsePack].
// A statecore.Store proves it and tracks its standing. Package checker verifies an
// exported proof without a store.
package claim

import (
	"encoding/json"
	"time"
)

// A Request is a claim as an agent submits it.
type Request struct {
	Domain       string        `json:"domain"` // a pack's key
	Template     string        `json:"template,omitempty"`
	Assertion    Assertion     `json:"assertion"`
	Premises     []Premise     `json:"premises"`
	Consequences []Consequence `json:"consequences"`
	Scope        *Scope        `json:"scope,omitempty"`
	ValidUntil   string        `json:"valid_until,omitempty"`
	Cause        any           `json:"cause,omitempty"`
	// RequiredSigners is read only to be refused: ignoring it would prove a claim that nobody signed.
	RequiredSigners []string `json:"required_signers,omitempty"`
}

// An Assertion says that a predicate is true of a subject and an object, which may be any JSON.
type Assertion struct {
	Predicate string `json:"predicate"`
	Subject   any    `json:"subject,omitempty"`
	Object    any    `json:"object,omitempty"`
	Params    any    `json:"params,omitempty"`
}

// A Kind says where a premise comes from.
type Kind string

// The kinds of premise.
const (
	Source     Kind = "source" // outside the ledger, and so only assumed
	FromAxiom  Kind = "domain_axiom"
	PriorClaim Kind = "prior_claim"
	State      Kind = "wal_state"
)

// A Premise offers something in a role. Its kind says which other fields count.
type Premise struct {
	Kind Kind   `json:"kind"`
	Role string `json:"role"`

	ID      string `json:"id,omitempty"`
	AxiomID string `json:"axiom_id,omitempty"`
	ClaimID string `json:"claim_id,omitempty"`

	Namespace string `json:"ns,omitempty"`
	ObjectID  string `json:"object_id,omitempty"`
	Field     string `json:"field,omitempty"`
	AtCommit  string `json:"at_commit,omitempty"`
}

// An Outcome is what has become of a consequence.
type Outcome string

// The outcomes.
const (
	Pending  Outcome = "pending"
	Holds    Outcome = "holds"
	Violated Outcome = "violated"
)

// A Consequence predicts that an object will meet an invariant.
type Consequence struct {
	Predicate  any         `json:"predicate"`
	ObjectID   string      `json:"object_id,omitempty"` // by default the subject
	AfterHours json.Number `json:"check_after_hours,omitempty"`
	Status     Outcome     `json:"status"`
}

// A Scope limits a claim.
type Scope struct {
	Namespace  string `json:"namespace"`
	ValidUntil string `json:"valid_until,omitempty"`
}

// A Status is a claim's standing. Only a proved claim stands, and only a
// challenged one can come to stand again.
type Status string

// The statuses, from best to worst.
const (
	Proved     Status = "proved"
	Challenged Status = "challenged"
	Expired    Status = "expired"
	Refuted    Status = "refuted"
)

// InForce reports whether the claim stands, or may yet.
func (s Status) InForce() bool { return s == Proved || s == Challenged }

// A Claim is a request that the ledger has recorded.
type Claim struct {
	ID        string `json:"id"`
	Namespace string `json:"ns"`
	Request
	Status Status `json:"status"`
	Stamp
}

// A Stamp is the time and the ledger entry of a claim and its proof. Inside
// that entry it has only the time.
type Stamp struct {
	Time   time.Time `json:"ts"`
	Commit string    `json:"commit,omitempty"`
	Seq    int64     `json:"commit_seq,omitempty"`
}

// Due returns when a consequence is to be checked.
func (c *Claim) Due(q Consequence) time.Time {
	hours, _ := q.AfterHours.Float64() // none is at once
	return c.Time.Add(time.Duration(hours * float64(time.Hour)))
}

// A Record is a claim with its proof.
type Record struct {
	Claim Claim `json:"claim"`
	Proof Proof `json:"proof"`
}

// A Verdict is the state of a challenge.
type Verdict string

// The verdicts, under AgentState's names.
const (
	Open     Verdict = "open"
	Upheld   Verdict = "resolved"
	Rejected Verdict = "rejected"
)

// An Objection is a challenge as it is submitted.
type Objection struct {
	Reason          string   `json:"reason"`
	Step            *int     `json:"challenged_step,omitempty"`
	CounterEvidence []string `json:"counter_evidence"`
}

// A Challenge is an objection that the ledger has recorded.
type Challenge struct {
	ID        string `json:"challenge_id"`
	ClaimID   string `json:"claim_id"`
	ProofID   string `json:"proof_id"`
	Namespace string `json:"ns"`
	Objection
	Time       time.Time `json:"ts"`
	Status     Verdict   `json:"status"`
	Resolution string    `json:"resolution,omitempty"` // the operator's reason
}
