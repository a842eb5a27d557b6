package statecore

import (
	"maps"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/claim"
)

// entangledClaims keeps a claim from outliving what could refute it: it goes
// with any of its sequels, and takes them and its dependents along.
const entangledClaims = `SELECT claim FROM sequels WHERE ns = ?1 AND seq IN ` + listed + `
	UNION SELECT seq FROM sequels WHERE ns = ?1 AND claim IN ` + listed + `
	UNION SELECT seq FROM priors WHERE ns = ?1 AND prior IN ` + listed

// claimsNaming returns the claims that are about an object, cite it or predict something of it.
func (v View) claimsNaming(ns, id string) ([]int64, error) {
	return v.seqs(`SELECT seq FROM claims CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND (?2 IN (subject, object)
		OR EXISTS (SELECT 1 FROM json_each(payload, '$.claim.premises') WHERE value ->> 'object_id' = ?2 AND value ->> 'ns' = ?1)
		OR EXISTS (SELECT 1 FROM json_each(payload, '$.claim.consequences') WHERE value ->> 'object_id' = ?2))`, ns, id)
}

// keptForClaims returns the entries that retention must leave: those of claims
// that are in force, have a consequence to check or have an entry since the
// cutoff, and of all that these rest on in the namespace or are disputed through.
func (v View) keptForClaims(ns string, cutoff, now time.Time) ([]int64, error) {
	seqs, err := v.seqs(`SELECT seq FROM claims WHERE ns = ? ORDER BY seq DESC`, ns)
	if err != nil || len(seqs) == 0 {
		return nil, err
	}
	active, err := v.seqs(`SELECT seq FROM dues WHERE ns = ?1
		UNION SELECT seq FROM claims CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND time >= ?2
		UNION SELECT claim FROM sequels CROSS JOIN entries USING (ns, seq) WHERE ns = ?1 AND time >= ?2`, ns, nanos(cutoff))
	kept, a := map[int64]bool{}, v.assess(ns, now)
	keep := func(seqs ...int64) {
		for _, seq := range seqs {
			kept[seq] = true
		}
	}
	keep(active...)
	// Newest first, so a claim is marked before it is reached.
	for _, seq := range seqs {
		s, err := a.trimmed().claim(seq)
		if err != nil {
			return nil, err
		} else if kept[seq] || s.Claim.Status.InForce() {
			keep(append(citedIn(ns, &s.Proof), seq)...)
			keep(slices.Concat(s.sequels, s.borrowed)...)
		}
	}
	return slices.Collect(maps.Keys(kept)), err
}

func citedIn(ns string, p *claim.Proof) (seqs []int64) {
	for _, step := range p.Steps {
		if step.Cites != nil && step.Cites.Namespace == ns {
			seqs = append(seqs, step.Cites.Seq)
		}
	}
	return seqs
}
