package event

import (
	"fmt"
	"strings"
)

// An Outcome judges a whole run.
type Outcome string

// The outcomes of a run.
const (
	OK      Outcome = "ok"
	Failed  Outcome = "failed"
	Unknown Outcome = "unknown"
)

// ParseOutcome reads an outcome in any letter case.
func ParseOutcome(s string) (Outcome, error) {
	switch o := Outcome(strings.ToLower(strings.TrimSpace(s))); o {
	case OK, Failed, Unknown:
		return o, nil
	}
	return "", fmt.Errorf("outcome %.40q is not ok, failed or unknown", s)
}

// A Run is the ordered events of one agent task.
type Run struct {
	Name    string  `json:"run"`
	Outcome Outcome `json:"outcome"`
	Events  []Event `json:"events"`

	// Namespace is set on runs from a node's history.
	Namespace string `json:"ns,omitempty"`
	// Transcript is set on runs from a coding agent's own log.
	Transcript bool `json:"transcript,omitempty"`
}
