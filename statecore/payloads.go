package statecore

import (
	"cmp"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// The kinds of entry, apart from notes, whose kinds callers choose.
const (
	kindEvent   = "event"
	kindMark    = "mark"
	kindShadow  = "shadow"
	kindLapse   = "lapse"
	kindRecord  = table.ChangeKind
	kindLease   = "lease"
	kindPermit  = "permit"
	kindDecline = "decline"
	kindRead    = "read"

	kindClaim       = "claim"
	kindChallenge   = "challenge"
	kindConsequence = "consequence"

	kindSnapshot = "snapshot"
	kindHandover = "handover"
	kindRestore  = "restore"
)

// A payload is the content of an entry, and knows the rows that follow from it.
type payload interface{ rows(seq int64) []row }

type row struct {
	table  string
	values []any
}

// emptyPayload returns what an entry of this kind decodes into, or nil if it has no rows.
func emptyPayload(kind string) payload {
	switch kind {
	case kindEvent:
		return new(eventPayload)
	case kindMark:
		return new(markPayload)
	case kindShadow:
		return new(shadowPayload)
	case kindLapse:
		return new(lapsePayload)
	case kindRecord:
		return new(recordPayload)
	case kindLease:
		return new(leasePayload)
	case kindPermit:
		return new(permitPayload)
	case kindDecline:
		return new(declinePayload)
	case kindClaim:
		return new(claimPayload)
	case kindChallenge, kindConsequence:
		return new(sequelPayload)
	case kindSnapshot:
		return new(sealPayload)
	case kindHandover:
		return new(handoverPayload)
	case kindRestore:
		return new(restorePayload)
	}
	return nil
}

// An eventPayload is an event and the gate's decision on it.
type eventPayload struct {
	Sent     event.Event  `json:"event"`
	Patched  *event.Event `json:"patched,omitempty"`
	Decision rules.Action `json:"decision,omitempty"` // empty if it was imported
	rules.Reason
	Hits    []hitPayload `json:"hits,omitempty"`
	Answers int64        `json:"answers,omitempty"`

	Meta
	// Arrived is the node's time for a write that brought its own, so that an
	// agent cannot put a version in the past.
	Arrived time.Time `json:"arrived,omitzero"`
	// PrevCommit is the version that this write has replaced. After a delete there is none.
	PrevCommit string `json:"prev_commit,omitempty"`
	// Idle marks a delete of an object that was not there.
	Idle bool `json:"idle,omitempty"`

	// The terms that it came on, and the state that broke them.
	Assume  []Assumption `json:"assume,omitempty"`
	Changed []Change     `json:"changed,omitempty"`
	Fence   *Fence       `json:"fence,omitempty"`
	Key     string       `json:"idempotency_key,omitempty"`
	Request string       `json:"request,omitempty"` // a digest of what came under Key

	// AskUntil is how long a person may answer. Settles is the question or permit
	// that this event goes ahead on, and Waived the objections that were approved.
	AskUntil time.Time    `json:"ask_until,omitzero"`
	Settles  int64        `json:"settles,omitempty"`
	Waived   []hitPayload `json:"waived,omitempty"`
	// Permit is set on a held call that is to get a permit if it is approved.
	Permit *permitTerms `json:"permit,omitempty"`
	// inGroup marks one write of several, which cannot be approved alone.
	inGroup bool
}

// written is the time of a put's version.
func (p *eventPayload) written() time.Time { return cmp.Or(p.Arrived, p.Sent.Time) }

// wentAhead is false for an imported event too: its writes are history, not this node's objects.
func (p *eventPayload) wentAhead() bool { return p.Decision != "" && !p.Decision.Stops() }

type hitPayload struct {
	Rule    string       `json:"rule"`
	Capsule string       `json:"capsule,omitempty"`
	Action  rules.Action `json:"action"`
	Error   string       `json:"error,omitempty"`
	// Snapshot and Critical are the rule's, if it is the operator's own.
	Snapshot bool `json:"snapshot,omitempty"`
	Critical bool `json:"critical,omitempty"`
}

func hitPayloads(hits []rules.Hit) (stored []hitPayload) {
	for _, hit := range hits {
		h := hitPayload{Rule: hit.Program.Name, Capsule: hit.Program.Capsule, Action: hit.Action}
		if h.Capsule == "" {
			h.Snapshot, h.Critical = hit.Program.Snapshot, hit.Program.Critical && hit.Err == nil
		}
		if hit.Err != nil {
			h.Error = fmt.Sprintf("%.300s", hit.Err)
		}
		stored = append(stored, h)
	}
	return stored
}

func (p *eventPayload) rows(seq int64) []row {
	e := &p.Sent
	rows := []row{{"events", []any{e.Run, string(e.Op), e.Subject(), p.Answers}}}
	if e.Outcome != "" {
		rows = append(rows, row{"outcomes", []any{e.Run, string(e.Outcome)}})
	}
	if op := string(e.Op); (e.Op == event.Put || e.Op == event.Delete) && p.wentAhead() {
		if p.Idle {
			op = "idle"
		}
		rows = append(rows, row{"versions", []any{e.ID, e.Type, op, nanos(p.written())}})
	}
	if p.Key != "" && (p.wentAhead() || !p.AskUntil.IsZero()) {
		rows = append(rows, row{"idempotency", []any{p.Key, p.Request}})
	}
	if !p.AskUntil.IsZero() {
		rows = append(rows, row{"asks", []any{nanos(p.AskUntil)}})
	}
	if p.Settles != 0 {
		rows = append(rows, row{"settled", []any{p.Settles}})
	}
	return append(rows, hitRows(p.Hits, seq, e.Run, false)...)
}

func hitRows(hits []hitPayload, event int64, run string, shadow bool) (rows []row) {
	for nth, h := range hits {
		rows = append(rows, row{"hits", []any{nth, event, run, h.Capsule, h.Rule, string(h.Action), flag(shadow), flag(h.Error != "")}})
	}
	return rows
}

// decided returns the event as it was sent and the decision that it met.
func (p *eventPayload) decided(seq int64) (event.Event, rules.Decision) {
	sent := p.Sent
	sent.Gate = event.Passage{Seq: seq, Answers: p.Answers, Live: p.Decision != "", Afresh: p.Decision != "", Stopped: p.Decision.Stops()}
	d := rules.Decision{Action: rules.Allow, Reason: p.Reason, Event: sent}
	if p.Decision != "" {
		d.Action = p.Decision
	}
	if p.Patched != nil {
		d.Event = *p.Patched
		d.Event.Gate = sent.Gate
	}
	return sent, d
}

// A markPayload sets a run's outcome.
type markPayload struct {
	Run     string        `json:"run"`
	Outcome event.Outcome `json:"outcome"`
	// Personal tells a person's mark from an imported file's. ledger.OutcomeOf reads it.
	Personal bool `json:"personal,omitempty"`
}

func (p *markPayload) rows(int64) []row { return []row{{"outcomes", []any{p.Run, string(p.Outcome)}}} }

// A shadowPayload says what shadow rules would have done to an earlier event.
type shadowPayload struct {
	Event int64        `json:"event"`
	Run   string       `json:"run"`
	Hits  []hitPayload `json:"hits"`
}

func (p *shadowPayload) rows(int64) []row { return hitRows(p.Hits, p.Event, p.Run, true) }

// A lapsePayload says what a monitor has found. It points at one earlier event,
// and lists the entries of all the steps that matter.
type lapsePayload struct {
	Event  int64        `json:"event"`
	Run    string       `json:"run"`
	Hits   []hitPayload `json:"hits"`
	Shadow bool         `json:"shadow,omitempty"`
	Reason string       `json:"reason"`
	Steps  []int64      `json:"steps,omitempty"`
}

func (p *lapsePayload) rows(int64) []row { return hitRows(p.Hits, p.Event, p.Run, p.Shadow) }

type recordPayload struct{ table.Change }

func (p *recordPayload) rows(int64) []row {
	return []row{{"records", p.Row()}}
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}
