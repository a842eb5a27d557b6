package statecore

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/oklog/ulid/v2"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Limits on a commit.
const (
	maxWrites  = 1000
	maxKey     = 1024     // bytes in an idempotency key, a lease's key or its owner
	maxMeta    = 64 << 10 // bytes of parents and cause
	keyIsKnown = 10 * time.Minute
)

// ErrConflict is wrapped by the error of a write that a lease, an idempotency
// key or a permit rules out.
var ErrConflict = errors.New("conflict")

func conflict(why string) error { return fmt.Errorf("%w: %s", ErrConflict, why) }

// A Write is a put or a delete. A put with no ID gets a ULID, and a delete with
// no Type is of whichever object has the ID.
type Write struct {
	Event event.Event
	Meta
}

// Terms are the conditions of a commit, checked in the same atomic step.
type Terms struct {
	Assume []Assumption
	Fence  *Fence
	// IdempotencyKey makes a repeat of the commit, within ten minutes, get the
	// first answer and write nothing.
	IdempotencyKey string
}

// A Refusal is the error of a commit that the gate stopped. It is in the ledger.
type Refusal struct{ Decision }

func (r *Refusal) Error() string { return fmt.Sprintf("%s: %s", r.Action, r.Message) }

// Commit puts writes through the gate in order, each seeing those before it.
// Either all take effect, or none does and the error says why.
func (s *Store) Commit(ctx context.Context, ns string, t Terms, writes ...Write) ([]Decision, error) {
	group, err := newGroup(ns, t, writes)
	if err != nil {
		return nil, err
	}
	rulings, err := write(ctx, s, func(tx *Tx) ([]Decision, error) { return tx.commit(ns, t, group) })
	// A write that is stopped after others must be recorded once they are undone.
	if late, ok := errors.AsType[*lateRefusal](err); ok {
		rulings, err = write(context.WithoutCancel(ctx), s, func(tx *Tx) ([]Decision, error) {
			r, err := tx.record(ns, &late.payload, late.Decision)
			return []Decision{r}, err
		})
	}
	if err != nil {
		return nil, err
	} else if rulings[0].Action.Stops() {
		return nil, &Refusal{rulings[0]}
	}
	return rulings, nil
}

type lateRefusal struct {
	Refusal
	payload eventPayload
}

func newGroup(ns string, t Terms, writes []Write) ([]eventPayload, error) {
	if len(writes) == 0 || len(writes) > maxWrites || len(t.IdempotencyKey) > maxKey || !plainText(t.IdempotencyKey) {
		return nil, fmt.Errorf("%w: a commit has 1 to %d writes, and a key that is text of at most %d bytes", ErrInvalid, maxWrites, maxKey)
	}
	group, request := make([]eventPayload, len(writes)), []byte(nil)
	for i, w := range writes {
		e, err := w.admissible(ns)
		if err != nil {
			return nil, err
		}
		group[i] = eventPayload{Sent: e, Meta: w.Meta, Fence: t.Fence, inGroup: len(writes) > 1}
		if t.IdempotencyKey != "" {
			// The request as it was given: ids that were made up for it would differ each time.
			e.ID = w.Event.ID
			asked, _ := jsonv.From([]any{e, w.Meta}) // both were just encoded
			request = jsonv.Append(request, asked)
		}
	}
	group[0].Assume = t.Assume
	if t.IdempotencyKey != "" {
		sum := blake3.Sum256(request)
		digest := hex.EncodeToString(sum[:16])
		for i := range group {
			group[i].Key, group[i].Request = t.IdempotencyKey, digest
		}
	}
	return group, nil
}

func (w Write) admissible(ns string) (event.Event, error) {
	e := w.Event
	var meta []byte
	if w.Parents != nil || w.Cause != nil {
		meta, _ = jsonv.Marshal(w.Meta) // it is made of strings
	}
	switch {
	case len(meta) > maxMeta:
		return e, fmt.Errorf("%w: parents and cause are larger than the limit of %d KiB", ErrInvalid, maxMeta>>10)
	case e.Op == event.Put && e.ID == "":
		e.ID = ulid.Make().String()
	case e.Op == event.Delete:
		e.Type = cmp.Or(e.Type, "?") // commit looks it up
		e, err := admissible(ns, e)
		e.Type = w.Event.Type
		return e, err
	case e.Op != event.Put:
		return e, fmt.Errorf("%w: a write is a put or a delete, not %.40q", ErrInvalid, e.Op)
	}
	return admissible(ns, e)
}

func (tx *Tx) commit(ns string, t Terms, group []eventPayload) (rulings []Decision, err error) {
	if err := tx.checkFence(ns, t.Fence); err != nil {
		return nil, err
	}
	if rulings, err = tx.firstAnswer(ns, group); rulings != nil || err != nil {
		return rulings, err
	}
	for i := range group {
		p := &group[i]
		if err := tx.findType(ns, p); err != nil {
			return nil, err
		}
		unplaced := *p
		r, err := tx.judge(ns, p)
		if err == nil && r.Action.Stops() && i > 0 {
			return nil, &lateRefusal{Refusal{r}, unplaced}
		} else if err == nil {
			r, err = tx.record(ns, p, r)
		}
		rulings = append(rulings, r)
		if err != nil || r.Action.Stops() {
			return rulings, err
		}
	}
	return rulings, nil
}

// findType checks that a delete's object is there, and completes its type.
func (tx *Tx) findType(ns string, p *eventPayload) error {
	if p.Sent.Op != event.Delete {
		return nil
	}
	o, err := tx.Object(ns, p.Sent.ID)
	if err == nil && p.Sent.Type != "" && p.Sent.Type != o.Type {
		return errNoObject
	}
	p.Sent.Type = o.Type
	return err
}

// firstAnswer returns the rulings of an earlier commit under the same key, or nil.
func (tx *Tx) firstAnswer(ns string, group []eventPayload) ([]Decision, error) {
	if group[0].Key == "" {
		return nil, nil
	}
	var last, written int64
	var request string
	found, err := ledger.Get(tx.reader, `SELECT seq, request, time FROM idempotency CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND key = ? ORDER BY idempotency.seq DESC LIMIT 1`, []any{ns, group[0].Key}, &last, &request, &written)
	if !found || tx.store.now().Sub(time.Unix(0, written)) > keyIsKnown {
		return nil, err
	} else if request != group[0].Request {
		return nil, conflict("idempotency body mismatch")
	}
	tx.owing = ns // the first try may have failed for want of its snapshot
	// The entries of one commit follow each other.
	rulings := make([]Decision, len(group))
	for i := range rulings {
		if rulings[i], err = tx.Decision(ns, last-int64(len(group)-1-i)); err != nil {
			return nil, err
		}
	}
	return rulings, nil
}

// Restore writes versions that another store has accepted already. They are not
// judged, and keep their times.
func (tx *Tx) Restore(ns string, writes ...Write) error {
	for _, w := range writes {
		e, err := w.admissible(ns)
		if err == nil && e.Type == "" {
			// The object may have expired since, and its delete is still history.
			_, err = ledger.Get(tx.reader, `SELECT type FROM current WHERE ns = ? AND id = ?`, []any{ns, e.ID}, &e.Type)
		}
		if err == nil && e.Type != "" {
			_, err = tx.record(ns, &eventPayload{Sent: e, Meta: w.Meta}, Decision{Decision: rules.Decision{Action: rules.Allow}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
