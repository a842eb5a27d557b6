// Package alerts tells the operator what has happened. An alert is a ledger entry:
// [Raise] writes one and [Subscribe] reads them. A [Watcher] raises those for what
// rules do at the gate, and groups what an agent can bring about at will.
package alerts

import (
	"fmt"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// An Alert tells the operator of a change.
type Alert struct {
	// Seq only grows, so it serves as a cursor.
	Seq  int64     `json:"seq,omitempty"`
	Time time.Time `json:"time,omitzero"`
	// Kind is one of [Kinds], and Severity one of [Severities].
	Kind     string `json:"kind"`
	Severity string `json:"severity"`
	// CID and what follows are set if it is about a capsule, which went From one status to another.
	CID       string          `json:"cid,omitempty"`
	Title     string          `json:"title,omitempty"`
	Publisher capsule.ID      `json:"publisher,omitempty"`
	From      string          `json:"from,omitempty"`
	Status    string          `json:"status,omitempty"`
	Verdict   capsule.Verdict `json:"verdict,omitempty"`
	Message   string          `json:"message"`
	// Counts has a digest's capsules by their status.
	Counts map[string]int `json:"counts,omitempty"`
	// Tools are those that it is about. A capsule's may be globs.
	Tools []string `json:"tools,omitempty"`

	// An alert of a rule or a monitor stands for Count violations, and names the latest.
	Rule      string `json:"rule,omitempty"`
	Count     int    `json:"count,omitempty"`
	Namespace string `json:"ns,omitempty"`
	Violation string `json:"violation,omitempty"`
}

// Line says in one line all but an alert's kind, severity and time. It may hold
// a stranger's text, which whoever shows it must keep as text.
func (a Alert) Line() string {
	var details []string
	if a.Count > 1 {
		details = append(details, fmt.Sprint(a.Count, " times"))
	}
	if a.Violation != "" {
		if len(a.Tools) > 0 {
			details = append(details, "tool "+strings.Join(a.Tools, ", "))
		}
		details = append(details, "latest "+a.Violation)
	}
	line := a.Message
	if len(details) > 0 {
		line += " (" + strings.Join(details, "; ") + ")"
	}
	switch {
	case a.Title != "":
		return fmt.Sprintf("%.16s  %.60s: %s", a.CID, a.Title, line)
	case a.CID != "":
		return fmt.Sprintf("%.16s  %s", a.CID, line)
	}
	return line
}

const (
	Info     = "info"
	Warning  = "warning"
	Critical = "critical"
)

// Severities lists those of alerts, the least first.
func Severities() []string { return []string{Info, Warning, Critical} }

func Kinds() []string {
	return []string{
		"violation", "ask", "monitor", "claim", "capsule", "digest", "storm", "conflict", "key", "quota",
		"suspension", "snapshot", "security", "fail-safe", "webhook", "proposal", "storage", "retention", "erasure",
	}
}

const raised table.Log[Alert] = "alert"

// Raise records an alert, which commits with the change that it tells of.
func Raise(tx *statecore.Tx, a Alert) error { return raised.Add(tx, a) }

func Warn(tx *statecore.Tx, kind, message string) error {
	return Raise(tx, Alert{Kind: kind, Severity: Warning, Message: message})
}

func Alarm(tx *statecore.Tx, kind, message string) error {
	return Raise(tx, Alert{Kind: kind, Severity: Critical, Message: message})
}

// ToolsOf returns the tools that a scope takes in.
func ToolsOf(scope rules.Match) []string {
	anyCall := len(scope.Tool)+len(scope.Type)+len(scope.Role) == 0 && alias.MatchAny(scope.Op, string(event.Call))
	if anyCall || len(scope.Tool) > maxTools {
		return []string{"*"}
	}
	var tools []string
	for _, tool := range scope.Tool {
		tools = append(tools, clipName(tool))
	}
	return tools
}
