// Package snapstore takes, checks and restores the snapshots of one ledger. A snapshot is a tree
// of files in the vault, and a signed manifest, its seal, in the ledger.
//
// Get a [Store] from a statecore.Store, and a [Reader] from a statecore.View, by their Snapshots methods.
package snapstore

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/internal/vault"
)

// Folder is where in its directory a store keeps snapshots.
const Folder = "vault"

// A Host is the store whose snapshots these are. It does what takes more than the ledger.
type Host interface {
	Update(context.Context, func(Tx) error) error
	// Decision returns the gate's answer on an event as it stands now, and the entry that has it.
	Decision(r ledger.Reader, ns string, seq int64) (rules.Action, int64, error)
}

// A Tx is one of the host's transactions.
type Tx interface {
	Writer() ledger.Writer
	// Restore writes a version without judging it.
	Restore(ns string, write event.Event, meta ledger.Meta) error
	// Release frees a lease if it is still held as named, and reports whether it was.
	Release(ns string, l snapshot.Lease) (bool, error)
	Alarm(kind, message string) error
}

// A Store keeps one ledger's snapshots. It is safe for concurrent use, once its exported fields are set.
type Store struct {
	Notary snapshot.Notary
	// Environment has globs of the variables that a hand-over may keep. Nil allows the usual ones.
	Environment []string
	// Mirrors are where a damaged part is looked for.
	Mirrors []snapshot.Mirror

	db    *ledger.DB
	host  Host
	vault vault.Vault
	// parts is shared by all who add or need parts, and held alone to remove them.
	parts sync.RWMutex
	// takingPending is held while pending snapshots are taken, so that none is taken twice.
	takingPending sync.Mutex
	// leaves has, by namespace, the names of the last capture's leaves.
	leaves sync.Map
	// clean has, by namespace, an entry up to which no violation lacks its snapshot.
	clean sync.Map
	// alarmed has the damaged hand-overs that have been reported.
	alarmed sync.Map
}

// New returns the snapshots of the ledger in a directory.
func New(dir string, db *ledger.DB, host Host) *Store {
	return &Store{db: db, host: host, vault: vaultIn(dir)}
}

func vaultIn(dir string) vault.Vault { return vault.Vault(filepath.Join(dir, Folder, "parts")) }

// A Reader sees the seals as they stood at one moment.
type Reader struct{ db ledger.Reader }

// NewReader reads the seals in a view of a ledger.
func NewReader(db ledger.Reader) Reader { return Reader{db} }

func read[T any](ctx context.Context, s *Store, f func(Reader) (T, error)) (T, error) {
	return ledger.Read(ctx, s.db, func(db ledger.Reader) (T, error) { return f(Reader{db}) })
}

// EmptyPayload returns what an entry of this kind decodes into, or nil if it is not about a snapshot.
func EmptyPayload(kind string) ledger.Payload {
	switch kind {
	case ledger.KindSnapshot:
		return new(seal)
	case ledger.KindHandover:
		return new(handoverPayload)
	case ledger.KindRestore:
		return new(restorePayload)
	}
	return nil
}

// CopyTo calls copyLedger, and then puts every part into another store's directory, as a hard link if it can.
func (s *Store) CopyTo(ctx context.Context, dir string, copyLedger func() error) error {
	// No erasure may take away a part that the copied ledger names.
	s.parts.RLock()
	defer s.parts.RUnlock()
	if err := copyLedger(); err != nil {
		return err
	}
	return s.vault.CopyTo(ctx, vaultIn(dir))
}
