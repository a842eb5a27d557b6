package snapstore

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

var errNoNotary = errors.New("this store has no key to seal snapshots with; give it one with KeepSnapshots")

// Take captures a namespace as it stands, while writes go on. The snapshot is durable on return.
func (s *Store) Take(ctx context.Context, ns string, r snapshot.Request) (snapshot.Taken, error) {
	return s.capture(ctx, ns, r, ledger.End, func(ledger.Writer) error { return nil })
}

// capture takes a snapshot at a position, or at the head if that comes first. The
// parts are durable before the seal is written, along with whatever also writes.
func (s *Store) capture(
	ctx context.Context, ns string, r snapshot.Request, position int64, also func(ledger.Writer) error,
) (taken snapshot.Taken, err error) {
	if r, taken.Dropped, err = r.Admit(s.Environment); err != nil {
		return taken, ledger.Invalid("%w", err)
	}
	if err := ledger.CheckNamespace(ns); err != nil {
		return taken, err
	}
	if s.Notary == nil {
		return taken, errNoNotary
	}
	s.parts.RLock()
	defer s.parts.RUnlock()
	sealed := &seal{Manifest: snapshot.Manifest{
		Format: snapshot.Format, Ledger: s.db.ID, Namespace: ns, Position: position,
		Agent: r.Agent, Scope: r.Scope, Trigger: r.Trigger, Version: r.Version,
	}}
	handover, err := s.storeParts(ctx, &sealed.Manifest, r.Handover)
	if err != nil {
		return taken, err
	}
	var manifest []byte
	manifest, sealed.ID = encodeManifest(sealed.Manifest)
	if sealed.Signed, err = s.Notary.Sign(manifest); err != nil {
		return taken, err
	}
	err = s.host.Update(ctx, func(tx Tx) (err error) {
		if taken.Released, err = release(tx, ns, r.Release); err != nil {
			return err
		}
		if err := sealed.record(tx.Writer(), handover); err != nil {
			return err
		}
		return also(tx.Writer())
	})
	taken.Info = sealed.info()
	return taken, err
}

// storeParts writes the objects and any hand-over to the vault, and completes the manifest.
func (s *Store) storeParts(ctx context.Context, m *snapshot.Manifest, h *snapshot.Handover) (handover *handoverPayload, _ error) {
	w := s.vault.NewWriter()
	leaves, err := read(ctx, s, func(r Reader) (leafNames, error) {
		if err := r.situate(m); err != nil {
			return nil, err
		}
		return s.storeObjects(ctx, r, w, m)
	})
	if err != nil {
		return nil, err
	}
	if h != nil {
		data, err := jsonv.Marshal(h)
		if err != nil {
			return nil, ledger.Invalid("the hand-over: %w", err)
		}
		handover = &handoverPayload{
			Agent: m.Agent, Holder: actor.Holder(actor.Of(ctx)),
			Trigger: m.Trigger, Time: m.Time, Version: m.Version, Salt: rand.Text(),
		}
		if handover.Root, err = w.Bytes(data); err != nil {
			return nil, err
		}
		m.Handover = handover.digest()
	}
	if err := w.Sync(); err != nil {
		return nil, err
	}
	if m.Scope == snapshot.OfNamespace {
		s.leaves.Store(m.Namespace, leaves)
	}
	return handover, nil
}

// record appends the seal, after its hand-over if it has one.
func (s *seal) record(w ledger.Writer, handover *handoverPayload) error {
	if handover != nil {
		handover.Snapshot = s.ID
		entry, err := w.Append(s.Manifest.Namespace, ledger.KindHandover, handover)
		if err != nil {
			return err
		}
		s.Handover = entry.Seq
	}
	entry, err := w.Append(ledger.NodeNamespace, ledger.KindSnapshot, s)
	s.seq = entry.Seq
	return err
}

// release frees the leases that are still held as named, and returns their keys.
func release(tx Tx, ns string, leases []snapshot.Lease) ([]string, error) {
	released := []string{}
	for _, l := range leases {
		held, err := tx.Release(ns, l)
		if err != nil {
			return nil, err
		}
		if held {
			released = append(released, l.Key)
		}
	}
	return released, nil
}

// situate gives a manifest its place in the ledger and among the other snapshots.
func (r Reader) situate(m *snapshot.Manifest) error {
	head, err := r.db.HeadUpTo(m.Namespace, m.Position)
	if err != nil {
		return err
	}
	m.Position, m.Head, m.Time = head.Seq, head.Hash, r.db.Now()
	if m.Agent != "" && m.Version == (snapshot.Version{}) {
		last, err := r.sealAt(r.db.LastSealOfAgent(m.Namespace, m.Agent))
		if err != nil {
			return err
		}
		m.Version = last.Manifest.Version
	}
	// Its parents are the snapshot before it in its lineage, and one that has been restored since.
	before, err := r.sealAt(r.db.LastSeal(m.Namespace, ownerOf(m), m.Position))
	if err != nil {
		return err
	}
	m.Parents = []string{}
	if before.ID != "" {
		m.Parents = append(m.Parents, before.ID)
	}
	restore, err := r.db.LastRestore(m.Namespace, m.Position)
	if restore.Seq > before.Manifest.Position && restore.Snapshot != before.ID {
		m.Parents = append(m.Parents, restore.Snapshot)
	}
	return err
}
