package statecore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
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

// A moment is the latest write and the latest expiry among some objects. A hash
// of several starts with it, so that a refusal can say what has happened since.
type moment struct{ seq, expiry int64 }

// State returns the state hash of some objects, or of the namespace.
func (v View) State(ns string, ids ...string) (Assumption, error) {
	a := Assumption{IDs: slices.Compact(slices.Sorted(slices.Values(ids)))}
	if err := checkNamespace(ns); err != nil || len(ids) > maxAssumed {
		return a, cmp.Or(err, errTooManyAssumed)
	}
	var err error
	if len(a.IDs) == 1 {
		a.Hash, err = v.objectHash(ns, a.IDs[0])
		return a, err
	}
	var latest moment
	parts := []any{v.store.db.ID, ns}
	for _, id := range a.IDs {
		m, err := v.momentOf(ns, id)
		hash, hashErr := v.objectHash(ns, id)
		if err = cmp.Or(err, hashErr); err != nil {
			return a, err
		}
		latest, parts = moment{max(latest.seq, m.seq), max(latest.expiry, m.expiry)}, append(parts, id, hash)
	}
	if len(a.IDs) == 0 {
		// An erasure takes an object away, and leaves no version to show for it.
		var erasure string
		_, err = ledger.Get(v.reader, `SELECT
			coalesce((SELECT seq FROM versions WHERE ns = ?1 AND op != 'idle' ORDER BY seq DESC LIMIT 1), 0),
			coalesce((SELECT max(expires) FROM current WHERE ns = ?1 AND expires < ?2 AND `+mortal+`), 0),
			coalesce((SELECT seq FROM entries INDEXED BY erasures WHERE ns = ?1 AND kind = 'erasure' AND payload ->> 'objects' ORDER BY seq DESC LIMIT 1), 0)`,
			[]any{ns, v.nanosNow()}, &latest.seq, &latest.expiry, &erasure)
		a.IDs, parts = []string{}, append(parts, erasure)
	}
	sum := blake3.Sum256(jsonv.Encode(parts))
	a.Hash = fmt.Sprintf("%d.%d.%x", latest.seq, latest.expiry, sum[:8])
	return a, err
}

// mortal lets SQLite use the index of objects that have a TTL.
const mortal = `expires < 9223372036854775807`

var errTooManyAssumed = fmt.Errorf("%w: at most %d objects can be assumed at once", ErrInvalid, maxAssumed)

func (v View) objectHash(ns, id string) (hash string, err error) {
	_, err = ledger.Get(v.reader, `SELECT lower(hex(hash)) FROM current CROSS JOIN entries USING (ns, seq) WHERE ns = ? AND id = ? AND expires >= ?`,
		[]any{ns, id, v.nanosNow()}, &hash)
	return cmp.Or(hash, Absent), err
}

func (v View) momentOf(ns, id string) (m moment, err error) {
	_, err = ledger.Get(v.reader, `SELECT
		coalesce((SELECT seq FROM versions WHERE ns = ?1 AND id = ?2 AND op != 'idle' ORDER BY seq DESC LIMIT 1), 0),
		coalesce((SELECT expires FROM current WHERE ns = ?1 AND id = ?2 AND expires < ?3), 0)`, []any{ns, id, v.nanosNow()}, &m.seq, &m.expiry)
	return m, err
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
		} else if now.Hash == a.Hash {
			continue
		}
		ids, err := v.touchedSince(ns, now.IDs, a.Hash)
		for _, id := range ids {
			hash, hashErr := v.objectHash(ns, id)
			changes, err = append(changes, Change{id, hash}), errors.Join(err, hashErr)
		}
		if err != nil {
			return nil, err
		} else if len(ids) == 0 {
			// One of them was erased, or the hash was not given out for these objects.
			changes = append(changes, Change{Hash: now.Hash})
		}
	}
	return changes, nil
}

func (v View) touchedSince(ns string, ids []string, hash string) (touched []string, _ error) {
	var then moment
	if n, _ := fmt.Sscanf(hash, "%d.%d.", &then.seq, &then.expiry); n != 2 || len(ids) == 1 {
		return ids, nil
	}
	for _, id := range ids {
		if m, err := v.momentOf(ns, id); err != nil {
			return nil, err
		} else if m.seq > then.seq || m.expiry > then.expiry {
			touched = append(touched, id)
		}
	}
	if len(ids) > 0 {
		return touched, nil
	}
	var id string
	for err := range ledger.Rows(v.reader, `SELECT id FROM (SELECT id FROM versions WHERE ns = ?1 AND seq > ?2 AND op != 'idle' LIMIT ?5)
		UNION SELECT id FROM (SELECT id FROM current WHERE ns = ?1 AND expires > ?3 AND expires < ?4 AND `+mortal+` LIMIT ?5) LIMIT ?5`,
		[]any{ns, then.seq, then.expiry, v.nanosNow(), maxChanges}, &id) {
		if err != nil {
			return nil, err
		}
		touched = append(touched, id)
	}
	return touched, nil
}

// Head returns the number of a namespace's latest entry, or 0.
func (v View) Head(ns string) (seq int64, err error) {
	_, err = ledger.Get(v.reader, `SELECT seq FROM heads WHERE ns = ?`, []any{ns}, &seq)
	return seq, err
}
