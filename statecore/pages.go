package statecore

import (
	"cmp"
	"slices"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// The reads in this file go backwards a page at a time, so that they cost the
// same however long the ledger is. A cursor of 0 starts at the newest.

func orNewest(cursor int64) int64 { return cmp.Or(cursor, never) }

// A Revision is a put or a delete of an object. A delete has no body.
type Revision struct {
	Object
	Deleted bool
	Run     string
}

// Revisions returns up to limit of an object's revisions before an entry, newest first.
func (v View) Revisions(ns, id string, before int64, limit int) ([]Revision, error) {
	seqs, err := v.seqs(`SELECT seq FROM versions WHERE ns = ? AND id = ? AND seq < ? AND op != 'idle' ORDER BY seq DESC LIMIT ?`, ns, id, orNewest(before), limit)
	revisions := make([]Revision, len(seqs))
	for i, seq := range seqs {
		p, _, err := v.event(ns, seq)
		if err == nil {
			revisions[i].Object, err = v.version(ns, seq)
		}
		if err != nil {
			return nil, err
		}
		revisions[i].Deleted, revisions[i].Run = p.Sent.Op == event.Delete, p.Sent.Run
	}
	return revisions, err
}

// ClaimsBefore is [View.Claims] from the other end.
func (v View) ClaimsBefore(ns string, before int64, limit int) ([]claim.Claim, error) {
	seqs, err := v.seqs(`SELECT seq FROM claims WHERE ns = ? AND seq < ? ORDER BY seq DESC LIMIT ?`, ns, orNewest(before), limit)
	claims, a := make([]claim.Claim, len(seqs)), v.assess(ns, v.store.now())
	for i, seq := range seqs {
		found, err := a.trimmed().claim(seq)
		if err != nil {
			return nil, err
		}
		claims[i] = found.Claim
	}
	return claims, err
}

// SnapshotsBefore is [View.Snapshots] for those of one namespace that were recorded
// before an entry. It also returns the last known good one of the whole namespace
// and of each agent in the list, however old those are.
func (v View) SnapshotsBefore(ns string, before int64, limit int) (list, good []snapshot.Info, _ error) {
	seqs, err := v.seqs(`SELECT seq FROM snapshots WHERE ns = ? AND seq < ? AND +target = ? ORDER BY seq DESC LIMIT ?`, NodeNamespace, orNewest(before), ns, limit)
	owners := []string{""}
	for _, seq := range seqs {
		s, err := v.sealAt(seq)
		if err != nil {
			return nil, nil, err
		} else if owner := ownerOf(&s.Manifest); !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
		list = append(list, s.info(seq))
	}
	for _, owner := range owners {
		id, goodErr := v.lastKnownGood(ns, owner)
		if err = cmp.Or(err, goodErr); id != "" {
			info, infoErr := v.Snapshot(id)
			good, err = append(good, info), cmp.Or(err, infoErr)
		}
	}
	for i := range list {
		list[i].LastGood = slices.ContainsFunc(good, func(g snapshot.Info) bool { return g.ID == list[i].ID })
	}
	return list, good, err
}
