package statecore

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/internal/chain"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxBreaks is how many breaks a verification lists before it only counts them.
const maxBreaks = 100

// A Verification is the result of checking the ledger.
type Verification struct {
	OK         bool    `json:"ok"`
	Namespaces int     `json:"namespaces"`
	Entries    int64   `json:"entries"`
	Erased     int64   `json:"erased"` // entries that have no payload
	Breaks     []Break `json:"breaks"`
	More       int     `json:"more_breaks,omitempty"`
}

// A Break is an entry that is not as it was written. One with no namespace is
// about the ledger as a whole.
type Break struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
	Reason    string `json:"reason"`
}

// Add lists a break, unless its entry has one already.
func (r *Verification) Add(b Break) {
	sameEntry := func(known Break) bool { return known.Namespace == b.Namespace && known.Seq == b.Seq }
	switch r.OK = false; {
	case b.Namespace != "" && slices.ContainsFunc(r.Breaks, sameEntry):
	case len(r.Breaks) < maxBreaks:
		r.Breaks = append(r.Breaks, b)
	default:
		r.More++
	}
}

func (r *Verification) reporter(ns string) func(seq int64, reason string) {
	return func(seq int64, reason string) { r.Add(Break{ns, seq, reason}) }
}

func (r *Verification) count(e *Entry) {
	if r.Entries++; e.Erased() {
		r.Erased++
	}
}

// found is the error for a namespace that was asked for and has left no trace.
func (r *Verification) found(ns string) error {
	if ns != "" && r.Namespaces == 0 && r.OK {
		return noNamespace(ns)
	}
	return nil
}

// Verify recomputes every hash of one namespace, or of all if ns is empty, and
// checks that the tables which point into the ledger follow from it. It cannot
// show that someone rewrote the whole end of a chain along with its head;
// [View.VerifyAgainst] can.
func (v View) Verify(ns string) (Verification, error) {
	result, err := v.verify(ns)
	return result, cmp.Or(err, result.found(ns))
}

func (v View) verify(ns string) (Verification, error) {
	result := Verification{OK: true, Breaks: []Break{}}
	err := v.verifyNamespaces(ns, &result)
	if err == nil && ns == "" {
		err = ledger.CheckFile(v.r)
	}
	if ledger.IsCorrupt(err) {
		result.Add(Break{Reason: "the file is damaged: " + err.Error()})
		return result, nil
	}
	return result, err
}

func (v View) verifyNamespaces(ns string, result *Verification) error {
	everywhere := `SELECT ns FROM ` + strings.Join(append(jsonv.Keys(derivedColumns), "heads", "entries"), ` UNION SELECT ns FROM `)
	// call_keys follows from the rules too. If they are damaged, that is what is
	// reported, and set is nil.
	var set *rules.Set
	if book, err := v.ruleBook(); err == nil {
		set = book.all
	}
	var each string
	for err := range ledger.Rows(v.r, `SELECT ns FROM (`+everywhere+`) WHERE ?1 IN ('', ns) ORDER BY ns != ?2, ns`, []any{ns, NodeNamespace}, &each) {
		if err == nil {
			err = v.verifyNamespace(each, set, result)
		}
		if err != nil {
			return err
		}
		if result.Namespaces++; each == NodeNamespace && len(result.Breaks) > 0 {
			set = nil
		}
	}
	return nil
}

func (v View) verifyNamespace(ns string, set *rules.Set, result *Verification) error {
	report := result.reporter(ns)
	checker := chain.Checker{LedgerID: v.store.db.ID, Report: report}
	derived := newRowCursor(v.derivedRows(ns, set != nil))
	defer derived.stop()

	e := chain.Entry{Namespace: ns}
	var wellTyped bool
	// SQLite lets any column hold any type. A wrong one is a break, not an error.
	for err := range ledger.Rows(v.r, `SELECT CAST(seq AS INTEGER), prev, kind, CAST(time AS INTEGER), salt, commitment, hash, payload,
		(typeof(seq), typeof(time), typeof(kind), typeof(coalesce(payload, ''))) = ('integer', 'integer', 'text', 'text')
		FROM entries WHERE ns = ? ORDER BY seq`, []any{ns}, &e.Seq, &e.Prev, &e.Kind, &e.Time, &e.Salt, &e.Commitment, &e.Hash, &e.Payload, &wellTyped) {
		if err != nil {
			return err
		}
		result.count(&e)
		whole := checker.Check(&e)
		if rows := derived.take(e.Seq, report); !wellTyped {
			report(e.Seq, "one of its fields was changed to another type")
		} else if whole && !slices.Equal(rows, v.rowsOf(&e, set)) {
			report(e.Seq, "the tables that index it were edited")
		}
	}
	var head chain.Head
	_, err := ledger.Get(v.r, `SELECT CAST(seq AS INTEGER), hash FROM heads WHERE ns = ?`, []any{ns}, &head.Seq, &head.Hash)
	checker.End(head)
	derived.take(wholeRun, report)
	return cmp.Or(err, derived.err)
}

// rowsOf returns the rows that follow from an entry, spelled as derivedRows does.
func (v View) rowsOf(e *chain.Entry, set *rules.Set) (texts []string) {
	p := emptyPayload(e.Kind)
	if p == nil || e.Erased() {
		return nil
	}
	if err := jsonv.Unmarshal(e.Payload, p); err != nil {
		return []string{err.Error()}
	}
	rows := p.rows(e.Seq)
	if p, ok := p.(*eventPayload); ok {
		if _, d := p.decided(e.Seq); set != nil {
			rows = append(rows, callKeyRows(&d.Event, set)...)
		}
		if latest, err := v.isLatest(e.Namespace, e.Seq, p); err != nil {
			return []string{err.Error()}
		} else if latest {
			rows = append(rows, p.currentRows()...)
		}
	}
	if p, ok := p.(*claimPayload); ok {
		dues, err := v.dueRows(e.Namespace, e.Seq, p)
		if rows = append(rows, dues...); err != nil {
			return []string{err.Error()}
		}
	}
	for _, r := range rows {
		parts := []string{r.table, quote(e.Seq)}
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
		for err := range ledger.Rows(v.r, strings.Join(selects, " UNION ALL ")+" ORDER BY 1, 2", []any{ns}, &r.seq, &r.text) {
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
