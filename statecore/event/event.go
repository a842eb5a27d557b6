// Package event defines what agents do, in the one shape that the gate, the
// ledger, trace files and capsules share.
//
// Write an [Event] as a literal, or read one with [Parse]. A [Run] is the events of one task.
package event

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// MaxSize is the largest encoded event, in bytes.
const MaxSize = 4 << 20

// An Op is a kind of event.
type Op string

const (
	Call    Op = "call"    // a tool call, with its result if that is known
	Result  Op = "result"  // the result of an earlier call
	Put     Op = "put"     // an object is written
	Delete  Op = "delete"  // an object is removed
	Message Op = "message" // something is said
	End     Op = "end"     // the run is over
)

// An Event is one thing that an agent did or saw. Args, Result and Body hold
// decoded JSON with numbers as json.Number; [Event.Normalize] converts other Go
// values. They are shared between copies of the event and must not be changed.
type Event struct {
	Op      Op
	Run     string
	Agent   string
	Time    time.Time // zero if it was not recorded
	CallID  string
	Context Context

	// For Call and Result.
	Tool     string
	Args     any
	Result   any
	Returned bool // the tool gave a result, which may be null
	Error    string

	// For Put and Delete.
	Type string
	ID   string
	Body any
	Tags map[string]string

	// For Message.
	Role string
	Text string

	// For End.
	Outcome Outcome

	// Gate is what a node knows of an event in its history. It is no part of
	// the event's JSON, so a caller cannot supply it.
	Gate GateRecord
}

// A GateRecord records how an event entered a node's history.
type GateRecord struct {
	Seq     int64 // its ledger entry
	Answers int64 // for a result, the Seq of its call
	Live    bool  // it went through the gate; otherwise it was imported
	Afresh  bool  // it is no retry, whatever its call id
	Stopped bool  // it was denied or held, so it never happened
	// Unjudged is set if it came in a client's backlog, after an outage.
	Unjudged bool
}

// Subject is what a rule's match names: a call's tool, an object's type or a
// message's role.
func (e *Event) Subject() string {
	switch e.Op {
	case Call:
		return e.Tool
	case Put, Delete:
		return e.Type
	case Message:
		return e.Role
	}
	return ""
}

type Status string

const (
	Pending   Status = "pending"
	Succeeded Status = "ok"
	Errored   Status = "error"
)

// Status reports how the call went, as far as this event knows.
func (e *Event) Status() Status {
	switch {
	case e.Error != "":
		return Errored
	case e.Returned || e.Result != nil:
		return Succeeded
	}
	return Pending
}

// lostContact matches errors that say the answer was lost, not that the tool refused.
var lostContact = regexp.MustCompile(`(?i)time[d ]?[ _-]?out|deadline|no response|` +
	`connection (was )?(reset|closed|lost|aborted)|econnreset|broken pipe|hang up|bad gateway|interrupted|\bEOF\b`)

// Uncertain reports whether nobody knows if the call took effect: it has no
// result yet, or it timed out or lost its connection.
func (e *Event) Uncertain() bool {
	return e.Op == Call && (e.Status() == Pending || lostContact.MatchString(e.Error))
}

// Refused reports whether the tool turned the call down, so that it had no effect.
func (e *Event) Refused() bool {
	return e.Op == Call && e.Status() == Errored && !e.Uncertain()
}

// A Happening is an event that went ahead, and where and when it was recorded.
type Happening struct {
	Namespace string
	// Arrived is by the node's clock, which deadlines are counted down on. An
	// agent's own may be hours off.
	Arrived time.Time
	// Erased is set if there was an event here, and nothing is known of it.
	Erased bool
	Event
}

// ClaimPrefix starts the type of the objects by which rules see proved claims.
// The rest of the type is a pack's key and a predicate, the id is a subject, and
// the body lists each claim's "object" and "params".
//
// A live gate makes them from the claims that stand, and lets nobody write one.
// In a trace, a rule's test or a capsule, a put of one stands in for a proof.
const ClaimPrefix = "@claim:"

// An Outcome judges a whole run.
type Outcome string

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
	// Unread counts the places where that log shows that a tool was called, but not how.
	Unread int `json:"-"`
}

// Describe writes all of an event on one line, the way that a person would say it.
func (e Event) Describe() string {
	fields := e.Value()
	var words []string
	take := func(key, prefix string) {
		if v, found := fields[key]; found {
			text, isName := v.(string)
			if !isName || key == "args" || key == "result" || key == "body" || key == "text" || key == "error" {
				text = string(jsonv.Encode(v))
			}
			words = append(words, prefix+text)
			delete(fields, key)
		}
	}
	if e.Op == Call {
		delete(fields, "op")
	}
	for _, key := range []string{"op", "tool", "type", "id", "role", "args", "body", "text", "outcome"} {
		take(key, "")
	}
	take("result", "→ ")
	take("error", "→ error ")
	for _, key := range jsonv.Keys(fields) {
		take(key, " "+key+"=")
	}
	return strings.Join(words, " ")
}

// DescribeAction is [Event.Describe] for what was attempted alone: not where, when or by whom, nor what came of it.
func (e Event) DescribeAction() string {
	action := Event{Op: e.Op, Tool: e.Tool, Args: e.Args, Type: e.Type, ID: e.ID, Body: e.Body, Role: e.Role, Text: e.Text}
	return action.Describe()
}
