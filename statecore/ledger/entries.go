package ledger

import (
	"iter"
	"slices"
	"sort"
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

func (w Writer) Insert(ns string, seq int64, rows []Row) error {
	for _, r := range rows {
		if err := w.tx.Insert(string(r.table), slices.Concat([]any{ns, seq}, r.values)...); err != nil {
			return err
		}
	}
	return nil
}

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

func (r Reader) Stamp(ns string, seq int64) (Stamp, error) {
	return one[Stamp](r, `SELECT rowid, time FROM entries WHERE ns = ? AND seq = ?`, ns, seq)
}

func (r Reader) LastPosition() (int64, error) {
	return one[int64](r, `SELECT coalesce(max(rowid), 0) FROM entries`)
}

// LastWrittenBefore returns the time of the last entry that is dated before t.
func (r Reader) LastWrittenBefore(t time.Time) (time.Time, error) {
	return one[time.Time](r, `SELECT time FROM entries WHERE time < ? ORDER BY rowid DESC LIMIT 1`, Nanos(t))
}

type Head struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
	Hash      string `json:"hash"`
}

// Head returns the number of a namespace's latest entry.
func (r Reader) Head(ns string) (int64, error) {
	return one[int64](r, `SELECT seq FROM heads WHERE ns = ?`, ns)
}

// Heads returns that of one namespace, or of all if ns is empty.
func (r Reader) Heads(ns string) ([]Head, error) {
	return all[Head](r, `SELECT ns, seq, lower(hex(hash)) FROM heads WHERE ?1 IN ('', ns) ORDER BY ns`, ns)
}

// HeadUpTo returns the last entry that a namespace has, up to a number.
func (r Reader) HeadUpTo(ns string, seq int64) (Head, error) {
	return one[Head](r, `SELECT ns, CAST(seq AS BIGINT), lower(hex(hash)) FROM entries
		WHERE ns = ? AND seq <= ? ORDER BY seq DESC LIMIT 1`, ns, seq)
}

// Holds reports whether a chain has passed through a head. If so, what was
// derived from the ledger up to there was derived from this one.
func (r Reader) Holds(h Head) (bool, error) {
	hash, err := one[string](r, `SELECT lower(hex(hash)) FROM entries WHERE ns = ? AND seq = ?`, h.Namespace, h.Seq)
	return hash == h.Hash, err
}

// HeadAt returns the last entry of a namespace that was written before a time.
func (r Reader) HeadAt(ns string, t time.Time) (int64, error) {
	head, err := r.Head(ns)
	seq := sort.Search(int(head), func(i int) bool {
		stamp, readErr := r.Stamp(ns, int64(i+1))
		if readErr != nil {
			err = readErr
		}
		return !stamp.Time.Before(t)
	})
	return int64(seq), err
}

// A Chain is a namespace's head, and when it was written.
type Chain struct {
	Head
	Time time.Time
}

// Chains returns the limit namespaces that were written last, the latest first.
func (r Reader) Chains(limit int) ([]Chain, error) {
	return all[Chain](r, `SELECT ns, seq, lower(hex(heads.hash)), coalesce(time, 0) AS written
		FROM heads LEFT JOIN entries USING (ns, seq) ORDER BY written DESC, ns LIMIT ?`, limit)
}

// Namespaces returns agents' namespaces, the latest written first.
func (r Reader) Namespaces(limit int) (names []string, _ error) {
	chains, err := r.Chains(limit)
	for _, c := range chains {
		if c.Namespace != NodeNamespace {
			names = append(names, c.Namespace)
		}
	}
	return names, err
}
