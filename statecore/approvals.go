package statecore

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A question and a permit both let a call go ahead later. The entry that answers the one or uses the other settles it.

// askPatience is how long an ask waits for a person before it counts as denied.
const askPatience = 15 * time.Minute

// A Question is an event that a rule holds for a person.
type Question struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
	rules.Reason
	Event   event.Event `json:"event"`
	Expires time.Time   `json:"expires_at"`
	// Request is what the user last said in its run.
	Request string `json:"request,omitempty"`
	// Reasons has every rule that an approval would set aside. The one that decided comes first.
	Reasons []rules.Reason `json:"reasons"`
	// Present is, while a write waits, the object that it would replace or delete.
	Present *Object `json:"present,omitempty"`
}

type declinePayload struct {
	Settles int64  `json:"settles"`
	Message string `json:"message,omitempty"`
}

func (p *declinePayload) Rows(int64) []ledger.Row { return settledRows(p.Settles) }

// Pending returns the questions that wait for an answer, oldest first. A limit of 0 is none.
func (v View) Pending(limit int) ([]Question, error) {
	open, err := v.db.OpenAsks(limit)
	questions := make([]Question, len(open))
	for i, ask := range open {
		q, err := v.Question(ask.Namespace, ask.Seq)
		if err != nil {
			return nil, err
		}
		if q.Present, err = v.replacedBy(q); err != nil {
			return nil, err
		}
		questions[i] = q
	}
	return questions, err
}

// Question returns the one in an entry, whether or not it still waits.
func (v View) Question(ns string, seq int64) (Question, error) {
	p, err := v.loadPayload(ns, seq)
	if err != nil {
		return Question{}, err
	}
	q := Question{Namespace: ns, Seq: seq, Reason: p.Reason, Event: p.Sent, Expires: p.AskUntil}
	if q.Reasons, err = v.reasonsFor(p); err != nil {
		return q, err
	}
	said, err := v.db.LastRequest(ns, p.Sent.Run, seq)
	if said != nil && err == nil {
		q.Request = said.Sent.Text
	}
	return q, err
}

// reasonsFor takes the messages from the rules as they are now, since an entry keeps only the deciding rule's.
func (v View) reasonsFor(held *eventPayload) ([]rules.Reason, error) {
	reasons := []rules.Reason{held.Reason}
	for _, h := range held.Hits {
		if h.Action == rules.Watch || h.Rule == held.Rule && h.Capsule == held.Capsule {
			continue
		}
		r, err := v.RuleAsWritten(h.Capsule, h.Rule)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		reason := rules.Reason{Rule: h.Rule, Message: r.Message, Origin: rules.Origin{Capsule: h.Capsule, Signer: r.Signer}}
		if h.Error != "" {
			reason.Message = "The rule could not be evaluated: " + h.Error
		}
		reasons = append(reasons, reason)
	}
	return reasons, nil
}

// replacedBy returns nil unless a question is about a write to an object that is there.
func (v View) replacedBy(q Question) (*Object, error) {
	if q.Event.Op != event.Put && q.Event.Op != event.Delete {
		return nil, nil
	}
	o, err := v.Object(q.Namespace, q.Event.ID)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return &o, err
}

// Decision returns the gate's answer on an event as it stands now. An ask stays
// one until a person answers; it then becomes the fresh decision on approval,
// and deny on a refusal or when nobody has answered in time.
func (v View) Decision(ns string, seq int64) (Decision, error) {
	p, err := v.loadPayload(ns, seq)
	if err != nil {
		return Decision{}, err
	}
	d := Decision{Decision: p.Decided(), Seq: seq, Changed: p.Changed}
	if p.Sent.Op == event.Put && p.WentAhead() {
		d.Object = new(objectOf(&p.Event))
	}
	if d.Action != rules.Ask {
		return d, nil
	}
	by, err := v.db.SettledBy(ns, seq)
	if err != nil {
		return d, err
	}
	if by != 0 {
		return v.answered(ns, d, by)
	}
	if !v.db.Now().Before(p.AskUntil) {
		d.Action = rules.Deny
		d.Message = "Nobody approved this in time. " + d.Message
	}
	return d, nil
}

// answered returns what an ask has become by the entry that settled it.
func (v View) answered(ns string, ask Decision, by int64) (Decision, error) {
	if waits, err := v.db.AwaitsSnapshot(ns, by); err != nil || waits {
		return ask, err
	}
	entry, err := v.db.Entry(ns, by)
	switch {
	case err != nil:
		return Decision{}, err
	case entry.Kind == ledger.KindEvent:
		return v.Decision(ns, by)
	case entry.Kind == ledger.KindPermit:
		ask.Action, ask.Reason = rules.Allow, rules.Reason{}
		return ask, nil
	}
	var no declinePayload
	err = ledger.Decode(&entry, &no)
	ask.Action = rules.Deny
	ask.Message = "A person declined this. " + cmp.Or(no.Message, ask.Message)
	return ask, err
}

// Approve lets a held event past the rules that asked. All else is judged
// afresh, as state and rules may have changed: the decision can still be a stop.
func (s *Store) Approve(ctx context.Context, ns string, seq int64) (Decision, error) {
	return writeAndWait(ctx, s, func(tx *Tx) (Decision, error) {
		held, err := tx.held(ns, seq)
		if err != nil {
			return Decision{}, err
		}
		return tx.approve(ns, seq, held)
	})
}

func (tx *Tx) approve(ns string, seq int64, held *eventPayload) (Decision, error) {
	if err := tx.checkFence(ns, held.Fence); err != nil {
		return Decision{}, err
	}
	again := newPayload(held.Sent, conditions{
		Assume: held.Assume, Fence: held.Fence, Key: held.Key, Request: held.Request, Permit: held.Permit, Settles: seq,
		// What was approved before this question came up stays approved.
		Waived: append(held.Waived, held.Hits...),
	})
	again.Meta = held.Meta
	again.Sent.Time = time.Time{}
	again.Sent.Gate.Afresh = true
	if again.Permit != nil {
		return tx.grant(ns, again)
	}
	return tx.gate(ns, again)
}

// Decline denies a held event, with a message for the agent.
func (s *Store) Decline(ctx context.Context, ns string, seq int64, message string) (Decision, error) {
	return writeAndWait(ctx, s, func(tx *Tx) (Decision, error) {
		if _, err := tx.held(ns, seq); err != nil {
			return Decision{}, err
		}
		if err := tx.append(ns, ledger.KindDecline, &declinePayload{Settles: seq, Message: message}); err != nil {
			return Decision{}, err
		}
		return tx.Decision(ns, seq)
	})
}

// held returns an event that is waiting for an answer.
func (v View) held(ns string, seq int64) (*eventPayload, error) {
	d, err := v.Decision(ns, seq)
	if err != nil {
		return nil, err
	}
	by, err := v.db.SettledBy(ns, seq)
	if err != nil {
		return nil, err
	}
	if d.Action != rules.Ask || by != 0 {
		return nil, ledger.Conflict("event %d is not waiting for an answer: its decision is %s", seq, d.Action)
	}
	return v.loadPayload(ns, seq)
}

// How long a permit lasts: by default, and at most.
const (
	permitLife    = 30 * time.Second
	maxPermitLife = 10 * time.Minute
)

// A Permit lets one call be made once, soon, if nothing has changed by then.
type Permit struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires_at"`
}

// permitTerms hold only a hash of the token, so a reader of the ledger cannot redeem it.
type permitTerms struct {
	Secret []byte        `json:"secret_hash"`
	Life   time.Duration `json:"life"`
}

type permitPayload struct {
	permitTerms
	Call    event.Event  `json:"call"`
	Assume  []Assumption `json:"assume,omitempty"`
	Expires time.Time    `json:"expires_at"`
	// Settles and Waived are set if a person approved the call first.
	Settles int64        `json:"settles,omitempty"`
	Waived  []ledger.Hit `json:"waived,omitempty"`
}

func (p *permitPayload) Rows(int64) []ledger.Row { return settledRows(p.Settles) }

func secretHash(secret string) []byte {
	sum := blake3.Sum256([]byte(secret))
	return sum[:]
}

// Permit judges a call that another party will make. If it may go ahead, it
// gets a permit, and joins its run's history only when that is redeemed. The
// permit of a call that is held starts to work when a person approves it.
func (s *Store) Permit(ctx context.Context, ns string, call event.Event, ttl time.Duration, assume ...Assumption) (Decision, error) {
	if call.Op != event.Call || call.Status() != event.Pending || ttl < 0 || ttl > maxPermitLife {
		return Decision{}, ledger.Invalid("a permit is for a call yet to be made, and lasts at most %s", maxPermitLife)
	}
	secret := rand.Text()
	terms := &permitTerms{Secret: secretHash(secret), Life: cmp.Or(ttl, permitLife)}
	d, err := s.submit(ctx, ns, call, assume, func(tx *Tx, call event.Event) (Decision, error) {
		call.Gate.Afresh = true
		return tx.grant(ns, newPayload(call, conditions{Assume: assume, Permit: terms}))
	})
	if err == nil && d.Action == rules.Ask {
		d.Permit = &Permit{Expires: s.db.Now().Add(askPatience + terms.Life).UTC()}
	}
	if d.Permit != nil {
		d.Permit.Token = fmt.Sprint(d.Seq, ".", secret)
	}
	return d, err
}

// grant judges a call, and records a permit for it or else why there is none.
func (tx *Tx) grant(ns string, p *eventPayload) (Decision, error) {
	call := p.Sent
	d, err := tx.judge(ns, p)
	if err != nil {
		return d, err
	}
	if d.Action.Stops() {
		return tx.record(ns, p, d)
	}
	call.Args = d.Event.Args // as patched
	d.Permit = &Permit{Expires: tx.db.Now().Add(p.Permit.Life)}
	entry, err := tx.w.Append(ns, ledger.KindPermit, &permitPayload{
		permitTerms: *p.Permit, Call: call, Assume: p.Assume, Expires: d.Permit.Expires, Settles: p.Settles, Waived: p.Waived,
	})
	d.Seq = entry.Seq
	return d, err
}

// Redeem uses up a permit, at the moment that its call is made. The tool and
// arguments must be the permit's, and its state and the rules are checked again.
func (s *Store) Redeem(ctx context.Context, ns, token string, call event.Event) (Decision, error) {
	// The executor need not know the run, by which the permit's call was masked.
	_ = s.View(ctx, func(v View) error { // the writer says what is wrong with a token
		_, p, err := v.permit(ns, token)
		call.Run = p.Call.Run
		return err
	})
	return s.submit(ctx, ns, call, nil, func(tx *Tx, call event.Event) (Decision, error) {
		seq, p, err := tx.permit(ns, token)
		if err != nil {
			return Decision{}, err
		}
		used, err := tx.db.SettledBy(ns, seq)
		switch {
		case err != nil:
			return Decision{}, err
		case used != 0:
			return Decision{}, ledger.Conflict("permit already used")
		case tx.db.Now().After(p.Expires):
			return Decision{}, ledger.Conflict("permit expired")
		case p.Expires.Sub(tx.db.Now()) > p.Life+clockSlack:
			return Decision{}, ledger.Conflict("permit expired: the node's clock has been put back since it was granted")
		case call.Tool != p.Call.Tool || !jsonv.Equal(call.Args, p.Call.Args):
			return Decision{}, ledger.Conflict("permit is for another call")
		}
		p.Call.Time = call.Time
		p.Call.Gate.Afresh = true
		return tx.gate(ns, newPayload(p.Call, conditions{Assume: p.Assume, Settles: seq, Waived: p.Waived}))
	})
}

// permit finds what a token stands for, by way of any approvals that it waited on.
func (v View) permit(ns, token string) (seq int64, _ permitPayload, _ error) {
	number, secret, _ := strings.Cut(token, ".")
	genuine := func(t *permitTerms) bool {
		return t != nil && subtle.ConstantTimeCompare(t.Secret, secretHash(secret)) == 1
	}
	seq, _ = strconv.ParseInt(number, 10, 64)
	for {
		var p permitPayload
		var held eventPayload
		entry, err := v.db.Entry(ns, seq)
		switch {
		case err != nil && !errors.Is(err, ErrNotFound):
			return 0, p, err
		case entry.Kind == ledger.KindPermit && jsonv.Unmarshal(entry.Payload, &p) == nil && genuine(&p.permitTerms):
			return seq, p, nil
		case entry.Kind == ledger.KindDecline:
			return 0, p, ledger.Conflict("permit not approved")
		case entry.Kind != ledger.KindEvent || jsonv.Unmarshal(entry.Payload, &held) != nil || !genuine(held.Permit):
			return 0, p, fmt.Errorf("permit %w", ErrNotFound)
		}
		if seq, err = v.db.SettledBy(ns, seq); err != nil {
			return 0, p, err
		}
		if seq == 0 {
			return 0, p, ledger.Conflict("permit not approved")
		}
	}
}
