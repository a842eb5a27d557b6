package cli

import (
	"errors"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// Server returns the database that has the node's ledger, or nil if that is in the data directory.
func (a *App) Server(missing control.IfMissing) (*ledger.Server, error) {
	dir, err := a.Dir()
	if err != nil || a.server != nil {
		return a.server, err
	}
	url, err := control.DatabaseOf(dir)
	if url == "" {
		if err == nil {
			err = statecore.CheckHere(string(dir))
		}
		return nil, err
	}
	a.server, err = dir.Server(a.Ctx, url, missing == control.Create)
	return a.server, err
}

func (a *App) leaveServer() {
	if a.server != nil {
		a.server.Close()
	}
}

// FilesFor returns what the node keeps beside its ledger, without holding its store.
func (a *App) FilesFor(missing control.IfMissing) (disk.Files, error) {
	server, err := a.Server(missing)
	if server != nil {
		return server.Files(), nil
	}
	if errors.Is(err, statecore.ErrNoStore) {
		err = nil // the command will say so, if it minds
	}
	dir, _ := a.Dir() // Server has looked for it
	return disk.Folder(dir), err
}

// Files is FilesFor a command that starts no history.
func (a *App) Files() (disk.Files, error) { return a.FilesFor(control.Fail) }

func (a *App) Secrets() (datadir.Secrets, error) {
	files, err := a.Files()
	return datadir.Secrets{Files: files}, err
}

// Key returns the publisher's.
func (a *App) Key() (*capsule.Key, error) {
	secrets, err := a.Secrets()
	if err != nil {
		return nil, err
	}
	dir, _ := a.Dir() // Secrets has found it
	return secrets.InUse(dir)
}
