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

// A Proof derives an assertion from premises, or says why that failed. Its steps
// cite only earlier ones, and start with one for each premise, in order.
type Proof struct {
	ID        string `json:"proof_id"`
	ClaimID   string `json:"claim_id"`
	Namespace string `json:"ns"`
	Domain    string `json:"domain"`
	Pack      string `json:"pack_digest"`

	Status       Status     `json:"status"`
	Refutation   string     `json:"refutation_reason,omitempty"`
	StatusReason string     `json:"status_reason,omitempty"` // why it is challenged or expired
	Confidence   Confidence `json:"confidence"`
	Properties   Properties `json:"properties"`

	Conclusion  Assertion `json:"conclusion"`
	Steps       []Step    `json:"steps"`
	Assumptions []string  `json:"assumptions"`
	// Unverified has the assumptions that were taken on the agent's word.
	Unverified   []string `json:"unverified"`
	Consequences []Check  `json:"consequences_checked"`
	Challenges   []string `json:"challenges"`
	Stamp
}

type Confidence string

const (
	Certain     Confidence = "certain"
	Conditional Confidence = "conditional" // on what is unverified
	None        Confidence = "none"
)

// Properties are the qualities of a proof when it was made. Without
// SelfConsistent, Verifiable and Sound, the claim is refuted.
type Properties struct {
	SelfConsistent bool `json:"self_consistent"`           // no claim in force contradicts it
	Minimal        bool `json:"minimal"`                   // each premise has a role of its own that is called for
	Predictive     bool `json:"has_predictive_constraint"` // it has a consequence
	Verifiable     bool `json:"verifiable"`                // every premise was found, and the steps reach a conclusion
	Sound          bool `json:"sound"`                     // and each premise fits its role, and the conclusion is the assertion
	Monotonic      bool `json:"monotonic"`                 // no later write to its evidence can end it
}

type StepKind string

const (
	Ground     StepKind = "ground"
	Inference  StepKind = "inference"
	Conclusion StepKind = "conclusion"
)

// A Step establishes one predicate.
type Step struct {
	ID          int      `json:"step_id"`
	Kind        StepKind `json:"kind"`
	Rule        string   `json:"rule"`
	Uses        []int    `json:"premises_used"`
	Predicate   string   `json:"conclusion_predicate"`
	Description string   `json:"conclusion_desc"`
	JustifiedBy string   `json:"justified_by,omitempty"`
	// Cites is the version or the prior claim that a ground step found.
	Cites *Citation `json:"cites,omitempty"`
}

// A Citation points to a ledger entry. A proof copies nothing out of it, so
// what is erased there is gone.
type Citation struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"commit_seq"`
	Commit    string `json:"commit"`
	// Live is set if the claim stands only while this is the object's current version.
	Live bool `json:"live,omitempty"`
	// Expires is the end of the version's TTL.
	Expires time.Time `json:"expires,omitzero"`
}

// A Check is a consequence and what has become of it.
type Check struct {
	Predicate  string      `json:"predicate_desc"`
	AfterHours json.Number `json:"check_after_hours,omitempty"`
	Due        time.Time   `json:"due"`
	Status     Outcome     `json:"status"`
}

// MaxExport is the largest file of an exported proof, in bytes.
const MaxExport = 64 << 20

// An Export has all that is needed to check a proof away from its store.
type Export struct {
	Ledger  string `json:"ledger"`
	ClaimID string `json:"claim_id"`
	// Status is the claim's standing at the time of the export.
	Status Status  `json:"status"`
	Packs  []*Pack `json:"packs"`
	// Entries are the claim's own, and then those that it rests on.
	Entries []Entry `json:"entries"`
}

// An Entry is a ledger entry, with every field that goes into its hash.
type Entry struct {
	Namespace string          `json:"ns"`
	Seq       int64           `json:"seq"`
	Kind      string          `json:"kind"`
	Nanos     int64           `json:"unix_nanos,string"`
	Prev      []byte          `json:"prev"`
	Salt      []byte          `json:"salt"`
	Payload   json.RawMessage `json:"payload"`
}
