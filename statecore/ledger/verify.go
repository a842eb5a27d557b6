package ledger

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/ledger/internal/sqlite"
)

// A Derivation says which rows should follow from the entries.
type Derivation struct {
	// Rows returns those of one entry. isLatest tells whether a put is still its object's latest.
	Rows func(e *chain.Entry, isLatest func(*Event) (bool, error)) ([]Row, error)
	// NoCallKeys leaves that table unchecked.
	NoCallKeys bool
}

func (d Derivation) tables() []Table {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(derivedColumns)), func(t Table) bool { return t == CallKeys && d.NoCallKeys })
}

// A Count is of the entries that were checked, and of those among them that have no payload.
type Count struct{ Entries, Erased int64 }

func (c *Count) add(e *chain.Entry) {
	c.Entries++
	if e.Erased() {
		c.Erased++
	}
}

// StartFileCheck has the database check its own pages and indexes meanwhile.
func (r Reader) StartFileCheck() (await func() error) { return r.db.StartFileCheck(r.rows) }

// Damage returns what is wrong with the database's files, if err comes of that.
func Damage(err error) (finding string, damaged bool) { return sqlite.Damage(err) }

// MentionedNamespaces returns those that any table names, the node's own first. With ns set, it looks for that one alone.
func (r Reader) MentionedNamespaces(ns string) ([]string, error) {
	var selects []string
	for _, table := range append(Derivation{}.tables(), "heads", "entries") {
		from := string(table)
		if slices.Contains([]Table{"entries", Events, Versions, Current, Tags, CallKeys, Hits}, table) {
			// These are large and sorted by namespace, so it steps from one to the next.
			from = fmt.Sprintf(`(WITH RECURSIVE step(ns) AS (SELECT min(ns) FROM %s UNION ALL
				SELECT (SELECT min(ns) FROM %[1]s WHERE ns > step.ns) FROM step WHERE ns IS NOT NULL
			) SELECT ns FROM step WHERE ns IS NOT NULL) AS stepped`, table)
		}
		selects = append(selects, `SELECT ns FROM `+from)
	}
	// They are all read at once: while the query is open, each of its temporary
	// tables adds its allowance to the page cache that all connections share.
	return all[string](r, `SELECT ns FROM (`+strings.Join(selects, " UNION ")+`) AS mentioned
		WHERE ?1 IN ('', ns) ORDER BY ns != ?2, ns`, ns, NodeNamespace)
}

// eachStored visits a namespace's entries while visit returns true. SQLite lets
// any column hold any type, and a wrong one is a break, not an error.
func (r Reader) eachStored(ns string, visit func(e *chain.Entry, wellTyped bool) bool) error {
	const query = `SELECT CAST(seq AS BIGINT), prev, kind, CAST(time AS BIGINT), salt, commitment, hash, seq, time, kind, payload
		FROM entries WHERE ns = ? ORDER BY entries.seq`
	e := chain.Entry{Namespace: ns}
	var seq, time, kind, payload any
	for err := range engine.RowsAhead(r.rows, query, []any{ns},
		&e.Seq, &e.Prev, &e.Kind, &e.Time, &e.Salt, &e.Commitment, &e.Hash, &seq, &time, &kind, &payload) {
		if err != nil {
			return err
		}
		text, isText := payload.(string)
		if e.Payload, _ = payload.([]byte); isText {
			e.Payload = []byte(text)
		}
		// Without one of its pieces, a payload does not match its commitment.
		if err := r.restore(&e); err != nil && !errors.Is(err, errLostPiece) {
			return err
		}
		if !visit(&e, is[int64](seq) && is[int64](time) && is[string](kind) && (isText || payload == nil)) {
			break
		}
	}
	return nil
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func (r Reader) checkHead(ns string, checker *chain.Checker) error {
	head, err := one[chain.Head](r, `SELECT CAST(seq AS BIGINT), hash FROM heads WHERE ns = ?`, ns)
	checker.End(head)
	return err
}

// To say which entry is damaged, the derived rows must be sorted into the
// ledger's order, and each put looked up. To say that none is, it is enough that
// the rows which should be there and those which are have the same sum of hashes.
// So each table is read once as it lies, and only damage costs the second pass.

// IsWhole checks all that [Reader.LocateBreaks] does, but says only whether there is a break.
func (r Reader) IsWhole(ns string, d Derivation) (count Count, whole bool, _ error) {
	balance := &rowBalance{text: make([]byte, balanceKey)}
	rand.Read(balance.text)
	latest, err := r.creditRows(ns, d, balance)
	if err != nil {
		return count, false, err
	}
	whole = true
	checker := chain.Checker{LedgerID: r.ID(), Report: func(int64, string) { whole = false }}
	err = r.eachStored(ns, func(e *chain.Entry, wellTyped bool) bool {
		count.add(e)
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
		values, dest := engine.Raw(1 + len(columns))
		query := `SELECT seq, ` + strings.Join(columns, ", ") + ` FROM ` + string(table) + ` WHERE ns = ?`
		if table == Versions {
			query += ` ORDER BY id, seq`
		}
		for err := range engine.Rows(r.rows, query, []any{ns}, dest...) {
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

// LocateBreaks reports each entry of a namespace that is not as it was written, or whose rows are not.
func (r Reader) LocateBreaks(ns string, d Derivation, report func(seq int64, reason string)) (count Count, _ error) {
	checker := chain.Checker{LedgerID: r.ID(), Report: report}
	var derived rowCursors
	for _, table := range d.tables() {
		c := newRowCursor(r.derivedRows(ns, table))
		defer c.stop()
		derived = append(derived, c)
	}
	err := r.eachStored(ns, func(e *chain.Entry, wellTyped bool) bool {
		count.add(e)
		whole := checker.Check(e)
		found := derived.take(e.Seq, report)
		if !wellTyped {
			report(e.Seq, "one of its fields was changed to another type")
		} else if whole {
			if rows, err := d.Rows(e, r.IsLatest); err != nil || !slices.Equal(found, spell(e.Seq, rows)) {
				report(e.Seq, "the tables that index it were edited")
			}
		}
		return true
	})
	if err != nil {
		return count, err
	}
	if err := r.checkHead(ns, &checker); err != nil {
		return count, err
	}
	derived.take(End, report)
	return count, derived.err()
}

// spell writes an entry's rows as texts that can be compared.
func spell(seq int64, rows []Row) (texts []string) {
	for _, r := range rows {
		texts = append(texts, spellRow(r.table, append([]any{seq}, r.values...)))
	}
	slices.Sort(texts)
	return texts
}

// spellRow shows the values' types too.
func spellRow(table Table, values []any) string { return fmt.Sprintf("%s %#v", table, values) }

type derivedRow struct {
	Seq  int64
	Text string
}

// derivedRows yields a namespace's rows of one table, in ledger order.
func (r Reader) derivedRows(ns string, table Table) iter.Seq2[derivedRow, error] {
	return func(yield func(derivedRow, error) bool) {
		var seq int64
		columns := derivedColumns[table]
		values, dest := engine.Raw(1 + len(columns))
		query := `SELECT CAST(seq AS BIGINT), seq, ` + strings.Join(columns, ", ") + ` FROM ` + string(table) + ` WHERE ns = ? ORDER BY 1`
		for err := range engine.Rows(r.rows, query, []any{ns}, append([]any{&seq}, dest...)...) {
			if !yield(derivedRow{seq, spellRow(table, values)}, err) {
				return
			}
		}
	}
}

// A rowCursor reads derived rows in step with the entries.
type rowCursor struct {
	next func() (derivedRow, error, bool)
	stop func()
	row  derivedRow
	err  error
	more bool
}

func newRowCursor(rows iter.Seq2[derivedRow, error]) *rowCursor {
	c := new(rowCursor)
	c.next, c.stop = iter.Pull2(rows)
	c.row, c.err, c.more = c.next()
	return c
}

// take returns the rows of one entry, and reports those before it, which have none.
func (c *rowCursor) take(seq int64, report func(int64, string)) (texts []string) {
	for ; c.more && c.err == nil && c.row.Seq <= seq; c.row, c.err, c.more = c.next() {
		if c.row.Seq < seq {
			report(c.row.Seq, "it was removed")
		} else {
			texts = append(texts, c.row.Text)
		}
	}
	return texts
}

// rowCursors read all the derived tables together.
type rowCursors []*rowCursor

func (all rowCursors) take(seq int64, report func(int64, string)) (texts []string) {
	for _, c := range all {
		texts = append(texts, c.take(seq, report)...)
	}
	slices.Sort(texts)
	return texts
}

func (all rowCursors) err() error {
	for _, c := range all {
		if c.err != nil {
			return c.err
		}
	}
	return nil
}
