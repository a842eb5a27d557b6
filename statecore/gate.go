package statecore

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// An event passes the gate in four steps:
//
//  1. admit (admit.go) checks it and masks its secrets, on the caller's goroutine.
//  2. goAhead (ahead.go), also there, reads its run and rehearses the rules, to spare the writer.
//  3. judge, on the store's one writer, asks the rules and writes nothing.
//  4. record (record.go), in the same transaction, appends the event with its decision, and gives it its effect.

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
// A retry of a call that has no result yet gets its first decision again.
//
// A call that would be stopped is denied even if that cannot be stored. After any error
// the event must not go ahead, though it is on record if only a rule's snapshot has failed.
func (s *Store) Gate(ctx context.Context, ns string, e event.Event, assume ...Assumption) (Decision, error) {
	return s.submit(ctx, ns, e, assume, func(tx *Tx, masked event.Event) (Decision, error) {
		return tx.gate(ns, newPayload(masked, conditions{Assume: assume}))
	})
}

// Preview returns what [Store.Gate] would decide now, and records nothing.
func (s *Store) Preview(ctx context.Context, ns string, e event.Event) (rules.Decision, error) {
	// It goes to the writer all the same, since only that has the runs under way at hand.
	d, err := s.submit(ctx, ns, e, nil, func(tx *Tx, masked event.Event) (Decision, error) {
		return tx.judge(ns, newPayload(masked, conditions{}))
	})
	return d.Decision, err
}

// A decider is what the writer does with an event once it is masked.
type decider func(*Tx, event.Event) (Decision, error)

// submit admits an event, and has the writer call decide with it. The decision comes back with the secrets restored.
func (s *Store) submit(ctx context.Context, ns string, e event.Event, assume []Assumption, decide decider) (Decision, error) {
	a, err := s.admit(ns, e)
	if a.unreadable != nil {
		return Decision{}, a.unreadable
	}
	if err != nil {
		return s.decideUnstored(ctx, ns, e, assume, err)
	}
	release := s.goAhead(ctx, ns, &a, true)
	defer release()
	d, err := writeAndWait(ctx, s, func(tx *Tx) (Decision, error) {
		defer release()
		tx.rehearsal = a.rehearsal
		masked, err := tx.maskForRun(ns, a)
		if err != nil {
			return Decision{}, err
		}
		return decide(tx, masked)
	})
	if errors.Is(err, ErrNotStored) {
		return s.decideUnstored(ctx, ns, e, assume, err)
	}
	return a.forSender(d), err
}

// gate judges p.Sent on the conditions in p, and records it.
func (tx *Tx) gate(ns string, p *eventPayload) (Decision, error) {
	d, err := tx.judge(ns, p)
	if err != nil {
		return d, err
	}
	if d.Retry {
		return tx.answerRetry(ns, p.Sent, d.Event.Gate.Seq)
	}
	return tx.record(ns, p, d)
}

const staleMessage = "State that this relied on has changed. Read it again before you act."

// judge decides, and writes nothing. It gives p.Sent its place in the history.
//
// The rules decide first. A fail-safe overrides them, and so does state that is no longer as assumed.
func (tx *Tx) judge(ns string, p *eventPayload) (Decision, error) {
	tx.store.lastJudged.Store(time.Now().UnixNano())
	book, err := tx.rules()
	if err != nil {
		return Decision{}, err
	}
	run, err := tx.prepare(ns, p)
	if err != nil {
		return Decision{}, err
	}
	e := p.Sent
	set := withoutWaived(setFor(book.enforced, ns), p.Waived)
	judged, lifted, err := tx.judgeAllowing(set, e, run.Trail, ns)
	if err != nil {
		return Decision{}, err
	}
	p.Waived = append(p.Waived, storedHits(lifted)...)
	d := Decision{Decision: judged}
	if d.Retry && e.Status() != event.Pending {
		return d, nil // the call has been made, and this try only brings its result
	}
	if refusal := book.failSafes.refusal(ns, p, tx.w.Actor); refusal != "" {
		return denied(e, refusal), nil
	}
	if e.Op == event.Put && !d.Action.Stops() {
		if err := tx.judgeReplacing(ns, set, run, &d.Decision); err != nil {
			return d, err
		}
	}
	changed, err := tx.changedSince(ns, p.Assume)
	if err != nil {
		return d, err
	}
	if len(changed) > 0 {
		d = denied(e, staleMessage)
		d.Changed = changed
		return d, nil
	}
	d.Violations = d.Decision.Violations()
	if len(d.Violations) > 0 {
		d.Message = strings.Join(d.Violations, "; ")
	}
	return d, nil
}

func denied(e event.Event, message string) Decision {
	return Decision{Decision: rules.Decision{Action: rules.Deny, Event: e, Reason: rules.Reason{Message: message}}}
}

// ErrNotAwaited is Report's error for an event that is not waiting for a result.
var ErrNotAwaited = errors.New("that event was stopped, already has its result, or is not a call")

// prepare completes p.Sent for the rules, and returns its run so far.
func (tx *Tx) prepare(ns string, p *eventPayload) (run runSoFar, err error) {
	e := &p.Sent
	if strings.HasPrefix(e.Type, event.ClaimPrefix) {
		return run, ledger.Invalid("types that start with %s are kept for proved claims; submit a claim", event.ClaimPrefix)
	}
	if !e.Time.IsZero() && (e.Op == event.Put || e.Op == event.Delete) {
		p.Arrived = tx.db.Now()
	}
	if run, err = tx.place(ns, e); err != nil {
		return run, err
	}
	switch e.Op {
	case event.Result:
		// A result that names no entry is kept even if it finds no call, as in a file.
		call, awaited := run.Awaiting(*e)
		if !awaited && e.Gate.Answers != 0 {
			return run, ErrNotAwaited
		}
		e.Gate.Answers = call
	case event.Put:
		// The version that it replaces is needed later. Read now, it also serves the rules that look at prev.
		_, err = tx.latest(ns, e.ID)
	}
	return run, err
}

// withoutWaived leaves out the rules whose questions about this event a person has already approved.
func withoutWaived(set *rules.Set, waived []ledger.Hit) *rules.Set {
	if len(waived) == 0 {
		return set
	}
	return set.Without(func(rule *rules.Program) bool {
		return slices.ContainsFunc(waived, func(h ledger.Hit) bool {
			// A rule that has become a deny since it asked is not waived. One that could not decide asks, whatever its action.
			stillAsks := rule.Action == rules.Ask || h.Error != ""
			return stillAsks && h.Action == rules.Ask && h.Rule == rule.Name && h.Capsule == rule.Capsule
		})
	})
}

// judgeReplacing stops a put that would replace an object of another type which
// the rules do not allow to be deleted.
func (tx *Tx) judgeReplacing(ns string, set *rules.Set, run runSoFar, put *rules.Decision) error {
	old, err := tx.latest(ns, put.Event.ID)
	if err != nil || old.Op != event.Put || old.Type == put.Event.Type {
		return err
	}
	standing, err := tx.db.Standing(ns, put.Event.ID)
	if err != nil || standing.Expires < ledger.Nanos(tx.db.Now()) {
		return err
	}
	removal := put.Event
	removal.Op, removal.Type = event.Delete, old.Type
	removal.Body, removal.Tags = nil, nil
	if d := set.Judge(removal, run.Trail, world{tx.View, ns}); d.Action.Stops() {
		put.Action, put.Reason = d.Action, d.Reason
		put.Hits = append(put.Hits, d.Hits...)
	}
	return nil
}

// answerRetry gives a call that was sent before the decision on its first try, and appends nothing
// but the result, if this try brings one.
func (tx *Tx) answerRetry(ns string, retry event.Event, first int64) (Decision, error) {
	d, err := tx.Decision(ns, first)
	if err != nil {
		return d, err
	}
	d.Retry = true
	// The first try may have failed for want of its snapshot, so [writeAndWait] is to look again.
	tx.stopped = d.Action.Stops()
	tx.snapshotDue = ns
	if retry.Status() == event.Pending || d.Action.Stops() {
		return d, nil
	}
	result := resultOf(retry, d.Seq, retry)
	result.Time = retry.Time
	_, err = tx.gate(ns, newPayload(result, conditions{}))
	return d, err
}
