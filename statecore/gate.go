package statecore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Decision is the gate's answer.
type Decision struct {
	rules.Decision
	// Seq is the event's ledger entry, by which its result can be reported.
	Seq int64
	// Object is what a put that went ahead has stored.
	Object *Object
	// Changed is set if it was denied because assumed state has changed.
	Changed []Change
	// Violations is set if it was denied by invariants, and has their messages.
	Violations []string
	// Permit is set by [Store.Permit] alone.
	Permit *Permit
}

// Gate judges an event and records it with the decision, in one atomic step
// that is durable on return. A put or delete that is let through takes effect.
// An event with no run stands alone, and one with no time is stamped. If any
// assumed state has changed, the event is denied.
//
// Rules and the ledger get stand-ins for the secrets in a call, a result or a message.
// A call that the rules object to is denied even if that cannot be stored.
func (s *Store) Gate(ctx context.Context, ns string, e event.Event, assume ...Assumption) (Decision, error) {
	return s.rule(ctx, ns, e, func(tx *Tx, e event.Event) (Decision, error) {
		return tx.gate(ns, &eventPayload{Sent: e, Assume: assume})
	})
}

// rule admits an event, and has the writer decide on it.
func (s *Store) rule(ctx context.Context, ns string, e event.Event, decide func(*Tx, event.Event) (Decision, error)) (Decision, error) {
	a, err := s.admit(ns, e)
	if a.unreadable != nil {
		return Decision{}, a.unreadable
	}
	var r Decision
	if err == nil {
		r, err = write(ctx, s, func(tx *Tx) (Decision, error) {
			agreed, err := tx.agreed(ns, a)
			if err != nil {
				return Decision{}, err
			}
			return decide(tx, agreed)
		})
	}
	if errors.Is(err, ErrNotStored) && e.Op == event.Call {
		return s.ruleUnstored(ctx, ns, e, err)
	}
	return a.forSender(r), err
}

// write is [Store.Update] for a function with an answer, which waits for any snapshot that it calls for.
func write[T any](ctx context.Context, s *Store, do func(*Tx) (T, error)) (answer T, err error) {
	var done *Tx
	err = s.Update(ctx, func(tx *Tx) error {
		done = tx
		answer, err = do(tx)
		return err
	})
	if err == nil && done.owing != "" {
		err = s.payBeforeAnswering(ctx, done)
	}
	return answer, err
}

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
	return s.Update(ctx, func(tx *Tx) error {
		// A call that was held goes ahead as the entry of its approval.
		call, err := tx.Decision(ns, seq)
		if err != nil {
			return err
		}
		a.Run, a.CallID, a.Gate.Answers = call.Event.Run, call.Event.CallID, call.Seq
		if result, err = tx.agreed(ns, a); err != nil {
			return err
		}
		_, err = tx.gate(ns, &eventPayload{Sent: result})
		return err
	})
}

// ErrNotAwaited is Report's error for an event that is not waiting for a result.
var ErrNotAwaited = errors.New("that event was stopped, already has its result, or is not a call")

// gate judges p.Sent on the terms in p, and records it.
func (tx *Tx) gate(ns string, p *eventPayload) (Decision, error) {
	r, err := tx.judge(ns, p)
	switch {
	case err != nil:
		return r, err
	case r.Retry:
		return tx.repeat(ns, p.Sent, r.Decision)
	}
	return tx.record(ns, p, r)
}

// judge decides, and writes nothing. It gives p.Sent its place in the history.
func (tx *Tx) judge(ns string, p *eventPayload) (r Decision, _ error) {
	book, err := tx.rules()
	if err != nil {
		return r, err
	}
	tx.store.lastJudged.Store(time.Now().UnixNano())
	e := &p.Sent
	if strings.HasPrefix(e.Type, event.ClaimPrefix) {
		return r, fmt.Errorf("%w: types that start with %s are kept for proved claims; submit a claim", ErrInvalid, event.ClaimPrefix)
	}
	if !e.Time.IsZero() && (e.Op == event.Put || e.Op == event.Delete) {
		p.Arrived = tx.store.now().UTC()
	}
	run, err := tx.place(ns, e)
	if err != nil {
		return r, err
	}
	if e.Op == event.Result {
		// A result that names no entry is kept even if it finds no call, as in a file.
		call, awaited := run.Awaiting(*e)
		if !awaited && e.Gate.Answers != 0 {
			return r, ErrNotAwaited
		}
		e.Gate.Answers = call.Gate.Seq
	}
	if e.Op == event.Put {
		// Read now, it also serves the rules that look at prev.
		if _, err := tx.latest(ns, e.ID); err != nil {
			return r, err
		}
	}
	set := setFor(book.enforced, ns)
	if len(p.Waived) > 0 {
		set = set.Without(func(rule *rules.Program) bool {
			return slices.ContainsFunc(p.Waived, func(h hitPayload) bool {
				// A rule that has become a deny since it asked is not waived.
				asks := rule.Action == rules.Ask || h.Error != ""
				return asks && h.Rule == rule.Name && h.Capsule == rule.Capsule && h.Action == rules.Ask
			})
		})
	}
	r.Decision = set.Judge(*e, &run.Trail, world{tx.View, ns})
	// A retry keeps its first decision, but may not go ahead on stale state either.
	if r.Retry && e.Status() != event.Pending {
		return r, nil
	}
	if refusal := tx.inFailSafe(book, ns, p); refusal != "" {
		return Decision{Decision: rules.Decision{Action: rules.Deny, Event: *e, Reason: rules.Reason{Message: refusal}}}, nil
	}
	if e.Op == event.Put && !r.Action.Stops() {
		if err := tx.judgeReplacing(ns, set, run, &r.Decision); err != nil {
			return r, err
		}
	}
	r.Changed, err = tx.changedSince(ns, p.Assume)
	if len(r.Changed) > 0 {
		r.Decision = rules.Decision{Action: rules.Deny, Event: *e, Reason: rules.Reason{Message: staleMessage}}
	} else if r.Violations = r.Decision.Violations(); len(r.Violations) > 0 {
		r.Message = strings.Join(r.Violations, "; ")
	}
	return r, err
}

// judgeReplacing stops a put that would replace an object of another type which
// the rules do not allow to be deleted.
func (tx *Tx) judgeReplacing(ns string, set *rules.Set, run *cachedTrail, put *rules.Decision) error {
	if old, err := tx.latest(ns, put.Event.ID); err != nil || old.op != event.Put || old.typ == put.Event.Type {
		return err
	}
	removal := put.Event
	found, err := ledger.Get(tx.reader, `SELECT type FROM current WHERE ns = ? AND id = ? AND type != ? AND expires >= ?`,
		[]any{ns, removal.ID, removal.Type, tx.nanosNow()}, &removal.Type)
	removal.Op, removal.Body, removal.Tags = event.Delete, nil, nil
	if found {
		if d := set.Judge(removal, &run.Trail, world{tx.View, ns}); d.Action.Stops() {
			put.Action, put.Reason, put.Hits = d.Action, d.Reason, append(put.Hits, d.Hits...)
		}
	}
	return err
}

const staleMessage = "State that this relied on has changed. Read it again before you act."

// soloPrefix starts the name of a run that is one event standing alone.
const soloPrefix = "~"

// place gives an event its entry's number, a time and a run, and returns the run so far.
func (tx *Tx) place(ns string, e *event.Event) (run *cachedTrail, _ error) {
	head, err := tx.tx.Head(ns)
	if err != nil {
		return nil, err
	}
	e.Gate.Seq, e.Gate.Live = head.Seq+1, true
	if e.Time.IsZero() {
		e.Time = tx.store.now().UTC()
	}
	if solo := soloPrefix + strconv.FormatInt(e.Gate.Seq, 10); e.Run == "" || e.Run == solo {
		e.Run = solo
		return &cachedTrail{}, nil
	}
	e.Run, run, err = tx.liveRun(ns, e.Run)
	return run, err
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
func (tx *Tx) repeat(ns string, retry event.Event, first rules.Decision) (Decision, error) {
	r, err := tx.Decision(ns, first.Event.Gate.Seq)
	tx.owing, tx.stopped = ns, r.Action.Stops() // the first try may have failed for want of its snapshot
	r.Retry = true
	if err == nil && retry.Status() != event.Pending && !r.Action.Stops() {
		_, err = tx.gate(ns, &eventPayload{Sent: event.Event{
			Op: event.Result, Run: retry.Run, CallID: retry.CallID, Time: retry.Time,
			Result: retry.Result, Returned: retry.Returned, Error: retry.Error, Gate: event.Passage{Answers: r.Seq},
		}})
	}
	return r, err
}

// record appends an event with its ruling, and gives it its effect.
func (tx *Tx) record(ns string, p *eventPayload, r Decision) (Decision, error) {
	book, err := tx.rules()
	if err != nil {
		return r, err
	}
	run, err := tx.place(ns, &p.Sent)
	if err != nil {
		return r, err
	}
	p.Decision, p.Reason, p.Hits, p.Changed, p.Answers = r.Action, r.Reason, hitPayloads(r.Hits), r.Changed, p.Sent.Gate.Answers
	if patched := r.Event; r.Action == rules.Patch {
		p.Patched = &patched
	} else if r.Action == rules.Ask && !p.inGroup {
		p.AskUntil = tx.store.now().Add(askPatience).UTC()
	} else if !r.Action.Stops() && p.Sent.Op == event.Delete {
		if p.Idle, err = tx.removesNothing(ns, &p.Sent); err != nil {
			return r, err
		}
	}
	var entry chain.Entry
	if (p.Sent.Op == event.Put || p.Sent.Op == event.Delete) && p.wentAhead() {
		entry, r.Object, err = tx.appendWrite(ns, p)
	} else {
		entry, err = tx.append(ns, kindEvent, p)
	}
	if err != nil {
		return r, err
	}
	sent, d := p.decided(entry.Seq)
	tx.store.trails.record(run, sent, d, len(entry.Payload))
	r.Seq, r.Event = entry.Seq, d.Event
	if sent.Op == event.Call && !r.Action.Stops() {
		err = tx.fileCall(ns, &d.Event, book.all)
	}
	tx.firstEvent, tx.stopped = cmp.Or(tx.firstEvent, entry.Seq), r.Action.Stops()
	if err == nil && len(p.Hits)+len(p.Waived) > 0 {
		err = tx.safeguard(ns, entry.Seq, p)
	}
	return r, err
}
