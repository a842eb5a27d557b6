package statecore

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/ledger"
)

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
