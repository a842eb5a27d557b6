package statecore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/table"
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
		// Refused and imported writes are no versions, but have the same content.
		seqs, err := v.seqs(`SELECT seq FROM events CROSS JOIN entries USING (ns, seq)
			WHERE ns = ? AND op IN ('put', 'delete') AND payload ->> '$.event.id' = ?`, ns, e.Object)
		claims, claimsErr := v.claimsNaming(ns, e.Object)
		seqs, err = append(seqs, claims...), cmp.Or(err, claimsErr)
		if len(seqs) == 0 && err == nil {
			err = fmt.Errorf("object %.80q in namespace %.80q: %w", e.Object, ns, ErrNotFound)
		}
		return selection{ns: seqs}, err
	}
	head, err := v.Head(ns)
	for _, seq := range e.Seqs {
		if err == nil && (seq < 1 || seq > head) {
			err = fmt.Errorf("entry %d of namespace %.80q: %w", seq, ns, ErrNotFound)
		}
	}
	return selection{ns: e.Seqs}, err
}

func (v View) chooseRun(ns, run string) (selection, error) {
	ns, err := v.Locate(ns, run)
	if err != nil {
		return nil, err
	}
	own, err := v.seqs(`SELECT seq FROM events WHERE ns = ?1 AND run = ?2
		UNION SELECT seq FROM outcomes WHERE ns = ?1 AND run = ?2
		UNION SELECT seq FROM hits WHERE ns = ?1 AND run = ?2
		UNION SELECT seq FROM entries WHERE ns = ?1 AND kind = ?3 AND payload ->> '$.call.run' = ?2`, ns, run, kindPermit)
	notes, notesErr := v.seqs(`SELECT seq FROM records CROSS JOIN entries USING (ns, seq)
		WHERE records.kind = ?1 AND instr(key, ?2) = 1 AND payload ->> '$.value.run' = ?3
		UNION SELECT seq FROM records CROSS JOIN entries USING (ns, seq)
		WHERE instr(records.kind, ?4) = 1 AND (payload ->> '$.value.ns') || '/' = ?2 AND payload ->> '$.value.run' = ?3`,
		string(importTable), ns+"/", run, table.AboutRun)
	return selection{ns: own, NodeNamespace: notes}, cmp.Or(err, notesErr)
}

func (v View) chooseContaining(ns, text string) (selection, error) {
	if _, err := v.Checkpoint(ns); err != nil {
		return nil, err // a mistyped namespace must not look clean
	}
	chosen, wanted := selection{}, spellings(text)
	matches := func(data []byte) bool {
		return slices.ContainsFunc(wanted, func(spelling []byte) bool { return bytes.Contains(data, spelling) })
	}
	var in string
	var seq int64
	var payload []byte
	for err := range ledger.Rows(v.reader, `SELECT ns, seq, payload FROM entries WHERE ?1 IN ('', ns)`, []any{ns}, &in, &seq, &payload) {
		if err != nil {
			return nil, err
		}
		if matches(payload) {
			chosen[in] = append(chosen[in], seq)
		}
	}
	return chosen, v.chooseHandovers(chosen, ns, matches)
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
