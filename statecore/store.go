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
//   - History: [Store.Import], [Store.Mark], [View.Runs], [View.Violations]
//   - The chain: [View.Verify], [View.Checkpoint], [Store.Erase]
//   - Claims: [Store.Claim], [Store.Challenge]
//   - Snapshots: [Store.KeepSnapshots], [Store.TakeSnapshot], [Store.RestoreSnapshot]
//
// A store does no work unasked. Shadow rules, monitors and retention are applied by
// [Store.RunShadow], [Store.RunMonitors] and [Store.ApplyRetention], which a node calls in turn.
package statecore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gofrs/flock"

	"github.com/thymus-network/thymus/statecore/internal/ledger"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
	"github.com/thymus-network/thymus/statecore/table"
)

// Namespaces with a meaning of their own.
const (
	DefaultNamespace = "default"
	// NodeNamespace, "@node", holds node-wide decisions: rules, trust, adoption.
	NodeNamespace = table.Namespace
)

const (
	ledgerFile   = "ledger.db"
	lockFile     = "ledger.lock"
	maxNamespace = 128 // bytes
)

// clockSlack is how far the clock may be put back before what it has dated counts as from the future.
const clockSlack = 5 * time.Second

// Errors that callers can act on, to be tested with errors.Is.
var (
	ErrNoStore   = errors.New("there is no Thymus data")
	ErrLocked    = errors.New("another process has the data directory open")
	ErrNotFound  = errors.New("not found")
	ErrInvalid   = errors.New("invalid request")
	ErrNotStored = ledger.ErrNotStored
)

// A Store is an open data directory. It is safe for concurrent use, and one
// process has it open at a time.
type Store struct {
	db   *ledger.DB
	lock *flock.Flock

	compiler compiler
	audited  auditedSet
	objects  *objectCache
	keeper   keeper
	mask     atomic.Pointer[mask.Masker]
	refuted  func(*Tx, Refutation) error
	// now is the clock by which things expire.
	now func() time.Time
	// lastJudged is when the gate last had an event, in nanoseconds since 1970.
	lastJudged atomic.Int64

	// Only the writer touches these. They mirror the database and are dropped
	// when it rolls back.
	book   *ruleBook
	trails *trailCache

	// shadowing is held by RunShadow, and guards what follows.
	shadowing      sync.Mutex
	shadowTrails   *trailCache
	shadowBook     *ruleBook
	shadowCompiler compiler
	shadowBookAt   int64
}

// Create opens the store in dir, making both if need be.
func Create(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := newStore(dir)
	locked, err := s.lock.TryLock()
	if err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w: %s", ErrLocked, dir)
	}
	s.db, err = ledger.Open(filepath.Join(dir, ledgerFile), migrations[:], func() { s.book, s.trails = nil, newTrailCache() })
	if err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	return s, nil
}

func newStore(dir string) *Store {
	return &Store{now: time.Now, lock: flock.New(filepath.Join(dir, lockFile)), objects: newObjectCache(), trails: newTrailCache(), shadowTrails: newTrailCache()}
}

// Open is [Create] for a store that must exist, so that a mistyped path cannot
// start a second history.
func Open(dir string) (*Store, error) {
	if !Exists(dir) {
		return nil, fmt.Errorf("%w in %s", ErrNoStore, dir)
	}
	return Create(dir)
}

// Exists reports whether dir has a store, whether or not it can be opened.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ledgerFile))
	return !errors.Is(err, fs.ErrNotExist)
}

// Dir returns the directory that the store is in.
func (s *Store) Dir() string { return filepath.Dir(s.lock.Path()) }

// Close finishes the writes under way and releases the directory.
func (s *Store) Close() error { return errors.Join(s.db.Close(), s.lock.Unlock()) }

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

// ObserveCommits has report told of each sync to disk: how many entries and bytes
// of payload it made durable, and how long it took. The gate waits for report.
func (s *Store) ObserveCommits(report func(entries, bytes int, took time.Duration)) {
	s.db.Observe(func(b ledger.Batch) { report(b.Entries, b.Bytes, b.Sync) })
}

// A Tx reads and writes within one [Store.Update].
type Tx struct {
	View
	pen
	tx           *ledger.Tx
	actor        string
	rulesChanged bool

	// firstEvent is the first that it has recorded, and stopped says that the last did not go ahead.
	firstEvent int64
	stopped    bool
	// owing is a namespace that may owe a snapshot before anyone is answered.
	owing string
}

// Update runs write alone. If it returns nil, all that write did is durable;
// otherwise none of it happened. write must not wait for anything: the gate
// waits for it.
func (s *Store) Update(ctx context.Context, write func(*Tx) error) error {
	return s.db.Update(ctx, func(inner *ledger.Tx) error {
		tx := &Tx{View: View{store: s, reader: inner, replaced: new(latest)}, tx: inner, actor: actorOf(ctx)}
		tx.pen = table.NewPen(inner, tx.actor)
		if err := write(tx); err != nil || !tx.rulesChanged {
			return err
		}
		return tx.reloadRules()
	})
}

// Embedded under these names, they let packages table and browse take a View or a Tx,
// and add nothing that another module can call.
type (
	reader = ledger.Reader
	pen    = table.Pen
)

// A View reads the store as it stood at one moment.
type View struct {
	store *Store
	reader
	// replaced is set in the writer's views alone.
	replaced *latest
}

// View calls read with a consistent view, which never holds up the gate.
func (s *Store) View(ctx context.Context, read func(View) error) error {
	return s.db.View(ctx, func(snapshot *ledger.Snapshot) error { return read(View{store: s, reader: snapshot}) })
}

// Read is [Store.View] for a function with an answer.
func Read[T any](ctx context.Context, s *Store, read func(View) (T, error)) (answer T, err error) {
	err = s.View(ctx, func(v View) error {
		answer, err = read(v)
		return err
	})
	return answer, err
}

// plainText reports whether s reads back the same from JSON and from SQLite.
func plainText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

func checkNamespace(ns string) error {
	unfit := func(r rune) bool { return r == '/' || r == unicode.ReplacementChar || !unicode.IsPrint(r) }
	if ns == "" || len(ns) > maxNamespace || ns[0] == '@' || strings.ContainsFunc(ns, unfit) {
		return fmt.Errorf("%w: namespace %.40q must be 1 to %d bytes of printable text, with no / and no leading @", ErrInvalid, ns, maxNamespace)
	}
	return nil
}
