package statecore

import (
	"context"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Report records how the call that Gate numbered seq went. Of result, only
// Result, Error and Time are kept. Its Args may name a secret that the result repeats.
func (s *Store) Report(ctx context.Context, ns string, seq int64, result event.Event) error {
	masker, err := s.masker()
	if err != nil {
		return err
	}
	args, _ := jsonv.From(result.Args) // they only help to find secrets
	result.Op, result.Args = event.Result, nil
	if result, err = admissible(ns, result); err != nil {
		return err
	}
	result.Args = args
	a := arrival{masker: masker}
	a.Event, a.originals = masker.Event(result)
	a.Args = nil
	// A call that was held goes ahead as the entry of its approval. Until then it awaits no result.
	call, unread := Read(ctx, s, func(v View) (Decision, error) { return v.Decision(ns, seq) })
	a.Run, a.CallID, a.Gate.Answers = call.Event.Run, call.Event.CallID, call.Seq
	defer s.goAhead(ctx, ns, &a, false)()
	return s.Update(ctx, func(tx *Tx) error {
		if unread != nil {
			return unread // from here, so that a store that cannot write says that
		}
		masked, err := tx.maskForRun(ns, a)
		if err != nil {
			return err
		}
		_, err = tx.gate(ns, newPayload(masked, conditions{}))
		return err
	})
}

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
			return ledger.Invalid("only a call or a message can be witnessed, not a %s", e.Op)
		}
		arrivals[i] = a
	}
	// Only one run is held at a time, or two reports could wait for each other.
	release := func() {}
	for i := range arrivals {
		release()
		release = s.goAhead(ctx, ns, &arrivals[i], false)
	}
	defer release()
	return s.Update(ctx, func(tx *Tx) error {
		for _, a := range arrivals {
			e, err := tx.maskForRun(ns, a)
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
	p := newPayload(e, conditions{})
	run, err := tx.place(ns, &p.Sent)
	if err != nil {
		return err
	}
	repeated := func(known *event.Event) bool { return repeats(e, known) }
	asked, found := askedAbout(run.UnansweredWithID(e.Tool, e.CallID), e)
	switch {
	case found && !asked.Gate.Stopped && e.Status() == event.Pending:
		return nil
	case found && !asked.Gate.Stopped:
		return tx.conclude(ns, asked, e)
	case e.Op == event.Call && e.CallID != "" && run.RecentlyWithID(repeatWindow, e.CallID, repeated):
		return nil
	case found:
		d, err := tx.Decision(ns, asked.Gate.Seq)
		if err != nil {
			return err
		}
		if d.Action == rules.Ask {
			p.Settles = d.Seq
		}
	}
	_, err = tx.record(ns, p, allowed)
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
	_, _ = s.warmRun(ctx, ns, call.Run) // after a failure, the writer reads it
	return s.Update(ctx, func(tx *Tx) error {
		run, err := tx.place(ns, &call)
		if err != nil {
			return err
		}
		asked, found := askedAbout(run.UnansweredWithID(call.Tool, call.CallID), call)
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
	held, err := tx.db.Event(ns, seq)
	if err != nil || held.Decision != rules.Ask {
		return err
	}
	by, err := tx.db.SettledBy(ns, seq)
	if by != 0 || err != nil {
		return err
	}
	return tx.append(ns, ledger.KindDecline, &declinePayload{Settles: seq})
}

// askedAbout picks the call that a report is about, of those with its id. Where there are no ids,
// the arguments decide; failing that the tool does, since they may have been patched.
func askedAbout(unanswered []event.Event, report event.Event) (best event.Event, found bool) {
	bestFit := 0
	for _, call := range unanswered {
		alike := report.CallID != "" || jsonv.Equal(call.Args, report.Args)
		if fit := 2*ledger.Bit(alike) + ledger.Bit(!call.Gate.Stopped); fit > 0 && fit >= bestFit {
			best, bestFit = call, fit
		}
	}
	return best, bestFit > 0
}

func repeats(report event.Event, known *event.Event) bool {
	return known.Tool == report.Tool && (report.Time.IsZero() || report.Time.Equal(known.Time)) && jsonv.Equal(known.Args, report.Args)
}

// conclude gives an unanswered call the result or error of outcome. No rule looks
// at a result, so a process that opens the store just for this compiles none.
func (tx *Tx) conclude(ns string, call, outcome event.Event) error {
	p := newPayload(resultOf(call, call.Gate.Seq, outcome), conditions{})
	p.Decision = rules.Allow
	return tx.appendToRun(ns, p)
}

// resultOf returns the event that gives a call, in the entry seq, the result or error of outcome.
func resultOf(call event.Event, seq int64, outcome event.Event) event.Event {
	return event.Event{
		Op: event.Result, Run: call.Run, CallID: call.CallID, Gate: event.GateRecord{Answers: seq},
		Result: outcome.Result, Returned: outcome.Returned, Error: outcome.Error,
	}
}
