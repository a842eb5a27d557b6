package immune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/sanitize"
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
}

// A System is one node's immune system. It is safe for concurrent use.
type System struct {
	Store    *statecore.Store
	Registry *registry.Registry

	key      *capsule.Key
	settings Settings
	// retesting keeps an older retest from concluding after a newer one.
	retesting sync.Mutex
}

// New returns the immune system of a store, which publishes as key.
func New(store *statecore.Store, key *capsule.Key, settings Settings) *System {
	return &System{Store: store, Registry: registry.New(store, key.ID()), key: key, settings: settings}
}

// ID returns the node's publisher.
func (s *System) ID() capsule.ID { return s.key.ID() }

// Receive verifies and stores a capsule from elsewhere, and queues its retest.
// One of a newer format is kept too; an invalid one is an error, and is not.
func (s *System) Receive(ctx context.Context, envelope []byte) (registry.Entry, error) {
	sealed, err := capsule.Open(envelope)
	if sealed == nil {
		return registry.Entry{}, err
	}
	return s.Registry.Receive(ctx, sealed)
}

// ReceiveRevocation verifies and applies a revocation from elsewhere.
func (s *System) ReceiveRevocation(ctx context.Context, envelope []byte) error {
	revocation, err := capsule.OpenRevocation(envelope)
	if err != nil {
		return err
	}
	return s.Registry.Revoke(ctx, revocation, false)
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
		return Build(ctx, r, s.key)
	})
	if err == nil {
		_, err = s.Registry.Keep(ctx, built.Sealed)
	}
	return built, err
}

// Publish queues a capsule for the network. It may come from anywhere, so it is
// scanned for secrets first.
func (s *System) Publish(ctx context.Context, envelope []byte) (registry.Entry, error) {
	sealed, err := capsule.Open(envelope)
	if err != nil {
		return registry.Entry{}, err
	}
	if err := checkOutgoing(sanitize.New(sealed.Programs.All()...), sealed); err != nil {
		return registry.Entry{}, err
	}
	return s.Registry.Publish(ctx, sealed)
}

// Revoke retracts one of this node's capsules, here and on the network.
func (s *System) Revoke(ctx context.Context, cid string) (registry.Entry, error) {
	stored, err := s.Registry.Get(ctx, cid)
	if err != nil {
		return registry.Entry{}, err
	} else if stored.Publisher != s.ID() {
		return registry.Entry{}, fmt.Errorf("%w: only its publisher can revoke a capsule; reject it to stop using it here", registry.ErrUnfit)
	}
	revocation, err := capsule.Revoke(stored.CID, s.key)
	if err != nil {
		return registry.Entry{}, err
	}
	// Even a draft's file may have been handed on, so the revocation always goes out.
	revokeErr := s.Registry.Revoke(ctx, revocation, true)
	stored, err = s.Registry.Get(ctx, stored.CID)
	return stored.Entry, cmp.Or(revokeErr, err)
}

// Retest retests a stored capsule at the operator's wish, and moves it as the verdict says.
func (s *System) Retest(ctx context.Context, cid string) (*capsule.Report, registry.Entry, error) {
	s.retesting.Lock()
	defer s.retesting.Unlock()
	return s.retest(ctx, cid, true)
}

func (s *System) retest(ctx context.Context, cid string, asked bool) (*capsule.Report, registry.Entry, error) {
	var job registry.Job
	report, err := statecore.Read(ctx, s.Store, func(v statecore.View) (_ *capsule.Report, err error) {
		if job, err = s.Registry.Begin(v, cid); err != nil {
			return nil, err
		}
		// A stranger must not be able to set the operator's command running.
		return s.examine(ctx, v, job.Sealed.Bytes, terms{localTests: asked || job.Trusted})
	})
	if err != nil {
		return nil, registry.Entry{}, err
	}
	e, err := s.Registry.Conclude(ctx, job, report)
	return report, e, err
}

// retestsPerPass is how many retests go by before the queue is read again, so
// that a trusted capsule does not wait behind a long line of strangers'.
const retestsPerPass = 16

// Settle does the queued retests, and returns when there are none left.
func (s *System) Settle(ctx context.Context) error {
	for {
		if idle, err := s.settleSome(ctx); idle || err != nil {
			return err
		}
	}
}

func (s *System) settleSome(ctx context.Context) (idle bool, _ error) {
	s.retesting.Lock()
	defer s.retesting.Unlock()
	queued, err := s.Registry.Queued(ctx)
	// One capsule's trouble must not hold up those behind it.
	for _, cid := range queued[:min(len(queued), retestsPerPass)] {
		_, _, retestErr := s.retest(ctx, cid, false)
		err = errors.Join(err, retestErr)
	}
	return len(queued) == 0, err
}
