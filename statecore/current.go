package statecore

import (
	"cmp"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/internal/ledger"
)

// The tables current and tags hold the rows of each object's latest version, so
// that a query's cost does not grow with the history.

// currentRows are those that a put has while it is the latest.
func (p *eventPayload) currentRows() []row {
	put := &p.Sent
	rows := []row{{"current", []any{put.ID, put.Type, p.expires()}}}
	for _, key := range jsonv.Keys(put.Tags) {
		rows = append(rows, row{"tags", []any{key, put.Tags[key], put.ID}})
	}
	return rows
}

// removesNothing reports whether a delete names an object that is not there.
func (tx *Tx) removesNothing(ns string, e *event.Event) (bool, error) {
	found, err := ledger.Get(tx.r, `SELECT 1 FROM current WHERE ns = ? AND id = ? AND type = ?`, []any{ns, e.ID, e.Type}, new(int))
	return !found, err
}

// makeCurrent applies a put, whose object it returns, or a delete.
func (tx *Tx) makeCurrent(ns string, seq int64, p *eventPayload, hash []byte) (*Object, error) {
	err := cmp.Or(
		tx.tx.Exec(`DELETE FROM tags WHERE ns = ?1 AND seq = (SELECT seq FROM current WHERE ns = ?1 AND id = ?2)`, ns, p.Sent.ID),
		tx.tx.Exec(`DELETE FROM current WHERE ns = ? AND id = ?`, ns, p.Sent.ID))
	if err != nil || p.Sent.Op == event.Delete {
		return nil, err
	}
	if err := tx.insert(ns, seq, p.currentRows()); err != nil {
		return nil, err
	}
	o, err := tx.objectOf(ns, seq, p, hash)
	return &o, err
}

// isLatest reports whether an entry is a put that nothing has replaced or deleted.
func (v View) isLatest(ns string, seq int64, p *eventPayload) (bool, error) {
	if p.Sent.Op != event.Put || !p.wentAhead() {
		return false, nil
	}
	superseded, err := ledger.Get(v.r, `SELECT 1 FROM versions WHERE ns = ?1 AND id = ?2 AND seq > ?3 AND op != 'idle'
		UNION ALL SELECT 1 FROM current WHERE ns = ?1 AND id = ?2 AND seq > ?3`, []any{ns, p.Sent.ID, seq}, new(int))
	return !superseded, err
}
