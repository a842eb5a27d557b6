package datadir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

// StoreFolders have the files that go wherever the ledger does.
var StoreFolders = []string{snapstore.Folder, keysFolder, networksFolder, Webhooks, Feeds, Fleet}

// sharedFiles are the same in the directory of each process of one node.
var sharedFiles = []string{publisherKey, transportKey, mask.KeyFile, operatorToken}

const copyShared = "copy the *.key and *.token files from the data directory of one of the node's other processes"

// Server reaches the database at a URL, as a process of the node whose ledger is there. If there
// is none it fails with [statecore.ErrNoStore], or with mayStart makes the schema and the directory's keys.
func (d Dir) Server(ctx context.Context, url string, mayStart bool) (*ledger.Server, error) {
	if err := d.CheckNoLedger(); err != nil {
		return nil, err
	}
	server, err := d.ServerToMoveTo(ctx, url, func() error {
		if was := statecore.Elsewhere(string(d)); was != "" {
			return fmt.Errorf("the database has no ledger, and that of %s was in %s; "+
				"check the URL, or use another data directory to start a new history", d, was)
		}
		if !mayStart {
			return fmt.Errorf("%w in the database", statecore.ErrNoStore)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = d.CheckNode(ctx, server)
	if err == nil {
		err = statecore.PointTo(string(d), server)
	}
	if err != nil {
		server.Close()
		return nil, err
	}
	return server, nil
}

// CheckNoLedger keeps the setting database from hiding a history, or the rules that are in it.
func (d Dir) CheckNoLedger() error {
	if statecore.InFile(string(d)) {
		return fmt.Errorf("database is set, but %s has a ledger of its own; "+
			"bring that along with: thymus move postgres, or else unset database", d)
	}
	return nil
}

// CheckNode says why a process of this directory cannot be part of the node on a server.
func (d Dir) CheckNode(ctx context.Context, server *ledger.Server) error {
	if err := CheckSituation(ctx, server); err != nil {
		return err
	}
	return d.checkPublisher(server.Files())
}

// CheckSituation says why this process could never be the writer on a server.
func CheckSituation(ctx context.Context, server *ledger.Server) error {
	s, err := server.Look(ctx)
	if err != nil {
		return err
	}
	if s.Vacated {
		return fmt.Errorf("the ledger has been moved out of %s; use the data directory that it was moved to, with no database set", server)
	}
	if err := ledger.CheckFormat(s.Format); err != nil {
		return fmt.Errorf("%s: %w", server, err)
	}
	return nil
}

// ServerToMoveTo is [Dir.Server] whatever ledger the directory has. ifEmpty may refuse a database that has none.
func (d Dir) ServerToMoveTo(ctx context.Context, url string, ifEmpty func() error) (*ledger.Server, error) {
	server, err := ledger.Connect(ctx, url, func(isNew bool) ([]byte, error) {
		missing := slices.DeleteFunc(slices.Clone(sharedFiles), d.has)
		if isNew {
			if err := ifEmpty(); err != nil {
				return nil, err
			}
		} else if len(missing) > 0 {
			return nil, fmt.Errorf("the database has a node's ledger, and %s lacks %s; %s", d, strings.Join(missing, ", "), copyShared)
		}
		return d.SharedSecret()
	})
	if errors.Is(err, ledger.ErrOtherSecret) {
		return nil, fmt.Errorf("the database is another node's, or %s has the wrong keys: %w; %s", d, err, copyShared)
	}
	return server, err
}

// SharedFiles returns the paths of those that each of a node's processes needs. It makes any that is missing.
func (d Dir) SharedFiles() (paths []string, _ error) {
	for _, name := range sharedFiles {
		paths = append(paths, d.Path(name))
	}
	_, err := d.SharedSecret()
	return paths, err
}

// SharedSecret is what only the processes of one node have. It makes any of their files that is missing.
// The publisher's key and the operator's token are no part of it, since they can be replaced.
func (d Dir) SharedSecret() ([]byte, error) {
	if _, err := d.PublisherKey(); err != nil {
		return nil, err
	}
	transport, err := d.TransportKey()
	if err != nil {
		return nil, err
	}
	masking, err := mask.Key(string(d))
	if err != nil {
		return nil, err
	}
	_, err = d.OperatorToken()
	return slices.Concat(transport, masking), err
}

// PublisherNote, among a server's files, has the id of the publisher's key that its processes started with.
const PublisherNote = "publisher.id"

// checkPublisher keeps a node from signing as two. After a rotation, the directory's key no longer counts.
func (d Dir) checkPublisher(files disk.Files) error {
	own, err := d.PublisherKey()
	if err != nil || files.Has(publisherKey) {
		return err
	}
	noted, err := files.Read(PublisherNote)
	if errors.Is(err, fs.ErrNotExist) {
		return files.Write(disk.File{Name: PublisherNote, Data: []byte(own.ID())})
	}
	if err == nil && string(noted) != string(own.ID()) {
		return fmt.Errorf("%s is not the key of the node in the database; %s", d.Path(publisherKey), copyShared)
	}
	return err
}
