package ledger

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger/internal/sqlite"
)

// To say which entry is damaged, the derived rows must be sorted into the
// ledger's order, and each put looked up. To say that none is, it is enough that
// the rows which should be there and those which are have the same sum of hashes.
// So each table is read once as it lies, and only damage costs the second pass.

// IsWhole checks all that [Reader.LocateBreaks] does, but says only whether there is a break.
func (r Reader) IsWhole(ns string, d Derivation) (count Count, whole bool, _ error) {
	balance := newRowBalance()
	latest, err := r.creditRows(ns, d, balance)
	if err != nil {
		return count, false, err
	}
	whole = true
	checker := chain.Checker{LedgerID: r.ID(), Report: func(int64, string) { whole = false }}
	err = r.eachStored(ns, func(e *chain.Entry, wellTyped bool) bool {
		count.Add(e)
		whole = checker.Check(e) && wellTyped && whole
		if !whole {
			return false
		}
		rows, unreadable := d.Rows(e, latest.isLatest)
		for _, row := range rows {
			balance.sum -= balance.hash(row.table, e.Seq, row.values)
		}
		whole = unreadable == nil
		return whole
	})
	if err != nil || !whole {
		return count, false, err
	}
	err = r.checkHead(ns, &checker)
	return count, whole && balance.sum == 0, err
}

// creditRows adds all of a namespace's derived rows, and returns the entries that are their objects' latest puts.
func (r Reader) creditRows(ns string, d Derivation, balance *rowBalance) (seqSet, error) {
	latest := latestPuts{seqs: seqSet{}}
	for _, table := range d.tables() {
		columns := derivedColumns[table]
		values := make([]any, 1+len(columns))
		dest := make([]any, len(values))
		for i := range values {
			dest[i] = &values[i]
		}
		query := `SELECT seq, ` + strings.Join(columns, ", ") + ` FROM ` + string(table) + ` WHERE ns = ?`
		if table == Versions {
			query += ` ORDER BY id, seq`
		}
		for err := range sqlite.Rows(r.rows, query, []any{ns}, dest...) {
			if err != nil {
				return nil, err
			}
			// An entry's number is never 0, so one of another type cannot balance.
			seq, _ := values[0].(int64)
			balance.sum += balance.hash(table, seq, values[1:])
			if table == Versions {
				id, _ := values[1].(string)
				latest.note(id, seq, values[3])
			}
		}
	}
	return latest.seqs, nil
}

// A seqSet has a bit for each entry.
type seqSet map[int64]uint64

// isLatest stands in for [Reader.IsLatest].
func (s seqSet) isLatest(e *Event) (bool, error) { return s[e.Seq>>6]&(1<<(e.Seq&63)) != 0, nil }

// latestPuts follows the versions of each object in turn.
type latestPuts struct {
	seqs seqSet
	id   string
	last int64
}

func (l *latestPuts) note(id string, seq int64, op any) {
	if op == "idle" {
		return
	}
	if id == l.id {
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

func (b *rowBalance) hash(table Table, seq int64, values []any) uint64 {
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
