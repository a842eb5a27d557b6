package capsule

import "github.com/thymus-network/thymus/statecore/event"

type Verdict string

// The verdicts, in the order of the stages that give them.
const (
	Invalid          Verdict = "invalid"
	Unsupported      Verdict = "unsupported"
	NotReproduced    Verdict = "not-reproduced"
	RepairFailed     Verdict = "repair-failed"
	RegressionFailed Verdict = "regression-failed"
	Autoimmune       Verdict = "autoimmune"
	NeedsReview      Verdict = "needs-review"
	Untested         Verdict = "untested"
	Passed           Verdict = "passed"
)

// A Report is one node's retest of one capsule. It names local runs, so it
// stays on that node.
type Report struct {
	Version int     `json:"version"`
	CID     string  `json:"cid"`
	Title   string  `json:"title"`
	Verdict Verdict `json:"verdict"`
	// Stages are those that ran.
	Stages    []Stage    `json:"stages"`
	Tolerance *Tolerance `json:"tolerance,omitempty"`
}

type Stage struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Tolerance is what the repair would have done to the local history.
type Tolerance struct {
	// Events counts those in the repair's scope, outside failed runs.
	Events  int   `json:"events"`
	OK      Tally `json:"ok"`
	Unknown Tally `json:"unknown"`
	// Failed runs that are hit are the node's exposure, and speak for the repair.
	Failed Tally `json:"failed"`
	Errors int   `json:"errors"`
	Waived int   `json:"waived,omitempty"` // hits, which count nowhere above
	// Missing are fields that the failure needs and no run in scope has.
	Missing []string `json:"missing_fields,omitempty"`
	// Hits has those that count against the repair first.
	Hits     []Hit `json:"hits"`
	MoreHits int   `json:"more_hits,omitempty"`

	// Everyday is set if the rules were tried on the built-in sessions too.
	Everyday *Everyday `json:"everyday,omitempty"`
}

// Everyday is what rules would do to the sessions of ordinary work that every node has.
type Everyday struct {
	Tally
	// Events counts those in scope, and EventsHit those of them that a rule objects to or cannot judge.
	Events    int      `json:"events"`
	EventsHit int      `json:"events_hit"`
	Examples  []string `json:"examples,omitempty"`
	// Unread counts the commands that a rule cannot judge because they come as an argv
	// array. Few hosts send those, and a node that has one sees it in its own history.
	Unread int `json:"unread,omitempty"`
}

// A Tally counts the runs of one outcome that have an event in scope.
type Tally struct {
	Runs int `json:"runs"`
	Hit  int `json:"hit"`
}

// A Hit is a local event that the repair would have stopped or changed.
type Hit struct {
	Namespace string        `json:"ns,omitempty"`
	Run       string        `json:"run"`
	Index     int           `json:"index"`
	Seq       int64         `json:"seq,omitempty"` // its ledger entry, in a node's history
	Outcome   event.Outcome `json:"outcome"`
	Subject   string        `json:"subject"` // the tool or type
	Rule      string        `json:"rule"`
	// Against is set if it counts against the repair; Note says why, or why not.
	Against bool   `json:"against"`
	Note    string `json:"note"`
	// Unjudged is set if the rule could not be evaluated on the event.
	Unjudged bool `json:"unjudged,omitempty"`
	// Waived is set if it would count, but the operator has said that it should not.
	Waived bool `json:"waived,omitempty"`
}

func (r *Report) Reason() string {
	for _, stage := range r.Stages {
		if !stage.OK {
			return stage.Detail
		}
	}
	return "every stage passed"
}
