package snapstore

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/internal/vault"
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

// A step takes one object from one state to another. It is absent where that is nil.
type step struct {
	id       string
	from, to *vault.Record
}

type plan struct {
	snapshot.Difference
	steps     []step
	handovers []handoverPayload
}

func newPlan() *plan {
	return &plan{Difference: snapshot.Difference{Objects: []snapshot.Change{}, Handovers: []string{}}}
}

func (p *plan) add(id string, from, to *vault.Record) {
	if !sameObject(from, to) {
		p.steps = append(p.steps, step{id, from, to})
	}
}

// sameObject allows for a restored TTL, which is in whole seconds.
func sameObject(a, b *vault.Record) bool {
	if a == nil || b == nil {
		return a == b
	}
	return bytes.Equal(a.Content, b.Content) && time.Duration(a.Expires-b.Expires).Abs() <= time.Second
}

func (p *plan) sort() {
	slices.SortFunc(p.steps, func(a, b step) int { return cmp.Compare(a.id, b.id) })
}

func (p *plan) describe() snapshot.Difference {
	decoder := func(r *vault.Record) func() any {
		if r == nil {
			return nil
		}
		return func() any { return shown(r) }
	}
	for _, s := range p.steps {
		p.Add(s.id, decoder(s.from), decoder(s.to))
	}
	return p.Difference
}

// standing returns by id the records that are neither erased nor expired, and counts the others.
func (p *plan) standing(records []vault.Record, erased func(int64) bool, now time.Time) map[string]*vault.Record {
	byID := map[string]*vault.Record{}
	for i := range records {
		r := &records[i]
		switch {
		case r.Erased() || erased(r.Seq):
			p.Erased++
		case expired(r, now):
			p.Expired++
		default:
			byID[r.ID] = r
		}
	}
	return byID
}

// Compare returns what takes one snapshot to another or, with no second one, to the present.
func (s *Store) Compare(ctx context.Context, from, to string, mirrors ...snapshot.Mirror) (none snapshot.Difference, _ error) {
	a, err := s.open(ctx, from, mirrors)
	if err != nil {
		return none, err
	}
	if to == "" {
		back, err := read(ctx, s, a.planFromPresent)
		if err != nil {
			return none, err
		}
		for i, s := range back.steps {
			back.steps[i] = step{s.id, s.to, s.from}
		}
		return back.describe(), nil
	}
	b, err := s.open(ctx, to, mirrors)
	if err != nil {
		return none, err
	}
	p := newPlan()
	before := p.standing(a.records, noneErased, time.Time{})
	after := p.standing(b.records, noneErased, time.Time{})
	for id, record := range before {
		p.add(id, record, after[id])
		delete(after, id)
	}
	for id, record := range after {
		p.add(id, nil, record)
	}
	p.sort()
	if !bytes.Equal(a.handed, b.handed) {
		p.Handovers = append(p.Handovers, cmp.Or(b.Manifest.Agent, a.Manifest.Agent))
	}
	return p.describe(), nil
}

// planFromPresent leads back to the snapshot. It reads only the objects that have been written since.
func (o *opened) planFromPresent(r Reader) (*plan, error) {
	ns, owner := o.Manifest.Namespace, ownerOf(&o.Manifest)
	// An erasure may have come after the snapshot was read.
	erased, err := r.erasedIn(ns)
	if err != nil {
		return nil, err
	}
	p := newPlan()
	wanted := p.standing(o.records, erased, r.db.Now())
	for now, err := range r.objectsAt(ns, owner, ledger.End) {
		if err != nil {
			return nil, err
		}
		then := wanted[now.ID]
		switch {
		case then != nil && then.Seq == now.Seq:
			delete(wanted, now.ID)
		case then == nil && owner != "":
			// What the agent has taken over from another goes back to what it was.
			if wanted[now.ID], err = r.recordBefore(ns, now.ID, o.Manifest.Position+1); err != nil {
				return nil, err
			}
		case then == nil:
			wanted[now.ID] = nil // it is to be deleted
		}
	}
	for id, to := range wanted {
		from, err := r.recordBefore(ns, id, ledger.End)
		if err != nil {
			return nil, err
		}
		p.add(id, from, to)
	}
	p.sort()
	return p, o.planHandovers(r, p)
}

// planHandovers takes hand-overs back too, or an agent would resume with what it knew after the snapshot.
func (o *opened) planHandovers(r Reader, p *plan) error {
	m := &o.Manifest
	present, err := r.db.Handovers(m.Namespace, ownerOf(m))
	if err != nil {
		return err
	}
	for _, now := range present {
		upTo := m.Position
		if own := o.handover; own != nil && own.Agent == now.Agent && own.Holder == now.Holder {
			upTo = o.Handover
		}
		then, err := r.lastHandover(m.Namespace, now.Agent, now.Holder, upTo)
		if err != nil {
			return err
		}
		if then.Root != now.Root {
			p.handovers = append(p.handovers, then)
			p.Handovers = append(p.Handovers, now.Agent)
		}
	}
	return nil
}
