package ledger

import (
	"iter"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/chain"
)

// The kinds of entry, apart from erasures and from notes, whose kinds callers choose.
const (
	KindEvent   = "event"
	KindMark    = "mark"
	KindShadow  = "shadow"
	KindLapse   = "lapse"
	KindRecord  = "record"
	KindLease   = "lease"
	KindPermit  = "permit"
	KindDecline = "decline"
	KindRead    = "read"

	KindClaim       = "claim"
	KindChallenge   = "challenge"
	KindConsequence = "consequence"

	KindSnapshot = "snapshot"
	KindHandover = "handover"
	KindRestore  = "restore"
)

// A Payload is the content of an entry, and knows the rows that follow from it.
type Payload interface{ Rows(seq int64) []Row }

// Append adds an entry and the rows that follow from it.
func (w Writer) Append(ns, kind string, p Payload) (chain.Entry, error) {
	data, err := encode(w.Actor, p)
	if err != nil {
		return chain.Entry{}, err
	}
	entry, err := w.tx.Append(ns, kind, data)
	if err != nil {
		return entry, err
	}
	return entry, w.Insert(ns, entry.Seq, p.Rows(entry.Seq))
}

// Insert adds rows for an entry.
func (w Writer) Insert(ns string, seq int64, rows []Row) error {
	for _, r := range rows {
		if err := w.tx.Insert(string(r.table), slices.Concat([]any{ns, seq}, r.values)...); err != nil {
			return err
		}
	}
	return nil
}

// NextSeq returns the number that a namespace's next entry will get.
func (w Writer) NextSeq(ns string) (int64, error) {
	head, err := w.tx.Head(ns)
	return head.Seq + 1, err
}

const selectEntries = `SELECT ns, seq, prev, kind, time, salt, payload, commitment, hash FROM entries `

// Entry returns one that has its payload, or [ErrNotFound].
func (r Reader) Entry(ns string, seq int64) (chain.Entry, error) {
	e, err := one[chain.Entry](r, selectEntries+`WHERE ns = ? AND seq = ? AND payload IS NOT NULL`, ns, seq)
	if err == nil && e.Seq == 0 {
		return e, NotFound("entry %d of namespace %q", seq, ns)
	}
	return e, err
}

// Load is [Reader.Entry], and also decodes the payload.
func (r Reader) Load(ns string, seq int64, into any) (chain.Entry, error) {
	e, err := r.Entry(ns, seq)
	if err != nil {
		return e, err
	}
	return e, Decode(&e, into)
}

// Entries yields a namespace's entries after one, in order.
func (r Reader) Entries(ns string, after int64) iter.Seq2[chain.Entry, error] {
	return each[chain.Entry](r, selectEntries+`WHERE ns = ? AND seq > ? ORDER BY seq`, ns, after)
}

// EntriesAfter yields the entries of all namespaces after a position, in the order that they were written.
func (r Reader) EntriesAfter(position int64) iter.Seq2[chain.Entry, error] {
	return each[chain.Entry](r, selectEntries+`WHERE rowid > ? ORDER BY rowid`, position)
}

// A Stamp says when an entry was written. Its position orders it among those of all namespaces.
type Stamp struct {
	Position int64
	Time     time.Time
}

// Stamp returns an entry's.
func (r Reader) Stamp(ns string, seq int64) (Stamp, error) {
	return one[Stamp](r, `SELECT rowid, time FROM entries WHERE ns = ? AND seq = ?`, ns, seq)
}

// LastPosition returns that of the latest entry.
func (r Reader) LastPosition() (int64, error) {
	return one[int64](r, `SELECT coalesce(max(rowid), 0) FROM entries`)
}

// LastWrittenBefore returns the time of the last entry that is dated before t.
func (r Reader) LastWrittenBefore(t time.Time) (time.Time, error) {
	return one[time.Time](r, `SELECT time FROM entries WHERE time < ? ORDER BY rowid DESC LIMIT 1`, Nanos(t))
}
