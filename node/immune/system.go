package immune

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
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
	// Keyring keeps the node's keys. Without one, its key cannot be changed.
	Keyring   Keyring
	Snapshots SnapshotSettings
}

// A System is one node's immune system. It is safe for concurrent use.
type System struct {
	Store    *statecore.Store
	Registry *registry.Registry
	// Metrics has the figures of the cycle, and of whatever else registers its own there.
	Metrics *prometheus.Registry

	settings Settings
	meters   meters
	// working is held while a lane's retests are done, so that none is done twice.
	working [2]sync.Mutex
	// rekeying is held while the key changes.
	rekeying sync.Mutex
	// pushes has, by mirror, a channel that is full while it is pushed to.
	pushes sync.Map
}

// New returns the immune system of a store, which publishes as key.
func New(store *statecore.Store, key *capsule.Key, settings Settings) *System {
	s := &System{Store: store, Registry: registry.New(store, key, settings.Policy), Metrics: prometheus.NewRegistry(), settings: settings}
	s.meters = newMeters(s.Metrics)
	store.KeepSnapshots(statecore.SnapshotSettings{
		Notary: capsule.Notary(s.key), Alarm: registry.Alarm, Environment: settings.Snapshots.Environment, Mirrors: settings.Snapshots.Mirrors,
	})
	return s
}

func (s *System) key() *capsule.Key { return s.Registry.Key() }

// ID returns the node's publisher.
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

// Capture builds a capsule from a violation, named by its id or its rule, and
// keeps it as a draft. Of the recipe it reads Title, Repair and Supersedes. The
// rule goes out as it is written: tuned values are this node's own, and may be private.
func (s *System) Capture(ctx context.Context, violation string, r Recipe) (*Built, error) {
	built, err := statecore.Read(ctx, s.Store, func(v statecore.View) (*Built, error) {
		found, err := v.Violation(violation)
		if err != nil {
			return nil, err
		}
		if r.Failure, err = rules.Compile(found.Rule.Rule); err != nil {
			return nil, err
		}
		if r.Aliases, err = v.Aliases(); err != nil {
			return nil, err
		}
		r.Violation, r.History = &found.Run, v
		return Build(ctx, r, s.key())
	})
	if s.meters.built(err); err == nil {
		_, err = s.Registry.Keep(ctx, built.Sealed)
	}
	return built, err
}
