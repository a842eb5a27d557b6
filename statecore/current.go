package statecore

import (
	"cmp"
	"encoding/hex"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/chain"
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
		rows = append(rows, row{"tags", []any{key, put.Tags[key], put.ID, p.expires()}})
	}
	return rows
}

// removesNothing reports whether a delete names an object that is not there.
func (tx *Tx) removesNothing(ns string, e *event.Event) (bool, error) {
	found, err := ledger.Get(tx.about(ns, e.ID), `SELECT 1 FROM current WHERE ns = ? AND id = ? AND type = ?`, []any{ns, e.ID, e.Type}, new(int))
	return !found, err
}

// appendWrite adds the entry of a put or a delete that goes ahead, and applies it. It returns a put's object.
func (tx *Tx) appendWrite(ns string, p *eventPayload) (entry chain.Entry, _ *Object, _ error) {
	old, err := tx.latest(ns, p.Sent.ID)
	if err != nil {
		return entry, nil, err
	}
	tx.store.objects.drop(old.of, tx.tx.Batch())
	defer func() {
		tx.tx.Touch(old.of)
		*old = latest{}
	}()
	p.PrevCommit = ""
	if old.op == event.Put && !p.Idle {
		p.PrevCommit = hex.EncodeToString(old.hash)
	}
	if entry, err = tx.append(ns, kindEvent, p); err != nil || p.Idle {
		return entry, nil, err
	}
	if err := tx.retire(old); err != nil || p.Sent.Op == event.Delete {
		return entry, nil, err
	}
	o := p.object(ns, entry.Seq, entry.Hash)
	return entry, &o, tx.insert(ns, entry.Seq, p.currentRows())
}

// retire deletes the rows that a version had while it was the latest.
func (tx *Tx) retire(old *latest) error {
	if old.op != event.Put {
		return nil
	}
	p, err := old.event()
	if err != nil {
		// A damaged version must not keep the object from being written again.
		return cmp.Or(tx.tx.Exec(`DELETE FROM tags WHERE ns = ? AND id = ?`, old.of.Namespace, old.of.ID),
			tx.tx.Exec(`DELETE FROM current WHERE ns = ? AND id = ?`, old.of.Namespace, old.of.ID))
	}
	for key, value := range p.Sent.Tags {
		err = cmp.Or(err, tx.tx.Delete(`DELETE FROM tags WHERE ns = ? AND key = ? AND value = ? AND id = ?`, old.of.Namespace, key, value, old.of.ID))
	}
	return cmp.Or(err, tx.tx.Delete(`DELETE FROM current WHERE ns = ? AND id = ?`, old.of.Namespace, old.of.ID))
}

// isLatest reports whether an entry is a put that nothing has replaced or deleted.
func (v View) isLatest(ns string, seq int64, p *eventPayload) (bool, error) {
	if p.Sent.Op != event.Put || !p.wentAhead() {
		return false, nil
	}
	superseded, err := ledger.Get(v.reader, `SELECT 1 FROM versions WHERE ns = ?1 AND id = ?2 AND seq > ?3 AND op != 'idle'
		UNION ALL SELECT 1 FROM current WHERE ns = ?1 AND id = ?2 AND seq > ?3`, []any{ns, p.Sent.ID, seq}, new(int))
	return !superseded, err
}
