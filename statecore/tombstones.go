package statecore

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// tombstones keep a second migration from bringing an erased object back. Each has the
// time up to which its versions are erased. It is found by a hash, so that the id is not kept.
const tombstones table.Of[time.Time] = "tombstone"

// migratedInto has the namespaces in which an erasure leaves those.
const migratedInto table.Of[bool] = "migrated-into"

func (v View) tombstoneKey(ns, id string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(v.db.ID()+"\x00"+ns+"\x00"+id)))
}

// ErasedUntil returns the time up to which an object's versions have been erased, and
// must not be brought in again. It is zero for any other object, and for one that was
// erased before [Tx.NoteMigration].
func (v View) ErasedUntil(ns, id string) (time.Time, error) {
	until, _, err := tombstones.Get(v, v.tombstoneKey(ns, id))
	return until, err
}

// NoteMigration says that a namespace takes in objects from elsewhere. From then on,
// an erasure there keeps what [View.ErasedUntil] needs.
func (tx *Tx) NoteMigration(ns string) error {
	if err := ledger.CheckNamespace(ns); err != nil {
		return err
	}
	if noted, err := migratedInto.Has(tx, ns); noted || err != nil {
		return err
	}
	return migratedInto.Set(tx, ns, true)
}

// leaveTombstones marks the objects that are about to lose their last version, as erased
// up to that version or up to a time, whichever is later.
func (tx *Tx) leaveTombstones(ns string, seqs []int64, atLeast time.Time) error {
	gone, err := tx.db.LastWrites(ns, seqs)
	if err != nil || len(gone) == 0 {
		return err
	}
	if migrated, err := tx.wasMigratedInto(ns); !migrated || err != nil {
		return err
	}
	if err := tx.NoteMigration(ns); err != nil {
		return err
	}
	for _, last := range gone {
		earlier, err := tx.ErasedUntil(ns, last.ID)
		if err != nil {
			return err
		}
		until := slices.MaxFunc([]time.Time{last.Time, earlier, atLeast}, time.Time.Compare)
		if err := tombstones.Set(tx, tx.tombstoneKey(ns, last.ID), until); err != nil {
			return err
		}
	}
	return nil
}

// wasMigratedInto also finds a migration by a release that did not note it. Such a
// version is older than its entry, while one from the gate is dated as it arrives.
func (v View) wasMigratedInto(ns string) (bool, error) {
	if noted, err := migratedInto.Has(v, ns); noted || err != nil {
		return noted, err
	}
	return v.db.HasBackdatedVersion(ns)
}
