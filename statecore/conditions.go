package statecore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// A write may depend on state that an agent has read, and on a lease that it holds.

// Absent is the state hash of an object that is not there.
const Absent = "absent"

const (
	maxAssumed = 1000 // objects, over all of an event's assumptions
	maxChanges = 100  // that a refusal lists for a namespace
)

// An Assumption is state that an agent has read and relies on: some objects or,
// with no IDs, the whole namespace. One object's hash is its commit.
type Assumption struct {
	IDs  []string `json:"ids"`
	Hash string   `json:"hash"`
}

// A Change is an object that is not as was assumed, and its hash now.
type Change struct {
	ID   string `json:"id"`
	Hash string `json:"hash"`
}

var errTooManyAssumed = ledger.Invalid("at most %d objects can be assumed at once", maxAssumed)

// State returns the state hash of some objects, or of the namespace.
func (v View) State(ns string, ids ...string) (a Assumption, err error) {
	if err := ledger.CheckNamespace(ns); err != nil {
		return a, err
	}
	if len(ids) > maxAssumed {
		return a, errTooManyAssumed
	}
	a.IDs = slices.Compact(slices.Sorted(slices.Values(ids)))
	switch len(a.IDs) {
	case 0:
		a.IDs = []string{}
		a.Hash, err = v.namespaceHash(ns)
	case 1:
		a.Hash, err = v.objectHash(ns, a.IDs[0])
	default:
		a.Hash, err = v.groupHash(ns, a.IDs)
	}
	return a, err
}

func (v View) objectHash(ns, id string) (string, error) {
	hash, err := v.db.ObjectHash(ns, id)
	return cmp.Or(hash, Absent), err
}

func (v View) groupHash(ns string, ids []string) (string, error) {
	var latest ledger.Moment
	var parts []any
	for _, id := range ids {
		m, err := v.db.ObjectMoment(ns, id)
		if err != nil {
			return "", err
		}
		hash, err := v.objectHash(ns, id)
		if err != nil {
			return "", err
		}
		latest = ledger.Moment{Seq: max(latest.Seq, m.Seq), Expiry: max(latest.Expiry, m.Expiry)}
		parts = append(parts, id, hash)
	}
	return v.stateHash(ns, latest, parts...), nil
}

func (v View) namespaceHash(ns string) (string, error) {
	latest, err := v.db.NamespaceMoment(ns)
	if err != nil {
		return "", err
	}
	// An erasure takes an object away, and leaves no version to show for it.
	erasure, err := v.db.LastErasureOfObjects(ns)
	return v.stateHash(ns, latest, fmt.Sprint(erasure)), err
}

// stateHash starts with the latest moment, so that a refusal can say what has happened since.
func (v View) stateHash(ns string, latest ledger.Moment, parts ...any) string {
	sum := blake3.Sum256(jsonv.Encode(append([]any{v.db.ID(), ns}, parts...)))
	return fmt.Sprintf("%d.%d.%x", latest.Seq, latest.Expiry, sum[:8])
}

// changedSince returns what is no longer as assumed. It is empty only if all is.
func (v View) changedSince(ns string, assumed []Assumption) (changes []Change, _ error) {
	objects := 0
	for _, a := range assumed {
		objects += max(len(a.IDs), 1)
		if objects > maxAssumed {
			return nil, errTooManyAssumed
		}
		now, err := v.State(ns, a.IDs...)
		if err != nil {
			return nil, err
		}
		if now.Hash == a.Hash {
			continue
		}
		ids, err := v.touchedSince(ns, now.IDs, a.Hash)
		if err != nil {
			return nil, err
		}
		if len(ids) == 0 {
			// One of them was erased, or the hash was not given out for these objects.
			changes = append(changes, Change{Hash: now.Hash})
		}
		for _, id := range ids {
			hash, err := v.objectHash(ns, id)
			if err != nil {
				return nil, err
			}
			changes = append(changes, Change{id, hash})
		}
	}
	return changes, nil
}

func (v View) touchedSince(ns string, ids []string, hash string) (touched []string, _ error) {
	var then ledger.Moment
	if n, _ := fmt.Sscanf(hash, "%d.%d.", &then.Seq, &then.Expiry); n != 2 || len(ids) == 1 {
		return ids, nil
	}
	if len(ids) == 0 {
		return v.db.TouchedSince(ns, then, maxChanges)
	}
	for _, id := range ids {
		m, err := v.db.ObjectMoment(ns, id)
		if err != nil {
			return nil, err
		}
		if m.Seq > then.Seq || m.Expiry > then.Expiry {
			touched = append(touched, id)
		}
	}
	return touched, nil
}

// A Lease is one owner's hold on a key. Its token is the number of the entry
// that granted it, so each new one is higher, whatever has restarted.
type Lease struct {
	Token   int64     `json:"token"`
	Expires time.Time `json:"expires_at"`
}

// A Fence makes a commit depend on a lease that is still held.
type Fence struct {
	Key   string `json:"key"`
	Token int64  `json:"token"`
}

// A leasePayload is the state of a key. With no token, it has been released.
type leasePayload struct {
	Key   string `json:"key"`
	Owner string `json:"owner"`
	Lease
	// written is its entry's time.
	written time.Time
}

func (p *leasePayload) Rows(int64) []ledger.Row {
	return []ledger.Row{ledger.Leases.Row(p.Key, ledger.Nanos(p.Expires))}
}

func (p *leasePayload) inForce(at time.Time) bool { return p.Token != 0 && at.Before(p.Expires) }

// ahead reports whether it was granted before the clock was put back.
func (p *leasePayload) ahead(now time.Time) bool {
	return p.Token != 0 && p.written.After(now.Add(clockSlack))
}

func (v View) lease(ns, key string) (p leasePayload, _ error) {
	seq, err := v.db.LastLease(ns, key)
	if seq == 0 {
		return p, err
	}
	entry, err := v.db.Load(ns, seq, &p)
	p.written = time.Unix(0, entry.Time)
	return p, err
}

// A leaseChange returns what becomes of a key's lease, given the number of the entry to come.
type leaseChange func(held leasePayload, seq int64) (Lease, error)

func (s *Store) changeLease(ctx context.Context, ns, key, owner string, change leaseChange) (Lease, error) {
	if err := ledger.CheckNamespace(ns); err != nil {
		return Lease{}, err
	}
	if key == "" || len(key) > maxKey || len(owner) > maxKey || !plainText(key+owner) {
		return Lease{}, ledger.Invalid("a lease needs a key, which like its owner is text of at most %d bytes", maxKey)
	}
	return writeAndWait(ctx, s, func(tx *Tx) (Lease, error) {
		held, err := tx.lease(ns, key)
		if err != nil {
			return Lease{}, err
		}
		seq, err := tx.w.NextSeq(ns)
		if err != nil {
			return Lease{}, err
		}
		book, err := tx.rules()
		if err != nil {
			return Lease{}, err
		}
		lease, err := change(held, seq)
		// An agent in fail-safe may still give a lease up.
		if f := book.failSafes.find(FailSafe{Namespace: ns, Agent: owner, Token: actor.Holder(tx.w.Actor)}); f != nil && lease.Token != 0 {
			return Lease{}, ledger.Conflict("%s", f.refusal())
		}
		if err != nil {
			return lease, err
		}
		return lease, tx.append(ns, ledger.KindLease, &leasePayload{Key: key, Owner: owner, Lease: lease})
	})
}

// Acquire takes a key that is free, has expired or is the owner's already, with a new token.
func (s *Store) Acquire(ctx context.Context, ns, key, owner string, ttl time.Duration) (Lease, error) {
	var ahead bool
	lease, err := s.changeLease(ctx, ns, key, owner, func(held leasePayload, seq int64) (Lease, error) {
		if held.inForce(s.db.Now()) && held.Owner != owner {
			ahead = held.ahead(s.db.Now())
			return Lease{}, ledger.Conflict("lease held")
		}
		return Lease{Token: seq, Expires: s.db.Now().Add(ttl).UTC()}, nil
	})
	if ahead {
		if err := s.Update(ctx, func(tx *Tx) error { return tx.redate(ns, key) }); err != nil {
			return Lease{}, err
		}
	}
	return lease, err
}

// redate has a lease from before the clock was put back run its length from now.
// Otherwise an owner who has died would hold the key until the clock had caught up.
func (tx *Tx) redate(ns, key string) error {
	held, err := tx.lease(ns, key)
	now := tx.db.Now()
	if err != nil || !held.ahead(now) {
		return err
	}
	held.Expires = now.Add(held.Expires.Sub(held.written))
	return tx.append(ns, ledger.KindLease, &held)
}

// Renew extends a lease, also one that has expired if nobody has taken it since.
func (s *Store) Renew(ctx context.Context, ns, key, owner string, token int64, ttl time.Duration) (Lease, error) {
	return s.changeLease(ctx, ns, key, owner, func(held leasePayload, _ int64) (Lease, error) {
		return Lease{Token: token, Expires: s.db.Now().Add(ttl).UTC()}, held.heldBy(owner, token)
	})
}

func (s *Store) Release(ctx context.Context, ns, key, owner string, token int64) error {
	_, err := s.changeLease(ctx, ns, key, owner, func(held leasePayload, _ int64) (Lease, error) {
		return Lease{}, held.heldBy(owner, token)
	})
	return err
}

func (p *leasePayload) heldBy(owner string, token int64) error {
	if p.Token == 0 {
		return errNoObject
	}
	if p.Owner != owner || p.Token != token {
		return ledger.Conflict("fencing")
	}
	return nil
}

func (v View) checkFence(ns string, f *Fence) error {
	if f == nil {
		return nil
	}
	held, err := v.lease(ns, f.Key)
	if err == nil && (!held.inForce(v.db.Now()) || held.Token != f.Token) {
		return ledger.Conflict("fence mismatch")
	}
	return err
}
