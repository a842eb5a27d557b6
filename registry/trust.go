package registry

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// A Publisher is one whose capsules may be enforced without an operator.
type Publisher struct {
	ID    capsule.ID `json:"id"`
	Name  string     `json:"name,omitempty"` // the operator's own label
	Since time.Time  `json:"since"`
	// Admin has its repairs enforced even where history is thin or needs review.
	Admin bool `json:"admin,omitempty"`
	// Current is the key that it signs with now, after any rotations. It is empty
	// if that key, or one on the way to it, has been revoked or was rotated twice.
	Current capsule.ID `json:"current"`
}

// A voice is a key that counts, because the operator trusts it or a key that it
// is linked to by rotations.
type voice struct {
	Root  capsule.ID `json:"root"` // the key that the operator named
	Admin bool       `json:"admin,omitempty"`
	// Retired keys count only for the capsules that their rotation keeps.
	Retired bool `json:"retired,omitempty"`
}

const (
	publishers table.Of[Publisher] = "trust"
	voices     table.Of[voice]     = "voice"
)

// voiceOf reports whether a key's signature counts on a capsule or, with no CID,
// on anything new.
func (r *Registry) voiceOf(v statecore.View, id capsule.ID, cid string) (voice, bool, error) {
	speaker, found, err := voices.Get(v, string(id))
	if id == r.self() && !found && err == nil {
		revoked, err := revocations.Has(v, pair(id, id))
		return voice{Root: id}, !revoked, err
	} else if !speaker.Retired || err != nil {
		return speaker, found, err
	}
	rotated, _, err := rotations.Get(v, string(id))
	_, kept := slices.BinarySearch(rotated.Keeps, cid)
	return speaker, kept, err
}

// A voucher is who stands behind a capsule, and whose daily limit it counts against.
type voucher struct {
	basis Basis
	root  string
}

func (r *Registry) vouch(v statecore.View, e *Entry) (best voucher, _ error) {
	for _, id := range e.Signers {
		switch speaker, heard, err := r.voiceOf(v, id, e.CID); {
		case err != nil:
			return voucher{}, err
		case heard && speaker.Admin:
			return voucher{ByAdmin, string(speaker.Root)}, nil
		case heard && best.basis == "":
			best = voucher{ByTrust, string(speaker.Root)}
		}
	}
	if best.basis != "" || r.policy.Quorum == 0 {
		return best, nil
	}
	if votes, err := r.votes(v, e.CID); err != nil || votes < r.policy.Quorum {
		return best, err
	}
	return voucher{ByQuorum, string(ByQuorum)}, nil
}

// Trusted lists the trusted publishers.
func (r *Registry) Trusted(ctx context.Context) ([]Publisher, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Publisher, error) {
		all, err := table.Values(publishers.List(v, ""))
		for i, p := range all {
			line, lineErr := lineage(v, p.ID)
			for id, retired := range line {
				if !retired {
					all[i].Current = id
				}
			}
			err = cmp.Or(err, lineErr)
		}
		return all, err
	})
}

// Trust adds a publisher, or changes its name. Its capsules in shadow are
// retested, since the history has grown and the local tests have not yet run.
func (r *Registry) Trust(ctx context.Context, id capsule.ID, name string) error {
	return r.changeTrust(ctx, id, name, func(*Publisher) {})
}

// TrustAs is Trust that also says whether the key speaks for a fleet.
func (r *Registry) TrustAs(ctx context.Context, id capsule.ID, name string, admin bool) error {
	return r.changeTrust(ctx, id, name, func(p *Publisher) { p.Admin = admin })
}

func (r *Registry) changeTrust(ctx context.Context, id capsule.ID, name string, change func(*Publisher)) error {
	id, _ = capsule.ParseID(string(id)) // trust says what is wrong with it
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		p, _, err := publishers.Get(tx.View, string(id))
		p.ID, p.Name = id, cmp.Or(name, p.Name)
		change(&p)
		return cmp.Or(err, r.trust(tx, p))
	})
}

func (r *Registry) trust(tx *statecore.Tx, p Publisher) (err error) {
	if p.ID, err = capsule.ParseID(string(p.ID)); err != nil {
		return fmt.Errorf("%w: %w", statecore.ErrInvalid, err)
	}
	if revoked, err := revocations.Has(tx.View, pair(p.ID, p.ID)); revoked || err != nil {
		return cmp.Or(err, fmt.Errorf("%w: the key %s has been revoked; ask its owner for the new one", ErrUnfit, p.ID))
	}
	p.Since = cmp.Or(p.Since, time.Now().UTC())
	return cmp.Or(publishers.Set(tx, string(p.ID), p), r.hearVoices(tx))
}

// Distrust removes a publisher, by any of its keys. What only that trust enforced is demoted.
func (r *Registry) Distrust(ctx context.Context, id capsule.ID) error {
	id, err := capsule.ParseID(string(id))
	if err != nil {
		return fmt.Errorf("%w: %w", statecore.ErrInvalid, err)
	}
	return r.store.Update(ctx, func(tx *statecore.Tx) error {
		all, err := table.Values(publishers.List(tx.View, ""))
		found := false
		for _, p := range all {
			line, lineErr := lineage(tx.View, p.ID)
			if _, linked := line[id]; linked || p.ID == id {
				found, lineErr = true, cmp.Or(lineErr, publishers.Remove(tx, string(p.ID)))
			}
			err = cmp.Or(err, lineErr)
		}
		if !found || err != nil {
			return cmp.Or(err, fmt.Errorf("trusted publisher %s: %w", id, statecore.ErrNotFound))
		}
		return r.hearVoices(tx)
	})
}

// hearVoices works out afresh which keys count, and acts on the difference.
func (r *Registry) hearVoices(tx *statecore.Tx) error {
	roots, err := table.Values(publishers.List(tx.View, ""))
	now := map[string]voice{}
	for _, p := range roots {
		line, lineErr := lineage(tx.View, p.ID)
		for id, retired := range line {
			known := now[string(id)]
			now[string(id)] = voice{Root: cmp.Or(known.Root, p.ID), Admin: known.Admin || p.Admin, Retired: retired}
		}
		err = cmp.Or(err, lineErr)
	}
	before, listErr := voices.List(tx.View, "")
	if err = cmp.Or(err, listErr); err != nil {
		return err
	}
	for _, old := range before {
		if standing, found := now[old.Key]; !found {
			err = cmp.Or(err, voices.Remove(tx, old.Key), sweep(tx, capsule.ID(old.Key)))
		} else if standing == old.Value {
			delete(now, old.Key)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(now)) {
		err = cmp.Or(err, voices.Set(tx, id, now[id]), sweep(tx, capsule.ID(id)))
	}
	return cmp.Or(err, r.reviewEnforced(tx))
}

// Outlook grows whenever the node may have come to want documents that it passed over.
func (r *Registry) Outlook(ctx context.Context) (int64, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (int64, error) {
		heard, heardErr := voices.Version(v)
		room, roomErr := reopened.Version(v)
		enforced, err := enforcedFrom.Version(v)
		return max(heard, room, enforced), cmp.Or(err, heardErr, roomErr)
	})
}
