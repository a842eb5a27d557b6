package snapstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/internal/vault"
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
func (s *Store) open(ctx context.Context, id string, mirrors []snapshot.Mirror) (opened, error) {
	s.parts.RLock()
	defer s.parts.RUnlock()
	reader := s.healingReader(mirrors)
	o, err := s.readAll(ctx, id, reader)
	changed := slices.ContainsFunc(reader.Healed, func(d snapshot.Damage) bool { return d.Reason != vault.Missing })
	if len(reader.Damaged) == 0 && !changed {
		return o, err
	}
	advice := "find out why, then try again"
	if len(reader.Damaged) > 0 {
		advice = "heal it from a mirror with thymus snapshot verify, or choose another"
	}
	found := describeDamage(reader.Healed, reader.Damaged)
	return o, errors.Join(
		fmt.Errorf("%w: %s: %s; nothing was changed; %s", snapshot.ErrDamaged, short(o.ID), found, advice),
		s.reportDamage(ctx, "security", "snapshot "+short(o.ID)+" was refused", reader.Healed, reader.Damaged))
}

// readAll leaves any damage, the seal's too, in the reader.
func (s *Store) readAll(ctx context.Context, id string, reader *vault.Reader) (opened, error) {
	o, err := read(ctx, s, func(r Reader) (o opened, err error) {
		if o.seal, err = r.find(id); err != nil {
			return o, err
		}
		if o.handover, reader.Damaged, err = r.checkSeal(s.Notary, o.seal); err != nil {
			return o, err
		}
		reader.Erased, err = r.erasedIn(o.Manifest.Namespace)
		return o, err
	})
	if err != nil || len(reader.Damaged) > 0 {
		return o, err
	}
	if o.records, err = reader.Records(ctx, o.Manifest.Root); err != nil || o.handover == nil {
		return o, err
	}
	o.handed, err = reader.Bytes(ctx, o.handover.Root)
	return o, err
}

// Open checks a snapshot, and returns what it holds.
func (s *Store) Open(ctx context.Context, id string, mirrors ...snapshot.Mirror) (snapshot.Contents, error) {
	o, err := s.open(ctx, id, mirrors)
	if err != nil {
		return snapshot.Contents{}, err
	}
	c := snapshot.Contents{Info: o.info(), Held: []map[string]any{}}
	for _, r := range o.records {
		if r.Erased() {
			c.Erased++
			continue
		}
		object := shown(&r)
		object["id"], object["commit_seq"] = r.ID, r.Seq
		c.Held = append(c.Held, object)
	}
	if o.handed != nil {
		err = jsonv.Unmarshal(o.handed, &c.Handed)
	}
	return c, err
}

func shown(r *vault.Record) map[string]any {
	object := map[string]any{}
	_ = jsonv.Unmarshal(r.Content, &object) // it matched its hash
	if r.Expires != 0 {
		object["expires_at"] = time.Unix(0, r.Expires).UTC().Format(time.RFC3339)
	}
	return object
}

// healingReader heals from the store's own mirrors, and from more.
func (s *Store) healingReader(more []snapshot.Mirror) *vault.Reader {
	return &vault.Reader{Vault: s.vault, Erased: noneErased, Mirrors: slices.Concat(more, s.Mirrors)}
}

// short is enough of a snapshot's ID for a person.
func short(id string) string { return id[:min(len(id), 12)] }

// reportDamage raises an alarm for what was not as it was written, even if a mirror has healed it.
func (s *Store) reportDamage(ctx context.Context, kind, where string, healed, damaged []snapshot.Damage) error {
	s.leaves.Clear()
	return s.host.Update(context.WithoutCancel(ctx), func(tx Tx) error {
		return tx.Alarm(kind, where+": "+describeDamage(healed, damaged))
	})
}

func describeDamage(healed, damaged []snapshot.Damage) string {
	first := slices.Concat(damaged, healed)[0]
	return fmt.Sprintf("%s: %s (%d not healed, %d healed from a mirror)", first.Part, first.Reason, len(damaged), len(healed))
}

// checkSeal holds a manifest to its ID, its signature and the ledger. It returns the hand-over, unless that is erased.
func (r Reader) checkSeal(notary snapshot.Notary, s seal) (*handoverPayload, []snapshot.Damage, error) {
	if notary == nil {
		return nil, nil, errNoNotary
	}
	m := &s.Manifest
	onChain, err := r.db.Holds(ledger.Head{Namespace: m.Namespace, Seq: m.Position, Hash: m.Head})
	if err != nil {
		return nil, nil, err
	}
	handover := new(handoverPayload)
	if _, err := r.db.Load(m.Namespace, s.Handover, handover); errors.Is(err, ledger.ErrNotFound) {
		handover = nil
	} else if err != nil {
		return nil, nil, err
	}
	manifest, id := encodeManifest(*m)
	signed, err := notary.Open(s.Signed)
	var fault string
	switch {
	case err != nil:
		fault = err.Error()
	case id != s.ID || !bytes.Equal(signed, manifest):
		fault = "its manifest is not the one that was signed"
	case !onChain || m.Ledger != r.db.ID():
		fault = "the ledger has not passed through its position"
	case handover != nil && handover.digest() != m.Handover:
		fault = "its hand-over is not the one that was signed"
	default:
		return handover, nil, nil
	}
	return nil, sealDamage(s.ID, fault), nil
}

func sealDamage(id, reason string) []snapshot.Damage {
	return []snapshot.Damage{{Snapshot: id, Part: "its seal", Reason: reason}}
}

// eachRoot calls walk for each root that is alive, with a reader that asks no mirror.
func (s *Store) eachRoot(ctx context.Context, walk func(ledger.Root, *vault.Reader) error) error {
	erased := map[string]func(int64) bool{}
	roots, err := read(ctx, s, func(r Reader) ([]ledger.Root, error) {
		roots, err := r.db.Roots()
		for _, root := range roots {
			if erased[root.Namespace] == nil {
				if erased[root.Namespace], err = r.erasedIn(root.Namespace); err != nil {
					return nil, err
				}
			}
		}
		return roots, err
	})
	if err != nil {
		return err
	}
	for _, root := range roots {
		if err := walk(root, &vault.Reader{Vault: s.vault, Erased: erased[root.Namespace]}); err != nil {
			return err
		}
	}
	return nil
}

// pastDamage drops the error of a walk that has met damage, unless it was also cancelled.
func pastDamage(ctx context.Context, err error) error {
	if errors.Is(err, snapshot.ErrDamaged) {
		return ctx.Err()
	}
	return err
}

// Parts visits every part that is not in whole, after those below it, and adds
// it there. It passes over damage, which is for [Store.Check] to report.
func (s *Store) Parts(ctx context.Context, whole map[string]bool, visit func(name string, data []byte) error) error {
	return s.eachRoot(ctx, func(root ledger.Root, reader *vault.Reader) error {
		return pastDamage(ctx, reader.Walk(ctx, root.Name, whole, visit))
	})
}

// A checkup is one [Store.Check] under way. Its sets are of parts' names.
type checkup struct {
	snapshot.Checkup
	whole, counted, reported map[string]bool
}

func (c *checkup) count(name string, data []byte) {
	if !c.counted[name] {
		c.counted[name] = true
		c.Parts++
		c.Bytes += int64(len(data))
	}
}

// unreported returns the damage to parts that no earlier snapshot has needed.
func (c *checkup) unreported(root ledger.Root, found []snapshot.Damage) (fresh []snapshot.Damage) {
	for _, d := range found {
		if !c.reported[d.Part] {
			c.reported[d.Part] = true
			d.Snapshot = root.Snapshot
			fresh = append(fresh, d)
		}
	}
	return fresh
}

// Check hashes every seal and part again, heals what a mirror has, and
// raises an alarm for the rest. It calls pace with the size of each part.
func (s *Store) Check(ctx context.Context, pace func(bytes int) error, mirrors ...snapshot.Mirror) (snapshot.Checkup, error) {
	c := &checkup{whole: map[string]bool{}, counted: map[string]bool{}, reported: map[string]bool{}}
	c.Healed, c.Damaged = []snapshot.Damage{}, []snapshot.Damage{}
	err := s.eachRoot(ctx, func(root ledger.Root, reader *vault.Reader) error {
		if root.KeptBy.Namespace == ledger.NodeNamespace {
			damaged, err := read(ctx, s, func(r Reader) ([]snapshot.Damage, error) { return r.checkSealOf(s.Notary, root) })
			if err != nil {
				return err
			}
			c.Snapshots++
			c.Damaged = append(c.Damaged, damaged...)
		}
		// At this pace no lock can be held, so what looks like damage may be an erasure's work.
		err := reader.Walk(ctx, root.Name, c.whole, func(name string, data []byte) error {
			c.count(name, data)
			return pace(len(data))
		})
		if errors.Is(err, snapshot.ErrDamaged) {
			return s.heal(ctx, root, c, mirrors)
		}
		return err
	})
	c.OK = len(c.Damaged) == 0
	if err != nil || c.OK {
		return c.Checkup, err
	}
	return c.Checkup, s.reportDamage(ctx, "snapshot", "snapshot "+short(c.Damaged[0].Snapshot)+" cannot be restored", c.Healed, c.Damaged)
}

func (r Reader) checkSealOf(notary snapshot.Notary, root ledger.Root) ([]snapshot.Damage, error) {
	s, unreadable := r.sealAt(root.KeptBy.Seq, nil)
	if errors.Is(unreadable, ledger.ErrNotFound) {
		return nil, nil
	}
	if unreadable != nil {
		return sealDamage(root.Snapshot, unreadable.Error()), nil //nolint:nilerr // it is a finding
	}
	_, damaged, err := r.checkSeal(notary, s)
	return damaged, err
}

// heal walks a root again while no erasure can run, and notes what it finds.
func (s *Store) heal(ctx context.Context, root ledger.Root, c *checkup, mirrors []snapshot.Mirror) (err error) {
	s.parts.RLock()
	defer s.parts.RUnlock()
	reader := s.healingReader(mirrors)
	reader.Erased, err = read(ctx, s, func(r Reader) (func(int64) bool, error) {
		if _, err := r.db.Entry(root.KeptBy.Namespace, root.KeptBy.Seq); err != nil {
			return nil, err
		}
		return r.erasedIn(root.Namespace)
	})
	if errors.Is(err, ledger.ErrNotFound) { // it was erased meanwhile
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	err = reader.Walk(ctx, root.Name, c.whole, func(name string, data []byte) error {
		c.count(name, data)
		return nil
	})
	c.Healed = append(c.Healed, c.unreported(root, reader.Healed)...)
	c.Damaged = append(c.Damaged, c.unreported(root, reader.Damaged)...)
	return pastDamage(ctx, err)
}
