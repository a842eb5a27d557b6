package ledger

import (
	"sort"
	"time"
)

// A Head is the latest entry of a namespace.
type Head struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
	Hash      string `json:"hash"`
}

// Head returns the number of a namespace's latest entry.
func (r Reader) Head(ns string) (int64, error) {
	return one[int64](r, `SELECT seq FROM heads WHERE ns = ?`, ns)
}

// Heads returns that of one namespace, or of all if ns is empty.
func (r Reader) Heads(ns string) ([]Head, error) {
	return all[Head](r, `SELECT ns, seq, lower(hex(hash)) FROM heads WHERE ?1 IN ('', ns) ORDER BY ns`, ns)
}

// HeadUpTo returns the last entry that a namespace has, up to a number.
func (r Reader) HeadUpTo(ns string, seq int64) (Head, error) {
	return one[Head](r, `SELECT ns, CAST(seq AS INTEGER), lower(hex(hash)) FROM entries
		WHERE ns = ? AND seq <= ? ORDER BY seq DESC LIMIT 1`, ns, seq)
}

// Holds reports whether a chain has passed through a head. If so, what was
// derived from the ledger up to there was derived from this one.
func (r Reader) Holds(h Head) (bool, error) {
	hash, err := one[string](r, `SELECT lower(hex(hash)) FROM entries WHERE ns = ? AND seq = ?`, h.Namespace, h.Seq)
	return hash == h.Hash, err
}

// HeadAt returns the last entry of a namespace that was written before a time.
func (r Reader) HeadAt(ns string, t time.Time) (int64, error) {
	head, err := r.Head(ns)
	seq := sort.Search(int(head), func(i int) bool {
		stamp, readErr := r.Stamp(ns, int64(i+1))
		if readErr != nil {
			err = readErr
		}
		return !stamp.Time.Before(t)
	})
	return int64(seq), err
}

// A Chain is a namespace's head, and when it was written.
type Chain struct {
	Head
	Time time.Time
}

// Chains returns the limit namespaces that were written last, the latest first.
func (r Reader) Chains(limit int) ([]Chain, error) {
	return all[Chain](r, `SELECT ns, seq, lower(hex(heads.hash)), coalesce(time, 0) FROM heads LEFT JOIN entries USING (ns, seq)
		ORDER BY time DESC LIMIT ?`, limit)
}

// Namespaces returns agents' namespaces, the latest written first.
func (r Reader) Namespaces(limit int) (names []string, _ error) {
	chains, err := r.Chains(limit)
	for _, c := range chains {
		if c.Namespace != NodeNamespace {
			names = append(names, c.Namespace)
		}
	}
	return names, err
}
