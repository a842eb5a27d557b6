package statecore

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// append adds an entry and the rows that follow from it.
func (tx *Tx) append(ns, kind string, p payload) (chain.Entry, error) {
	data, err := tx.signed(p)
	if err != nil {
		return chain.Entry{}, err
	}
	entry, err := tx.tx.Append(ns, kind, data)
	if err != nil {
		return entry, err
	}
	return entry, tx.insert(ns, entry.Seq, p.rows(entry.Seq))
}

func (tx *Tx) insert(ns string, seq int64, rows []row) error {
	for _, r := range rows {
		if err := tx.tx.Insert(r.table, slices.Concat([]any{ns, seq}, r.values)...); err != nil {
			return err
		}
	}
	return nil
}

// A storedEntry is an entry as it is read back.
type storedEntry struct {
	kind    string
	time    time.Time
	hash    []byte
	payload []byte
}

func (v View) entry(ns string, seq int64) (e storedEntry, err error) {
	var nanos int64
	found, err := ledger.Get(v.reader, `SELECT kind, time, hash, payload FROM entries WHERE ns = ? AND seq = ? AND payload IS NOT NULL`,
		[]any{ns, seq}, &e.kind, &nanos, &e.hash, &e.payload)
	if err == nil && !found {
		err = fmt.Errorf("entry %d of namespace %q: %w", seq, ns, ErrNotFound)
	}
	e.time = time.Unix(0, nanos).UTC()
	return e, err
}

func (v View) event(ns string, seq int64) (p eventPayload, e storedEntry, err error) {
	if e, err = v.entry(ns, seq); err != nil {
		return p, e, err
	} else if e.kind != kindEvent {
		return p, e, fmt.Errorf("event %d of namespace %q: %w", seq, ns, ErrNotFound)
	}
	return p, e, decode(ns, seq, e.payload, &p)
}

func decode(ns string, seq int64, payload []byte, into any) error {
	if err := unmarshal(payload, into); err != nil {
		return fmt.Errorf("entry %d of namespace %q is unreadable (%w); run thymus verify", seq, ns, err)
	}
	return nil
}

// An Entry is one link of a chain, with every field that is hashed.
type Entry = chain.Entry

// Entries yields a namespace's entries in order. Each is valid until the next.
func (v View) Entries(ns string) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		e := Entry{Namespace: ns}
		for err := range ledger.Rows(v.reader, `SELECT seq, prev, kind, time, salt, commitment, hash, payload FROM entries WHERE ns = ? ORDER BY seq`,
			[]any{ns}, &e.Seq, &e.Prev, &e.Kind, &e.Time, &e.Salt, &e.Commitment, &e.Hash, &e.Payload) {
			if !yield(&e, err) {
				return
			}
		}
	}
}

// EntriesSince yields the entries of all namespaces that came after a checkpoint
// of this ledger, in the order that they were written. Each is valid until the next.
func (v View) EntriesSince(earlier Checkpoint) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		var after, rowid int64
		for _, h := range earlier.Heads {
			if _, err := ledger.Get(v.reader, `SELECT rowid FROM entries WHERE ns = ? AND seq = ?`, []any{h.Namespace, h.Seq}, &rowid); err != nil {
				yield(nil, err)
				return
			}
			after = max(after, rowid)
		}
		var e Entry
		for err := range ledger.Rows(v.reader, `SELECT ns, seq, prev, kind, time, salt, commitment, hash, payload FROM entries WHERE rowid > ? ORDER BY rowid`,
			[]any{after}, &e.Namespace, &e.Seq, &e.Prev, &e.Kind, &e.Time, &e.Salt, &e.Commitment, &e.Hash, &e.Payload) {
			if !yield(&e, err) {
				return
			}
		}
	}
}
