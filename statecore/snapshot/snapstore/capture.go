package snapstore

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/internal/vault"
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

// objectsAt yields, in order of id, an owner's objects that stood at a position and have not expired.
func (r Reader) objectsAt(ns, owner string, position int64) iter.Seq2[ledger.Placed, error] {
	return func(yield func(ledger.Placed, error) bool) {
		now := ledger.Nanos(r.db.Now())
		for o, err := range r.db.ObjectsAt(ns, owner, position) {
			if err == nil && o.Replaced {
				var put *ledger.Event
				put, err = r.db.Event(ns, o.Seq)
				if err == nil && put.Expires() < now {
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
func (s *Store) storeObjects(ctx context.Context, r Reader, w *vault.Writer, m *snapshot.Manifest) (_ leafNames, err error) {
	// While an agent or a shutdown waits, a leaf that was stored last time is not read again.
	// Other snapshots do read it, and so mend it if it has been damaged.
	var known leafNames
	if last, ok := s.leaves.Load(m.Namespace); ok && m.Trigger != snapshot.Manual && m.Trigger != snapshot.Scheduled {
		known = last.(leafNames)
	}
	tree, made := w.NewTree(), leafNames{}
	var seqs []int64
	endLeaf := func() (err error) {
		key := sha256.Sum256(fmt.Append(nil, seqs))
		made[key] = known[key]
		if made[key] == "" || !s.vault.Has(made[key]) {
			if made[key], err = r.storeLeaf(w, m.Namespace, seqs); err != nil {
				return err
			}
		}
		m.Objects += int64(len(seqs))
		seqs = seqs[:0]
		return errors.Join(tree.Add(made[key]), ctx.Err())
	}
	for o, err := range r.objectsAt(m.Namespace, ownerOf(m), m.Position) {
		if err != nil {
			return nil, err
		}
		seqs = append(seqs, o.Seq)
		if vault.EndsLeaf(o.ID, len(seqs)) {
			if err := endLeaf(); err != nil {
				return nil, err
			}
		}
	}
	if len(seqs) > 0 {
		if err := endLeaf(); err != nil {
			return nil, err
		}
	}
	m.Root, err = tree.Root()
	return made, err
}

func (r Reader) storeLeaf(w *vault.Writer, ns string, seqs []int64) (string, error) {
	var lines []byte
	for _, seq := range seqs {
		record, err := r.recordOf(ns, seq)
		if err != nil {
			return "", err
		}
		if lines, err = w.Line(lines, record); err != nil {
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
	Cause   *ledger.Cause     `json:"cause,omitempty"`
}

func (r Reader) recordOf(ns string, seq int64) (vault.Record, error) {
	var stored ledger.Event
	entry, err := r.db.Load(ns, seq, &stored)
	if err != nil {
		return vault.Record{}, err
	}
	put := stored.Happened()
	record := vault.Record{Seq: seq, Salt: entry.Salt, ID: put.ID}
	if stored.Expires() != ledger.End {
		record.Expires = stored.Expires()
	}
	record.Content, err = jsonv.Marshal(content{put.Type, put.Body, put.Tags, put.Agent, stored.Parents, stored.Cause})
	return record, err
}

// recordBefore returns the version that an object had before an entry, or nil if there was none or it has expired.
func (r Reader) recordBefore(ns, id string, before int64) (*vault.Record, error) {
	last, err := r.db.Versions(ns, id, before, 1)
	if err != nil || len(last) == 0 || last[0].Op != event.Put {
		return nil, err
	}
	record, err := r.recordOf(ns, last[0].Seq)
	if err != nil || expired(&record, r.db.Now()) {
		return nil, err
	}
	return &record, nil
}

func expired(r *vault.Record, now time.Time) bool {
	return r.Expires != 0 && r.Expires < ledger.Nanos(now)
}
