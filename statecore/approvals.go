package statecore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// askPatience is how long an ask waits for a person before it counts as denied.
const askPatience = 15 * time.Minute

// A Question is an event that a rule holds for a person.
type Question struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
	rules.Reason
	Event   event.Event `json:"event"`
	Expires time.Time   `json:"expires_at"`
}

// A declinePayload is a person's no.
type declinePayload struct {
	Settles int64  `json:"settles"`
	Message string `json:"message,omitempty"`
}

func (p *declinePayload) rows(int64) []row { return []row{{"settled", []any{p.Settles}}} }

// settledBy returns the entry that answered a question or used a permit, or 0.
func (v View) settledBy(ns string, seq int64) (by int64, err error) {
	_, err = ledger.Get(v.reader, `SELECT seq FROM settled WHERE ns = ? AND target = ?`, []any{ns, seq}, &by)
	return by, err
}

// Pending returns the questions that wait for an answer, oldest first. A limit of 0 is none.
func (v View) Pending(limit int) ([]Question, error) {
	questions := []Question{}
	var q Question
	for err := range ledger.Rows(v.reader, `SELECT ns, seq FROM asks WHERE expires > ?
		AND NOT EXISTS (SELECT 1 FROM settled WHERE settled.ns = asks.ns AND target = asks.seq) ORDER BY expires LIMIT ?`,
		[]any{v.nanosNow(), cmp.Or(limit, -1)}, &q.Namespace, &q.Seq) {
		if err != nil {
			return nil, err
		}
		p, _, err := v.event(q.Namespace, q.Seq)
		if err != nil {
			return nil, err
		}
		q.Reason, q.Event, q.Expires = p.Reason, p.Sent, p.AskUntil
		questions = append(questions, q)
	}
	return questions, nil
}

// Decision returns the gate's answer on an event as it stands now. An ask stays
// one until a person answers; it then becomes the fresh decision on approval,
// and deny on a refusal or when nobody has answered in time.
func (v View) Decision(ns string, seq int64) (Decision, error) {
	p, _, err := v.event(ns, seq)
	if err != nil {
		return Decision{}, err
	}
	r := Decision{Seq: seq, Changed: p.Changed}
	_, r.Decision = p.decided(seq)
	if p.Sent.Op == event.Put && p.wentAhead() {
		o, err := v.version(ns, seq)
		r.Object = &o
		return r, err
	} else if r.Action != rules.Ask {
		return r, nil
	}
	by, err := v.settledBy(ns, seq)
	if by == 0 {
		if !v.store.now().Before(p.AskUntil) {
			r.Action, r.Message = rules.Deny, "Nobody approved this in time. "+r.Message
		}
		return r, err
	}
	if waits, err := v.awaitsSnapshot(ns, by); waits || err != nil {
		return r, err
	}
	answer, err := v.entry(ns, by)
	if err != nil || answer.kind == kindEvent {
		return v.Decision(ns, by)
	} else if answer.kind == kindPermit {
		r.Action, r.Reason = rules.Allow, rules.Reason{}
		return r, nil
	}
	var no declinePayload
	err = decode(ns, by, answer.payload, &no)
	r.Action, r.Message = rules.Deny, "A person declined this. "+cmp.Or(no.Message, r.Message)
	return r, err
}

// Approve lets a held event past the rules that asked. All else is judged
// afresh, as state and rules may have changed: the ruling can still be a stop.
func (s *Store) Approve(ctx context.Context, ns string, seq int64) (Decision, error) {
	return s.answer(ctx, ns, seq, func(tx *Tx, held eventPayload) (Decision, error) {
		if err := tx.checkFence(ns, held.Fence); err != nil {
			return Decision{}, err
		}
		again := &eventPayload{
			Sent: held.Sent, Meta: held.Meta, Assume: held.Assume, Fence: held.Fence, Key: held.Key, Request: held.Request, Settles: seq,
		}
		again.Sent.Time, again.Sent.Gate.Afresh = time.Time{}, true
		// What was approved before this question came up stays approved.
		again.Waived = append(held.Waived, held.Hits...)
		again.Permit = held.Permit
		if again.Permit != nil {
			return tx.grant(ns, again)
		}
		return tx.gate(ns, again)
	})
}

// Decline denies a held event, with a message for the agent.
func (s *Store) Decline(ctx context.Context, ns string, seq int64, message string) (Decision, error) {
	return s.answer(ctx, ns, seq, func(tx *Tx, _ eventPayload) (Decision, error) {
		if _, err := tx.append(ns, kindDecline, &declinePayload{Settles: seq, Message: message}); err != nil {
			return Decision{}, err
		}
		return tx.Decision(ns, seq)
	})
}

func (s *Store) answer(ctx context.Context, ns string, seq int64, with func(*Tx, eventPayload) (Decision, error)) (Decision, error) {
	return write(ctx, s, func(tx *Tx) (Decision, error) {
		r, err := tx.Decision(ns, seq)
		by, settledErr := tx.settledBy(ns, seq)
		if err = cmp.Or(err, settledErr); err != nil {
			return r, err
		} else if r.Action != rules.Ask || by != 0 {
			return r, conflict(fmt.Sprintf("event %d is not waiting for an answer: its decision is %s", seq, r.Action))
		}
		held, _, err := tx.event(ns, seq)
		if err != nil {
			return r, err
		}
		return with(tx, held)
	})
}

// Attempt is [Store.Gate] for an agent that cannot wait for a person, and sends
// a held call again later under another id. If a person has approved that call
// meanwhile, the approval goes to this try, and to no other.
func (s *Store) Attempt(ctx context.Context, ns string, call event.Event) (Decision, error) {
	return s.rule(ctx, ns, call, func(tx *Tx, call event.Event) (Decision, error) {
		waived, err := tx.claimApproval(ns, call)
		if err != nil {
			return Decision{}, err
		}
		return tx.gate(ns, &eventPayload{Sent: call, Waived: waived})
	})
}

func (tx *Tx) claimApproval(ns string, call event.Event) ([]hitPayload, error) {
	run, err := tx.place(ns, &call)
	if err != nil {
		return nil, err
	}
	for _, earlier := range run.Unanswered(call.Tool) {
		if earlier.Gate.Stopped || tx.store.now().Sub(earlier.Time) > askPatience {
			continue
		}
		p, _, err := tx.event(ns, earlier.Gate.Seq)
		if err != nil {
			return nil, err
		}
		if p.Settles != 0 && jsonv.Equal(p.Sent.Args, call.Args) {
			return p.Waived, tx.conclude(ns, earlier, event.Event{Error: "not run: its approval went to the next try"})
		}
	}
	return nil, nil
}
