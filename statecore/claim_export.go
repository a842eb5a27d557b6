package statecore

import (
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// ExportProof gathers a claim that was proved, with every entry and pack that it rests on.
func (v View) ExportProof(ns, id string) (*claim.Export, error) {
	a := v.assess(ns, v.store.now())
	s, err := a.byID(id)
	if err != nil {
		return nil, err
	}
	if made, err := v.claimEntry(ns, s.Claim.Seq); err != nil {
		return nil, err
	} else if made.Proof.Status != claim.Proved {
		return nil, conflict("the claim was never proved: " + made.Proof.Refutation)
	}
	x := &exporter{assessor: a, export: &claim.Export{Ledger: v.store.db.ID, ClaimID: s.Claim.ID, Status: s.Claim.Status}}
	return x.export, x.addClaim(s.Claim.Seq)
}

type exporter struct {
	*assessor
	export *claim.Export
	bytes  int
}

func (x *exporter) addClaim(seq int64) error {
	if added, err := x.addEntry(x.ns, seq); !added {
		return err
	}
	s, err := x.claim(seq)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(x.export.Packs, func(p *claim.Pack) bool { return p.Key() == s.Claim.Domain }) {
		pack, err := x.Pack(s.Claim.Domain)
		if err != nil {
			return err
		}
		x.export.Packs = append(x.export.Packs, pack)
	}
	for i, premise := range s.Claim.Premises {
		switch cites := s.Proof.Steps[i].Cites; premise.Kind {
		case claim.PriorClaim:
			err = x.addClaim(cites.Seq)
		case claim.State:
			_, err = x.addEntry(cites.Namespace, cites.Seq)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *exporter) addEntry(ns string, seq int64) (added bool, _ error) {
	if slices.ContainsFunc(x.export.Entries, func(e claim.Entry) bool { return e.Seq == seq && e.Namespace == ns }) {
		return false, nil
	}
	e := claim.Entry{Namespace: ns, Seq: seq}
	found, err := ledger.Get(x.reader, `SELECT kind, time, prev, salt, payload FROM entries WHERE ns = ? AND seq = ? AND payload IS NOT NULL`,
		[]any{ns, seq}, &e.Kind, &e.Nanos, &e.Prev, &e.Salt, (*[]byte)(&e.Payload))
	x.bytes += len(e.Payload)
	switch {
	case err != nil:
		return false, err
	case !found:
		return false, conflict(fmt.Sprintf("the proof cites entry %d of namespace %q, which was erased", seq, ns))
	case x.bytes > claim.MaxExport/2: // the rest is room for packs and layout
		return false, conflict(fmt.Sprintf("the proof and its evidence are larger than the limit of %d MiB", claim.MaxExport>>21))
	}
	x.export.Entries = append(x.export.Entries, e)
	return true, nil
}
