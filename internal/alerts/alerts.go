// Package alerts tells the operator what has happened. An alert is a ledger entry:
// [Raise] writes one and [Subscribe] reads them. A [Watcher] raises those for what
// rules do at the gate, and groups what an agent can bring about at will.
package alerts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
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

	// An ask is about the event with the id Question, which is answered at Link.
	Question int64  `json:"question,omitempty"`
	Link     string `json:"link,omitempty"`
	// Call is that event, and Request what the user last said in its Run, both with their secrets masked.
	Run     string `json:"run,omitempty"`
	Call    string `json:"call,omitempty"`
	Request string `json:"request,omitempty"`
}

// lineQuote is how many characters of a call or a request fit in an alert's line.
const lineQuote = 200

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
	if a.Call != "" {
		line += ": " + term.Clip(a.Call, lineQuote)
	}
	if a.Request != "" {
		line += fmt.Sprintf("; the user said: %q", term.Clip(a.Request, lineQuote))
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
		"violation", "ask", "monitor", "claim", "capsule", "digest", "storm", "conflict", "key", "feed", "pack", "quota",
		"fleet", "submission", "outage",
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

// pageSize is the most alerts that one read returns.
const pageSize = 500

const (
	maxFilterNames = 64
	maxToolName    = 128 // characters
)

// A Subscription says which alerts someone wants. The zero value asks for all.
type Subscription struct {
	// After is the seq of the last alert seen.
	After int64 `json:"after,omitempty"`
	// Severity is the least that is wanted.
	Severity string `json:"severity,omitempty"`
	// An alert must have one of Kinds and be about one of Tools, which may be globs.
	Kinds []string `json:"kinds,omitempty"`
	Tools []string `json:"tools,omitempty"`
}

// Normalize returns the subscription as it is matched, or says why it could never be.
func (s Subscription) Normalize() (Subscription, error) {
	s.Severity = strings.ToLower(strings.TrimSpace(s.Severity))
	s.Kinds, s.Tools = splitNames(s.Kinds), splitNames(s.Tools)
	for i, kind := range s.Kinds {
		s.Kinds[i] = strings.ToLower(kind)
		if !slices.Contains(Kinds(), s.Kinds[i]) {
			return s, unknown("kind of alert", kind, Kinds())
		}
	}
	switch {
	case s.Severity != "" && !slices.Contains(Severities(), s.Severity):
		return s, unknown("severity", s.Severity, Severities())
	case s.After < 0:
		return s, ledger.Invalid("the cursor must be an alert's seq, or 0")
	case max(len(s.Kinds), len(s.Tools)) > maxFilterNames:
		return s, ledger.Invalid("a filter has at most %d kinds and as many tools", maxFilterNames)
	case slices.ContainsFunc(s.Tools, func(tool string) bool { return tool == "" || tool != clipName(tool) }):
		return s, ledger.Invalid("a tool in a filter has 1 to %d characters", maxToolName)
	}
	return s, nil
}

func unknown(what, given string, known []string) error {
	return ledger.Invalid("%.40q is not a %s; choose from %s", given, what, strings.Join(known, ", "))
}

func splitNames(lists []string) (names []string) {
	for _, list := range lists {
		for name := range strings.SplitSeq(list, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

func clipName(name string) string { return fmt.Sprintf("%.*s", maxToolName, name) }

func (s Subscription) wants(a Alert) bool {
	// A capsule's scope may be a glob too.
	about := func(tool string) bool { return alias.MatchAny(s.Tools, tool) }
	within := func(tool string) bool { return alias.MatchAny(a.Tools, tool) }
	return slices.Index(Severities(), a.Severity) >= slices.Index(Severities(), s.Severity) &&
		(len(s.Kinds) == 0 || slices.Contains(s.Kinds, a.Kind)) &&
		(len(s.Tools) == 0 || slices.ContainsFunc(a.Tools, about) || slices.ContainsFunc(s.Tools, within))
}

// A Feed reads a subscription's alerts from the ledger, oldest first. So it
// needs no buffer and misses nothing. It is for one goroutine.
type Feed struct {
	store *statecore.Store
	// rest has its cursor past all that was looked at, so nothing is passed over twice.
	rest Subscription
}

func Subscribe(ctx context.Context, store *statecore.Store, s Subscription) (*Feed, error) {
	s, err := s.Normalize()
	if err != nil {
		return nil, err
	}
	end, err := statecore.Read(ctx, store, head)
	if err == nil && s.After > end {
		err = ledger.Invalid("the cursor %d is past this node's latest entry, %d, so it is from another ledger; start again from 0",
			s.After, end)
	}
	return &Feed{store, s}, err
}

// Next returns the next alerts. There are no more for now when it returns none.
func (f *Feed) Next(ctx context.Context) ([]Alert, error) {
	page := []Alert{}
	upTo, err := statecore.Read(ctx, f.store, func(v statecore.View) (int64, error) {
		for note, err := range raised.After(v, f.rest.After) {
			if err != nil {
				return 0, err
			}
			if !f.rest.wants(note.Value) {
				continue
			}
			a, err := alertIn(v, note)
			if err != nil {
				return 0, err
			}
			page = append(page, a)
			if len(page) == pageSize {
				return note.Seq, nil
			}
		}
		return head(v)
	})
	if err != nil {
		return nil, err
	}
	f.rest.After = max(f.rest.After, upTo)
	return page, nil
}

func (f *Feed) Await(ctx context.Context) ([]Alert, error) {
	return worker.Await(ctx, func() <-chan struct{} { return f.store.Changed(statecore.NodeNamespace) }, f.Next)
}

// Latest returns up to limit of a subscription's alerts that precede an entry, newest first. With 0 it starts
// at the newest. It looks at a bounded part of the chain and, if there may be more, returns the entry to go on from.
func Latest(v statecore.View, s Subscription, before int64, limit int) (page []Alert, next int64, err error) {
	if s, err = s.Normalize(); err != nil {
		return nil, 0, err
	}
	last, err := head(v)
	if err != nil {
		return nil, 0, err
	}
	if before == 0 || before > last {
		before = last + 1
	}
	after, passed := max(before-1-maxScanned, 0), 0
	for note, err := range raised.Between(v, after, before, maxPassed+1) {
		if err != nil {
			return nil, 0, err
		}
		wanted := s.wants(note.Value)
		if passed == maxPassed || wanted && len(page) == limit {
			return page, note.Seq + 1, nil
		}
		passed++
		if !wanted {
			continue
		}
		a, err := alertIn(v, note)
		if err != nil {
			return nil, 0, err
		}
		page = append(page, a)
	}
	if after > 0 {
		next = after + 1
	}
	return page, next, nil
}

// How many alerts [Latest] looks at, and among how many of the node's entries.
const maxPassed, maxScanned = 5000, 50_000

func alertIn(v statecore.View, note table.Note[Alert]) (Alert, error) {
	a := note.Value
	a.Seq, a.Time = note.Seq, note.Time
	err := a.quote(v)
	return a, err
}

func head(v statecore.View) (int64, error) { return v.Ledger().Head(statecore.NodeNamespace) }
