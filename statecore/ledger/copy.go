package ledger

import (
	"iter"

	"github.com/thymus-network/thymus/statecore/chain"
)

// CopyEntries fills an empty ledger with another's entries, and gives it that one's id, which
// holds once it is opened again. It derives no rows.
func (w Writer) CopyEntries(ledgerID string, entries iter.Seq2[*chain.Entry, error]) error {
	for e, err := range entries {
		if err != nil {
			return err
		}
		err := w.tx.Exec(`INSERT INTO entries (ns, seq, prev, kind, time, salt, commitment, hash, payload)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''))`,
			e.Namespace, e.Seq, e.Prev, e.Kind, e.Time, e.Salt, e.Commitment, e.Hash, string(e.Payload))
		if err != nil {
			return err
		}
	}
	if err := w.tx.Exec(`INSERT INTO heads (ns, seq, hash) SELECT ns, max(seq), hash FROM entries GROUP BY ns`); err != nil {
		return err
	}
	return w.tx.Exec(`UPDATE meta SET value = ? WHERE key = 'ledger_id'`, ledgerID)
}

// EraseAgain drops the copied payloads that a namespace's erasures name.
func (w Writer) EraseAgain(ns string) error {
	spans, err := w.ErasedSpans(ns)
	if err != nil {
		return err
	}
	seqs, err := all[int64](w.Reader, `SELECT seq FROM json_each(?) AS span
		CROSS JOIN entries ON ns = ? AND seq BETWEEN span.value ->> 0 AND span.value ->> 1 AND salt IS NOT NULL`, list(spans), ns)
	if err != nil || len(seqs) == 0 {
		return err
	}
	return w.tx.Erase(ns, list(seqs))
}
