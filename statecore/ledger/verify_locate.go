package ledger

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/chain"
)

// LocateBreaks reports each entry of a namespace that is not as it was written, or whose rows are not.
func (r Reader) LocateBreaks(ns string, d Derivation, report func(seq int64, reason string)) (count Count, _ error) {
	checker := chain.Checker{LedgerID: r.ID(), Report: report}
	derived := newRowCursor(r.derivedRows(ns, d))
	defer derived.stop()
	err := r.eachStored(ns, func(e *chain.Entry, wellTyped bool) bool {
		count.Add(e)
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
	return count, derived.err
}

// spell writes an entry's rows as derivedRows does.
func spell(seq int64, rows []Row) (texts []string) {
	for _, r := range rows {
		parts := []string{string(r.table), quote(seq)}
		for _, value := range r.values {
			parts = append(parts, quote(value))
		}
		texts = append(texts, strings.Join(parts, ","))
	}
	slices.Sort(texts)
	return texts
}

// quote is SQLite's function of that name, which shows a value's type too.
func quote(value any) string {
	switch value := value.(type) {
	case string:
		return "'" + strings.ReplaceAll(value, "'", "''") + "'"
	case []byte:
		return fmt.Sprintf("X'%X'", value)
	}
	return fmt.Sprint(value)
}

type derivedRow struct {
	Seq  int64
	Text string
}

// derivedRows yields a namespace's rows from all derived tables, in ledger order.
func (r Reader) derivedRows(ns string, d Derivation) iter.Seq2[derivedRow, error] {
	var selects []string
	for _, table := range d.tables() {
		selects = append(selects, fmt.Sprintf(`SELECT CAST(seq AS INTEGER), concat_ws(',', '%s', quote(seq), quote(%s))
			FROM %[1]s WHERE ns = ?1`, table, strings.Join(derivedColumns[table], "), quote(")))
	}
	return each[derivedRow](r, strings.Join(selects, " UNION ALL ")+" ORDER BY 1, 2", ns)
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
