package statecore

import (
	"cmp"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/statecore/claim/claimstore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

// emptyPayload returns what an entry of this kind decodes into, or nil if it has no rows.
func emptyPayload(kind string) ledger.Payload {
	switch kind {
	case ledger.KindEvent:
		return new(eventPayload)
	case ledger.KindMark:
		return new(markPayload)
	case ledger.KindShadow:
		return new(shadowPayload)
	case ledger.KindLapse:
		return new(lapsePayload)
	case ledger.KindRecord:
		return new(ledger.Change)
	case ledger.KindLease:
		return new(leasePayload)
	case ledger.KindPermit:
		return new(permitPayload)
	case ledger.KindDecline:
		return new(declinePayload)
	}
	return cmp.Or(claimstore.EmptyPayload(kind), snapstore.EmptyPayload(kind))
}

// An eventPayload is an event, the gate's decision on it, and the conditions that it came on.
type eventPayload struct {
	ledger.Event
	conditions
}

type conditions struct {
	// Changed is the state that was not as assumed.
	Assume  []Assumption `json:"assume,omitempty"`
	Changed []Change     `json:"changed,omitempty"`
	Fence   *Fence       `json:"fence,omitempty"`
	Key     string       `json:"idempotency_key,omitempty"`
	Request string       `json:"request,omitempty"` // a digest of what came under Key

	// AskUntil is how long a person may answer. Settles is the question or permit
	// that this event goes ahead on, and Waived the objections that were approved.
	AskUntil time.Time    `json:"ask_until,omitzero"`
	Settles  int64        `json:"settles,omitempty"`
	Waived   []ledger.Hit `json:"waived,omitempty"`
	// Permit is set on a held call that is to get a permit if it is approved.
	Permit *permitTerms `json:"permit,omitempty"`

	// inGroup marks one write of several, which cannot be approved alone.
	inGroup bool
}

func newPayload(e event.Event, c conditions) *eventPayload {
	return &eventPayload{ledger.Event{Sent: e}, c}
}

func (v View) loadPayload(ns string, seq int64) (*eventPayload, error) {
	p := new(eventPayload)
	return p, v.db.LoadEvent(ns, seq, p)
}

// Split lets the ledger encode the event apart from the rest, which is much quicker.
func (p *eventPayload) Split() (sent *event.Event, rest any) {
	return &p.Sent, struct {
		*eventPayload
		Sent *struct{} `json:"event,omitempty"`
	}{eventPayload: p}
}

func (p *eventPayload) Rows(seq int64) []ledger.Row {
	rows := p.Event.Rows(seq)
	held := !p.AskUntil.IsZero()
	if p.Key != "" && (p.WentAhead() || held) {
		rows = append(rows, ledger.Idempotency.Row(p.Key, p.Request))
	}
	if held {
		rows = append(rows, ledger.Asks.Row(ledger.Nanos(p.AskUntil)))
	}
	return append(rows, settledRows(p.Settles)...)
}

func settledRows(target int64) []ledger.Row {
	if target == 0 {
		return nil
	}
	return []ledger.Row{ledger.Settled.Row(target)}
}

func storedHits(hits []rules.Hit) (stored []ledger.Hit) {
	for _, hit := range hits {
		h := ledger.Hit{Rule: hit.Program.Name, Capsule: hit.Program.Capsule, Action: hit.Action}
		if h.Capsule == "" {
			h.Snapshot = hit.Program.Snapshot
			h.Critical = hit.Program.Critical && hit.Err == nil
		}
		if hit.Err != nil {
			h.Error = fmt.Sprintf("%.300s", hit.Err)
		}
		stored = append(stored, h)
	}
	return stored
}

// A markPayload sets a run's outcome.
type markPayload struct {
	Run     string        `json:"run"`
	Outcome event.Outcome `json:"outcome"`
	// Personal tells a person's mark from an imported file's. The ledger's queries read it.
	Personal bool `json:"personal,omitempty"`
}

func (p *markPayload) Rows(int64) []ledger.Row {
	return []ledger.Row{ledger.Outcomes.Row(p.Run, string(p.Outcome))}
}

// A shadowPayload says what shadow rules would have done to an earlier event.
type shadowPayload struct {
	Event int64        `json:"event"`
	Run   string       `json:"run"`
	Hits  []ledger.Hit `json:"hits"`
}

func (p *shadowPayload) Rows(int64) []ledger.Row { return ledger.HitRows(p.Hits, p.Event, p.Run, true) }

// A lapsePayload says what a monitor has found. It points at one earlier event,
// and lists the entries of all the steps that matter.
type lapsePayload struct {
	Event  int64        `json:"event"`
	Run    string       `json:"run"`
	Hits   []ledger.Hit `json:"hits"`
	Shadow bool         `json:"shadow,omitempty"`
	Reason string       `json:"reason"`
	Steps  []int64      `json:"steps,omitempty"`
}

func (p *lapsePayload) Rows(int64) []ledger.Row {
	return ledger.HitRows(p.Hits, p.Event, p.Run, p.Shadow)
}
