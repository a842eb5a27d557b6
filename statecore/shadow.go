package statecore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// A batch of shadow work ends after this many entries, or this much time.
const (
	shadowBatch = 1000
	shadowTurn  = 50 * time.Millisecond
)

// shadowOn is the key in shadow_cursors that is present while any rule is in shadow.
const shadowOn = NodeNamespace

// placeShadowCursors makes shadow rules start from now, not from the beginning.
func (tx *Tx) placeShadowCursors(anyShadow bool) error {
	if !anyShadow {
		return tx.tx.Exec(`DELETE FROM shadow_cursors`)
	}
	return tx.tx.Exec(`INSERT INTO shadow_cursors SELECT ns, seq FROM heads
		WHERE NOT EXISTS (SELECT 1 FROM shadow_cursors WHERE ns = ?)`, shadowOn)
}

// RunShadow takes the shadow rules over the events that the gate has seen since
// it last did, and records what they would have stopped. It runs behind the
// ledger, so however costly the rules are, no agent waits for them.
func (s *Store) RunShadow(ctx context.Context) error {
	for {
		started := time.Now()
		if done, err := s.shadowOnce(ctx); done || err != nil {
			return err
		}
		// The rules may be strangers', and agents have first call on the processor.
		if s.Busy() && !worker.Sleep(ctx, 4*time.Since(started)) {
			return ctx.Err()
		}
	}
}

func (s *Store) shadowOnce(ctx context.Context) (done bool, _ error) {
	s.shadowing.Lock()
	defer s.shadowing.Unlock()
	batch, err := Read(ctx, s, func(v View) (shadowed, error) { return v.judgeInShadow(ctx) })
	if err == nil && batch.ns != "" {
		err = s.Update(ctx, batch.save)
	}
	if err != nil || batch.ns == "" && !batch.active {
		s.shadowTrails = newTrailCache()
	}
	return batch.ns == "" || batch.last && len(batch.found) == 0, err
}

// shadowed is one batch of one namespace, or has no ns if there was nothing to do.
type shadowed struct {
	active bool
	ns     string
	upTo   int64
	// last is set if it has reached the head of the only namespace that was behind.
	last  bool
	found []*shadowPayload
}

func (b shadowed) save(tx *Tx) error {
	for _, p := range b.found {
		if _, err := tx.append(b.ns, kindShadow, p); err != nil {
			return err
		}
	}
	return tx.tx.Exec(`REPLACE INTO shadow_cursors SELECT ?, ? WHERE EXISTS (SELECT 1 FROM shadow_cursors WHERE ns = ?)`, b.ns, b.upTo, shadowOn)
}

func (v View) judgeInShadow(ctx context.Context) (b shadowed, err error) {
	b.active, err = ledger.Get(v.reader, `SELECT 1 FROM shadow_cursors WHERE ns = ?`, []any{shadowOn}, new(int))
	if !b.active {
		return b, err
	}
	var head, namespaces int64
	behind, err := ledger.Get(v.reader, `SELECT ns, coalesce(c.seq, 0) AS done, heads.seq, count(*) OVER () FROM heads LEFT JOIN shadow_cursors AS c USING (ns)
		WHERE heads.seq > done AND ns != ? ORDER BY heads.seq - done DESC`, []any{NodeNamespace}, &b.ns, &b.upTo, &head, &namespaces)
	if !behind {
		return b, err
	}
	book, err := v.sharedRuleBook()
	if err != nil {
		return b, err
	}
	var kind string
	var payload []byte
	started := time.Now()
	for err := range ledger.Rows(v.reader, `SELECT seq, kind, payload FROM entries WHERE ns = ? AND seq > ? ORDER BY seq LIMIT ?`,
		[]any{b.ns, b.upTo, shadowBatch}, &b.upTo, &kind, &payload) {
		if err = cmp.Or(err, ctx.Err()); err == nil && kind == kindEvent && payload != nil {
			err = v.judgeOneInShadow(&b, book, payload)
		}
		if err != nil {
			return b, err
		} else if time.Since(started) > shadowTurn {
			break
		}
	}
	b.last = b.upTo == head && namespaces == 1
	if kind == "" {
		return b, fmt.Errorf("the latest entries of namespace %q are missing; run thymus verify", b.ns)
	}
	return b, nil
}

func (v View) judgeOneInShadow(b *shadowed, book *ruleBook, payload []byte) error {
	var p eventPayload
	if err := decode(b.ns, b.upTo, payload, &p); err != nil {
		return err
	}
	sent, d := p.decided(b.upTo)
	set, trails := setFor(book.shadow, b.ns), v.store.shadowTrails
	judged := sent.Gate.Live && !sent.Gate.Stopped && set.InScope(sent.Op, sent.Subject())
	if !judged && !trails.runs.Contains(runID{b.ns, sent.Run}) {
		return nil
	}
	run, err := trails.get(v, b.ns, sent.Run, b.upTo)
	if err != nil {
		return err
	}
	if judged {
		if hits := set.Judge(d.Event, &run.Trail, world{v, b.ns}).Hits; len(hits) > 0 {
			b.found = append(b.found, &shadowPayload{Event: b.upTo, Run: sent.Run, Hits: hitPayloads(hits)})
		}
	}
	trails.record(run, sent, d, len(payload))
	return nil
}

// sharedRuleBook is the rule book for RunShadow, read again only if it has changed.
func (v View) sharedRuleBook() (_ *ruleBook, err error) {
	var latest int64
	for _, version := range []func(reader) (int64, error){ruleTable.Version, behindTable.Version, tuningTable.Version, aliasTable.Version, suspension.Version} {
		seq, err := version(v)
		if err != nil {
			return nil, err
		}
		latest = max(latest, seq)
	}
	s := v.store
	if s.shadowBook == nil || s.shadowBookAt != latest {
		s.shadowBook, err = v.bookOf(s.shadowBook, &s.shadowCompiler, ruleTable, behindTable)
		s.shadowBookAt = latest
	}
	return s.shadowBook, err
}
