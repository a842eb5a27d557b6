package statecore

import (
	"context"
	"fmt"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

// maxEventID is in bytes.
const maxEventID = 64

// A Try says how a client sends an event, when it may have to send it again, or from another process.
type Try struct {
	// EventID is new for each event. Its run takes an event with this id once, at the gate or in a backlog.
	EventID string `json:"event_id"`
	// HoldOnly records a call only if a rule holds it, for a framework that asks first whether to pause.
	HoldOnly bool `json:"hold_only"`
	// Resumes says that the call was held. It then gets the answer to that question, and is never a new call.
	Resumes bool `json:"resumes"`
}

// takenApprovals has, for each approved call that was resumed, the event id of the try that may make it.
const takenApprovals table.Of[string] = "approval-taken"

func approvalKey(ns string, seq int64) string { return fmt.Sprint(ns, "/", seq) }

const notResumable = "This call was not made now: its approval has been used, or was for other arguments. " +
	"Check whether it has been made before you ask for it again."

// GateTry is [Store.Gate] for a client whose agent may run in several processes.
// Of all the tries that resume an approved call, one may go ahead.
func (s *Store) GateTry(ctx context.Context, ns string, e event.Event, try Try, assume ...Assumption) (Decision, error) {
	switch {
	case len(try.EventID) > maxEventID:
		return Decision{}, ledger.Invalid("an event_id has at most %d bytes", maxEventID)
	case (try.HoldOnly || try.Resumes) && (e.Op != event.Call || e.CallID == "" || e.Run == "" || try.EventID == ""):
		return Decision{}, ledger.Invalid("hold_only and resumes are for a call with a run, a call_id and an event_id")
	}
	return s.submit(ctx, ns, e, assume, func(tx *Tx, masked event.Event) (Decision, error) {
		p := newPayload(masked, conditions{Assume: assume})
		p.EventID = try.EventID
		return tx.gateTry(ns, p, try)
	})
}

func (tx *Tx) gateTry(ns string, p *eventPayload, try Try) (Decision, error) {
	first, err := tx.entryOf(ns, p)
	if err != nil {
		return Decision{}, err
	}
	if first != 0 {
		return tx.answerRetry(ns, event.Event{}, first)
	}
	d, err := tx.judge(ns, p)
	switch {
	case err != nil:
		return d, err
	case d.Retry:
		d, err = tx.answerRetry(ns, p.Sent, d.Event.Gate.Seq)
		if err != nil || try.EventID == "" || try.HoldOnly || d.Action.Stops() {
			return d, err
		}
		return tx.takeIfApproved(ns, d, try.EventID)
	case try.Resumes && d.Action != rules.Deny:
		return denied(p.Sent, notResumable), nil
	case try.HoldOnly && d.Action != rules.Ask:
		return d, nil
	}
	return tx.record(ns, p, d)
}

// entryOf returns the entry of p's run that has its event id, or 0.
func (tx *Tx) entryOf(ns string, p *eventPayload) (int64, error) {
	if p.EventID == "" {
		return 0, nil
	}
	placed := p.Sent
	run, err := tx.place(ns, &placed)
	if err != nil {
		return 0, err
	}
	return run.byEventID[eventKeyOf(p.EventID)], nil
}

// takeIfApproved gives a person's approval to the first try that comes for it.
func (tx *Tx) takeIfApproved(ns string, d Decision, eventID string) (Decision, error) {
	p, err := tx.loadPayload(ns, d.Seq)
	if err != nil || p.Settles == 0 {
		return d, err
	}
	taker, taken, err := takenApprovals.Get(tx, approvalKey(ns, d.Seq))
	switch {
	case err != nil || taker == eventID:
		return d, err
	case taken:
		return denied(d.Event, notResumable), nil
	}
	return d, takenApprovals.Set(tx, approvalKey(ns, d.Seq), eventID)
}

// returnApproval frees an approval that a try has taken, and did not use.
func (tx *Tx) returnApproval(ns string, run runSoFar, p *eventPayload) error {
	for _, call := range run.UnansweredWithID(p.Sent.Tool, p.Sent.CallID) {
		key := approvalKey(ns, call.Gate.Seq)
		taker, _, err := takenApprovals.Get(tx, key)
		if err != nil {
			return err
		}
		if taker == p.EventID {
			return takenApprovals.Remove(tx, key)
		}
	}
	return nil
}
