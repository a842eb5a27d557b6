// Package registry is a node's failure memory: the capsules that it knows, whom
// it trusts, and what it has adopted.
//
// All of it lives in the store's ledger. A change of status, the rules that it
// puts at the gate, its alert and anything it queues commit together.
package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A Status is where a capsule stands on this node.
type Status string

// The statuses. Revoked is final.
const (
	Draft     Status = "draft"     // built here, and has not left
	Published Status = "published" // built here, and sent or waiting for a peer
	Pending   Status = "pending"   // received, and waiting for its retest
	Shadow    Status = "shadow"    // counts what it would stop
	Enforced  Status = "enforced"
	Held      Status = "held" // waits for a person, or for an upgrade
	Rejected  Status = "rejected"
	Revoked   Status = "revoked"
)

// An Entry is what the node knows of a capsule.
type Entry struct {
	CID     string          `json:"cid"`
	Title   string          `json:"title"`
	Verdict capsule.Verdict `json:"verdict"` // of the latest retest, if any
	Status  Status          `json:"status"`
	Reason  string          `json:"reason"` // for the status
	// ByOperator marks a status that a person chose, which no retest changes.
	ByOperator bool `json:"by_operator,omitempty"`

	Publisher   capsule.ID   `json:"publisher"`
	Signers     []capsule.ID `json:"signers"`
	Fingerprint string       `json:"fingerprint,omitempty"`
	Scope       rules.Match  `json:"scope"`
	Received    time.Time    `json:"received"`
	Changed     time.Time    `json:"changed"`
}

const (
	entries   statecore.Table[Entry]          = "capsule"
	envelopes statecore.Table[string]         = "envelope"
	reports   statecore.Table[capsule.Report] = "report"
)

// A Registry is safe for concurrent use.
type Registry struct {
	store *statecore.Store
	self  capsule.ID
}

// New returns the registry in a store. self is the node's own publisher, which
// it always trusts.
func New(store *statecore.Store, self capsule.ID) *Registry {
	return &Registry{store: store, self: self}
}

// List returns every capsule, in order of arrival.
func (r *Registry) List(ctx context.Context) ([]Entry, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) ([]Entry, error) {
		all, err := values(entries.List(v, ""))
		slices.SortStableFunc(all, func(a, b Entry) int { return a.Received.Compare(b.Received) })
		return all, err
	})
}

func values[T any](records []statecore.Record[T], err error) ([]T, error) {
	all := make([]T, len(records))
	for i, record := range records {
		all[i] = record.Value
	}
	return all, err
}

// A Stored capsule is its entry, its bytes and its latest report, if any.
type Stored struct {
	Entry
	Envelope []byte          `json:"envelope"`
	Report   *capsule.Report `json:"report,omitempty"`
}

// Get finds a capsule by its CID, or by a start of it that no other has.
func (r *Registry) Get(ctx context.Context, cid string) (Stored, error) {
	return statecore.Read(ctx, r.store, func(v statecore.View) (s Stored, err error) {
		if s.Entry, err = find(v, cid); err != nil {
			return s, err
		}
		if s.Envelope, err = envelopeOf(v, s.CID); err != nil {
			return s, err
		}
		report, found, err := reports.Get(v, s.CID)
		if found {
			s.Report = &report
		}
		return s, err
	})
}

// minPrefix is past the seven characters that all CIDs share.
const minPrefix = 10

func find(v statecore.View, cid string) (Entry, error) {
	cid = strings.ToLower(strings.TrimRight(strings.TrimSpace(cid), "…"))
	var found []Entry
	var err error
	if len(cid) >= minPrefix {
		found, err = values(entries.List(v, cid))
	}
	switch {
	case err != nil:
		return Entry{}, err
	case len(found) == 0:
		return Entry{}, fmt.Errorf("capsule %.70q: %w", cid, statecore.ErrNotFound)
	case len(found) > 1:
		return Entry{}, fmt.Errorf("%w: %d capsules start with %s; give more of the CID", statecore.ErrInvalid, len(found), cid)
	}
	return found[0], nil
}

func envelopeOf(v statecore.View, cid string) ([]byte, error) {
	envelope, _, err := envelopes.Get(v, cid)
	return []byte(envelope), err
}

// Receive stores a peer's capsule and queues its retest. A capsule that is known
// stays as it is, unless this copy brings a trusted signature.
func (r *Registry) Receive(ctx context.Context, s *capsule.Sealed) (Entry, error) {
	return r.update(ctx, func(tx *statecore.Tx) (Entry, error) { return r.add(tx, s, Pending, "received") })
}

// Keep stores a capsule built here, as a draft.
func (r *Registry) Keep(ctx context.Context, s *capsule.Sealed) (Entry, error) {
	return r.update(ctx, func(tx *statecore.Tx) (Entry, error) { return r.add(tx, s, Draft, "built here") })
}

func (r *Registry) update(ctx context.Context, write func(*statecore.Tx) (Entry, error)) (e Entry, err error) {
	err = r.store.Update(ctx, func(tx *statecore.Tx) error {
		e, err = write(tx)
		return err
	})
	return e, err
}

func (r *Registry) add(tx *statecore.Tx, s *capsule.Sealed, status Status, reason string) (Entry, error) {
	e, known, err := entries.Get(tx.View, s.CID)
	if err != nil {
		return e, err
	} else if known {
		return r.addSigners(tx, e, s)
	}
	e = Entry{CID: s.CID, Received: time.Now().UTC()}
	e.describe(s)
	if err := envelopes.Set(tx, s.CID, string(s.Bytes)); err != nil {
		return e, err
	}
	if revoked, err := revocations.Has(tx.View, revocationKey(s.CID, e.Publisher)); err != nil {
		return e, err
	} else if revoked {
		return move(tx, e, nil, Revoked, "its publisher has revoked it")
	}
	if err := enqueue(tx, s.CID); err != nil {
		return e, err
	}
	return move(tx, e, nil, status, reason)
}

func (e *Entry) describe(s *capsule.Sealed) {
	c := &s.Capsule
	e.Title, e.Publisher, e.Signers, e.Fingerprint, e.Scope = c.Title, c.Publisher, s.Signers, c.Fingerprint, c.Scope
}

func (r *Registry) addSigners(tx *statecore.Tx, e Entry, s *capsule.Sealed) (Entry, error) {
	was, err := r.trusts(tx.View, e.Signers)
	if was || err != nil {
		return e, err
	}
	if now, err := r.trusts(tx.View, s.Signers); !now || err != nil {
		return e, err
	}
	e.Signers = s.Signers
	return e, cmp.Or(envelopes.Set(tx, e.CID, string(s.Bytes)), entries.Set(tx, e.CID, e), enqueue(tx, e.CID))
}
