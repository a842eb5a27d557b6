package snapstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// A snapshot that an event calls for is queued in the step that records the event,
// and is taken outside it, from the history. So the writer waits for no file, no
// other write can slip in between, and a crash loses none.

// TakePending takes the queued snapshots up to a position, in one namespace or in all if ns is empty.
// One that fails does not hold up the others.
func (s *Store) TakePending(ctx context.Context, ns string, upTo int64) error {
	list := func(r ledger.Reader) ([]ledger.PendingSnapshot, error) { return r.PendingSnapshots(ns, upTo) }
	if pending, err := ledger.Read(ctx, s.db, list); len(pending) == 0 {
		return err
	}
	s.takingPending.Lock()
	defer s.takingPending.Unlock()
	pending, firstErr := ledger.Read(ctx, s.db, list)
	for _, p := range pending {
		if err := s.takePending(ctx, p); firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

func (s *Store) takePending(ctx context.Context, p ledger.PendingSnapshot) error {
	agent, err := read(ctx, s, func(r Reader) (string, error) { return r.db.AgentOf(p.Namespace, p.Event) })
	if err != nil {
		return err
	}
	position := p.Position
	if p.Trigger == snapshot.Anomaly {
		position = ledger.End // the evidence is taken at the head, which is never halfway through a commit
	}
	_, err = s.capture(ctx, p.Namespace, onBehalf(agent, p.Trigger), position, func(w ledger.Writer) error { return w.DequeueSnapshot(p) })
	return err
}

// onBehalf asks for the whole namespace, as nobody knows what an agent may touch.
func onBehalf(agent string, trigger snapshot.Trigger) snapshot.Request {
	r := snapshot.Request{Agent: agent, Scope: snapshot.OfNamespace, Trigger: trigger}
	if _, _, err := r.Admit(nil); err != nil {
		r.Agent = ""
	}
	return r
}

// TakeChanged takes a snapshot of each namespace that has entries since its
// last, unless that or its first entry is younger than rest.
func (s *Store) TakeChanged(ctx context.Context, trigger snapshot.Trigger, rest time.Duration) error {
	_, err := s.takeEach(ctx, trigger, func(r Reader, h ledger.Head) (due bool, agent string, _ error) {
		last, err := r.sealAt(r.db.LastSeal(h.Namespace, "", ledger.End))
		if err != nil {
			return false, "", err
		}
		since := ledger.Stamp{Time: last.Manifest.Time}
		if last.ID == "" {
			since, err = r.db.Stamp(h.Namespace, 1)
		}
		return h.Seq > last.Manifest.Position && r.db.Now().Sub(since.Time).Abs() >= rest, "", err
	})
	return err
}

// TakeViolated takes one of each namespace that has had a violation since its
// last for that reason, and returns how many.
func (s *Store) TakeViolated(ctx context.Context) (int, error) {
	if err := s.TakePending(ctx, "", ledger.End); err != nil {
		return 0, err
	}
	return s.takeEach(ctx, snapshot.Anomaly, s.violated)
}

func (s *Store) violated(r Reader, h ledger.Head) (due bool, agent string, _ error) {
	clean, _ := s.clean.Load(h.Namespace)
	since, _ := clean.(int64)
	if since == h.Seq {
		return false, "", nil
	}
	last, err := r.sealAt(r.db.LastAnomalySeal(h.Namespace, since))
	if err != nil {
		return false, "", err
	}
	seq, err := r.db.LastViolation(h.Namespace, max(since, last.Manifest.Position))
	if err != nil {
		return false, "", err
	}
	if seq == 0 {
		s.clean.Store(h.Namespace, h.Seq)
		return false, "", nil
	}
	agent, err = r.db.AgentOf(h.Namespace, seq)
	return true, agent, err
}

// A dueCheck says whether a namespace needs a snapshot, and on which agent's behalf.
type dueCheck func(Reader, ledger.Head) (due bool, agent string, _ error)

// takeEach goes on past a namespace that fails, and returns the first error.
func (s *Store) takeEach(ctx context.Context, trigger snapshot.Trigger, check dueCheck) (int, error) {
	agents, firstErr := read(ctx, s, check.all)
	for _, ns := range jsonv.Keys(agents) {
		_, err := s.Take(ctx, ns, onBehalf(agents[ns], trigger))
		if ctx.Err() != nil {
			return 0, errors.Join(firstErr, err)
		}
		if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("namespace %q: %w", ns, err)
		}
	}
	return len(agents), firstErr
}

// all returns the agent for each namespace that is due.
func (check dueCheck) all(r Reader) (map[string]string, error) {
	heads, err := r.db.Heads("")
	agents := map[string]string{}
	for _, h := range heads {
		if h.Namespace == ledger.NodeNamespace {
			continue
		}
		due, agent, err := check(r, h)
		if err != nil {
			return nil, err
		}
		if due {
			agents[h.Namespace] = agent
		}
	}
	return agents, err
}
