package statecore

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/oklog/ulid/v2"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

const (
	maxWrites  = 1000
	maxKey     = 1024     // bytes in an idempotency key, a lease's key or its owner
	maxMeta    = 64 << 10 // bytes of parents and cause
	keyIsKnown = 10 * time.Minute
)

// plainText reports whether s reads back the same from JSON and from the database.
func plainText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

// A Write is a put or a delete. A put with no ID gets a ULID, and a delete with
// no Type is of whichever object has the ID.
type Write struct {
	Event event.Event
	ledger.Meta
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
	// For small writes, judging beforehand costs more than it takes off the writer.
	size := 0
	for _, p := range group {
		size += footprint(&p.Sent)
	}
	for _, p := range group {
		if large := size >= largeEvent; large || p.Sent.Run != "" {
			a := arrival{Event: p.Sent}
			s.goAhead(ctx, ns, &a, large)()
			p.rehearsal = a.rehearsal
		}
	}
	decisions, err := writeAndWait(ctx, s, func(tx *Tx) ([]Decision, error) { return tx.commit(ns, t, group) })
	// A write that is stopped after others must be recorded once they are undone.
	if late, ok := errors.AsType[*lateRefusal](err); ok {
		decisions, err = writeAndWait(context.WithoutCancel(ctx), s, func(tx *Tx) ([]Decision, error) {
			d, err := tx.record(ns, &late.payload, late.Decision)
			return []Decision{d}, err
		})
	}
	if err != nil {
		return nil, err
	}
	if decisions[0].Action.Stops() {
		return nil, &Refusal{decisions[0]}
	}
	return decisions, nil
}

type lateRefusal struct {
	Refusal
	payload eventPayload
}

func newGroup(ns string, t Terms, writes []Write) ([]*eventPayload, error) {
	if len(writes) == 0 || len(writes) > maxWrites || len(t.IdempotencyKey) > maxKey || !plainText(t.IdempotencyKey) {
		return nil, ledger.Invalid("a commit has 1 to %d writes, and a key that is text of at most %d bytes", maxWrites, maxKey)
	}
	group := make([]*eventPayload, len(writes))
	var request []byte
	for i, w := range writes {
		e, err := w.admissible(ns)
		if err != nil {
			return nil, err
		}
		group[i] = newPayload(e, conditions{Fence: t.Fence, inGroup: len(writes) > 1})
		group[i].Meta = w.Meta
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
		for _, p := range group {
			p.Key, p.Request = t.IdempotencyKey, hex.EncodeToString(sum[:16])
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
		return e, ledger.Invalid("parents and cause are larger than the limit of %d KiB", maxMeta>>10)
	case e.Op == event.Put && e.ID == "":
		e.ID = ulid.Make().String()
	case e.Op == event.Delete:
		e.Type = cmp.Or(e.Type, "?") // commit looks it up
		e, err := admissible(ns, e)
		e.Type = w.Event.Type
		return e, err
	case e.Op != event.Put:
		return e, ledger.Invalid("a write is a put or a delete, not %.40q", e.Op)
	}
	return admissible(ns, e)
}

func (tx *Tx) commit(ns string, t Terms, group []*eventPayload) ([]Decision, error) {
	if err := tx.checkFence(ns, t.Fence); err != nil {
		return nil, err
	}
	decisions, err := tx.earlierDecisions(ns, group)
	if err != nil || decisions != nil {
		return decisions, err
	}
	for i, p := range group {
		if err := tx.findType(ns, p); err != nil {
			return nil, err
		}
		unplaced := *p
		tx.rehearsal = p.rehearsal
		d, err := tx.judge(ns, p)
		if err != nil {
			return nil, err
		}
		if d.Action.Stops() && i > 0 {
			return nil, &lateRefusal{Refusal{d}, unplaced}
		}
		if d, err = tx.record(ns, p, d); err != nil {
			return nil, err
		}
		decisions = append(decisions, d)
		if d.Action.Stops() {
			break
		}
	}
	return decisions, nil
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

// earlierDecisions returns those of an earlier commit under the same key, or nil.
func (tx *Tx) earlierDecisions(ns string, group []*eventPayload) ([]Decision, error) {
	if group[0].Key == "" {
		return nil, nil
	}
	last, err := tx.db.LastKeyUse(ns, group[0].Key)
	if err != nil || last.Seq == 0 || tx.db.Now().Sub(last.Time) > keyIsKnown {
		return nil, err
	}
	if last.Request != group[0].Request {
		return nil, ledger.Conflict("idempotency body mismatch")
	}
	tx.snapshotDue = ns // the first try may have failed for want of its snapshot
	// The entries of one commit follow each other.
	first := last.Seq - int64(len(group)) + 1
	decisions := make([]Decision, len(group))
	for i := range decisions {
		if decisions[i], err = tx.Decision(ns, first+int64(i)); err != nil {
			return nil, err
		}
	}
	return decisions, nil
}

// Restore writes versions that another store has accepted already. They are not
// judged, and keep their times.
func (tx *Tx) Restore(ns string, writes ...Write) error {
	for _, w := range writes {
		e, err := w.admissible(ns)
		if err != nil {
			return err
		}
		if e.Type == "" {
			// The object may have expired since, and its delete is still history.
			standing, err := tx.db.Standing(ns, e.ID)
			if err != nil {
				return err
			}
			if standing.Seq == 0 {
				continue
			}
			e.Type = standing.Type
		}
		if _, err := tx.record(ns, &eventPayload{Event: ledger.Event{Sent: e, Meta: w.Meta}}, allowed); err != nil {
			return err
		}
	}
	return nil
}
