package statecore

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// To say which entry is damaged, the derived rows must be sorted into the
// ledger's order, and each put looked up. To say that none is, it is enough that
// the rows which should be there and those which are have the same sum of hashes.
// So each table is read once as it lies, and only damage costs the second pass.

// isWhole checks all that [View.locateBreaks] does, and counts the entries.
func (v View) isWhole(ns string, set *rules.Set) (counted Verification, whole bool, _ error) {
	balance := newRowBalance()
	latest, err := v.creditRows(ns, set != nil, balance)
	if err != nil {
		return counted, false, err
	}
	whole = true
	checker := chain.Checker{LedgerID: v.store.db.ID, Report: func(int64, string) { whole = false }}
	err = v.eachStored(ns, func(e *chain.Entry, wellTyped bool) bool {
		counted.count(e)
		whole = checker.Check(e) && wellTyped && whole
		if !whole {
			return false
		}
		rows, unreadable := v.rowsOf(e, set, latest.isLatest)
		for _, r := range rows {
			balance.sum -= balance.hash(r.table, e.Seq, r.values)
		}
		whole = unreadable == nil
		return whole
	})
	if err == nil && whole {
		err = v.checkHead(ns, &checker)
	}
	return counted, whole && balance.sum == 0, err
}

// creditRows adds all of a namespace's derived rows, and returns the entries that are their objects' latest puts.
func (v View) creditRows(ns string, withCallKeys bool, balance *rowBalance) (seqSet, error) {
	latest := latestPuts{seqs: seqSet{}}
	for table, columns := range derivedColumns {
		if table == "call_keys" && !withCallKeys {
			continue
		}
		values := make([]any, 1+len(columns))
		dest := make([]any, len(values))
		for i := range values {
			dest[i] = &values[i]
		}
		query := `SELECT seq, ` + strings.Join(columns, ", ") + ` FROM ` + table + ` WHERE ns = ?`
		if table == "versions" {
			query += ` ORDER BY id, seq`
		}
		for err := range ledger.Rows(v.reader, query, []any{ns}, dest...) {
			if err != nil {
				return nil, err
			}
			// An entry's number is never 0, so one of another type cannot balance.
			seq, _ := values[0].(int64)
			balance.sum += balance.hash(table, seq, values[1:])
			if table == "versions" {
				id, _ := values[1].(string)
				latest.note(id, seq, values[3])
			}
		}
	}
	return latest.seqs, nil
}

// A seqSet has a bit for each entry.
type seqSet map[int64]uint64

// isLatest stands in for [View.isLatest].
func (s seqSet) isLatest(_ string, seq int64, _ *eventPayload) (bool, error) {
	return s[seq>>6]&(1<<(seq&63)) != 0, nil
}

// latestPuts follows the versions of each object in turn.
type latestPuts struct {
	seqs seqSet
	id   string
	last int64
}

func (l *latestPuts) note(id string, seq int64, op any) {
	if op == "idle" {
		return
	} else if id == l.id {
		l.seqs[l.last>>6] &^= 1 << (l.last & 63)
	}
	l.id, l.last = id, seq
	if op == "put" {
		l.seqs[seq>>6] |= 1 << (seq & 63)
	}
}

// A rowBalance sums hashes under a key of its own, which whoever edited the rows could not know.
type rowBalance struct {
	sum uint64
	// text starts with the key.
	text []byte
}

const balanceKey = 16 // bytes

func newRowBalance() *rowBalance {
	b := &rowBalance{text: make([]byte, balanceKey)}
	rand.Read(b.text)
	return b
}

func (b *rowBalance) hash(table string, seq int64, values []any) uint64 {
	text := binary.AppendVarint(append(append(b.text[:balanceKey], table...), 0), seq)
	for _, value := range values {
		switch value := value.(type) {
		case string:
			text = append(binary.AppendUvarint(append(text, 's'), uint64(len(value))), value...)
		case []byte:
			text = append(binary.AppendUvarint(append(text, 'b'), uint64(len(value))), value...)
		case int64:
			text = binary.AppendVarint(append(text, 'i'), value)
		case int:
			text = binary.AppendVarint(append(text, 'i'), int64(value))
		default:
			text = append(text, rand.Text()...) // no row should have it, so it balances nothing
		}
	}
	b.text = text
	sum := sha256.Sum256(text)
	return binary.BigEndian.Uint64(sum[:])
}
