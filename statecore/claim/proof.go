package claim

import (
	"encoding/json"
	"time"
)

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

// Confidence says how much of a proof was checked.
type Confidence string

// The degrees of confidence.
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

// A StepKind says how a step is justified.
type StepKind string

// The kinds of step.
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
