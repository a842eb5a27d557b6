// Package immune drives the cycle: it builds capsules from violations, retests
// those that arrive, and adopts what passes. It knows no network.
//
// Start with [Build], which needs only rules and runs. [New] returns a [System] that
// does the rest on a store: [System.Capture] and [System.Publish] on the way out,
// [System.Receive] on the way in, and [System.Run] or [System.Settle] for what is queued.
package immune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
)

// Settings are the operator's choices. The zero value has the defaults.
type Settings struct {
	// MinEvents, RetestBudget and LocalTests are those of harness.Options.
	MinEvents    int
	RetestBudget time.Duration
	LocalTests   string
	// AutoPublish builds and publishes a capsule for each local rule's first violation.
	AutoPublish bool
	// PublishTo names the networks for a capsule that is published without any.
	PublishTo []string
	registry.Policy
}

// A System is one node's immune system. It is safe for concurrent use.
type System struct {
	Store    *statecore.Store
	Registry *registry.Registry

	// The fields below are optional. Set them before the system is used.

	// Keyring keeps the node's keys. Without one, its key cannot be changed.
	Keyring Keyring
	// ScratchNode gives the local tests a node to run against, as node.Scratch does.
	ScratchNode harness.ScratchNode
	// OnRetest is told of each retest of a stored capsule, and OnCapture of how each [System.Capture] has ended.
	OnRetest  func(report *capsule.Report, took time.Duration)
	OnCapture func(error)

	settings Settings
	// working is held while a lane's retests are done, so that none is done twice.
	working  [2]sync.Mutex
	rekeying sync.Mutex
}

// New returns the immune system of a store, which publishes as key.
func New(store *statecore.Store, key *capsule.Key, settings Settings) *System {
	return &System{Store: store, Registry: registry.New(store, key, settings.Policy), settings: settings}
}

func (s *System) key() *capsule.Key { return s.Registry.Key() }

func (s *System) ID() capsule.ID { return s.key().ID() }

// Receive verifies and stores a capsule that the operator hands in, and queues its
// retest. One of a newer format is kept too; an invalid one is an error, and is not.
func (s *System) Receive(ctx context.Context, envelope []byte) (registry.Entry, error) {
	sealed, err := capsule.Open(envelope)
	if sealed == nil {
		return registry.Entry{}, err
	}
	return s.Registry.Receive(ctx, sealed)
}

const (
	// followPause batches the work that follows agents' traffic.
	followPause = 200 * time.Millisecond
	// maintainPause is the time between two digests, and two looks at the daily limits.
	maintainPause = 5 * time.Minute
)

// Run does the background work until ctx ends: retests as capsules arrive and as
// history grows, shadow rules, monitors and automatic publishing. All of it is
// queued in the store, so whatever is cut short is taken up by the next Run. A nil log discards.
func (s *System) Run(ctx context.Context, log *slog.Logger) {
	log = cmp.Or(log, slog.New(slog.DiscardHandler))
	on := func(ns string) func() <-chan struct{} { return func() <-chan struct{} { return s.Store.Changed(ns) } }
	pacer := worker.NewPacer(s.Store.Busy)
	strangers := func(ctx context.Context) error { return s.settleStrangers(ctx, pacer.Do) }
	monitor := func(ctx context.Context) error { return alerts.Monitor(ctx, s.Store) }
	requeue := func(ctx context.Context) error { return s.Registry.Requeue(ctx, false) }
	workers := []worker.Worker{
		{Name: "retest", Wake: on(statecore.NodeNamespace), Work: s.settlePriority},
		{Name: "retest strangers", Wake: on(statecore.NodeNamespace), Work: strangers},
		{Name: "shadow", Wake: on(""), Pause: followPause, Work: s.Store.RunShadow},
		{Name: "monitors", Wake: worker.Always, Pause: followPause, Work: monitor},
		{Name: "requeue", Wake: on(""), Pause: followPause, Work: requeue},
		{Name: "storms", Wake: on(""), Pause: followPause, Work: s.Registry.StormWatch()},
		{Name: "tend", Wake: worker.Always, Pause: maintainPause, Work: s.Registry.Maintain},
	}
	if s.settings.AutoPublish {
		publish := func(ctx context.Context) error { return s.autoPublish(ctx, log) }
		workers = append(workers, worker.Worker{Name: "auto-publish", Wake: on(""), Pause: followPause, Work: publish})
	}
	worker.RunAll(ctx, log, workers...)
}

// A Keyring keeps every key that a node has had, as only a capsule's own key can revoke it.
type Keyring interface {
	Key(capsule.ID) (*capsule.Key, error)
	// Keep stores a key durably.
	Keep(*capsule.Key) error
	// Use makes a key the one that the node starts with.
	Use(*capsule.Key) error
}

func (s *System) keyOf(id capsule.ID) (*capsule.Key, error) {
	if key := s.key(); id == key.ID() {
		return key, nil
	}
	if s.Keyring == nil {
		return nil, errNoKeyring
	}
	return s.Keyring.Key(id)
}

// HasKey reports whether a key is the node's, or was before it was rotated or revoked.
func (s *System) HasKey(id capsule.ID) bool {
	_, err := s.keyOf(id)
	return err == nil
}

var errNoKeyring = errors.New("this node has no keyring")

// RotateKey replaces the node's key. Peers that trust the old one come to trust
// the new, and what has been published stands.
// A key that has been revoked passes nothing on.
//
// The new key is kept, then announced, then used. After a crash in between, this
// finishes the same change, since a second would look like theft.
func (s *System) RotateKey(ctx context.Context) error {
	s.rekeying.Lock()
	defer s.rekeying.Unlock()
	if s.Keyring == nil {
		return errNoKeyring
	}
	old, next := s.key(), capsule.NewKey()
	state, err := s.Registry.KeyState(ctx, old.ID())
	if err != nil {
		return err
	}
	if err := s.Keyring.Keep(old); err != nil {
		return err
	}
	switch {
	case state.Revoked:
	case state.Successor != "":
		if next, err = s.Keyring.Key(state.Successor); err != nil {
			return fmt.Errorf("%w: this key was rotated elsewhere, to %s; if that was not you, revoke it",
				registry.ErrUnfit, state.Successor)
		}
	default:
		rotation, err := capsule.Rotate(old, next, state.Follows, state.Standing)
		if err != nil {
			return err
		}
		if err := s.Keyring.Keep(next); err != nil {
			return err
		}
		if _, err := s.Registry.Publish(ctx, rotation); err != nil {
			return err
		}
	}
	if err := s.Keyring.Use(next); err != nil {
		return err
	}
	return s.Registry.ChangeKey(ctx, next)
}

// RevokeKey ends one of the node's keys for good, and all that it has published.
// If that is the key in use, a new one that nobody trusts yet takes its place.
func (s *System) RevokeKey(ctx context.Context, id capsule.ID) error {
	key, err := s.keyOf(id)
	if err != nil {
		return fmt.Errorf("%w: only a key's holder can revoke it; stop trusting it instead", registry.ErrUnfit)
	}
	revocation, err := capsule.Revoke(string(id), key)
	if err != nil {
		return err
	}
	if _, err := s.Registry.Publish(ctx, revocation); err != nil || id != s.ID() {
		return err
	}
	return s.RotateKey(ctx)
}
