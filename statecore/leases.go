package statecore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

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
	written int64
}

func (p *leasePayload) rows(int64) []row { return []row{{"leases", []any{p.Key, nanos(p.Expires)}}} }

func (p *leasePayload) inForce(at time.Time) bool { return p.Token != 0 && at.Before(p.Expires) }

func (p *leasePayload) ahead(now time.Time) bool {
	return p.Token != 0 && p.written > nanos(now.Add(clockSlack))
}

func (v View) lease(ns, key string) (p leasePayload, _ error) {
	var seq int64
	var payload []byte
	found, err := ledger.Get(v.reader, `SELECT seq, time, payload FROM leases CROSS JOIN entries USING (ns, seq)
		WHERE ns = ? AND key = ? ORDER BY leases.seq DESC LIMIT 1`, []any{ns, key}, &seq, &p.written, &payload)
	if !found {
		return p, err
	}
	return p, decode(ns, seq, payload, &p)
}

// changeLease writes what change makes of a key's lease, given the number of the entry to come.
func (s *Store) changeLease(ctx context.Context, ns, key, owner string, change func(held leasePayload, seq int64) (Lease, error)) (Lease, error) {
	if err := checkNamespace(ns); err != nil {
		return Lease{}, err
	} else if key == "" || len(key) > maxKey || len(owner) > maxKey || !plainText(key+owner) {
		return Lease{}, fmt.Errorf("%w: a lease needs a key, which like its owner is text of at most %d bytes", ErrInvalid, maxKey)
	}
	return write(ctx, s, func(tx *Tx) (Lease, error) {
		held, err := tx.lease(ns, key)
		head, headErr := tx.tx.Head(ns)
		book, bookErr := tx.rules()
		if err = cmp.Or(err, headErr, bookErr); err != nil {
			return Lease{}, err
		}
		lease, err := change(held, head.Seq+1)
		if f := book.failSafes.find(FailSafe{Namespace: ns, Agent: owner, Token: actor.Holder(tx.actor)}); f != nil && lease.Token != 0 {
			return Lease{}, conflict(f.refusal())
		} else if err == nil {
			_, err = tx.append(ns, kindLease, &leasePayload{Key: key, Owner: owner, Lease: lease})
		}
		return lease, err
	})
}

// Acquire takes a key that is free, has expired or is the owner's already, with a new token.
func (s *Store) Acquire(ctx context.Context, ns, key, owner string, ttl time.Duration) (Lease, error) {
	var ahead bool
	lease, err := s.changeLease(ctx, ns, key, owner, func(held leasePayload, seq int64) (Lease, error) {
		if held.inForce(s.now()) && held.Owner != owner {
			ahead = held.ahead(s.now())
			return Lease{}, conflict("lease held")
		}
		return Lease{Token: seq, Expires: s.now().Add(ttl).UTC()}, nil
	})
	if ahead {
		err = cmp.Or(s.Update(ctx, func(tx *Tx) error { return tx.redate(ns, key) }), err)
	}
	return lease, err
}

// redate has a lease from before the clock was put back run its length from now.
// Otherwise an owner who has died would hold the key until the clock had caught up.
func (tx *Tx) redate(ns, key string) error {
	held, err := tx.lease(ns, key)
	if now := tx.store.now(); err == nil && held.ahead(now) {
		held.Expires = now.Add(held.Expires.Sub(time.Unix(0, held.written))).UTC()
		_, err = tx.append(ns, kindLease, &held)
	}
	return err
}

// Renew extends a lease, also one that has expired if nobody has taken it since.
func (s *Store) Renew(ctx context.Context, ns, key, owner string, token int64, ttl time.Duration) (Lease, error) {
	return s.changeLease(ctx, ns, key, owner, func(held leasePayload, _ int64) (Lease, error) {
		return Lease{Token: token, Expires: s.now().Add(ttl).UTC()}, held.heldBy(owner, token)
	})
}

// Release frees a key.
func (s *Store) Release(ctx context.Context, ns, key, owner string, token int64) error {
	_, err := s.changeLease(ctx, ns, key, owner, func(held leasePayload, _ int64) (Lease, error) { return Lease{}, held.heldBy(owner, token) })
	return err
}

func (p *leasePayload) heldBy(owner string, token int64) error {
	if p.Token == 0 {
		return errNoObject
	} else if p.Owner != owner || p.Token != token {
		return conflict("fencing")
	}
	return nil
}

func (v View) checkFence(ns string, f *Fence) error {
	if f == nil {
		return nil
	}
	held, err := v.lease(ns, f.Key)
	if err == nil && (!held.inForce(v.store.now()) || held.Token != f.Token) {
		err = conflict("fence mismatch")
	}
	return err
}
