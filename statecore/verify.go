package statecore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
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
	r.OK = false
	switch {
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
	r.Entries++
	if e.Erased() {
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
	awaitFile := func() error { return nil }
	if ns == "" {
		awaitFile = ledger.StartFileCheck(v.reader)
	}
	err := cmp.Or(v.verifyNamespaces(ns, &result), awaitFile())
	if finding, damaged := ledger.Damage(err); damaged {
		result.Add(Break{Reason: "the file is damaged: " + finding})
		return result, nil
	}
	return result, err
}

func (v View) verifyNamespaces(ns string, result *Verification) error {
	// call_keys follows from the rules too. If they are damaged, that is what is
	// reported, and set is nil.
	var set *rules.Set
	if book, err := v.ruleBook(); err == nil {
		set = book.all
	}
	// The names are read first: while their query is open, each of its temporary
	// tables adds its allowance to the page cache that all connections share.
	var names []string
	var name string
	for err := range ledger.Rows(v.reader, `SELECT ns FROM (`+everyNamespace()+`) WHERE ?1 IN ('', ns) ORDER BY ns != ?2, ns`, []any{ns, NodeNamespace}, &name) {
		if err != nil {
			return err
		}
		names = append(names, name)
	}
	for _, each := range names {
		if err := v.verifyNamespace(each, set, result); err != nil {
			return err
		}
		result.Namespaces++
		if each == NodeNamespace && len(result.Breaks) > 0 {
			set = nil
		}
	}
	return nil
}

// everyNamespace selects those that any table names.
func everyNamespace() string {
	var selects []string
	for _, table := range append(jsonv.Keys(derivedColumns), "heads", "entries") {
		from := table
		if slices.Contains([]string{"entries", "events", "versions", "current", "tags", "call_keys", "hits"}, table) {
			// These are large and sorted by namespace, so it steps from one to the next.
			from = fmt.Sprintf(`(WITH RECURSIVE step(ns) AS (SELECT min(ns) FROM %s UNION ALL
				SELECT (SELECT min(ns) FROM %[1]s WHERE ns > step.ns) FROM step WHERE ns NOT NULL) SELECT ns FROM step WHERE ns NOT NULL)`, table)
		}
		selects = append(selects, `SELECT ns FROM `+from)
	}
	return strings.Join(selects, " UNION ")
}

func (v View) verifyNamespace(ns string, set *rules.Set, result *Verification) error {
	counted, whole, err := v.isWhole(ns, set)
	if !whole || err != nil {
		return v.locateBreaks(ns, set, result)
	}
	result.Entries, result.Erased = result.Entries+counted.Entries, result.Erased+counted.Erased
	return nil
}

// eachStored visits a namespace's entries while visit returns true. SQLite lets
// any column hold any type, and a wrong one is a break, not an error.
func (v View) eachStored(ns string, visit func(e *chain.Entry, wellTyped bool) bool) error {
	e := chain.Entry{Namespace: ns}
	var wellTyped int64
	for err := range ledger.RowsAhead(v.reader, `SELECT CAST(seq AS INTEGER), prev, kind, CAST(time AS INTEGER), salt, commitment, hash, CAST(payload AS BLOB),
		typeof(seq) = 'integer' AND typeof(time) = 'integer' AND typeof(kind) = 'text' AND typeof(payload) IN ('text', 'null')
		FROM entries WHERE ns = ? ORDER BY seq`, []any{ns}, &e.Seq, &e.Prev, &e.Kind, &e.Time, &e.Salt, &e.Commitment, &e.Hash, &e.Payload, &wellTyped) {
		if err != nil || !visit(&e, wellTyped == 1) {
			return err
		}
	}
	return nil
}

func (v View) checkHead(ns string, checker *chain.Checker) error {
	var head chain.Head
	_, err := ledger.Get(v.reader, `SELECT CAST(seq AS INTEGER), hash FROM heads WHERE ns = ?`, []any{ns}, &head.Seq, &head.Hash)
	checker.End(head)
	return err
}

// rowsOf returns the rows that follow from an entry.
func (v View) rowsOf(e *chain.Entry, set *rules.Set, isLatest func(string, int64, *eventPayload) (bool, error)) (rows []row, err error) {
	p := emptyPayload(e.Kind)
	if p == nil || e.Erased() {
		return nil, nil
	} else if err := unmarshal(e.Payload, p); err != nil {
		return nil, err
	}
	switch rows = p.rows(e.Seq); p := p.(type) {
	case *eventPayload:
		if set != nil && p.Sent.Op == event.Call {
			_, d := p.decided(e.Seq)
			rows = append(rows, callKeyRows(&d.Event, set)...)
		}
		var latest bool
		latest, err = isLatest(e.Namespace, e.Seq, p)
		if latest {
			rows = append(rows, p.currentRows()...)
		}
	case *claimPayload:
		var dues []row
		dues, err = v.dueRows(e.Namespace, e.Seq, p)
		rows = append(rows, dues...)
	}
	return rows, err
}
