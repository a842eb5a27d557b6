package statecore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/thymus-network/thymus/internal/base/disk"
)

// Rebuild makes a store in dir from all the entries up to a checkpoint, in the order
// that they were written. What they say was erased is erased again. The store
// appears whole, and only if it verifies.
func Rebuild(ctx context.Context, dir string, upTo Checkpoint, entries iter.Seq2[*Entry, error]) (result Verification, _ error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return result, err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if locked, err := lock.TryLock(); !locked {
		return result, cmp.Or(err, fmt.Errorf("%w: %s", ErrLocked, dir))
	}
	defer lock.Close()
	if _, err := os.Stat(filepath.Join(dir, ledgerFile+"-wal")); err == nil || Exists(dir) {
		return result, fmt.Errorf("%w: %s has a ledger or its log already; move %s* away, or choose another directory", ErrInvalid, dir, ledgerFile)
	}
	staging := filepath.Join(dir, ".rebuilding")
	defer os.RemoveAll(staging)
	err := os.RemoveAll(staging)
	stage := func(work func(*Store) error) {
		var s *Store
		if err == nil {
			s, err = Create(staging)
		}
		if err == nil {
			err = errors.Join(work(s), s.Close())
		}
	}
	stage(func(s *Store) error {
		return s.Update(ctx, func(tx *Tx) error { return tx.copyEntries(upTo.Ledger, entries) })
	})
	// Opened again, the ledger has its old id.
	stage(func(s *Store) (err error) {
		if err = s.Update(ctx, (*Tx).deriveTables); err == nil {
			result, err = Read(ctx, s, func(v View) (Verification, error) { return v.VerifyAgainst("", upTo) })
		}
		return cmp.Or(err, s.Scrub(ctx))
	})
	if err != nil || !result.OK {
		return result, err
	}
	if err := os.Rename(filepath.Join(staging, ledgerFile), filepath.Join(dir, ledgerFile)); err != nil {
		return result, err
	}
	return result, disk.SyncFolder(dir)
}

func (tx *Tx) copyEntries(ledgerID string, entries iter.Seq2[*Entry, error]) error {
	for e, err := range entries {
		if err == nil {
			err = tx.tx.Exec(`INSERT INTO entries (ns, seq, prev, kind, time, salt, commitment, hash, payload) VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''))`,
				e.Namespace, e.Seq, e.Prev, e.Kind, e.Time, e.Salt, e.Commitment, e.Hash, string(e.Payload))
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(
		tx.tx.Exec(`INSERT INTO heads (ns, seq, hash) SELECT ns, max(seq), hash FROM entries GROUP BY ns`),
		tx.tx.Exec(`UPDATE meta SET value = ? WHERE key = 'ledger_id'`, ledgerID))
}

func (tx *Tx) deriveTables() error {
	all, err := tx.Checkpoint("")
	for _, h := range all.Heads {
		err = cmp.Or(err, tx.eraseAgain(h.Namespace))
		// The second pass is for the rows that depend on what came later.
		for _, rows := range []func(string, int64, payload) ([]row, error){
			func(_ string, seq int64, p payload) ([]row, error) { return p.rows(seq), nil }, tx.standingRows,
		} {
			if err == nil {
				err = tx.derive(h.Namespace, rows)
			}
		}
	}
	if err != nil {
		return err
	}
	// Monitors read it all again to learn what is under way, and must not find their old lapses anew.
	tx.rulesChanged = true
	book, err := tx.sharedRuleBook()
	if err != nil {
		return err
	}
	for _, m := range book.monitors {
		err = cmp.Or(err, tx.tx.Exec(`REPLACE INTO monitors VALUES (?, 0, (SELECT max(rowid) FROM entries), FALSE)`, m.id))
	}
	return err
}

func (tx *Tx) eraseAgain(ns string) error {
	spans, err := tx.erasedSpans(ns)
	for _, span := range spans {
		seqs, failed := tx.seqs(`SELECT seq FROM entries WHERE ns = ? AND seq BETWEEN ? AND ? AND salt IS NOT NULL`, ns, span[0], span[1])
		if err = cmp.Or(err, failed); err == nil && len(seqs) > 0 {
			err = tx.tx.Erase(ns, jsonList(seqs))
		}
	}
	return err
}

func (tx *Tx) derive(ns string, rowsOf func(ns string, seq int64, p payload) ([]row, error)) error {
	for e, err := range tx.Entries(ns) {
		if p := emptyPayload(e.Kind); err == nil && p != nil && !e.Erased() {
			var rows []row
			if err = decode(ns, e.Seq, e.Payload, p); err == nil {
				rows, err = rowsOf(ns, e.Seq, p)
			}
			err = cmp.Or(err, tx.insert(ns, e.Seq, rows))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v View) standingRows(ns string, seq int64, p payload) ([]row, error) {
	switch p := p.(type) {
	case *eventPayload:
		if latest, err := v.isLatest(ns, seq, p); !latest {
			return nil, err
		}
		return p.currentRows(), nil
	case *claimPayload:
		return v.dueRows(ns, seq, p)
	}
	return nil, nil
}
