package statecore

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/internal/vault"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// TakeSnapshot captures a namespace as it stands, while writes go on. The snapshot is durable on return.
func (s *Store) TakeSnapshot(ctx context.Context, ns string, r snapshot.Request) (snapshot.Taken, error) {
	return s.capture(ctx, ns, r, wholeRun, func(*Tx) error { return nil })
}

var errNoNotary = errors.New("this store has no key to seal snapshots with; give it one with KeepSnapshots")

// capture takes a snapshot at a position, or at the head if that comes first. The
// parts are durable before the seal is written, along with whatever also writes.
func (s *Store) capture(ctx context.Context, ns string, r snapshot.Request, position int64, also func(*Tx) error) (taken snapshot.Taken, err error) {
	if r, taken.Dropped, err = r.Admit(s.keeper.Environment); err != nil {
		return taken, fmt.Errorf("%w: %w", ErrInvalid, err)
	} else if err := checkNamespace(ns); err != nil || s.keeper.Notary == nil {
		return taken, cmp.Or(err, errNoNotary)
	}
	s.keeper.parts.RLock()
	defer s.keeper.parts.RUnlock()

	w := s.vault().NewWriter()
	p := &sealPayload{Manifest: snapshot.Manifest{
		Format: snapshot.Format, Ledger: s.db.ID, Namespace: ns, Agent: r.Agent, Scope: r.Scope, Trigger: r.Trigger, Version: r.Version, Position: position,
	}}
	m := &p.Manifest
	var leaves leafNames
	if err := s.View(ctx, func(v View) (err error) {
		if err = v.situate(m); err == nil {
			leaves, err = v.storeObjects(ctx, w, m)
		}
		return err
	}); err != nil {
		return taken, err
	}
	var handover *handoverPayload
	if r.Handover != nil {
		handover = &handoverPayload{Agent: r.Agent, Holder: actor.Holder(actorOf(ctx)), Trigger: r.Trigger, Time: m.Time, Version: m.Version, Salt: rand.Text()}
		data, err := jsonv.Marshal(r.Handover)
		if err != nil {
			return taken, fmt.Errorf("%w: the hand-over: %w", ErrInvalid, err)
		} else if handover.Root, err = w.Bytes(data); err != nil {
			return taken, err
		}
		m.Handover = handover.digest()
	}
	if err := w.Sync(); err != nil {
		return taken, err
	}
	if m.Scope == snapshot.OfNamespace {
		s.keeper.leaves.Store(ns, leaves)
	}

	var manifest []byte
	manifest, p.ID = encodeManifest(*m)
	if p.Seal, err = s.keeper.Notary.Sign(manifest); err != nil {
		return taken, err
	}
	err = s.Update(ctx, func(tx *Tx) (err error) {
		if taken.Released, err = tx.releaseHeld(ns, r.Release); err != nil {
			return err
		}
		if handover != nil {
			handover.Snapshot = p.ID
			entry, err := tx.append(ns, kindHandover, handover)
			p.Handover = entry.Seq
			if err != nil {
				return err
			}
		}
		entry, err := tx.append(NodeNamespace, kindSnapshot, p)
		taken.Info = p.info(entry.Seq)
		return cmp.Or(err, also(tx))
	})
	return taken, err
}

// situate gives a manifest its place in the ledger and among the other snapshots.
func (v View) situate(m *snapshot.Manifest) (err error) {
	_, err = ledger.Get(v.reader, `SELECT seq, lower(hex(hash)) FROM entries WHERE ns = ? AND seq <= ? ORDER BY seq DESC LIMIT 1`,
		[]any{m.Namespace, m.Position}, &m.Position, &m.Head)
	m.Time = v.store.now().UTC()
	if m.Head == "" {
		m.Position = 0
	}
	if err == nil && m.Agent != "" && m.Version == (snapshot.Version{}) {
		var last seal
		last, err = v.lastSeal(`target = ? AND agent = ?`, m.Namespace, m.Agent)
		m.Version = last.Manifest.Version
	}
	if err == nil {
		m.Parents, err = v.parents(m)
	}
	return err
}

// writer is the agent that an event's entry is of. The object routes have no field for it.
const writer = `coalesce(payload ->> '$.event.agent', payload ->> '$.event.tags.agent', payload ->> '$.cause.actor')`

// A placed object is the entry that holds its version.
type placed struct {
	id  string
	seq int64
}

// objectsAt yields, in order of id, the objects that stood at a position and have
// not expired: all, or those that one agent wrote last. It reads only as much of
// the history as has come since.
func (v View) objectsAt(ns, owner string, position int64) iter.Seq2[placed, error] {
	const owned = `(?4 = '' OR ?4 = (SELECT ` + writer + ` FROM entries WHERE ns = ?1 AND seq = o.seq))`
	return func(yield func(placed, error) bool) {
		var o placed
		var replaced bool
		now := v.nanosNow()
		for err := range ledger.Rows(v.reader, `SELECT id, seq, FALSE FROM current AS o WHERE ns = ?1 AND seq <= ?2 AND +expires >= ?3 AND `+owned+`
			UNION ALL SELECT o.id, o.seq, TRUE
			FROM (SELECT DISTINCT id FROM versions INDEXED BY versions_in_order WHERE ns = ?1 AND seq > ?2 AND op != 'idle') AS since
			CROSS JOIN versions AS o ON o.ns = ?1 AND o.id = since.id AND o.seq =
				(SELECT seq FROM versions WHERE ns = ?1 AND id = since.id AND seq <= ?2 AND op != 'idle' ORDER BY seq DESC LIMIT 1)
			WHERE o.op = 'put' AND `+owned+` ORDER BY 1`, []any{ns, position, now, owner}, &o.id, &o.seq, &replaced) {
			if err == nil && replaced {
				var p eventPayload
				if p, _, err = v.event(ns, o.seq); err == nil && p.expires() < now {
					continue
				}
			}
			if !yield(o, err) || err != nil {
				return
			}
		}
	}
}

// leafNames has the names of leaves, by a hash of the entries in each.
type leafNames map[[sha256.Size]byte]string

// storeObjects writes one leaf at a time, and fills in the manifest's root and count.
func (v View) storeObjects(ctx context.Context, w *vault.Writer, m *snapshot.Manifest) (leafNames, error) {
	// While an agent or a shutdown waits, a leaf that was stored last time is not read again.
	// Other snapshots do read it, and so mend it if it has been damaged.
	var known leafNames
	if last, ok := v.store.keeper.leaves.Load(m.Namespace); ok && m.Trigger != snapshot.Manual && m.Trigger != snapshot.Scheduled {
		known = last.(leafNames)
	}
	tree, made := w.NewTree(), leafNames{}
	var seqs []int64
	endLeaf := func() (err error) {
		key := sha256.Sum256(fmt.Append(nil, seqs))
		made[key] = known[key]
		if made[key] == "" || !v.store.vault().Has(made[key]) {
			made[key], err = v.storeLeaf(w, m.Namespace, seqs)
		}
		m.Objects, seqs = m.Objects+int64(len(seqs)), seqs[:0]
		if err != nil {
			return err
		}
		return cmp.Or(tree.Add(made[key]), ctx.Err())
	}
	for o, err := range v.objectsAt(m.Namespace, ownerOf(m), m.Position) {
		seqs = append(seqs, o.seq)
		if err == nil && vault.EndsLeaf(o.id, len(seqs)) {
			err = endLeaf()
		}
		if err != nil {
			return nil, err
		}
	}
	var err error
	if len(seqs) > 0 {
		err = endLeaf()
	}
	if err == nil {
		m.Root, err = tree.Root()
	}
	return made, err
}

func (v View) storeLeaf(w *vault.Writer, ns string, seqs []int64) (string, error) {
	var lines []byte
	for _, seq := range seqs {
		r, err := v.recordOf(ns, seq)
		if err == nil {
			lines, err = w.Line(lines, r)
		}
		if err != nil {
			return "", err
		}
	}
	return w.Leaf(lines)
}

// content is an object apart from its id and its place in the history, so that equal ones are equal bytes.
type content struct {
	Type    string            `json:"type"`
	Body    any               `json:"body"`
	Tags    map[string]string `json:"tags,omitempty"`
	Agent   string            `json:"agent,omitempty"`
	Parents []string          `json:"parents,omitempty"`
	Cause   *Cause            `json:"cause,omitempty"`
}

func (v View) recordOf(ns string, seq int64) (r vault.Record, err error) {
	var payload []byte
	var p eventPayload
	_, err = ledger.Get(v.reader, `SELECT salt, payload FROM entries WHERE ns = ? AND seq = ?`, []any{ns, seq}, &r.Salt, &payload)
	if err = cmp.Or(err, decode(ns, seq, payload, &p)); err != nil {
		return r, err
	}
	put := cmp.Or(p.Patched, &p.Sent)
	r.Seq, r.ID = seq, put.ID
	if p.expires() != never {
		r.Expires = p.expires()
	}
	r.Content, err = jsonv.Marshal(content{put.Type, put.Body, put.Tags, put.Agent, p.Parents, p.Cause})
	return r, err
}

// releaseHeld frees the leases that are still held as named, and returns their keys.
func (tx *Tx) releaseHeld(ns string, leases []snapshot.Lease) ([]string, error) {
	released := []string{}
	for _, l := range leases {
		held, err := tx.lease(ns, l.Key)
		if err == nil && held.heldBy(l.Owner, l.Token) == nil {
			released = append(released, l.Key)
			_, err = tx.append(ns, kindLease, &leasePayload{Key: l.Key, Owner: l.Owner})
		}
		if err != nil {
			return nil, err
		}
	}
	return released, nil
}
