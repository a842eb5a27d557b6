package snapstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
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

// shown decodes a record for a person.
func shown(r *vault.Record) map[string]any {
	object := map[string]any{}
	_ = jsonv.Unmarshal(r.Content, &object) // it matched its hash
	if r.Expires != 0 {
		object["expires_at"] = time.Unix(0, r.Expires).UTC().Format(time.RFC3339)
	}
	return object
}
