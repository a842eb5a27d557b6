package statecore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/internal/vault"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// An opened snapshot has been read, and has matched its hashes.
type opened struct {
	seal
	records []vault.Record
	// handover is nil if there was none, or it has been erased.
	handover *handoverPayload
	handed   []byte
}

// open reads a snapshot. Parts that are merely missing may come from a mirror. One
// that was changed is healed if it can be, but is an error all the same: somebody should look.
func (s *Store) open(ctx context.Context, id string, mirrors []snapshot.Mirror) (o opened, _ error) {
	s.keeper.parts.RLock()
	defer s.keeper.parts.RUnlock()
	reader := s.reader(nil, mirrors)
	err := s.View(ctx, func(v View) (err error) {
		if o.seal, err = v.seal(id); err != nil {
			return err
		}
		if o.handover, reader.Damaged, err = v.checkSeal(o.seal); err == nil {
			reader.Erased, err = v.erasedIn(o.Manifest.Namespace)
		}
		return err
	})
	if err == nil && len(reader.Damaged) == 0 {
		o.records, err = reader.Records(ctx, o.Manifest.Root)
		if err == nil && o.handover != nil {
			o.handed, err = reader.Bytes(ctx, o.handover.Root)
		}
	}
	if len(reader.Damaged) == 0 && !slices.ContainsFunc(reader.Healed, func(d snapshot.Damage) bool { return d.Reason != vault.Missing }) {
		return o, err
	}
	remedy := "find out why, then try again"
	if len(reader.Damaged) > 0 {
		remedy = "heal it from a mirror with thymus snapshot verify, or choose another"
	}
	return o, errors.Join(fmt.Errorf("%w: %s: %s; nothing was changed; %s", snapshot.ErrDamaged, short(o.ID), describeDamage(reader.Healed, reader.Damaged), remedy),
		s.reportDamage(ctx, "security", "snapshot "+short(o.ID)+" was refused", reader.Healed, reader.Damaged))
}

// OpenSnapshot checks a snapshot, and returns what it holds.
func (s *Store) OpenSnapshot(ctx context.Context, id string, mirrors ...snapshot.Mirror) (c snapshot.Contents, _ error) {
	o, err := s.open(ctx, id, mirrors)
	if err != nil {
		return c, err
	}
	c.Info, c.Held = o.info(o.seq), []map[string]any{}
	for _, r := range o.records {
		if r.Erased() {
			c.Erased++
			continue
		}
		object := shown(&r)().(map[string]any)
		object["id"], object["commit_seq"] = r.ID, r.Seq
		c.Held = append(c.Held, object)
	}
	if o.handed != nil {
		err = jsonv.Unmarshal(o.handed, &c.Handed)
	}
	return c, err
}

// shown returns a way to decode a record for a person, or nil if there is no record.
func shown(r *vault.Record) func() any {
	if r == nil {
		return nil
	}
	return func() any {
		object := map[string]any{}
		_ = jsonv.Unmarshal(r.Content, &object) // it matched its hash
		if r.Expires != 0 {
			object["expires_at"] = time.Unix(0, r.Expires).UTC().Format(time.RFC3339)
		}
		return object
	}
}

// sameObject allows for a restored TTL, which is in whole seconds.
func sameObject(a, b *vault.Record) bool {
	return bytes.Equal(a.Content, b.Content) && time.Duration(a.Expires-b.Expires).Abs() <= time.Second
}

// A step takes one object from one state to another. It is absent where that is nil.
type step struct {
	id       string
	from, to *vault.Record
}

// A route is the steps from one state to another.
type route struct {
	snapshot.Difference
	steps     []step
	handovers []handoverPayload
}

func newRoute() *route {
	return &route{Difference: snapshot.Difference{Objects: []snapshot.Change{}, Handovers: []string{}}}
}

func (r *route) add(id string, from, to *vault.Record) {
	if (from == nil) != (to == nil) || from != nil && !sameObject(from, to) {
		r.steps = append(r.steps, step{id, from, to})
	}
}

func (r *route) describe() snapshot.Difference {
	slices.SortFunc(r.steps, func(a, b step) int { return cmp.Compare(a.id, b.id) })
	for _, s := range r.steps {
		r.Add(s.id, shown(s.from), shown(s.to))
	}
	return r.Difference
}

// standing returns by id the records that are neither erased nor expired, and counts the others.
func (r *route) standing(records []vault.Record, erased func(int64) bool, now int64) map[string]*vault.Record {
	byID := map[string]*vault.Record{}
	for i, record := range records {
		switch {
		case record.Erased() || erased(record.Seq):
			r.Erased++
		case record.Expires != 0 && record.Expires < now:
			r.Expired++
		default:
			byID[record.ID] = &records[i]
		}
	}
	return byID
}

// CompareSnapshots returns what takes one snapshot to another or, with no second one, to the present.
func (s *Store) CompareSnapshots(ctx context.Context, from, to string, mirrors ...snapshot.Mirror) (d snapshot.Difference, _ error) {
	a, err := s.open(ctx, from, mirrors)
	if err != nil {
		return d, err
	} else if to == "" {
		back, err := Read(ctx, s, func(v View) (*route, error) { return v.routeTo(a) })
		if err != nil {
			return d, err
		}
		for i, s := range back.steps {
			back.steps[i] = step{s.id, s.to, s.from}
		}
		return back.describe(), nil
	}
	b, err := s.open(ctx, to, mirrors)
	if err != nil {
		return d, err
	}
	r := newRoute()
	before, after := r.standing(a.records, noneErased, 0), r.standing(b.records, noneErased, 0)
	for id, record := range before {
		r.add(id, record, after[id])
		delete(after, id)
	}
	for id, record := range after {
		r.add(id, nil, record)
	}
	if !bytes.Equal(a.handed, b.handed) {
		r.Handovers = append(r.Handovers, cmp.Or(b.Manifest.Agent, a.Manifest.Agent))
	}
	return r.describe(), nil
}

// routeTo leads from the present to a snapshot. It reads only the objects that have been written since.
func (v View) routeTo(o opened) (*route, error) {
	r, ns, owner := newRoute(), o.Manifest.Namespace, ownerOf(&o.Manifest)
	// An erasure may have come after the snapshot was read.
	erased, err := v.erasedIn(ns)
	if err != nil {
		return nil, err
	}
	wanted := r.standing(o.records, erased, v.nanosNow())
	for now, err := range v.objectsAt(ns, owner, wholeRun) {
		to := wanted[now.id]
		delete(wanted, now.id)
		if err == nil && to != nil && to.Seq == now.seq {
			continue
		} else if err == nil && to == nil && owner != "" {
			// What the agent has taken over from another goes back to what it was.
			to, err = v.recordAt(ns, now.id, o.Manifest.Position)
		}
		from, readErr := v.recordAt(ns, now.id, wholeRun)
		if err = cmp.Or(err, readErr); err != nil {
			return nil, err
		}
		r.add(now.id, from, to)
	}
	for id, to := range wanted {
		from, err := v.recordAt(ns, id, wholeRun)
		if err != nil {
			return nil, err
		}
		r.add(id, from, to)
	}
	return r, v.routeHandovers(r, o)
}

// recordAt returns the version that an object had at a position, or nil if there was none or it has expired.
func (v View) recordAt(ns, id string, position int64) (*vault.Record, error) {
	var seq int64
	var op event.Op
	_, err := ledger.Get(v.reader, `SELECT seq, op FROM versions WHERE ns = ? AND id = ? AND seq <= ? AND op != 'idle' ORDER BY seq DESC LIMIT 1`,
		[]any{ns, id, position}, &seq, &op)
	if op != event.Put {
		return nil, err
	}
	r, err := v.recordOf(ns, seq)
	if err != nil || r.Expires != 0 && r.Expires < v.nanosNow() {
		return nil, err
	}
	return &r, nil
}

// routeHandovers takes hand-overs back too, or an agent would resume with what it knew after the snapshot.
func (v View) routeHandovers(r *route, o opened) error {
	m := &o.Manifest
	var agent, holder, root string
	for err := range ledger.Rows(v.reader, `SELECT agent, holder, root, max(seq) FROM handovers WHERE ns = ?1 AND ?2 IN ('', agent) GROUP BY agent, holder`,
		[]any{m.Namespace, ownerOf(m)}, &agent, &holder, &root, new(int64)) {
		upTo := m.Position
		if own := o.handover; own != nil && own.Agent == agent && own.Holder == holder {
			upTo = o.Handover
		}
		then, readErr := v.lastHandover(m.Namespace, agent, holder, upTo)
		if err = cmp.Or(err, readErr); err != nil {
			return err
		} else if then.Root != root {
			r.handovers, r.Handovers = append(r.handovers, then), append(r.Handovers, agent)
		}
	}
	return nil
}

// RestoreSnapshot hashes a snapshot again, and then takes its namespace or its agent's
// objects back to it in one atomic step, by appending to the ledger. Rules do not
// judge those writes. If nothing differs, nothing is written.
func (s *Store) RestoreSnapshot(ctx context.Context, id string, dryRun bool, mirrors ...snapshot.Mirror) (done snapshot.Restored, _ error) {
	o, err := s.open(ctx, id, mirrors)
	if err != nil {
		return done, err
	}
	ns := o.Manifest.Namespace
	var r *route
	var before int64
	if dryRun {
		r, err = Read(ctx, s, func(v View) (*route, error) { return v.routeTo(o) })
	} else {
		err = s.Update(ctx, func(tx *Tx) (err error) {
			if r, err = tx.routeTo(o); err != nil || len(r.steps)+len(r.handovers) == 0 {
				return err
			}
			before, err = tx.follow(r, o)
			return err
		})
	}
	if err != nil {
		return done, err
	}
	done = snapshot.Restored{Snapshot: o.ID, Namespace: ns, DryRun: dryRun, Difference: r.describe()}
	// The restore stands even if this fails. The snapshot is then still owed.
	if before > 0 && s.payOwed(ctx, ns, before) == nil {
		undo, _ := Read(ctx, s, func(v View) (seal, error) {
			return v.lastSeal(`target = ? AND owner = '' AND position = ?`, ns, before)
		})
		done.Undo = undo.ID
	}
	return done, nil
}

// follow writes a route, and returns the position before it.
func (tx *Tx) follow(r *route, o opened) (before int64, _ error) {
	ns := o.Manifest.Namespace
	head, err := tx.tx.Head(ns)
	for _, s := range r.steps {
		w, stepErr := s.write(tx.store.now().UTC())
		if err = cmp.Or(err, stepErr); err == nil {
			err = tx.Restore(ns, w)
		}
	}
	for _, p := range r.handovers {
		if err == nil {
			_, err = tx.append(ns, kindHandover, &p)
		}
	}
	if err == nil {
		_, err = tx.append(ns, kindRestore, &restorePayload{Snapshot: o.ID, From: head.Seq + 1})
	}
	return head.Seq, cmp.Or(err, tx.owe(ns, head.Seq, snapshot.PreAction, 0))
}

func (s step) write(now time.Time) (Write, error) {
	if s.to == nil {
		return Write{Event: event.Event{Op: event.Delete, ID: s.id}}, nil
	}
	var c content
	err := jsonv.Unmarshal(s.to.Content, &c)
	w := Write{
		Event: event.Event{Op: event.Put, ID: s.id, Type: c.Type, Body: c.Body, Tags: c.Tags, Agent: c.Agent, Time: now},
		Meta:  Meta{Parents: c.Parents, Cause: c.Cause},
	}
	if s.to.Expires != 0 {
		w.TTL = new(uint64((max(s.to.Expires-nanos(now), 0)-1)/int64(time.Second) + 1))
	}
	return w, err
}
