// Package snapstore takes, checks and restores the snapshots of one ledger. A snapshot is a tree
// of files in the vault, and a signed manifest, its seal, in the ledger.
//
// Get a [Store] from a statecore.Store, and a [Reader] from a statecore.View, by their Snapshots methods.
package snapstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/internal/vault"
)

const (
	// Folder has what concerns snapshots and their mirrors.
	Folder = "vault"
	// Parts, within it, has the snapshots themselves.
	Parts = vault.Folder
)

// A Host is the store whose snapshots these are. It does what takes more than the ledger.
type Host interface {
	Update(context.Context, func(Tx) error) error
	// Decision returns the gate's answer on an event as it stands now, and the entry that has it.
	Decision(r ledger.Reader, ns string, seq int64) (rules.Action, int64, error)
}

type Tx interface {
	Writer() ledger.Writer
	// Restore writes a version without judging it.
	Restore(ns string, write event.Event, meta ledger.Meta) error
	// Release frees a lease if it is still held as named, and reports whether it was.
	Release(ns string, l snapshot.Lease) (bool, error)
	Alarm(kind, message string) error
}

// A Store keeps one ledger's snapshots. It is safe for concurrent use, once its exported fields are set.
type Store struct {
	// These are as in statecore.SnapshotSettings.
	Notary      snapshot.Notary
	Environment []string
	Mirrors     []snapshot.Mirror

	db    *ledger.DB
	host  Host
	vault vault.Vault
	// parts is shared by all who add or need parts, and held alone to remove them.
	parts sync.RWMutex
	// takingPending is held while pending snapshots are taken, so that none is taken twice.
	takingPending sync.Mutex
	// leaves has, by namespace, the names of the last capture's leaves.
	leaves sync.Map
	// clean has, by namespace, an entry up to which no violation lacks its snapshot.
	clean sync.Map
	// alarmed has the damaged hand-overs that have been reported.
	alarmed sync.Map
}

func New(files disk.Files, db *ledger.DB, host Host) *Store {
	return &Store{db: db, host: host, vault: vault.Vault{Files: files}}
}

// A Reader sees the seals as they stood at one moment.
type Reader struct{ db ledger.Reader }

func NewReader(db ledger.Reader) Reader { return Reader{db} }

func read[T any](ctx context.Context, s *Store, f func(Reader) (T, error)) (T, error) {
	return ledger.Read(ctx, s.db, func(db ledger.Reader) (T, error) { return f(Reader{db}) })
}

// EmptyPayload returns what an entry of this kind decodes into, or nil if it is not about a snapshot.
func EmptyPayload(kind string) ledger.Payload {
	switch kind {
	case ledger.KindSnapshot:
		return new(seal)
	case ledger.KindHandover:
		return new(handoverPayload)
	case ledger.KindRestore:
		return new(restorePayload)
	}
	return nil
}

// KeepParts keeps every part from being removed until release is called.
func (s *Store) KeepParts() (release func()) {
	s.parts.RLock()
	return s.parts.RUnlock
}

// A seal records a snapshot. It is in the node's namespace, so that one which the
// node takes unasked leaves the agents' numbering alone.
type seal struct {
	ID       string            `json:"id"`
	Manifest snapshot.Manifest `json:"manifest"`
	Signed   json.RawMessage   `json:"seal"`
	// Handover is the entry of the snapshot's own namespace that has that.
	Handover int64 `json:"handover,omitempty"`

	seq int64
}

func (s *seal) Rows(int64) []ledger.Row {
	m := &s.Manifest
	return []ledger.Row{ledger.Snapshots.Row(s.ID, m.Namespace, m.Agent, ownerOf(m), string(m.Trigger), m.Position, m.Root)}
}

// ownerOf returns the agent whose objects a snapshot has, or "" if it has all.
func ownerOf(m *snapshot.Manifest) string {
	if m.Scope == snapshot.OfAgent {
		return m.Agent
	}
	return ""
}

func (s *seal) info() snapshot.Info {
	return snapshot.Info{ID: s.ID, Manifest: s.Manifest, Entry: s.seq, Seal: s.Signed}
}

func encodeManifest(m snapshot.Manifest) (data []byte, id string) {
	value, _ := jsonv.From(m) // text, numbers and the clock's time
	data = jsonv.Encode(value)
	return data, fmt.Sprintf("%x", sha256.Sum256(data))
}

// sealAt reads the seal that a query has found. If it found none, the seal has no ID.
func (r Reader) sealAt(seq int64, queryErr error) (seal, error) {
	s := seal{seq: seq}
	if seq == 0 || queryErr != nil {
		return s, queryErr
	}
	if _, err := r.db.Load(ledger.NodeNamespace, seq, &s); err != nil {
		return s, err
	}
	if format := s.Manifest.Format; format > snapshot.Format {
		return s, fmt.Errorf("snapshot %.12s has format %d and this release reads up to %d; upgrade thymus", s.ID, format, snapshot.Format)
	}
	return s, nil
}

const shortestID = 6

func (r Reader) find(id string) (seal, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	seqs, err := r.db.SealsWithPrefix(id)
	switch {
	case err != nil:
		return seal{}, err
	case len(id) < shortestID || len(seqs) > 1:
		return seal{}, ledger.Invalid("%.80q is too little of a snapshot's id", id)
	case len(seqs) == 0:
		return seal{}, ledger.NotFound("snapshot %.80q", id)
	}
	return r.sealAt(seqs[0], nil)
}

// Get finds a snapshot by the start of its ID.
func (r Reader) Get(id string) (snapshot.Info, error) {
	s, err := r.find(id)
	return s.info(), err
}

// List returns those of a namespace, or of all if ns is empty, newest first.
// With an agent, it lists only those that were taken by or for it.
func (r Reader) List(ns, agent string, limit int) ([]snapshot.Info, error) {
	list, _, err := r.list(ns, agent, ledger.End, limit)
	return list, err
}

// Before is [Reader.List] for those of one namespace that were recorded before an entry, or 0. It also
// returns the last known good one of the whole namespace and of each agent in the list, however old those are.
func (r Reader) Before(ns string, before int64, limit int) (list, good []snapshot.Info, _ error) {
	return r.list(ns, "", cmp.Or(before, ledger.End), limit)
}

func (r Reader) list(ns, agent string, before int64, limit int) (list, good []snapshot.Info, _ error) {
	type lineage struct{ ns, owner string }
	seqs, err := r.db.Seals(ns, agent, before, limit)
	if err != nil {
		return nil, nil, err
	}
	list = []snapshot.Info{}
	lineages := []lineage{{ns, ""}}
	for _, seq := range seqs {
		s, err := r.sealAt(seq, nil)
		if err != nil {
			return nil, nil, err
		}
		s.Signed = nil
		list = append(list, s.info())
		lineages = append(lineages, lineage{s.Manifest.Namespace, ownerOf(&s.Manifest)})
	}
	goodID := map[lineage]string{}
	for _, l := range lineages {
		if _, known := goodID[l]; known {
			continue
		}
		s, err := r.lastKnownGood(l.ns, l.owner)
		if err != nil {
			return nil, nil, err
		}
		goodID[l] = s.ID
		if s.ID != "" {
			good = append(good, s.info())
		}
	}
	for i := range list {
		list[i].LastGood = goodID[lineages[i+1]] == list[i].ID
	}
	return list, good, nil
}

// LastGood returns the latest snapshot before a violation, which is named by its id or its rule:
// of the whole namespace, or of the objects of the agent at fault.
func (r Reader) LastGood(violation string) (none snapshot.Info, _ error) {
	f, err := r.db.Violation(violation)
	if err != nil {
		return none, err
	}
	agent, err := r.db.AgentOf(f.Namespace, f.Event)
	if err != nil {
		return none, err
	}
	s, err := r.sealAt(r.db.LastGoodSeal(f.Namespace, "", agent, 0, f.Event))
	if err != nil {
		return none, err
	}
	if s.ID == "" {
		return none, ledger.NotFound("a snapshot from before violation %s", f.Violation())
	}
	info := s.info()
	info.LastGood, info.Seal = true, nil
	return info, nil
}

// lastKnownGood returns the latest snapshot before the latest violation. A restore puts the violations before it behind.
func (r Reader) lastKnownGood(ns, owner string) (seal, error) {
	restore, err := r.db.LastRestore(ns, ledger.End)
	if err != nil {
		return seal{}, err
	}
	violation, err := r.db.LastViolation(ns, 0)
	if err != nil {
		return seal{}, err
	}
	if violation < restore.Seq {
		if s, err := r.sealAt(r.db.LastGoodSeal(ns, owner, owner, restore.Seq, ledger.End)); err != nil || s.ID != "" {
			return s, err
		}
	}
	return r.sealAt(r.db.LastGoodSeal(ns, owner, owner, 0, cmp.Or(violation, ledger.End)))
}
