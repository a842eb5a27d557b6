package ledger

import (
	"encoding/json"
	"iter"
	"time"

	"github.com/thymus-network/thymus/statecore/chain"
)

// Records and notes are the node's own values, in [NodeNamespace]. Package table gives them types.

// Tables of records that erasure must know.
const (
	// ImportTable has a note of each imported run.
	ImportTable = "import"
	// AboutRun starts the name of a table whose values are notes on one run, which they
	// name under "ns" and "run". They may be erased while they stand, and go with their run.
	AboutRun = "run/"
)

// MaxKey is the most bytes in a record's key.
const MaxKey = 2560

// A Change sets a record, or deletes it if it has no value.
type Change struct {
	Table string          `json:"kind"`
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value,omitempty"`
}

func (c *Change) Rows(int64) []Row { return []Row{Records.Row(c.Table, c.Key, Bit(c.Value == nil))} }

// A Record is the entry that set or deleted a key.
type Record struct {
	Key     string
	Seq     int64
	Deleted bool
}

func (r Reader) LastChange(table, key string) (Record, error) {
	return one[Record](r, `SELECT key, seq, deleted FROM records WHERE kind = ? AND key = ? ORDER BY seq DESC LIMIT 1`, table, key)
}

// A DatedChange is an entry that set or deleted a key.
type DatedChange struct {
	Seq     int64
	Time    time.Time
	Deleted bool
}

// Changes returns those of one key that have not been erased, the oldest first.
func (r Reader) Changes(table, key string) ([]DatedChange, error) {
	return all[DatedChange](r, `SELECT seq, time, deleted FROM records CROSS JOIN entries USING (ns, seq)
		WHERE records.kind = ? AND key = ? AND payload IS NOT NULL ORDER BY seq`, table, key)
}

// KeysEver returns, in order, each key that a table has or once had.
func (r Reader) KeysEver(table string) ([]string, error) {
	return all[string](r, `SELECT DISTINCT key FROM records WHERE kind = ? ORDER BY key`, table)
}

// LoadRecord decodes the entry of a change. If that is gone, the ledger is damaged.
func (r Reader) LoadRecord(seq int64, into any) error {
	payload, err := one[[]byte](r, `SELECT payload FROM entries WHERE ns = ? AND seq = ?`, NodeNamespace, seq)
	if err != nil {
		return err
	}
	return Decode(&chain.Entry{Namespace: NodeNamespace, Seq: seq, Payload: payload}, into)
}

func (r Reader) TableVersion(table string) (int64, error) {
	return one[int64](r, `SELECT seq FROM records INDEXED BY records_in_order WHERE kind = ? ORDER BY seq DESC LIMIT 1`, table)
}

// stands keeps, of a key's changes taken together, those whose latest has set a value.
const stands = ` HAVING max(seq) = max(seq) FILTER (WHERE deleted = 0)`

const recordsByKey = `SELECT key, max(seq) AS latest, 0 FROM records WHERE kind = ? AND key >= ? AND key < ? GROUP BY key` + stands

// Records returns those that stand and whose keys start with prefix, in the order that they were last set.
func (r Reader) Records(table, prefix string) ([]Record, error) {
	return all[Record](r, recordsByKey+` ORDER BY latest`, table, prefix, pastPrefix(prefix))
}

// RecordPage returns up to limit of them that sort after a key, in the order of their keys.
func (r Reader) RecordPage(table, prefix, after string, limit int) ([]Record, error) {
	from := prefix
	if after != "" {
		from = max(prefix, justAfter(after))
	}
	return all[Record](r, recordsByKey+` ORDER BY key LIMIT ?`, table, from, pastPrefix(prefix), limit)
}

const recordsInOrder = `SELECT key, seq, deleted FROM records AS r INDEXED BY records_in_order WHERE kind = ?1 AND deleted = 0
	AND NOT EXISTS (SELECT 1 FROM records WHERE kind = ?1 AND key = r.key AND seq > r.seq) `

// RecordsSince returns up to limit records that were last set after an entry, oldest first.
func (r Reader) RecordsSince(table string, seq int64, limit int) ([]Record, error) {
	return all[Record](r, recordsInOrder+`AND seq > ?2 ORDER BY seq LIMIT ?3`, table, seq, limit)
}

// RecordsBefore returns up to limit records that were last set before an entry, newest first.
func (r Reader) RecordsBefore(table string, seq int64, limit int) ([]Record, error) {
	return all[Record](r, recordsInOrder+`AND seq < ?2 ORDER BY seq DESC LIMIT ?3`, table, seq, limit)
}

// CountChanges says how the count of a table's records, by the text of one field, has changed since an entry.
// Each record that has changed counts as it stands now, less as it stood before.
func (r Reader) CountChanges(table, field string, since int64) (map[string]int, error) {
	return countBy[string](r, `WITH changed AS (
			SELECT key, max(seq) AS latest FROM records INDEXED BY records_in_order WHERE kind = ?1 AND seq > ?2 GROUP BY key
		), versions AS (
			SELECT latest AS seq, 1 AS weight FROM changed UNION ALL
			SELECT (SELECT max(seq) FROM records WHERE kind = ?1 AND key = changed.key AND seq <= ?2), -1 FROM changed WHERE ?2 > 0
		) SELECT coalesce(CAST(payload ->> ?4 AS TEXT), '') AS value, sum(weight) FROM versions
		CROSS JOIN records INDEXED BY records_in_order ON records.kind = ?1 AND records.seq = versions.seq AND deleted = 0
		CROSS JOIN entries ON entries.ns = ?3 AND entries.seq = versions.seq GROUP BY value`, table, since, NodeNamespace, "$.value."+field)
}

// Notes yields the node's entries of one kind that follow seq.
func (r Reader) Notes(kind string, seq int64) iter.Seq2[chain.Entry, error] {
	return each[chain.Entry](r, selectEntries+`WHERE ns = ? AND seq > ? AND kind = ? AND payload IS NOT NULL ORDER BY seq`,
		NodeNamespace, seq, kind)
}

func (w Writer) AppendToNode(kind string, p Payload) error {
	_, err := w.Append(NodeNamespace, kind, p)
	return err
}
