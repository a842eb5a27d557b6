package statecore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/internal/vault"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// reader heals from the store's own mirrors, and from more.
func (s *Store) reader(erased func(seq int64) bool, more []snapshot.Mirror) *vault.Reader {
	return &vault.Reader{Vault: s.vault(), Erased: erased, Mirrors: slices.Concat(more, s.keeper.Mirrors)}
}

// short is enough of a snapshot's ID for a person.
func short(id string) string { return id[:min(len(id), 12)] }

// reportDamage raises an alarm for what was not as it was written, even if a mirror has healed it.
func (s *Store) reportDamage(ctx context.Context, kind, where string, healed, damaged []snapshot.Damage) error {
	s.keeper.leaves.Clear()
	return s.Update(context.WithoutCancel(ctx), func(tx *Tx) error {
		return tx.alarm(kind, "%s: %s", where, describeDamage(healed, damaged))
	})
}

func describeDamage(healed, damaged []snapshot.Damage) string {
	first := slices.Concat(damaged, healed)[0]
	return fmt.Sprintf("%s: %s (%d not healed, %d healed from a mirror)", first.Part, first.Reason, len(damaged), len(healed))
}

// checkSeal holds a manifest to its ID, its signature and the ledger. It returns the hand-over, unless that is erased.
func (v View) checkSeal(s seal) (handover *handoverPayload, _ []snapshot.Damage, _ error) {
	notary, m := v.store.keeper.Notary, &s.Manifest
	if notary == nil {
		return nil, nil, errNoNotary
	}
	onChain, err := v.Holds(Head{m.Namespace, m.Position, m.Head})
	if err != nil {
		return nil, nil, err
	}
	if p, err := v.handoverAt(m.Namespace, s.Handover); err == nil {
		handover = &p
	} else if !errors.Is(err, ErrNotFound) {
		return nil, nil, err
	}
	manifest, id := encodeManifest(*m)
	var fault string
	switch signed, err := notary.Open(s.Seal); {
	case err != nil:
		fault = err.Error()
	case id != s.ID || !bytes.Equal(signed, manifest):
		fault = "its manifest is not the one that was signed"
	case !onChain || m.Ledger != v.store.db.ID:
		fault = "the ledger has not passed through its position"
	case handover != nil && handover.digest() != m.Handover:
		fault = "its hand-over is not the one that was signed"
	default:
		return handover, nil, nil
	}
	return nil, []snapshot.Damage{{Snapshot: s.ID, Part: "its seal", Reason: fault}}, nil
}

// A root is where the objects of a snapshot, or a hand-over, start.
type root struct {
	name, ns, snapshot string
	// in and seq are the entry that keeps it alive.
	in  string
	seq int64
}

// roots lists all that are alive, and what has been erased in their namespaces.
func (v View) roots() (all []root, erased map[string]func(int64) bool, _ error) {
	erased = map[string]func(int64) bool{}
	var r root
	for err := range ledger.Rows(v.reader, `SELECT root, target, id, ns, seq FROM snapshots
		UNION ALL SELECT root, ns, coalesce(payload ->> 'snapshot', ''), ns, seq FROM handovers CROSS JOIN entries USING (ns, seq) WHERE root != ''`,
		nil, &r.name, &r.ns, &r.snapshot, &r.in, &r.seq) {
		all = append(all, r)
		if err == nil && erased[r.ns] == nil {
			erased[r.ns], err = v.erasedIn(r.ns)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return all, erased, nil
}

// eachRoot calls walk with a reader that asks no mirror.
func (s *Store) eachRoot(ctx context.Context, walk func(root, *vault.Reader) error) error {
	var all []root
	var erased map[string]func(int64) bool
	err := s.View(ctx, func(v View) (err error) {
		all, erased, err = v.roots()
		return err
	})
	for _, r := range all {
		if err == nil {
			err = walk(r, &vault.Reader{Vault: s.vault(), Erased: erased[r.ns]})
		}
	}
	return err
}

// SnapshotParts visits every part that is not in whole, after those below it, and adds
// it there. It passes over damage, which is for [Store.CheckSnapshots] to report.
func (s *Store) SnapshotParts(ctx context.Context, whole map[string]bool, visit func(name string, data []byte) error) error {
	return s.eachRoot(ctx, func(r root, reader *vault.Reader) error {
		if err := reader.Walk(ctx, r.name, whole, visit); !errors.Is(err, snapshot.ErrDamaged) {
			return err
		}
		return ctx.Err()
	})
}

// CheckSnapshots hashes every seal and part again, heals what a mirror has, and
// raises an alarm for the rest. It calls pace with the size of each part.
func (s *Store) CheckSnapshots(ctx context.Context, pace func(bytes int) error, mirrors ...snapshot.Mirror) (snapshot.Checkup, error) {
	c := snapshot.Checkup{Healed: []snapshot.Damage{}, Damaged: []snapshot.Damage{}}
	whole, counted, reported := map[string]bool{}, map[string]bool{}, map[string]bool{}
	count := func(name string, data []byte) {
		if !counted[name] {
			counted[name], c.Parts, c.Bytes = true, c.Parts+1, c.Bytes+int64(len(data))
		}
	}
	err := s.eachRoot(ctx, func(r root, reader *vault.Reader) error {
		if r.in == NodeNamespace {
			damaged, err := Read(ctx, s, func(v View) ([]snapshot.Damage, error) { return v.sealDamage(r) })
			c.Snapshots, c.Damaged = c.Snapshots+1, append(c.Damaged, damaged...)
			if err != nil {
				return err
			}
		}
		// At this pace no lock can be held, so what looks like damage may be an erasure's work.
		err := reader.Walk(ctx, r.name, whole, func(name string, data []byte) error {
			count(name, data)
			return pace(len(data))
		})
		if !errors.Is(err, snapshot.ErrDamaged) {
			return err
		}
		reader, err = s.heal(ctx, r, whole, count, mirrors)
		for into, found := range map[*[]snapshot.Damage][]snapshot.Damage{&c.Healed: reader.Healed, &c.Damaged: reader.Damaged} {
			for _, d := range found {
				d.Snapshot = r.snapshot
				if !reported[d.Part] {
					reported[d.Part], *into = true, append(*into, d)
				}
			}
		}
		return err
	})
	c.OK = len(c.Damaged) == 0
	if !c.OK && err == nil {
		err = s.reportDamage(ctx, "snapshot", "snapshot "+short(c.Damaged[0].Snapshot)+" cannot be restored", c.Healed, c.Damaged)
	}
	return c, err
}

func (v View) sealDamage(r root) (damaged []snapshot.Damage, _ error) {
	s, err := v.sealAt(r.seq)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return []snapshot.Damage{{Snapshot: r.snapshot, Part: "its seal", Reason: err.Error()}}, nil //nolint:nilerr // it is a finding
	}
	_, damaged, err = v.checkSeal(s)
	return damaged, err
}

func (s *Store) heal(ctx context.Context, r root, whole map[string]bool, count func(string, []byte), mirrors []snapshot.Mirror) (*vault.Reader, error) {
	s.keeper.parts.RLock()
	defer s.keeper.parts.RUnlock()
	reader := s.reader(nil, mirrors)
	err := s.View(ctx, func(v View) (err error) {
		if _, err = v.entry(r.in, r.seq); err == nil {
			reader.Erased, err = v.erasedIn(r.ns)
		}
		return err
	})
	if err == nil {
		err = reader.Walk(ctx, r.name, whole, func(name string, data []byte) error {
			count(name, data)
			return nil
		})
	}
	if errors.Is(err, ErrNotFound) || errors.Is(err, snapshot.ErrDamaged) {
		return reader, ctx.Err()
	}
	return reader, err
}
