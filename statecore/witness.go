package statecore

import (
	"context"
	"fmt"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// repeatWindow is how many events back a report is known to be a repeat.
const repeatWindow = 4096

// Witness records calls and messages that have already happened, all or none,
// and judges nothing. A call that the gate let through gains its result, and one
// that it held counts as approved. A call with an id is recorded once, however
// often it is reported.
func (s *Store) Witness(ctx context.Context, ns string, events ...event.Event) error {
	arrivals := make([]arrival, len(events))
	for i, e := range events {
		a, err := s.admit(ns, e)
		if err != nil {
			return err
		}
		if e.Op != event.Call && e.Op != event.Message {
			return fmt.Errorf("%w: only a call or a message can be witnessed, not a %s", ErrInvalid, e.Op)
		}
		arrivals[i] = a
	}
	return s.Update(ctx, func(tx *Tx) error {
		for _, a := range arrivals {
			e, err := tx.agreed(ns, a)
			if err != nil {
				return err
			}
			if err := tx.witness(ns, e); err != nil {
				return err
			}
		}
		return nil
	})
}

func (tx *Tx) witness(ns string, e event.Event) error {
	p := &eventPayload{Sent: e}
	run, err := tx.place(ns, &p.Sent)
	if err != nil {
		return err
	}
	switch asked, found := askedAbout(run.Unanswered(e.Tool), e); {
	case found && !asked.Gate.Stopped && e.Status() == event.Pending:
		return nil
	case found && !asked.Gate.Stopped:
		return tx.conclude(ns, asked, e)
	case e.Op == event.Call && e.CallID != "" && run.Recently(repeatWindow, func(known *event.Event) bool { return repeats(e, known) }):
		return nil
	case found:
		r, err := tx.Decision(ns, asked.Gate.Seq)
		if err != nil {
			return err
		} else if r.Action == rules.Ask {
			p.Settles = r.Seq
		}
	}
	_, err = tx.record(ns, p, Decision{Decision: rules.Decision{Action: rules.Allow}})
	return err
}

// Refuse records that a person has turned a call down at their agent's own prompt, with
// the call's error for the reason. One that the gate let through gains that error, and
// one that it held counts as declined. Any other is passed over, so twice is as once.
func (s *Store) Refuse(ctx context.Context, ns string, call event.Event) error {
	a, err := s.admit(ns, call)
	if err != nil {
		return err
	}
	call = a.Event
	return s.Update(ctx, func(tx *Tx) error {
		run, err := tx.place(ns, &call)
		if err != nil {
			return err
		}
		asked, found := askedAbout(run.Unanswered(call.Tool), call)
		if !found {
			return nil
		}
		if !asked.Gate.Stopped {
			return tx.conclude(ns, asked, call)
		}
		return tx.declineIfOpen(ns, asked.Gate.Seq)
	})
}

// declineIfOpen also takes a question that has expired, since the host's own prompt does not.
func (tx *Tx) declineIfOpen(ns string, seq int64) error {
	held, _, err := tx.event(ns, seq)
	if err != nil || held.Decision != rules.Ask {
		return err
	}
	by, err := tx.settledBy(ns, seq)
	if by != 0 || err != nil {
		return err
	}
	_, err = tx.append(ns, kindDecline, &declinePayload{Settles: seq})
	return err
}

// askedAbout picks the call that a report is about. Where there are no ids, the
// arguments decide; failing that the tool does, since they may have been patched.
func askedAbout(unanswered []event.Event, report event.Event) (best event.Event, found bool) {
	bestFit := 0
	for _, call := range unanswered {
		if call.CallID != report.CallID {
			continue
		}
		alike := report.CallID != "" || jsonv.Equal(call.Args, report.Args)
		if fit := 2*flag(alike) + flag(!call.Gate.Stopped); fit > 0 && fit >= bestFit {
			best, bestFit = call, fit
		}
	}
	return best, bestFit > 0
}

func repeats(report event.Event, known *event.Event) bool {
	return known.CallID == report.CallID && known.Tool == report.Tool &&
		(report.Time.IsZero() || report.Time.Equal(known.Time)) && jsonv.Equal(known.Args, report.Args)
}

// conclude gives an unanswered call the result or error of outcome. No rule looks
// at a result, so a process that opens the store just for this compiles none.
func (tx *Tx) conclude(ns string, call, outcome event.Event) error {
	p := &eventPayload{Decision: rules.Allow, Answers: call.Gate.Seq, Sent: event.Event{
		Op: event.Result, Run: call.Run, CallID: call.CallID, Result: outcome.Result, Returned: outcome.Returned, Error: outcome.Error,
	}}
	run, err := tx.place(ns, &p.Sent)
	if err != nil {
		return err
	}
	entry, err := tx.append(ns, kindEvent, p)
	if err == nil {
		sent, d := p.decided(entry.Seq)
		tx.store.trails.record(run, sent, d, len(entry.Payload))
	}
	return err
}
