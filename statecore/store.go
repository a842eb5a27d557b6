// Package statecore is a node's local truth: its agents' objects and runs, the
// rules in force, and the gate that joins them, all kept in one hash-chained
// ledger. Nothing here needs a running node.
//
// Start with [Create], add rules with [Tx.SetProgram], and put each event through
// [Store.Gate]. A method of [Store] is one durable step. [Store.Update] makes one
// step of several changes, and [Store.View] reads the store at one moment.
//
//   - Objects: [Store.Commit], [Store.Object], [View.Query], [Store.Updates], [Store.Acquire]
//   - What a rule holds for a person: [View.Pending], [Store.Approve], [Store.Decline]
//   - History: [Store.Import], [Store.Mark], [View.Run], [View.Violation]
//   - The chain: [View.Verify], [View.Checkpoint], [Store.Erase]
//   - Claims: [Store.Claim], [View.Claims]
//   - Snapshots: [Store.KeepSnapshots], [Store.TakeSnapshot], [Store.Snapshots]
//   - Lists and counts: [View.Ledger]
//
// A store does no work unasked. Shadow rules, monitors and retention are applied by
// [Store.RunShadow], [Store.RunMonitors] and [Store.ApplyCutoffs], which a node calls in turn.
package statecore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/statecore/claim/claimstore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

// Namespaces with a meaning of their own.
const (
	DefaultNamespace = ledger.DefaultNamespace
	NodeNamespace    = ledger.NodeNamespace
)

const (
	ledgerFile = "ledger.db"
	lockFile   = "ledger.lock"
	// pointerFile is in place of a ledger that is on a server, and names that.
	pointerFile = "ledger.elsewhere"
)

// clockSlack is how far the clock may be put back before what it has dated counts as from the future.
const clockSlack = 5 * time.Second

// Errors that callers can act on, to be tested with errors.Is.
var (
	ErrNoStore  = errors.New("there is no Thymus data")
	ErrLocked   = errors.New("another process has the data directory open")
	ErrNotFound = ledger.ErrNotFound
	ErrInvalid  = ledger.ErrInvalid
	// ErrConflict is for a write that a lease, an idempotency key or a permit rules out.
	ErrConflict  = ledger.ErrConflict
	ErrNotStored = ledger.ErrNotStored
	// ErrUnavailable is for a database server that cannot be reached just now.
	ErrUnavailable = ledger.ErrUnavailable
)

// A Store is an open data directory. It is safe for concurrent use, and one
// process has it open at a time.
type Store struct {
	dir   string
	db    *ledger.DB
	files disk.Files
	// A ledger in a file has a lock, and one on a server a term.
	lock *flock.Flock
	term *ledger.Term

	compiler     compiler
	audited      auditedSet
	objects      *objectCache
	recent       *eventCache
	watchers     watchers
	mask         atomic.Pointer[mask.Masker]
	snapshots    *snapstore.Store
	onAlarm      func(tx *Tx, kind, message string) error
	onRefutation func(*Tx, claimstore.Refutation) error
	// lastJudged is when the gate last had an event, in nanoseconds since 1970.
	lastJudged atomic.Int64

	// These are the writer's. They mirror the database, and are not trusted once it rolls back.
	book   *ruleBook
	trails *trailCache
	// lastBook is for those who work ahead of the writer.
	lastBook atomic.Pointer[ruleBook]

	// shadowing is held by RunShadow, and guards what follows.
	shadowing      sync.Mutex
	shadowTrails   *trailCache
	shadowBook     *ruleBook
	shadowCompiler compiler
	shadowBookAt   int64
}

// Create opens the store in dir, making both if need be.
func Create(dir string) (*Store, error) {
	lock, err := lockDir(dir)
	if err != nil {
		return nil, err
	}
	if err := CheckHere(dir); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	s := newStore(dir)
	s.lock = lock
	if s.db, err = ledger.Open(filepath.Join(dir, ledgerFile), s.forgetWrites); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	s.snapshots = snapstore.New(s.files, s.db, snapshotHost{s})
	return s, nil
}

func newStore(dir string) *Store {
	s := &Store{
		dir: dir, files: disk.Folder(dir), objects: newObjectCache(), recent: newEventCache(),
		watchers: watchers{next: map[string]*watchRound{}, turn: make(chan struct{}, 1)},
	}
	batches := func() int64 { return s.db.Batches() }
	s.trails, s.shadowTrails = newTrailCache(batches), newTrailCache(batches)
	return s
}

func lockDir(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		return nil, fmt.Errorf("%w: %s", ErrLocked, dir)
	}
	return lock, err
}

func (s *Store) forgetWrites() {
	s.book = nil
	s.trails.doubt()
}

// Open is [Create] for a store that must exist, so that a mistyped path cannot
// start a second history.
func Open(dir string) (*Store, error) {
	if !Exists(dir) {
		return nil, fmt.Errorf("%w in %s", ErrNoStore, dir)
	}
	return Create(dir)
}

// Exists reports whether dir has a store, here or on a server, whether or not it can be opened.
func Exists(dir string) bool { return InFile(dir) || Elsewhere(dir) != "" }

// InFile reports whether dir has a ledger of its own.
func InFile(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ledgerFile))
	return !errors.Is(err, fs.ErrNotExist)
}

func (s *Store) Dir() string { return filepath.Clean(s.dir) }

// Files are what a node keeps beside its ledger, wherever that is: secrets, snapshots' parts, and how far
// some work has come. They must not be written within [Store.Update].
func (s *Store) Files() disk.Files { return s.files }

// Close finishes the writes under way and releases the directory.
func (s *Store) Close() error {
	err := s.db.Close()
	if s.lock != nil {
		err = errors.Join(err, s.lock.Unlock())
	}
	return err
}

// Changed returns a channel that is closed when the next entry of a namespace,
// or of any if ns is empty, is durable. Take it before reading, and no change
// can be missed.
func (s *Store) Changed(ns string) <-chan struct{} { return s.db.Changed(ns) }

// busyFor is how long after an event the agents count as at work.
const busyFor = 2 * time.Second

// Busy reports whether agents are at work, so that background work can give way.
func (s *Store) Busy() bool { return time.Since(time.Unix(0, s.lastJudged.Load())).Abs() < busyFor }

// CheckStorage returns the reason why writes fail or are about to, or nil.
func (s *Store) CheckStorage(ctx context.Context) error { return s.db.CheckStorage(ctx) }

// Failing reports whether the last commit has failed.
func (s *Store) Failing() bool { return s.db.Failing() }

// ObserveCommits has report told of each sync to disk: how many entries and bytes
// of payload it made durable, and how long it took. The gate waits for report.
func (s *Store) ObserveCommits(report func(entries, bytes int, took time.Duration)) {
	s.db.Observe(report)
}

// Backup makes the directory dir, with the ledger and the snapshots as they stand at one
// moment, for [Open]. Writes go on meanwhile. The snapshots' files, which never change, may be
// hard links to the store's, so copy dir elsewhere to be safe from a failing disk.
// From a server it takes all the [Store.Files], as a directory would not have them otherwise.
func (s *Store) Backup(ctx context.Context, dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	// No erasure may take away a part that the copied ledger names.
	defer s.snapshots.KeepParts()()
	return s.db.CopyTo(ctx, filepath.Join(dir, ledgerFile), func(r ledger.Reader) error {
		if onServer := r.Files(); onServer != nil {
			return disk.Copy(ctx, onServer, disk.Folder(dir), ".", false)
		}
		return disk.Copy(ctx, s.files, disk.Folder(dir), snapstore.Parts, true)
	})
}

// A View reads the store as it stood at one moment.
type View struct {
	store *Store
	db    ledger.Reader
	// replaced is the version that a write under way replaces. Only the writer's views have it.
	replaced *ledger.Latest
	// unread has the first failure to load an earlier event for the rules, which fails the whole view or update.
	unread *error
}

// Ledger returns the named queries on the entries and their tables.
func (v View) Ledger() ledger.Reader { return v.db }

// View calls read with a consistent view, which never holds up the gate.
func (s *Store) View(ctx context.Context, read func(View) error) error {
	return s.db.View(ctx, func(r ledger.Reader) error {
		v := View{store: s, db: r, unread: new(error)}
		return v.unlessUnread(read(v))
	})
}

// Read is [Store.View] for a function with a result.
func Read[T any](ctx context.Context, s *Store, read func(View) (T, error)) (result T, _ error) {
	err := s.View(ctx, func(v View) (err error) {
		result, err = read(v)
		return err
	})
	return result, err
}

// ReadLedger is [Read] for a function that needs only the ledger's queries.
func ReadLedger[T any](ctx context.Context, s *Store, query func(ledger.Reader) (T, error)) (T, error) {
	return ledger.Read(ctx, s.db, query)
}

// A Tx reads and writes within one [Store.Update].
type Tx struct {
	View
	w            ledger.Writer
	rulesChanged bool
	// rehearsal is of the event that is being judged, or nil.
	rehearsal *rules.Rehearsal
	// firstEvent is the first that it has recorded, and stopped says that the last did not go ahead.
	firstEvent int64
	stopped    bool
	// snapshotDue is a namespace that may need a snapshot before anyone is answered.
	snapshotDue string
}

// Update runs write alone. If it returns nil, all that write did is durable;
// otherwise none of it happened. write must not wait for anything: the gate
// waits for it. Its entries are by the actor of ctx.
func (s *Store) Update(ctx context.Context, write func(*Tx) error) error {
	return s.db.Update(ctx, func(w ledger.Writer) error {
		tx := &Tx{View: View{store: s, db: w.Reader, replaced: new(ledger.Latest), unread: new(error)}, w: w}
		if err := tx.unlessUnread(write(tx)); err != nil || !tx.rulesChanged {
			return err
		}
		return tx.reloadRules()
	})
}

// writeAndWait is [Store.Update] for a function with a result. It also waits for any snapshot that a rule has asked for.
func writeAndWait[T any](ctx context.Context, s *Store, do func(*Tx) (T, error)) (result T, err error) {
	var done *Tx
	err = s.Update(ctx, func(tx *Tx) error {
		done = tx
		result, err = do(tx)
		return err
	})
	if err != nil || done.snapshotDue == "" {
		return result, err
	}
	return result, s.awaitSnapshots(ctx, done)
}

// AppendToNode adds an entry to [NodeNamespace]. Package table has typed ways to do that.
func (tx *Tx) AppendToNode(kind string, p ledger.Payload) error { return tx.w.AppendToNode(kind, p) }

func (tx *Tx) append(ns, kind string, p ledger.Payload) error {
	_, err := tx.w.Append(ns, kind, p)
	return err
}
