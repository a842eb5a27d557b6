package statecore

import (
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// Rebuild makes a store in dir from all the entries up to a checkpoint, in the order
// that they were written. What they say was erased is erased again. The store
// appears whole, and only if it verifies.
func Rebuild(ctx context.Context, dir string, upTo Checkpoint, entries iter.Seq2[*chain.Entry, error]) (result Verification, _ error) {
	lock, err := lockDir(dir)
	if err != nil {
		return result, err
	}
	defer lock.Close()
	if _, err := os.Stat(filepath.Join(dir, ledgerFile+"-wal")); err == nil || Exists(dir) {
		return result, ledger.Invalid("%s has a ledger or its log already; move %s* away, or choose another directory", dir, ledgerFile)
	}
	staging := filepath.Join(dir, ".rebuilding")
	if err := os.RemoveAll(staging); err != nil {
		return result, err
	}
	defer os.RemoveAll(staging)
	err = withStore(staging, func(s *Store) error {
		return s.db.Update(ctx, func(w ledger.Writer) error { return w.CopyEntries(upTo.Ledger, entries) })
	})
	if err != nil {
		return result, err
	}
	// Opened again, the ledger has its old id.
	err = withStore(staging, func(s *Store) (err error) {
		if err := s.Update(ctx, (*Tx).deriveTables); err != nil {
			return err
		}
		if result, err = Read(ctx, s, func(v View) (Verification, error) { return v.VerifyAgainst("", upTo) }); err != nil {
			return err
		}
		return s.Scrub(ctx)
	})
	if err != nil || !result.OK {
		return result, err
	}
	if err := os.Rename(filepath.Join(staging, ledgerFile), filepath.Join(dir, ledgerFile)); err != nil {
		return result, err
	}
	return result, disk.SyncFolder(dir)
}

func withStore(dir string, work func(*Store) error) error {
	s, err := Create(dir)
	if err != nil {
		return err
	}
	return errors.Join(work(s), s.Close())
}

func (tx *Tx) deriveTables() error {
	heads, err := tx.db.Heads("")
	if err != nil {
		return err
	}
	ownRows := func(e *chain.Entry, p ledger.Payload) ([]ledger.Row, error) { return p.Rows(e.Seq), nil }
	standingRows := func(e *chain.Entry, p ledger.Payload) ([]ledger.Row, error) {
		return tx.standingRows(e, p, tx.db.IsLatest)
	}
	for _, h := range heads {
		if err := tx.w.EraseAgain(h.Namespace); err != nil {
			return err
		}
		if err := tx.derive(h.Namespace, ownRows); err != nil {
			return err
		}
		// These depend on later entries' rows, and so take a second pass.
		if err := tx.derive(h.Namespace, standingRows); err != nil {
			return err
		}
	}
	tx.rulesChanged = true
	return tx.rewindMonitors()
}

func (tx *Tx) derive(ns string, rowsOf func(*chain.Entry, ledger.Payload) ([]ledger.Row, error)) error {
	for e, err := range tx.db.Entries(ns, 0) {
		if err != nil {
			return err
		}
		p, err := payloadOf(&e)
		if err != nil {
			return err
		}
		if p == nil {
			continue
		}
		rows, err := rowsOf(&e, p)
		if err != nil {
			return err
		}
		if err := tx.w.Insert(ns, e.Seq, rows); err != nil {
			return err
		}
	}
	return nil
}

// rewindMonitors has them read it all again to learn what is under way, without finding their old lapses anew.
func (tx *Tx) rewindMonitors() error {
	book, err := tx.sharedRuleBook()
	if err != nil {
		return err
	}
	last, err := tx.db.LastPosition()
	if err != nil {
		return err
	}
	for _, m := range book.monitors {
		if err := tx.w.SaveBookmark(ledger.Bookmark{Monitor: m.id, InstalledAt: last}); err != nil {
			return err
		}
	}
	return nil
}
