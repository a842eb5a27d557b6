package statecore

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// locateBreaks reports each entry of a namespace that is not as it was written, or whose rows are not.
func (v View) locateBreaks(ns string, set *rules.Set, result *Verification) error {
	report := result.reporter(ns)
	checker := chain.Checker{LedgerID: v.store.db.ID, Report: report}
	derived := newRowCursor(v.derivedRows(ns, set != nil))
	defer derived.stop()

	err := v.eachStored(ns, func(e *chain.Entry, wellTyped bool) bool {
		result.count(e)
		whole := checker.Check(e)
		if found := derived.take(e.Seq, report); !wellTyped {
			report(e.Seq, "one of its fields was changed to another type")
		} else if whole {
			if rows, err := v.rowsOf(e, set, v.isLatest); err != nil || !slices.Equal(found, spell(e.Seq, rows)) {
				report(e.Seq, "the tables that index it were edited")
			}
		}
		return true
	})
	if err != nil {
		return err
	}
	err = v.checkHead(ns, &checker)
	derived.take(wholeRun, report)
	return cmp.Or(err, derived.err)
}

// spell writes an entry's rows as derivedRows does.
func spell(seq int64, rows []row) (texts []string) {
	for _, r := range rows {
		parts := []string{r.table, quote(seq)}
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
	seq  int64
	text string
}

// derivedRows yields a namespace's rows from all derived tables, in ledger order.
func (v View) derivedRows(ns string, withCallKeys bool) iter.Seq2[derivedRow, error] {
	var selects []string
	for _, table := range jsonv.Keys(derivedColumns) {
		if table == "call_keys" && !withCallKeys {
			continue
		}
		text := "concat_ws(',', '" + table + "', quote(seq), quote(" + strings.Join(derivedColumns[table], "), quote(") + "))"
		selects = append(selects, `SELECT CAST(seq AS INTEGER), `+text+` FROM `+table+` WHERE ns = ?1`)
	}
	return func(yield func(derivedRow, error) bool) {
		var r derivedRow
		for err := range ledger.Rows(v.reader, strings.Join(selects, " UNION ALL ")+" ORDER BY 1, 2", []any{ns}, &r.seq, &r.text) {
			if !yield(r, err) {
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
	for ; c.more && c.err == nil && c.row.seq <= seq; c.row, c.err, c.more = c.next() {
		if c.row.seq < seq {
			report(c.row.seq, "it was removed")
		} else {
			texts = append(texts, c.row.text)
		}
	}
	return texts
}
