package ledger

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger/internal/engine"
	"github.com/thymus-network/thymus/statecore/ledger/internal/postgres"
	"github.com/thymus-network/thymus/statecore/ledger/internal/sqlite"
)

// CopyEntries fills an empty ledger with another's entries, and gives it that one's id, which
// holds once it is opened again. It derives no rows.
func (w Writer) CopyEntries(ledgerID string, entries iter.Seq2[*chain.Entry, error]) error {
	for e, err := range entries {
		if err != nil {
			return err
		}
		stored, err := w.cut(e.Kind, e.Payload)
		if err != nil {
			return err
		}
		if err := w.tx.Store(new(clone(e)), stored); err != nil {
			return err
		}
	}
	return w.tx.SetMeta("ledger_id", ledgerID)
}

// clone is for an entry that waits in the queue while its source goes on to the next.
func clone(e *chain.Entry) chain.Entry {
	c := *e
	c.Prev, c.Salt = slices.Clone(e.Prev), slices.Clone(e.Salt)
	c.Commitment, c.Hash = slices.Clone(e.Commitment), slices.Clone(e.Hash)
	return c
}

// EraseAgain drops the copied payloads that a namespace's erasures name.
func (w Writer) EraseAgain(ns string) error {
	spans, err := w.ErasedSpans(ns)
	if err != nil {
		return err
	}
	seqs, err := all[int64](w.Reader, `SELECT seq FROM json_each(?) AS span CROSS JOIN entries ON ns = ?
		AND seq BETWEEN CAST(span.value ->> '$[0]' AS BIGINT) AND CAST(span.value ->> '$[1]' AS BIGINT) AND salt IS NOT NULL`,
		list(spans), ns)
	if err != nil || len(seqs) == 0 {
		return err
	}
	return w.Erase(ns, seqs, Asked)
}

// Copy fills an empty ledger with all that another has, on either database. As with [Writer.CopyEntries], open it again.
func (w Writer) Copy(from Reader) error {
	err := w.CopyEntries(from.ID(), func(yield func(*chain.Entry, error) bool) {
		for e, err := range from.EntriesAfter(0) {
			if !yield(&e, err) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	widths := maps.Clone(progressColumns)
	for table, columns := range derivedColumns {
		widths[string(table)] = 2 + len(columns)
	}
	for table, width := range widths {
		if err := w.copyTable(from, table, width); err != nil {
			return err
		}
	}
	for _, key := range []string{keySchemeKey, purgedKey} {
		value, err := engine.Meta(from.rows, key)
		if err == nil {
			err = w.tx.SetMeta(key, value)
		}
		if err != nil {
			return err
		}
	}
	if server, ok := w.db.backend.(*postgres.DB); ok {
		return server.Occupy(w.tx)
	}
	return nil
}

func (w Writer) copyTable(from Reader, table string, width int) error {
	row, dest := engine.Raw(width)
	for err := range engine.Rows(from.rows, `SELECT * FROM `+table, nil, dest...) {
		if err != nil {
			return err
		}
		if err := w.tx.Insert(table, slices.Clone(row)...); err != nil {
			return err
		}
	}
	return nil
}

// CopyTo writes the ledger, as it stands at one moment, to a new file. It never holds up the writer.
// Then it calls also with a view that has at least as much.
func (db *DB) CopyTo(ctx context.Context, path string, also func(Reader) error) error {
	if file, ok := db.backend.(*sqlite.DB); ok {
		// Page by page is many times as fast as row by row.
		if err := file.CopyTo(ctx, path); err != nil {
			return err
		}
		return db.View(ctx, also)
	}
	target, err := Open(path, func() {})
	if err != nil {
		return err
	}
	err = db.View(ctx, func(r Reader) error {
		if err := target.Update(ctx, func(w Writer) error { return w.Copy(r) }); err != nil {
			return err
		}
		return also(r)
	})
	return errors.Join(err, target.Close())
}
