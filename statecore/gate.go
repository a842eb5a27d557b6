package statecore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Ruling is the gate's answer.
type Ruling struct {
	rules.Decision
	// Seq is the event's ledger entry, by which its result can be reported.
	Seq int64
	// Object is what a put that went ahead has stored.
	Object *Object
}

// Gate judges an event and records it with the decision, in one atomic step
// that is durable on return. A put or delete that is let through takes effect.
// An event with no run stands alone, and one with no time is stamped.
func (s *Store) Gate(ctx context.Context, ns string, e event.Event) (r Ruling, err error) {
	if e, err = admissible(ns, e); err != nil {
		return r, err
	}
	err = s.Update(ctx, func(tx *Tx) error {
		r, err = tx.gate(ns, e)
		return err
	})
	return r, err
}

// Report records how the call that Gate numbered seq went. Of result, only
// Result, Error and Time are read.
func (s *Store) Report(ctx context.Context, ns string, seq int64, result event.Event) (err error) {
	result.Op = event.Result
	if result, err = admissible(ns, result); err != nil {
		return err
	}
	return s.Update(ctx, func(tx *Tx) error {
		call, _, err := tx.event(ns, seq)
		if err != nil {
			return err
		}
		result.Run, result.CallID, result.Gate.Answers = call.Sent.Run, call.Sent.CallID, seq
		_, err = tx.gate(ns, result)
		return err
	})
}

func admissible(ns string, e event.Event) (event.Event, error) {
	e, err := e.Normalize()
	if err != nil {
		return e, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return e, checkNamespace(ns)
}

// ErrNotAwaited is Report's error for an event that is not waiting for a result.
var ErrNotAwaited = errors.New("that event was stopped, already has its result, or is not a call")

func (tx *Tx) gate(ns string, e event.Event) (Ruling, error) {
	book, err := tx.rules()
	if err != nil {
		return Ruling{}, err
	}
	head, err := tx.tx.Head(ns)
	if err != nil {
		return Ruling{}, err
	}
	e.Gate.Seq, e.Gate.Live = head.Seq+1, true
	if e.Time.IsZero() {
		e.Time = time.Now().UTC()
	}
	run := &cachedTrail{}
	if e.Run == "" {
		e.Run = "~" + strconv.FormatInt(e.Gate.Seq, 10)
	} else if e.Run, run, err = tx.liveRun(ns, e.Run); err != nil {
		return Ruling{}, err
	}
	if e.Op == event.Result {
		// A result that names no entry is kept even if it finds no call, as in a file.
		call, awaited := run.Awaiting(e)
		if !awaited && e.Gate.Answers != 0 {
			return Ruling{}, ErrNotAwaited
		}
		e.Gate.Answers = call.Gate.Seq
	}
	d := setFor(book.enforced, ns).Judge(e, &run.Trail, world{tx.View, ns})
	if d.Retry {
		return tx.repeat(ns, e, d)
	}
	return tx.record(ns, e, d, run, book.all)
}

// liveRun returns the run that an agent's event belongs to. An agent may carry on
// an imported run, but one that has its outcome is over, and only shares the name.
func (tx *Tx) liveRun(ns, name string) (string, *cachedTrail, error) {
	run, err := tx.store.trails.get(tx.View, ns, name, wholeRun)
	if err != nil || run.live || run.bytes == 0 {
		return name, run, err
	}
	if outcome, err := tx.outcome(ns, name); outcome == event.Unknown || err != nil {
		return name, run, err
	}
	return tx.liveRun(ns, name+"@live")
}

// repeat answers a retry, and keeps the result if this try brings one.
func (tx *Tx) repeat(ns string, retry event.Event, first rules.Decision) (_ Ruling, err error) {
	seq := first.Event.Gate.Seq
	if retry.Status() != event.Pending && !first.Action.Stops() {
		_, err = tx.gate(ns, event.Event{
			Op: event.Result, Run: retry.Run, CallID: retry.CallID, Time: retry.Time,
			Result: retry.Result, Returned: retry.Returned, Error: retry.Error, Gate: event.Passage{Answers: seq},
		})
	}
	return Ruling{Decision: first, Seq: seq}, err
}

func (tx *Tx) record(ns string, e event.Event, d rules.Decision, run *cachedTrail, all *rules.Set) (Ruling, error) {
	p := &eventPayload{Sent: e, Decision: d.Action, Reason: d.Reason, Hits: hitPayloads(d.Hits), Answers: e.Gate.Answers}
	if d.Action == rules.Patch {
		p.Patched = &d.Event
	}
	entry, err := tx.append(ns, kindEvent, p)
	if err != nil {
		return Ruling{}, err
	}
	tx.store.trails.record(run, e, d, len(entry.Payload))
	r := Ruling{Decision: d, Seq: entry.Seq}
	switch {
	case d.Action.Stops():
	case e.Op == event.Call:
		err = tx.fileCall(ns, &d.Event, all)
	case e.Op == event.Put:
		var written Object
		written, err = tx.objectVersion(ns, &d.Event, entry.Hash, time.Unix(0, entry.Time).UTC())
		r.Object = &written
	}
	return r, err
}
