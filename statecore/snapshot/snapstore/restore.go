package snapstore

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// A restorePayload follows the writes that took a namespace back to a snapshot.
type restorePayload struct {
	Snapshot string `json:"snapshot"`
	// From is the first of those writes.
	From int64 `json:"from"`
}

func (p *restorePayload) Rows(int64) []ledger.Row {
	return []ledger.Row{ledger.Restores.Row(p.Snapshot)}
}

// Restore hashes a snapshot again, and then takes its namespace or its agent's
// objects back to it in one atomic step, by appending to the ledger. Rules do not
// judge those writes. If nothing differs, nothing is written.
func (s *Store) Restore(ctx context.Context, id string, dryRun bool, mirrors ...snapshot.Mirror) (snapshot.Restored, error) {
	o, err := s.open(ctx, id, mirrors)
	if err != nil {
		return snapshot.Restored{}, err
	}
	var p *plan
	var before int64
	if dryRun {
		p, err = read(ctx, s, o.planFromPresent)
	} else {
		err = s.host.Update(ctx, func(tx Tx) (err error) {
			if p, err = o.planFromPresent(Reader{tx.Writer().Reader}); err != nil || len(p.steps)+len(p.handovers) == 0 {
				return err
			}
			before, err = p.apply(tx, o.seal)
			return err
		})
	}
	if err != nil {
		return snapshot.Restored{}, err
	}
	ns := o.Manifest.Namespace
	done := snapshot.Restored{Snapshot: o.ID, Namespace: ns, DryRun: dryRun, Difference: p.describe()}
	// The restore stands even if this fails. The snapshot of what it replaced is then still pending.
	if before > 0 && s.TakePending(ctx, ns, before) == nil {
		undo, _ := read(ctx, s, func(r Reader) (seal, error) { return r.sealAt(r.db.LastSeal(ns, "", before)) })
		done.Undo = undo.ID
	}
	return done, nil
}

// apply writes a plan, and returns the position before it.
func (p *plan) apply(tx Tx, to seal) (before int64, _ error) {
	w, ns := tx.Writer(), to.Manifest.Namespace
	first, err := w.NextSeq(ns)
	if err != nil {
		return 0, err
	}
	for _, s := range p.steps {
		if err := s.apply(tx, ns); err != nil {
			return 0, err
		}
	}
	for _, h := range p.handovers {
		if _, err := w.Append(ns, ledger.KindHandover, &h); err != nil {
			return 0, err
		}
	}
	if _, err := w.Append(ns, ledger.KindRestore, &restorePayload{Snapshot: to.ID, From: first}); err != nil {
		return 0, err
	}
	return first - 1, w.QueueSnapshot(ledger.PendingSnapshot{Namespace: ns, Position: first - 1, Trigger: snapshot.PreAction})
}

func (s step) apply(tx Tx, ns string) error {
	if s.to == nil {
		return tx.Restore(ns, event.Event{Op: event.Delete, ID: s.id}, ledger.Meta{})
	}
	var c content
	if err := jsonv.Unmarshal(s.to.Content, &c); err != nil {
		return err
	}
	now := tx.Writer().Now()
	meta := ledger.Meta{Parents: c.Parents, Cause: c.Cause}
	if s.to.Expires != 0 {
		left := max(s.to.Expires-ledger.Nanos(now), 0)
		meta.TTL = new(uint64((left-1)/int64(time.Second) + 1)) // rounded up
	}
	return tx.Restore(ns, event.Event{Op: event.Put, ID: s.id, Type: c.Type, Body: c.Body, Tags: c.Tags, Agent: c.Agent, Time: now}, meta)
}
