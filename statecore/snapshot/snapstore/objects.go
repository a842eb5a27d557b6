package snapstore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/internal/vault"
)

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
