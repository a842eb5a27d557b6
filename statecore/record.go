package statecore

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/claim/claimstore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

var allowed = Decision{Decision: rules.Decision{Action: rules.Allow}}

// record appends an event with its decision, and gives it its effect.
func (tx *Tx) record(ns string, p *eventPayload, d Decision) (Decision, error) {
	book, err := tx.rules()
	if err != nil {
		return d, err
	}
	p.Decision, p.Reason, p.Changed = d.Action, d.Reason, d.Changed
	p.Hits = storedHits(d.Hits)
	switch {
	case d.Action == rules.Patch:
		p.Patched = new(d.Event)
	case d.Action == rules.Ask && !p.inGroup:
		p.AskUntil = tx.db.Now().Add(askPatience)
	}
	if err := tx.appendToRun(ns, p); err != nil {
		return d, err
	}
	d.Seq, d.Event = p.Seq, p.Happened()
	if p.Sent.Op == event.Put && p.WentAhead() {
		d.Object = new(objectOf(&p.Event))
	}
	if err := tx.indexCall(ns, &d.Event, book.all); err != nil {
		return d, err
	}
	tx.firstEvent = cmp.Or(tx.firstEvent, p.Seq)
	tx.stopped = d.Action.Stops()
	return d, tx.safeguard(p)
}

// appendToRun adds the entry of an event that has its decision, to the ledger and to its run in memory.
func (tx *Tx) appendToRun(ns string, p *eventPayload) error {
	run, err := tx.place(ns, &p.Sent)
	if err != nil {
		return err
	}
	p.Answers = p.Sent.Gate.Answers
	if p.IsWrite() {
		err = tx.appendWrite(ns, p)
	} else {
		err = tx.appendEvent(ns, p)
	}
	if err != nil {
		return err
	}
	if run.cachedTrail != noEvents {
		// A reader who finds it in the trail must find it here, as it is not yet in the ledger.
		tx.store.recent.add(run.cachedTrail, &p.Event)
		tx.store.trails.record(run.cachedTrail, &p.Event)
	}
	return nil
}

func (tx *Tx) appendEvent(ns string, p *eventPayload) error {
	entry, err := tx.w.Append(ns, ledger.KindEvent, p)
	p.Place = ledger.PlaceOf(&entry)
	return err
}

// appendWrite adds the entry of a put or a delete that goes ahead, and applies it.
func (tx *Tx) appendWrite(ns string, p *eventPayload) error {
	old, err := tx.latest(ns, p.Sent.ID)
	if err != nil {
		return err
	}
	defer func() { *old = ledger.Latest{} }()
	tx.store.objects.drop(old.Of, tx.w.Batch())
	if p.Sent.Op == event.Delete {
		p.Idle = old.Op != event.Put || old.Type != p.Sent.Type
	}
	p.PrevCommit = ""
	if old.Op == event.Put && !p.Idle {
		p.PrevCommit = hex.EncodeToString(old.Entry.Hash)
	}
	if err := tx.appendEvent(ns, p); err != nil {
		return err
	}
	return tx.w.Replace(old, &p.Event)
}

// latest returns the version that a write to an object replaces, and keeps it at hand until then.
func (tx *Tx) latest(ns, id string) (_ *ledger.Latest, err error) {
	if tx.replaced.Of != (ledger.ObjectKey{Namespace: ns, ID: id}) {
		*tx.replaced, err = tx.db.Latest(ns, id)
	}
	return tx.replaced, err
}

// safeguard does what the operator's own rules ask for, once an event is recorded: a snapshot from before it, or a fail-safe.
func (tx *Tx) safeguard(p *eventPayload) error {
	wantsSnapshot := func(h ledger.Hit) bool { return h.Snapshot }
	if p.WentAhead() && slices.ContainsFunc(slices.Concat(p.Hits, p.Waived), wantsSnapshot) {
		if err := tx.queueSnapshot(p, tx.firstEvent-1, snapshot.PreAction); err != nil {
			return err
		}
	}
	critical := slices.IndexFunc(p.Hits, func(h ledger.Hit) bool { return h.Critical })
	if critical < 0 {
		return nil
	}
	if err := tx.enterFailSafe(p, critical); err != nil {
		return err
	}
	return tx.queueSnapshot(p, p.Seq, snapshot.Anomaly)
}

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
	Assume  []Assumption `json:"assume,omitempty"`
	Changed []Change     `json:"changed,omitempty"` // the state that was not as assumed
	Fence   *Fence       `json:"fence,omitempty"`
	Key     string       `json:"idempotency_key,omitempty"`
	Request string       `json:"request,omitempty"` // a digest of what came under Key

	// AskUntil is how long a person may answer. Settles is the question or permit
	// that this event goes ahead on, and Waived the objections that were approved or allowed.
	AskUntil time.Time    `json:"ask_until,omitzero"`
	Settles  int64        `json:"settles,omitempty"`
	Waived   []ledger.Hit `json:"waived,omitempty"`
	// Permit is set on a held call that is to get a permit if it is approved.
	Permit *permitTerms `json:"permit,omitempty"`

	// inGroup marks one write of several, which cannot be approved alone.
	inGroup bool
	// rehearsal is set on a large write of a commit.
	rehearsal *rules.Rehearsal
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
		h := ledger.Hit{Rule: hit.Program.Name, Capsule: hit.Program.Capsule, Action: hit.Action, Things: hit.Things}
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
	// Unjudged is set if they are the enforced rules, and the event came in a backlog.
	Unjudged bool `json:"unjudged,omitempty"`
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
