package search

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// keepUpPause lets capsules that arrive together share one write of the index.
const keepUpPause = time.Second

// KeepUp indexes capsules as they change until ctx ends, so that a search finds
// little left to do. It takes a page at a time, and gives way to agents.
func (m Memory) KeepUp(ctx context.Context, log *slog.Logger) {
	pacer := worker.NewPacer(m.Store.Busy)
	worker.Worker{
		Name: "search index", Pause: keepUpPause, Lag: keepUpPause,
		Wake: func() <-chan struct{} { return m.Store.Changed(statecore.NodeNamespace) },
		Work: func(ctx context.Context) (err error) {
			for behind := true; behind && err == nil; {
				err = pacer.Do(ctx, func() error {
					return withIndex(ctx, m.Dir, func(x *index) (err error) {
						behind, err = m.follow(ctx, x, time.Now())
						return err
					})
				})
			}
			return err
		},
	}.Run(ctx, log)
}

// follow indexes what has changed in the registry, until there is no more or the time is up.
func (m Memory) follow(ctx context.Context, x *index, until time.Time) (behind bool, _ error) {
	var cursor int64
	head := ledger.Head{Namespace: statecore.NodeNamespace}
	if err := x.db.QueryRowContext(ctx, `SELECT * FROM progress`).Scan(&cursor, &head.Seq, &head.Hash); err != nil {
		return false, err
	}
	// A ledger that was restored or replaced gives the cursor another meaning.
	if same, err := statecore.Read(ctx, m.Store, func(v statecore.View) (bool, error) { return v.Ledger().Holds(head) }); !same {
		return false, cmp.Or(err, errUnusable)
	}
	for first := true; ; first = false {
		page, next, err := m.Registry.Changes(ctx, cursor)
		if err != nil || len(page) == 0 {
			return false, err
		} else if !first && time.Now().After(until) {
			return true, nil
		} else if err := m.addPage(ctx, x, page, next); err != nil {
			return false, err
		}
		cursor = next
	}
}

func (m Memory) addPage(ctx context.Context, x *index, page []registry.Entry, cursor int64) error {
	now, err := statecore.Read(ctx, m.Store, func(v statecore.View) (statecore.Checkpoint, error) { return v.Checkpoint(statecore.NodeNamespace) })
	if err != nil {
		return err
	}
	tx, err := x.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // which does nothing after a commit
	for _, e := range page {
		if err := m.add(ctx, tx, e); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(`UPDATE progress SET cursor = ?, head_seq = ?, head_hash = ?`, cursor, now.Heads[0].Seq, now.Heads[0].Hash); err != nil {
		return err
	}
	return tx.Commit()
}

func (m Memory) add(ctx context.Context, tx *sql.Tx, e registry.Entry) error {
	vouched, err := m.Registry.Vouched(ctx, e)
	if err != nil {
		return err
	}
	var id int64
	var was bool
	switch err := tx.QueryRow(`SELECT id, vouched FROM capsules WHERE cid = ?`, e.CID).Scan(&id, &was); {
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return err
	case id != 0 && was == vouched:
		return nil // a capsule's text never changes
	case id != 0:
		if _, err := tx.Exec(`DELETE FROM words WHERE rowid = ?`, id); err != nil {
			return err
		}
	}
	stored, err := m.Registry.Get(ctx, e.CID)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(`INSERT OR REPLACE INTO capsules (cid, vouched) VALUES (?, ?)`, e.CID, vouched); err != nil {
		return err
	}
	d := describe(stored, vouched)
	_, err = tx.Exec(`INSERT INTO words (rowid, title, advice, tools, errors, rule, keys) VALUES (last_insert_rowid(), ?, ?, ?, ?, ?, ?)`,
		d.title, d.advice, d.tools, d.errors, d.rule, d.keys)
	return err
}
