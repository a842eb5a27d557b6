// Package upkeep does what time makes due in a node's store: it takes and scrubs
// snapshots, pushes to mirrors, applies retention and checks claims' consequences.
package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// A Keeper looks after one store. It is safe for concurrent use.
type Keeper struct {
	store  *statecore.Store
	key    func() *capsule.Key
	policy snapshot.Policy
	meters meters
	// pushes has, by mirror, a channel that is full while it is pushed to.
	pushes sync.Map
	// retaining is held while a limit is set or applied.
	retaining sync.Mutex
}

// New sets a store up to sign its snapshots with whichever key is the node's at the
// time, and to raise alerts for damage and for refuted claims.
func New(store *statecore.Store, key func() *capsule.Key, p snapshot.Policy, metrics prometheus.Registerer) *Keeper {
	store.KeepSnapshots(statecore.SnapshotSettings{
		Notary: capsule.Notary(key), Alarm: alerts.Alarm, Environment: p.Environment, Mirrors: p.Mirrors,
	})
	store.OnRefutation(alerts.Refuted)
	return &Keeper{store: store, key: key, policy: p, meters: newMeters(metrics)}
}

// Run does the work as it falls due, until ctx ends.
func (k *Keeper) Run(ctx context.Context, log *slog.Logger) {
	consequences := worker.Worker{Name: "consequences", Wake: worker.Always, Pause: time.Second, Work: k.store.CheckConsequences}
	worker.RunAll(ctx, log, append(k.snapshotWorkers(), k.retention(time.Now), consequences)...)
}

// WindDown is a node's last work, once it has stopped serving and [Keeper.Run] has ended.
func (k *Keeper) WindDown(ctx context.Context) error {
	err := errors.Join(k.store.Snapshots().TakePending(ctx, "", ledger.End), k.store.Snapshots().TakeChanged(ctx, snapshot.Shutdown, 0))
	if k.policy.PushEvery == snapshot.Never {
		return err
	}
	_, pushErr := k.Push(ctx, false, k.Mirrors()...)
	return errors.Join(err, pushErr)
}

func (k *Keeper) warn(ctx context.Context, kind, message string) error {
	return k.store.Update(ctx, func(tx *statecore.Tx) error { return alerts.Warn(tx, kind, message) })
}

// SignCheckpoint dates a statement about the ledger, and signs it as the publisher.
func (k *Keeper) SignCheckpoint(statement capsule.Statement) (*capsule.Checkpoint, error) {
	statement.Time = time.Now().UTC().Truncate(time.Second)
	return capsule.SignCheckpoint(statement, k.key())
}
