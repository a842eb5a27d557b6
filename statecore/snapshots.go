package statecore

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/internal/vault"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// SnapshotSettings are what a store needs from outside to keep snapshots.
type SnapshotSettings struct {
	// Notary is needed.
	Notary snapshot.Notary
	// Alarm, if set, is told of damage, and of an agent that is put in fail-safe.
	Alarm func(tx *Tx, kind, message string) error
	// Environment has globs of the variables that a hand-over may keep. Nil allows the usual ones.
	Environment []string
	// Mirrors are where a damaged part is looked for.
	Mirrors []snapshot.Mirror
}

// KeepSnapshots sets the store up for snapshots. Call it before anything is written.
func (s *Store) KeepSnapshots(settings SnapshotSettings) { s.keeper.SnapshotSettings = settings }

// A keeper is a store's part in snapshots.
type keeper struct {
	SnapshotSettings
	// parts is shared by all who add or need parts, and held alone to remove them.
	parts sync.RWMutex
	// paying is held while owed snapshots are taken, so that none is taken twice.
	paying sync.Mutex
	// leaves has, by namespace, the names of the last capture's leaves.
	leaves sync.Map
	// clean has, by namespace, an entry up to which no violation lacks its snapshot.
	clean sync.Map
	// alarmed has the damaged hand-overs that have been reported.
	alarmed sync.Map
}

// VaultFolder is where in its directory a store keeps snapshots.
const VaultFolder = "vault"

func (s *Store) vault() vault.Vault { return vault.Vault(filepath.Join(s.Dir(), VaultFolder, "parts")) }

func (tx *Tx) alarm(kind, format string, args ...any) error {
	if raise := tx.store.keeper.Alarm; raise != nil {
		return raise(tx, kind, fmt.Sprintf(format, args...))
	}
	return nil
}

// A sealPayload records a snapshot. It is in [NodeNamespace], so that one which the
// node takes unasked leaves the agents' numbering alone.
type sealPayload struct {
	ID       string            `json:"id"`
	Manifest snapshot.Manifest `json:"manifest"`
	Seal     json.RawMessage   `json:"seal"`
	// Handover is the entry of the snapshot's own namespace that has that.
	Handover int64 `json:"handover,omitempty"`
}

func (p *sealPayload) rows(int64) []row {
	m := &p.Manifest
	return []row{{"snapshots", []any{p.ID, m.Namespace, m.Agent, ownerOf(m), string(m.Trigger), m.Position, m.Root}}}
}

// ownerOf returns the agent whose objects a snapshot has, or "" if it has all.
func ownerOf(m *snapshot.Manifest) string {
	if m.Scope == snapshot.OfAgent {
		return m.Agent
	}
	return ""
}

func (p *sealPayload) info(seq int64) snapshot.Info {
	return snapshot.Info{ID: p.ID, Manifest: p.Manifest, Entry: seq, Seal: p.Seal}
}

func encodeManifest(m snapshot.Manifest) (data []byte, id string) {
	value, _ := jsonv.From(m) // text, numbers and the clock's time
	data = jsonv.Encode(value)
	return data, fmt.Sprintf("%x", sha256.Sum256(data))
}

// A seal is a snapshot's entry.
type seal struct {
	sealPayload
	seq int64
}

func (v View) sealAt(seq int64) (seal, error) {
	s := seal{seq: seq}
	e, err := v.entry(NodeNamespace, seq)
	if err == nil {
		err = decode(NodeNamespace, seq, e.payload, &s.sealPayload)
	}
	if err == nil && s.Manifest.Format > snapshot.Format {
		err = fmt.Errorf("snapshot %.12s has format %d and this release reads up to %d; upgrade thymus", s.ID, s.Manifest.Format, snapshot.Format)
	}
	return s, err
}

// lastSeal returns the latest snapshot that meets a condition, or one with no ID.
func (v View) lastSeal(where string, args ...any) (seal, error) {
	var seq int64
	found, err := ledger.Get(v.reader, `SELECT seq FROM snapshots WHERE `+where+` ORDER BY position DESC, seq DESC LIMIT 1`, args, &seq)
	if !found {
		return seal{}, err
	}
	return v.sealAt(seq)
}

// shortestID is how much of a snapshot's ID must be given.
const shortestID = 6

func (v View) seal(id string) (seal, error) {
	id = strings.ToLower(strings.TrimSpace(id))
	seqs, err := v.seqs(`SELECT seq FROM snapshots WHERE id >= ?1 AND id < ?1 || 'g' LIMIT 2`, id)
	switch {
	case err != nil:
		return seal{}, err
	case len(id) < shortestID || len(seqs) > 1:
		return seal{}, fmt.Errorf("%w: %.80q is too little of a snapshot's id", ErrInvalid, id)
	case len(seqs) == 0:
		return seal{}, fmt.Errorf("snapshot %.80q: %w", id, ErrNotFound)
	}
	return v.sealAt(seqs[0])
}

// Snapshot finds one by the start of its ID.
func (v View) Snapshot(id string) (snapshot.Info, error) {
	s, err := v.seal(id)
	return s.info(s.seq), err
}

// Snapshots lists those of a namespace, or of all if ns is empty, newest first.
// With an agent, it lists only those that were taken by or for it.
func (v View) Snapshots(ns, agent string, limit int) ([]snapshot.Info, error) {
	seqs, err := v.seqs(`SELECT seq FROM snapshots WHERE ?1 IN ('', target) AND ?2 IN ('', agent) ORDER BY seq DESC LIMIT ?3`, ns, agent, cmp.Or(limit, -1))
	list, good := []snapshot.Info{}, map[[2]string]string{}
	for _, seq := range seqs {
		s, err := v.sealAt(seq)
		lineage := [2]string{s.Manifest.Namespace, ownerOf(&s.Manifest)}
		if _, known := good[lineage]; !known && err == nil {
			good[lineage], err = v.lastKnownGood(lineage[0], lineage[1])
		}
		if err != nil {
			return nil, err
		}
		info := s.info(seq)
		info.LastGood, info.Seal = good[lineage] == s.ID, nil
		list = append(list, info)
	}
	return list, err
}

// parents returns the snapshot before this one in its lineage, and one that has been restored since.
func (v View) parents(m *snapshot.Manifest) ([]string, error) {
	before, err := v.lastSeal(`target = ? AND owner = ? AND position <= ?`, m.Namespace, ownerOf(m), m.Position)
	seq, restored, restoreErr := v.lastRestore(m.Namespace, m.Position)
	if seq <= before.Manifest.Position {
		restored = ""
	}
	return slices.DeleteFunc(slices.Compact([]string{before.ID, restored}), func(id string) bool { return id == "" }), cmp.Or(err, restoreErr)
}

// A restorePayload follows the writes that took a namespace back to a snapshot.
type restorePayload struct {
	Snapshot string `json:"snapshot"`
	// From is the first of those writes.
	From int64 `json:"from"`
}

func (p *restorePayload) rows(int64) []row { return []row{{"restores", []any{p.Snapshot}}} }

func (v View) lastRestore(ns string, upTo int64) (seq int64, id string, err error) {
	_, err = ledger.Get(v.reader, `SELECT seq, snapshot FROM restores WHERE ns = ? AND seq <= ? ORDER BY seq DESC LIMIT 1`, []any{ns, upTo}, &seq, &id)
	return seq, id, err
}

// SnapshotsBefore is [View.Snapshots] for those of one namespace that were recorded
// before an entry. It also returns the last known good one of the whole namespace
// and of each agent in the list, however old those are.
func (v View) SnapshotsBefore(ns string, before int64, limit int) (list, good []snapshot.Info, _ error) {
	seqs, err := v.seqs(`SELECT seq FROM snapshots WHERE ns = ? AND seq < ? AND +target = ? ORDER BY seq DESC LIMIT ?`, NodeNamespace, cmp.Or(before, never), ns, limit)
	owners := []string{""}
	for _, seq := range seqs {
		s, err := v.sealAt(seq)
		if err != nil {
			return nil, nil, err
		} else if owner := ownerOf(&s.Manifest); !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
		list = append(list, s.info(seq))
	}
	for _, owner := range owners {
		id, goodErr := v.lastKnownGood(ns, owner)
		err = cmp.Or(err, goodErr)
		if id != "" {
			info, infoErr := v.Snapshot(id)
			good, err = append(good, info), cmp.Or(err, infoErr)
		}
	}
	for i := range list {
		list[i].LastGood = slices.ContainsFunc(good, func(g snapshot.Info) bool { return g.ID == list[i].ID })
	}
	return list, good, err
}
