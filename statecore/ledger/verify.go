package ledger

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/chain"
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

// Add counts one.
func (c *Count) Add(e *chain.Entry) {
	c.Entries++
	if e.Erased() {
		c.Erased++
	}
}

// StartFileCheck has the database check its own pages and indexes meanwhile.
func (r Reader) StartFileCheck() (await func() error) { return sqlite.StartFileCheck(r.rows) }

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
				SELECT (SELECT min(ns) FROM %[1]s WHERE ns > step.ns) FROM step WHERE ns NOT NULL
			) SELECT ns FROM step WHERE ns NOT NULL)`, table)
		}
		selects = append(selects, `SELECT ns FROM `+from)
	}
	// They are all read at once: while the query is open, each of its temporary
	// tables adds its allowance to the page cache that all connections share.
	return all[string](r, `SELECT ns FROM (`+strings.Join(selects, " UNION ")+`) WHERE ?1 IN ('', ns) ORDER BY ns != ?2, ns`,
		ns, NodeNamespace)
}

// eachStored visits a namespace's entries while visit returns true. SQLite lets
// any column hold any type, and a wrong one is a break, not an error.
func (r Reader) eachStored(ns string, visit func(e *chain.Entry, wellTyped bool) bool) error {
	const query = `SELECT CAST(seq AS INTEGER), prev, kind, CAST(time AS INTEGER), salt, commitment, hash, CAST(payload AS BLOB),
		typeof(seq) = 'integer' AND typeof(time) = 'integer' AND typeof(kind) = 'text' AND typeof(payload) IN ('text', 'null')
		FROM entries WHERE ns = ? ORDER BY seq`
	e := chain.Entry{Namespace: ns}
	var wellTyped int64
	for err := range sqlite.RowsAhead(r.rows, query, []any{ns},
		&e.Seq, &e.Prev, &e.Kind, &e.Time, &e.Salt, &e.Commitment, &e.Hash, &e.Payload, &wellTyped) {
		if err != nil || !visit(&e, wellTyped == 1) {
			return err
		}
	}
	return nil
}

func (r Reader) checkHead(ns string, checker *chain.Checker) error {
	head, err := one[chain.Head](r, `SELECT CAST(seq AS INTEGER), hash FROM heads WHERE ns = ?`, ns)
	checker.End(head)
	return err
}
