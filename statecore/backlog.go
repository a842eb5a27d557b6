package statecore

import (
	"context"
	"errors"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Backlog is what one client could not tell the node while that did not answer.
type Backlog struct {
	Namespace string
	// Actor is who has sent it.
	Actor  string
	Events []LateEvent
	// Dropped counts the events that the client had no room for.
	Dropped int

	// Receipt is filled in by [Store.Deliver].
	Receipt Receipt
}

// A LateEvent has happened with no decision.
type LateEvent struct {
	event.Event
	// EventID is the one under which the gate may have got it, as in [Try].
	EventID string
	// NotRun marks a call that was given up for want of a decision.
	NotRun bool
}

// A Receipt says what has become of a backlog.
type Receipt struct {
	Recorded int `json:"recorded"`
	// Known counts the events that the node had already.
	Known int `json:"known"`
	// Unjudged counts the recorded calls that ran.
	Unjudged int `json:"unjudged"`
	// Refused says why, for each event that can never be recorded.
	Refused   []string    `json:"refused"`
	WouldStop []WouldStop `json:"would_stop"`
}

// A WouldStop is an event that a rule would have denied, held or mended, had the gate been asked.
type WouldStop struct {
	Run      string       `json:"run"`
	Tool     string       `json:"tool"`
	Decision rules.Action `json:"decision"`
	Rule     string       `json:"rule"`
	// Violation is its id among the violations, where it counts as one in shadow.
	Violation string `json:"violation"`
}

// Deliver records backlogs, and calls tell with each in the same transaction. The events of one
// stay in their order, and several are merged by time, as replicas take turns at a conversation.
// Each event is recorded once, as unjudged, with what the rules would have said to it.
func (s *Store) Deliver(ctx context.Context, backlogs []*Backlog, tell func(*Tx, *Backlog) error) error {
	queues := make([][]lateArrival, len(backlogs))
	for i, b := range backlogs {
		var err error
		if queues[i], err = s.admitBacklog(b); err != nil {
			return err
		}
	}
	merged := mergeByTime(queues)
	for i := range merged {
		a := &merged[i]
		s.goAhead(ctx, a.from.Namespace, &a.arrival, isLarge(&a.Event))()
	}
	return s.Update(ctx, func(tx *Tx) error {
		for _, b := range backlogs {
			b.Receipt = Receipt{Refused: b.Receipt.Refused, WouldStop: []WouldStop{}}
		}
		for _, a := range merged {
			tx.w.Actor, tx.rehearsal = a.from.Actor, a.rehearsal
			if err := tx.recordLate(a); err != nil {
				return err
			}
		}
		tx.w.Actor = actor.Of(ctx)
		for _, b := range backlogs {
			if err := tell(tx, b); err != nil {
				return err
			}
		}
		return nil
	})
}

type lateArrival struct {
	arrival
	from    *Backlog
	eventID string
	notRun  bool
}

// admitBacklog passes over an event that is unfit, or its client would offer it for ever.
func (s *Store) admitBacklog(b *Backlog) (admitted []lateArrival, _ error) {
	for _, e := range b.Events {
		a, err := s.admit(b.Namespace, e.Event)
		switch {
		case errors.Is(err, ErrNotStored):
			return nil, err
		case err != nil:
		case e.Op == event.Put || e.Op == event.Delete || e.Type != "":
			err = errors.New("a write cannot be made late")
		case e.Run == "" || e.EventID == "" || len(e.EventID) > maxEventID:
			err = ledger.Invalid("an event needs a run, and an event_id of at most %d bytes", maxEventID)
		case e.NotRun && e.Op != event.Call:
			err = errors.New("only a call can be not_run")
		}
		if err != nil {
			b.Receipt.Refused = append(b.Receipt.Refused, err.Error())
			continue
		}
		admitted = append(admitted, lateArrival{a, b, e.EventID, e.NotRun})
	}
	return admitted, nil
}

func mergeByTime(queues [][]lateArrival) (merged []lateArrival) {
	for {
		queues = slices.DeleteFunc(queues, func(q []lateArrival) bool { return len(q) == 0 })
		if len(queues) == 0 {
			return merged
		}
		next := 0
		for i, q := range queues {
			if q[0].Time.Before(queues[next][0].Time) {
				next = i
			}
		}
		merged = append(merged, queues[next][0])
		queues[next] = queues[next][1:]
	}
}

func (tx *Tx) recordLate(a lateArrival) error {
	ns, receipt := a.from.Namespace, &a.from.Receipt
	e, err := tx.maskForRun(ns, a.arrival)
	if err != nil {
		return err
	}
	e.Gate.Afresh = true
	p := newPayload(e, conditions{})
	p.EventID, p.Unjudged = a.eventID, true
	isNew, err := tx.reconcile(ns, p, a.notRun)
	if err != nil {
		return err
	}
	if !isNew {
		receipt.Known++
		return nil
	}
	receipt.Recorded++
	if a.notRun {
		return tx.recordNotRun(ns, p)
	}
	if err := tx.closeQuestionsAbout(ns, e); err != nil {
		return err
	}
	would, err := tx.judge(ns, p)
	if err != nil {
		return err
	}
	if _, err := tx.record(ns, p, allowed); err != nil {
		return err
	}
	if e.Op == event.Call {
		receipt.Unjudged++
	}
	return tx.noteObjections(ns, p, would, receipt)
}

// closeQuestionsAbout keeps a held call from being approved and made again, once the same call has run unchecked.
func (tx *Tx) closeQuestionsAbout(ns string, ran event.Event) error {
	if ran.Op != event.Call {
		return nil
	}
	_, run, err := tx.liveRun(ns, ran.Run)
	if err != nil {
		return err
	}
	for _, held := range run.Unanswered(ran.Tool) {
		if !held.Gate.Stopped || !jsonv.Equal(held.Args, ran.Args) {
			continue
		}
		if err := tx.declineIfOpen(ns, held.Gate.Seq); err != nil {
			return err
		}
	}
	return nil
}

const neverHeard = "not run: the gate's decision did not reach the agent"

// reconcile reports whether a late event is yet to be recorded. A node that was only slow has
// decided on it already, and where the agent did otherwise, that decision is closed.
func (tx *Tx) reconcile(ns string, p *eventPayload, notRun bool) (isNew bool, _ error) {
	first, err := tx.entryOf(ns, p)
	if err != nil || first == 0 {
		return true, err
	}
	known, err := tx.loadPayload(ns, first)
	if err != nil || known.Unjudged || known.Sent.Op != event.Call {
		return false, err
	}
	d, err := tx.Decision(ns, first)
	if err != nil || d.Action == rules.Allow && !notRun {
		return false, err
	}
	_, run, err := tx.liveRun(ns, known.Sent.Run)
	if err != nil {
		return false, err
	}
	if _, open := run.Awaiting(event.Event{Gate: event.GateRecord{Answers: d.Seq}}); open {
		return !notRun, tx.conclude(ns, d.Event, event.Event{Error: neverHeard})
	}
	return !notRun, tx.declineIfOpen(ns, d.Seq)
}

// recordNotRun also keeps the gate from letting the call through, should its request still arrive.
func (tx *Tx) recordNotRun(ns string, p *eventPayload) error {
	run, err := tx.place(ns, &p.Sent)
	if err != nil {
		return err
	}
	if err := tx.returnApproval(ns, run, p); err != nil {
		return err
	}
	_, err = tx.record(ns, p, denied(p.Sent, neverHeard))
	return err
}

func (tx *Tx) noteObjections(ns string, p *eventPayload, would Decision, receipt *Receipt) error {
	if len(would.Hits) == 0 {
		return nil
	}
	objections := &shadowPayload{Event: p.Seq, Run: p.Sent.Run, Hits: storedHits(would.Hits), Unjudged: true}
	entry, err := tx.w.Append(ns, ledger.KindShadow, objections)
	nth := slices.IndexFunc(would.Hits, func(h rules.Hit) bool { return h.Action == would.Action })
	if nth >= 0 && would.Action != rules.Allow {
		id := ledger.HitID{Namespace: ns, Seq: entry.Seq, Nth: int64(nth)}
		receipt.WouldStop = append(receipt.WouldStop, WouldStop{p.Sent.Run, p.Sent.Tool, would.Action, would.Rule, id.String()})
	}
	return err
}
