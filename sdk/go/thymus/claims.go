package thymus

import (
	"context"
	"fmt"
	"iter"
	"time"
)

// A Claim is an assertion, and what an agent offers to prove it. If the node asks
// for a token, claims need one with the verb admin on the namespace.
type Claim struct {
	Domain       string        `json:"domain"` // such as healthcare/v1
	Template     string        `json:"template,omitempty"`
	Assertion    Assertion     `json:"assertion"`
	Premises     []Premise     `json:"premises"`
	Consequences []Consequence `json:"consequences,omitempty"`
	ValidUntil   *time.Time    `json:"valid_until,omitempty"`

	// The node sets these.
	ID     string `json:"id,omitempty"`
	Status string `json:"status,omitempty"` // as in a [Proof]
	Seq    int64  `json:"commit_seq,omitempty"`
}

// An Assertion says that a predicate is true of a subject and an object.
type Assertion struct {
	Predicate string `json:"predicate"`
	Subject   any    `json:"subject,omitempty"`
	Object    any    `json:"object,omitempty"`
	Params    any    `json:"params,omitempty"`
}

// A Premise fills a role. Its kind says which other fields count.
type Premise struct {
	Kind string `json:"kind"` // wal_state, prior_claim, domain_axiom or source
	Role string `json:"role"`

	Namespace string `json:"ns,omitempty"`
	ObjectID  string `json:"object_id,omitempty"`
	Field     string `json:"field,omitempty"`
	AtCommit  string `json:"at_commit,omitempty"`
	ClaimID   string `json:"claim_id,omitempty"`
	AxiomID   string `json:"axiom_id,omitempty"`
	SourceID  string `json:"id,omitempty"`
}

// Evidence returns a premise that is pinned to a field of this version.
func (o Object) Evidence(role, field string) Premise {
	return Premise{Kind: "wal_state", Role: role, ObjectID: o.ID, Field: field, AtCommit: o.Commit}
}

// A Consequence is a prediction about an object, by default the subject.
type Consequence struct {
	Predicate  Invariant `json:"predicate"`
	ObjectID   string    `json:"object_id,omitempty"`
	AfterHours float64   `json:"check_after_hours,omitempty"`
}

// A Proof is a claim's derivation and its standing. A rule accepts only one that is proved and certain.
type Proof struct {
	ClaimID      string          `json:"claim_id"`
	Status       string          `json:"status"`     // proved, challenged, expired or refuted
	Confidence   string          `json:"confidence"` // certain, conditional or none
	Refutation   string          `json:"refutation_reason"`
	StatusReason string          `json:"status_reason"`
	Properties   map[string]bool `json:"properties"`
	Steps        []Step          `json:"steps"`
	Assumptions  []string        `json:"assumptions"`
	Unverified   []string        `json:"unverified"`
	Challenges   []string        `json:"challenges"`
}

// A Step of a proof establishes one predicate.
type Step struct {
	ID          int    `json:"step_id"`
	Kind        string `json:"kind"` // ground, inference or conclusion
	Rule        string `json:"rule"`
	Uses        []int  `json:"premises_used"`
	Predicate   string `json:"conclusion_predicate"`
	JustifiedBy string `json:"justified_by"`
}

// A Challenge is an objection to a claim.
type Challenge struct {
	Reason          string   `json:"reason"`
	Step            *int     `json:"challenged_step,omitempty"`
	CounterEvidence []string `json:"counter_evidence,omitempty"`

	// The node sets these.
	ID         string `json:"challenge_id,omitempty"`
	Status     string `json:"status,omitempty"` // open, rejected, or resolved if it was upheld
	Resolution string `json:"resolution,omitempty"`
}

// SubmitClaim has the node prove a claim. One that is refuted is no error: look at the status.
func (c *Client) SubmitClaim(ctx context.Context, claim Claim) (Proof, error) {
	var answer struct{ Proof Proof }
	err := c.send(ctx, request{path: c.admin + "/claims", body: claim, once: true}, &answer)
	return answer.Proof, err
}

// Claims yields the claims, oldest first.
func (c *Client) Claims(ctx context.Context) iter.Seq2[Claim, error] {
	return func(yield func(Claim, error) bool) {
		for after, more := int64(0), true; more; {
			var claims []Claim
			if err := c.send(ctx, request{path: fmt.Sprint(c.admin, "/claims?after=", after, "&limit=", page)}, &claims); err != nil {
				yield(Claim{}, err)
				return
			}
			for _, claim := range claims {
				after = claim.Seq
				if !yield(claim, nil) {
					return
				}
			}
			more = len(claims) == page
		}
	}
}

// Claim returns a claim, or [ErrNotFound].
func (c *Client) Claim(ctx context.Context, id string) (claim Claim, err error) {
	err = c.send(ctx, request{path: c.admin + "/claims/" + segment(id)}, &claim)
	return claim, err
}

// Proof returns a claim's proof, or [ErrNotFound].
func (c *Client) Proof(ctx context.Context, claimID string) (proof Proof, err error) {
	err = c.send(ctx, request{path: c.admin + "/claims/" + segment(claimID) + "/proof"}, &proof)
	return proof, err
}

// Challenge suspends a claim, and all that rests on it, until the operator resolves the challenge.
func (c *Client) Challenge(ctx context.Context, claimID string, objection Challenge) (made Challenge, err error) {
	err = c.send(ctx, request{path: c.admin + "/claims/" + segment(claimID) + "/challenge", body: objection, once: true}, &made)
	return made, err
}

// Challenges lists those of a claim.
func (c *Client) Challenges(ctx context.Context, claimID string) (all []Challenge, err error) {
	err = c.send(ctx, request{path: c.admin + "/claims/" + segment(claimID) + "/challenges"}, &all)
	return all, err
}
