package registry

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alias"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// An Alert tells the operator of a change.
type Alert struct {
	// Seq only grows, so it serves as a cursor.
	Seq  int64     `json:"seq,omitempty"`
	Time time.Time `json:"time,omitzero"`
	// Kind is one of [AlertKinds], and Severity one of [Severities].
	Kind      string          `json:"kind"`
	Severity  string          `json:"severity"`
	CID       string          `json:"cid,omitempty"`
	Title     string          `json:"title,omitempty"`
	Publisher capsule.ID      `json:"publisher,omitempty"`
	From      Status          `json:"from,omitempty"`
	Status    Status          `json:"status,omitempty"`
	Verdict   capsule.Verdict `json:"verdict,omitempty"`
	Message   string          `json:"message"`
	// Counts has a digest's capsules by their status.
	Counts map[Status]int `json:"counts,omitempty"`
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
	info     = "info"
	warning  = "warning"
	critical = "critical"
)

const alerts statecore.Log[Alert] = "alert"

func (c *record) alert(kind, severity, message string) Alert {
	return Alert{
		Kind: kind, Severity: severity, Message: message,
		CID: c.CID, Title: c.Title, Publisher: c.Publisher, Status: c.Status, Verdict: c.Verdict, Tools: toolsOf(c.Scope),
	}
}

// toolsOf returns the tools that a scope takes in.
func toolsOf(scope rules.Match) []string {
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

func raise(tx *statecore.Tx, c *record, kind, message string) error {
	return alerts.Add(tx, c.alert(kind, warning, message))
}

// Warn raises an alert that a person should look at.
func Warn(tx *statecore.Tx, kind, message string) error {
	return alerts.Add(tx, Alert{Kind: kind, Severity: warning, Message: message})
}

// Alarm raises an alert that cannot wait.
func Alarm(tx *statecore.Tx, kind, message string) error {
	return alerts.Add(tx, Alert{Kind: kind, Severity: critical, Message: message})
}

// singleAlerts is how many alerts about strangers' capsules come singly in an hour.
const singleAlerts = 20

// announce tells of a change of status, now or in the next digest.
func (r *Registry) announce(tx *statecore.Tx, c *record, from Status) (err error) {
	if c.Muted = 0; c.Basis == "" && from != Enforced && !r.strangerAlerts.Allow() {
		c.Muted, err = head(tx.View)
		return err
	}
	alert := c.alert("capsule", info, c.Reason)
	if c.Basis != ByOperator && (c.Status == Held || c.Status == Rejected) || from == Enforced && c.Status != Superseded {
		alert.Severity = warning
	}
	alert.From = from
	return alerts.Add(tx, alert)
}

// digested has, under no key, the entry up to which digests have told.
const digested statecore.Table[int64] = "digested"

// Digest raises one alert for all of strangers' capsules that have changed in silence.
func (r *Registry) Digest(ctx context.Context) error {
	alert := Alert{Kind: "digest", Severity: info, Counts: map[Status]int{}}
	upTo, err := statecore.Read(ctx, r.store, func(v statecore.View) (upTo int64, _ error) {
		told, _, err := digested.Get(v, "")
		for after := told; err == nil; after = upTo {
			var page []statecore.Record[record]
			if page, err = records.Since(v, after, pageSize); len(page) == 0 {
				break
			}
			for _, c := range page {
				if upTo = c.Seq; c.Value.Muted >= max(told, 1) {
					alert.Counts[c.Value.Status]++
				}
			}
		}
		return upTo, err
	})
	if upTo == 0 || err != nil {
		return err
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(alert.Counts)) {
		parts = append(parts, fmt.Sprint(alert.Counts[status], " ", status))
	}
	alert.Message = "more capsules from strangers: " + strings.Join(parts, ", ")
	return r.store.Update(ctx, func(tx *statecore.Tx) (err error) {
		if len(parts) > 0 {
			err = alerts.Add(tx, alert)
		}
		return cmp.Or(err, digested.Set(tx, "", upTo))
	})
}
