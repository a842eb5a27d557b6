package immune

import (
	"context"
	"sync"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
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
	working [2]sync.Mutex
	// rekeying is held while the key changes.
	rekeying sync.Mutex
}

// New returns the immune system of a store, which publishes as key.
func New(store *statecore.Store, key *capsule.Key, settings Settings) *System {
	return &System{Store: store, Registry: registry.New(store, key, settings.Policy), settings: settings}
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
