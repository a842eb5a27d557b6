package claimstore

import (
	"errors"
	"slices"

	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// Export gathers a claim that was proved, with every entry and pack that it rests on.
func (r Reader) Export(ns, id string) (*claim.Export, error) {
	a := r.assess(ns, r.db.Now())
	s, err := a.byID(id)
	if err != nil {
		return nil, err
	}
	made, err := r.load(ns, s.Claim.Seq)
	if err != nil {
		return nil, err
	}
	if made.Proof.Status != claim.Proved {
		return nil, ledger.Conflict("the claim was never proved: %s", made.Proof.Refutation)
	}
	x := &exporter{assessor: a, export: &claim.Export{Ledger: r.db.ID(), ClaimID: s.Claim.ID, Status: s.Claim.Status}}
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
		cites := s.Proof.Steps[i].Cites
		switch premise.Kind {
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
	e, err := x.db.Entry(ns, seq)
	x.bytes += len(e.Payload)
	switch {
	case errors.Is(err, ledger.ErrNotFound):
		return false, ledger.Conflict("the proof cites entry %d of namespace %q, which was erased", seq, ns)
	case err != nil:
		return false, err
	case x.bytes > claim.MaxExport/2: // the rest is room for packs and layout
		return false, ledger.Conflict("the proof and its evidence are larger than the limit of %d MiB", claim.MaxExport>>21)
	}
	x.export.Entries = append(x.export.Entries, claim.Entry{
		Namespace: ns, Seq: seq, Kind: e.Kind, Nanos: e.Time, Prev: e.Prev, Salt: e.Salt, Payload: e.Payload,
	})
	return true, nil
}
