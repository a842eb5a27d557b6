package table

import "github.com/thymus-network/thymus/statecore/internal/ledger"

// A Census counts a table's records by one of their fields. Bringing it up to
// date costs only what has changed. The zero value has counted nothing yet.
type Census struct {
	// Counts is by the field's text. For true that is 1, and it is empty where the field is absent.
	Counts map[string]int
	upTo   int64
}

// Count brings a census up to date.
func (t Of[T]) Count(v ledger.Reader, c *Census, field string) error {
	version, err := t.Version(v)
	if version == c.upTo || err != nil {
		return err
	}
	// Each record that has changed counts as it stands now, less as it stood before.
	changes := map[string]int{}
	var value string
	var n int
	for err := range ledger.Rows(v, `WITH changed AS (
			SELECT key, max(seq) AS latest FROM records INDEXED BY records_in_order WHERE kind = ?1 AND seq > ?2 GROUP BY key
		), versions AS (
			SELECT latest AS seq, 1 AS weight FROM changed UNION ALL
			SELECT (SELECT max(seq) FROM records WHERE kind = ?1 AND key = changed.key AND seq <= ?2), -1 FROM changed WHERE ?2 > 0
		) SELECT coalesce(CAST(payload ->> ?4 AS TEXT), '') AS value, sum(weight) FROM versions
		CROSS JOIN records INDEXED BY records_in_order ON records.kind = ?1 AND records.seq = versions.seq AND NOT deleted
		CROSS JOIN entries ON entries.ns = ?3 AND entries.seq = versions.seq GROUP BY value`,
		[]any{string(t), c.upTo, Namespace, "$.value." + field}, &value, &n) {
		if err != nil {
			return err
		}
		changes[value] = n
	}
	for value, n := range c.Counts {
		changes[value] += n
	}
	c.Counts, c.upTo = changes, version
	return nil
}
