package browse

import (
	"cmp"
	"sort"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// A Chain is a namespace's head, and when it was written.
type Chain struct {
	statecore.Head
	Time time.Time
}

// Chains returns the limit namespaces that were written last, the latest first.
func Chains(v statecore.View, limit int) (chains []Chain, _ error) {
	var c Chain
	var nanos int64
	for err := range ledger.Rows(v, `SELECT ns, seq, lower(hex(heads.hash)), coalesce(time, 0) FROM heads LEFT JOIN entries USING (ns, seq)
		ORDER BY time DESC LIMIT ?`, []any{limit}, &c.Namespace, &c.Seq, &c.Hash, &nanos) {
		if err != nil {
			return nil, err
		}
		c.Time = time.Unix(0, nanos).UTC()
		chains = append(chains, c)
	}
	return chains, nil
}

// Namespaces returns agents' namespaces, the latest written first.
func Namespaces(v statecore.View, limit int) (names []string, _ error) {
	chains, err := Chains(v, limit)
	for _, c := range chains {
		if c.Namespace != statecore.NodeNamespace {
			names = append(names, c.Namespace)
		}
	}
	return names, err
}

// A Caller is an agent that has used the gate. Its name may be empty.
type Caller struct {
	Namespace, Agent string
	Last             time.Time
}

// Callers returns the agents behind a namespace's latest entries, the latest first.
func Callers(v statecore.View, ns string, entries int) (callers []Caller, _ error) {
	c := Caller{Namespace: ns}
	var nanos int64
	for err := range ledger.Rows(v, `SELECT coalesce(payload ->> '$.event.agent', '') AS agent, max(time) AS last FROM entries
		WHERE ns = ?1 AND seq > (SELECT seq FROM heads WHERE ns = ?1) - ?2 AND kind = ?3 AND payload ->> '$.decision' IS NOT NULL
		AND payload ->> '$.event.op' NOT IN ('result', 'end')
		GROUP BY agent ORDER BY last DESC`, []any{ns, entries, kindEvent}, &c.Agent, &nanos) {
		if err != nil {
			return nil, err
		}
		c.Last = time.Unix(0, nanos).UTC()
		callers = append(callers, c)
	}
	return callers, nil
}

// HeadAt returns the last entry of a namespace that was written before a time, or 0.
func HeadAt(v statecore.View, ns string, t time.Time) (int64, error) {
	head, err := v.Head(ns)
	seq := sort.Search(int(head), func(i int) bool {
		var written int64
		_, readErr := ledger.Get(v, `SELECT time FROM entries WHERE ns = ? AND seq = ?`, []any{ns, i + 1}, &written)
		err = cmp.Or(err, readErr)
		return written >= t.UnixNano()
	})
	return int64(seq), err
}

// LastErasure returns the entry of a namespace's latest erasure, or 0.
func LastErasure(v statecore.View, ns string) (seq int64, err error) {
	_, err = ledger.Get(v, `SELECT seq FROM entries INDEXED BY erasures WHERE ns = ? AND kind = 'erasure' ORDER BY seq DESC LIMIT 1`, []any{ns}, &seq)
	return seq, err
}
