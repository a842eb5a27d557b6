package statecore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// A snapshot that an event calls for is owed from the step that records the event,
// and is taken outside it, from the history. So the writer waits for no file, no
// other write can slip in between, and a crash loses none.

// safeguard does what the operator's own rules ask for, once an event is recorded.
func (tx *Tx) safeguard(ns string, seq int64, p *eventPayload) (err error) {
	for _, hit := range slices.Concat(p.Hits, p.Waived) {
		if hit.Snapshot && p.wentAhead() {
			err = cmp.Or(err, tx.owe(ns, tx.firstEvent-1, snapshot.PreAction, seq))
		}
	}
	if i := slices.IndexFunc(p.Hits, func(h hitPayload) bool { return h.Critical }); i >= 0 {
		// The evidence is taken at the head, which is never halfway through a commit.
		err = cmp.Or(err, tx.enterFailSafe(ledger.HitID{Namespace: ns, Seq: seq, Nth: int64(i)}, p), tx.owe(ns, seq, snapshot.Anomaly, seq))
	}
	return err
}

func (tx *Tx) owe(ns string, position int64, trigger snapshot.Trigger, event int64) error {
	tx.owing = ns
	return tx.tx.Exec(`INSERT OR IGNORE INTO owed_snapshots VALUES (?, ?, ?, ?)`, ns, position, string(trigger), event)
}

// awaitsSnapshot reports whether an event may not be told to go ahead yet.
func (v View) awaitsSnapshot(ns string, event int64) (bool, error) {
	return ledger.Get(v.reader, `SELECT 1 FROM owed_snapshots WHERE ns = ? AND event = ? AND cause = ?`, []any{ns, event, string(snapshot.PreAction)}, new(int))
}

type debt struct {
	ns, agent string
	position  int64
	trigger   snapshot.Trigger
}

func (v View) owed(ns string, upTo int64) (debts []debt, _ error) {
	var d debt
	for err := range ledger.Rows(v.reader, `SELECT ns, position, cause, coalesce((SELECT `+writer+` FROM entries WHERE ns = o.ns AND seq = o.event), '')
		FROM owed_snapshots AS o WHERE ?1 IN ('', ns) AND position <= ?2 ORDER BY position`, []any{ns, upTo}, &d.ns, &d.position, &d.trigger, &d.agent) {
		if err != nil {
			return nil, err
		}
		debts = append(debts, d)
	}
	return debts, nil
}

// TakeOwedSnapshots takes those that a crash or a failure has left untaken.
func (s *Store) TakeOwedSnapshots(ctx context.Context) error { return s.payOwed(ctx, "", wholeRun) }

func (s *Store) payOwed(ctx context.Context, ns string, upTo int64) error {
	list := func(v View) ([]debt, error) { return v.owed(ns, upTo) }
	if debts, err := Read(ctx, s, list); len(debts) == 0 {
		return err
	}
	s.keeper.paying.Lock()
	defer s.keeper.paying.Unlock()
	debts, err := Read(ctx, s, list)
	for _, d := range debts {
		position := d.position
		if d.trigger == snapshot.Anomaly {
			position = wholeRun
		}
		_, failed := s.capture(ctx, d.ns, onBehalf(d.agent, d.trigger), position, func(tx *Tx) error {
			return tx.tx.Exec(`DELETE FROM owed_snapshots WHERE ns = ? AND position = ? AND cause = ?`, d.ns, d.position, string(d.trigger))
		})
		err = cmp.Or(err, failed)
	}
	return err
}

// payBeforeAnswering fails if a write went ahead without the snapshot that a rule asked for.
func (s *Store) payBeforeAnswering(ctx context.Context, tx *Tx) error {
	failed := s.payOwed(ctx, tx.owing, wholeRun)
	if failed == nil || tx.stopped {
		return nil
	}
	return fmt.Errorf("this is recorded, but the snapshot that a rule wants before it could not be taken yet: %v", failed) //nolint:errorlint // it was stored, whatever the cause says
}

// onBehalf asks for the whole namespace, as nobody knows what an agent may touch.
func onBehalf(agent string, trigger snapshot.Trigger) snapshot.Request {
	r := snapshot.Request{Agent: agent, Scope: snapshot.OfNamespace, Trigger: trigger}
	if _, _, err := r.Admit(nil); err != nil {
		r.Agent = ""
	}
	return r
}

// SnapshotChanged takes a snapshot of each namespace that has entries since its
// last, unless that or its first entry is younger than rest.
func (s *Store) SnapshotChanged(ctx context.Context, trigger snapshot.Trigger, rest time.Duration) error {
	_, err := s.snapshotEach(ctx, trigger, func(v View, h Head) (bool, string, error) {
		last, err := v.lastSeal(`target = ? AND owner = ''`, h.Namespace)
		if err == nil && last.ID == "" {
			var first int64
			_, err = ledger.Get(v.reader, `SELECT time FROM entries WHERE ns = ? AND seq = 1`, []any{h.Namespace}, &first)
			last.Manifest.Time = time.Unix(0, first)
		}
		return h.Seq > last.Manifest.Position && s.now().Sub(last.Manifest.Time).Abs() >= rest, "", err
	})
	return err
}

// SnapshotViolated takes one of each namespace that has had a violation since its
// last for that reason, and returns how many.
func (s *Store) SnapshotViolated(ctx context.Context) (int, error) {
	if err := s.TakeOwedSnapshots(ctx); err != nil {
		return 0, err
	}
	return s.snapshotEach(ctx, snapshot.Anomaly, func(v View, h Head) (due bool, agent string, _ error) {
		clean, _ := s.keeper.clean.Load(h.Namespace)
		since, _ := clean.(int64)
		if since == h.Seq {
			return false, "", nil
		}
		last, err := v.lastSeal(`target = ? AND owner = '' AND cause = ? AND position > ?`, h.Namespace, string(snapshot.Anomaly), since)
		seq, violationErr := v.lastViolation(h.Namespace, max(since, last.Manifest.Position))
		if err = cmp.Or(err, violationErr); err == nil && seq == 0 {
			s.keeper.clean.Store(h.Namespace, h.Seq)
		} else if err == nil {
			_, err = ledger.Get(v.reader, `SELECT coalesce(`+writer+`, '') FROM entries WHERE ns = ? AND seq = ?`, []any{h.Namespace, seq}, &agent)
		}
		return seq > 0, agent, err
	})
}

func (s *Store) snapshotEach(ctx context.Context, trigger snapshot.Trigger, due func(View, Head) (_ bool, agent string, _ error)) (int, error) {
	debts, err := Read(ctx, s, func(v View) (debts []debt, _ error) {
		all, err := v.Checkpoint("")
		for _, h := range all.Heads {
			if h.Namespace == NodeNamespace {
				continue
			} else if yes, agent, err := due(v, h); err != nil {
				return nil, err
			} else if yes {
				debts = append(debts, debt{ns: h.Namespace, agent: agent})
			}
		}
		return debts, err
	})
	for _, d := range debts {
		if _, failed := s.TakeSnapshot(ctx, d.ns, onBehalf(d.agent, trigger)); ctx.Err() != nil {
			return 0, errors.Join(err, failed)
		} else if failed != nil && err == nil {
			err = fmt.Errorf("namespace %q: %w", d.ns, failed)
		}
	}
	return len(debts), err
}
