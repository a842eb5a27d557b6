package statecore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// A selection is the entries that an erasure starts from, by namespace.
type selection map[string][]int64

func (v View) choose(e Erasure) (selection, error) {
	ns := cmp.Or(e.Namespace, DefaultNamespace)
	switch {
	case e.Containing != "":
		return v.chooseContaining(e.Namespace, e.Containing)
	case e.Run != "":
		return v.chooseRun(e.Namespace, e.Run)
	case e.Object != "":
		seqs, err := v.db.EntriesOfObject(ns, e.Object)
		if err == nil && len(seqs) == 0 {
			return nil, ledger.NotFound("object %.80q in namespace %.80q", e.Object, ns)
		}
		return selection{ns: seqs}, err
	}
	head, err := v.db.Head(ns)
	if err != nil {
		return nil, err
	}
	for _, seq := range e.Seqs {
		if seq < 1 || seq > head {
			return nil, ledger.NotFound("entry %d of namespace %.80q", seq, ns)
		}
	}
	return selection{ns: e.Seqs}, nil
}

func (v View) chooseRun(ns, run string) (selection, error) {
	ns, err := v.db.Locate(ns, run)
	if err != nil {
		return nil, err
	}
	own, err := v.db.EntriesOfRun(ns, run)
	if err != nil {
		return nil, err
	}
	notes, err := v.db.NotesOnRun(ns, run)
	return selection{ns: own, NodeNamespace: notes}, err
}

func (v View) chooseContaining(ns, text string) (selection, error) {
	if _, err := v.Checkpoint(ns); err != nil {
		return nil, err // a mistyped namespace must not look clean
	}
	wanted := spellings(text)
	matches := func(data []byte) bool {
		return slices.ContainsFunc(wanted, func(spelling []byte) bool { return bytes.Contains(data, spelling) })
	}
	entries, err := v.db.EntriesMatching(ns, matches)
	if err != nil {
		return nil, err
	}
	handovers, err := v.store.snapshots.HandoversMatching(v.db, ns, matches)
	chosen := selection{}
	for _, e := range slices.Concat(entries, handovers) {
		chosen[e.Namespace] = append(chosen[e.Namespace], e.Seq)
	}
	return chosen, err
}

// spellings returns text as it is, as in a JSON string, and as in JSON that is
// itself in a string, which is how many tools answer.
func spellings(text string) [][]byte {
	all := [][]byte{[]byte(text)}
	for range 2 {
		for _, spelling := range all {
			plain, _ := jsonv.Marshal(string(spelling)) // a string always encodes
			forHTML, _ := json.Marshal(string(spelling))
			for _, quoted := range [][]byte{plain, forHTML, jsonv.Encode(string(spelling))} {
				all = append(all, quoted[1:len(quoted)-1])
			}
		}
	}
	slices.SortFunc(all, bytes.Compare)
	return slices.CompactFunc(all, bytes.Equal)
}
