package statecore

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

// Lead opens the store on a server as its one writer, or fails with [ledger.ErrTaken].
// dir has the process's keys. The store is good until its [Store.Term] ends.
func Lead(ctx context.Context, dir string, server *ledger.Server) (_ *Store, err error) {
	s := newStore(dir)
	if s.term, err = server.Lead(ctx, s.forgetWrites); err != nil {
		return nil, err
	}
	s.db, s.files = s.term.DB, s.term.Files()
	s.snapshots = snapstore.New(s.files, s.db, snapshotHost{s})
	return s, nil
}

// Term returns that of a store from [Lead], or else nil.
func (s *Store) Term() *ledger.Term { return s.term }

// OpenToRead opens the store on a server for views, [Store.Advise] and [Store.Backup] alone, whoever is the writer.
func OpenToRead(ctx context.Context, dir string, server *ledger.Server) (_ *Store, err error) {
	s := newStore(dir)
	if s.db, err = server.OpenToRead(ctx); err != nil {
		return nil, err
	}
	s.files = server.Files()
	s.snapshots = snapstore.New(s.files, s.db, snapshotHost{s})
	return s, nil
}

// Fill copies another store's whole ledger into this one, which must have no entry.
// Close it then, and open it again as the other's.
func (s *Store) Fill(ctx context.Context, from *Store) error {
	return from.db.View(ctx, func(source ledger.Reader) error {
		return s.db.Update(ctx, func(w ledger.Writer) error {
			if last, err := w.LastPosition(); err != nil {
				return err
			} else if last > 0 {
				return ledger.Conflict("there is another ledger already")
			}
			return w.Copy(source)
		})
	})
}

// Destroy closes a store whose ledger is in a file, and removes that before any other process can open it.
func (s *Store) Destroy() error {
	defer s.lock.Close()
	if err := s.db.Close(); err != nil {
		return err
	}
	return disk.Folder(s.dir).Remove(ledgerFile+"-wal", ledgerFile+"-shm", ledgerFile)
}

// Elsewhere names the server that has a directory's ledger, or returns "".
func Elsewhere(dir string) string {
	if InFile(dir) {
		return ""
	}
	name, _ := os.ReadFile(filepath.Join(dir, pointerFile)) // most directories have none
	return strings.TrimSpace(string(name))
}

// CheckHere fails for such a directory.
func CheckHere(dir string) error {
	if server := Elsewhere(dir); server != "" {
		return fmt.Errorf("the ledger of %s is in %s; set database, or THYMUS_DATABASE, to its URL", dir, server)
	}
	return nil
}

// Hold has a directory to itself as an open store does, or fails with [ErrLocked]. It is for a process whose store is on a server.
func Hold(dir string) (io.Closer, error) { return lockDir(dir) }

// PointTo notes in a directory where its ledger is, so that a process which lacks the setting starts no second history there.
// With nil it removes the note.
func PointTo(dir string, server *ledger.Server) error {
	if server == nil {
		return disk.Folder(dir).Remove(pointerFile)
	}
	return disk.Folder(dir).Write(disk.File{Name: pointerFile, Data: []byte(server.String() + "\n")})
}
