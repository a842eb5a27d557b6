package statecore

import (
	"context"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A batch of shadow work ends after this many entries, or this much time.
const (
	shadowBatch = 1000
	shadowTurn  = 50 * time.Millisecond
)

// RunShadow takes the shadow rules over the events that the gate has seen since
// it last did, and records what they would have stopped. It runs behind the
// ledger, so however costly the rules are, no agent waits for them.
func (s *Store) RunShadow(ctx context.Context) error { return s.catchUp(ctx, s.shadowOnce) }

// catchUp repeats a step of the work behind the ledger while that has more to do.
func (s *Store) catchUp(ctx context.Context, step func(context.Context) (more bool, _ error)) error {
	for {
		started := time.Now()
		if more, err := step(ctx); err != nil || !more {
			return err
		}
		// The rules may be strangers', and agents have first call on the processor.
		if s.Busy() && !worker.Sleep(ctx, 4*time.Since(started)) {
			return ctx.Err()
		}
	}
}

func (s *Store) shadowOnce(ctx context.Context) (more bool, _ error) {
	s.shadowing.Lock()
	defer s.shadowing.Unlock()
	b := new(shadowed)
	err := s.View(ctx, func(v View) error { return b.judge(ctx, v) })
	if err == nil && b.Namespace != "" {
		err = s.Update(ctx, b.save)
	}
	if err != nil || !b.active {
		s.shadowTrails.removeAll()
	}
	// What it has found is appended, and so is more to read.
	return b.Others || b.Done < b.Head || len(b.found) > 0, err
}

// shadowed is one batch of one namespace, or has none if there was nothing to do.
type shadowed struct {
	ledger.ShadowCursor
	active bool
	found  []*shadowPayload
}

func (b *shadowed) save(tx *Tx) error {
	for _, p := range b.found {
		if err := tx.append(b.Namespace, ledger.KindShadow, p); err != nil {
			return err
		}
	}
	return tx.w.SaveShadowCursor(b.ShadowCursor)
}

func (b *shadowed) judge(ctx context.Context, v View) (err error) {
	if b.active, err = v.db.Shadowing(); !b.active {
		return err
	}
	if b.ShadowCursor, err = v.db.FurthestBehind(); b.Namespace == "" {
		return err
	}
	book, err := v.sharedRuleBook()
	if err != nil {
		return err
	}
	from, started := b.Done, time.Now()
	for entry, err := range v.db.Entries(b.Namespace, from) {
		if err != nil {
			return err
		}
		if entry.Kind == ledger.KindEvent && entry.Payload != nil {
			if err := b.judgeOne(v, setFor(book.shadow, b.Namespace), &entry); err != nil {
				return err
			}
		}
		b.Done = entry.Seq
		if b.Done-from >= shadowBatch || time.Since(started) > shadowTurn || ctx.Err() != nil {
			break
		}
	}
	if b.Done == from {
		return fmt.Errorf("the latest entries of namespace %q are missing; run thymus verify", b.Namespace)
	}
	return ctx.Err()
}

func (b *shadowed) judgeOne(v View, set *rules.Set, entry *chain.Entry) error {
	var stored ledger.Event
	if err := ledger.Decode(entry, &stored); err != nil {
		return err
	}
	e, trails := stored.Happened(), v.store.shadowTrails
	judged := stored.WentAhead() && set.InScope(e.Op, e.Subject())
	id := ledger.RunID{Namespace: b.Namespace, Name: e.Run}
	if _, followed := trails.find(id); !judged && !followed {
		return nil
	}
	run, err := trails.get(v.db, id, entry.Seq)
	if err != nil {
		return err
	}
	if judged {
		if hits := set.Judge(e, v.lookBack(b.Namespace, run, nil).Trail, world{v, b.Namespace}).Hits; len(hits) > 0 {
			b.found = append(b.found, &shadowPayload{Event: entry.Seq, Run: e.Run, Hits: storedHits(hits)})
		}
	}
	trails.record(run, &stored)
	return nil
}

// sharedRuleBook is the rule book for shadow rules and monitors, read again only if it has changed.
func (v View) sharedRuleBook() (_ *ruleBook, err error) {
	var latest int64
	for _, name := range []string{string(ruleTable), string(shadowTable), string(tuningTable), string(aliasTable), string(suspension)} {
		seq, err := v.db.TableVersion(name)
		if err != nil {
			return nil, err
		}
		latest = max(latest, seq)
	}
	s := v.store
	if s.shadowBook == nil || s.shadowBookAt != latest {
		s.shadowBook, err = v.bookOf(s.shadowBook, &s.shadowCompiler, ruleTables...)
		s.shadowBookAt = latest
	}
	return s.shadowBook, err
}
