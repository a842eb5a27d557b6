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
	"github.com/prometheus/client_golang/prometheus/promauto"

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
	worker.RunAll(ctx, log, append(k.snapshotWorkers(), k.retention(time.Now), k.room(), consequences)...)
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

// meters count the work that leaves no trace of its own in the ledger.
type meters struct{ pushes, checks, parts *prometheus.CounterVec }

func newMeters(r prometheus.Registerer) meters {
	counter := func(name, help string, results ...string) *prometheus.CounterVec {
		c := promauto.With(r).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"result"})
		// A series that starts at zero shows its first step as an increase.
		for _, result := range results {
			c.WithLabelValues(result)
		}
		return c
	}
	return meters{
		pushes: counter("thymus_mirror_pushes_total", "Pushes to mirrors.", "ok", "error"),
		checks: counter("thymus_snapshot_checks_total", "Passes of the scrubber, and the operator's checks.", "ok", "error"),
		parts:  counter("thymus_snapshot_bad_parts_total", "Parts that a check found bad.", "healed", "damaged"),
	}
}

func (m meters) checked(c snapshot.Checkup, err error) {
	m.checks.WithLabelValues(resultOf(err)).Inc()
	m.parts.WithLabelValues("healed").Add(float64(len(c.Healed)))
	m.parts.WithLabelValues("damaged").Add(float64(len(c.Damaged)))
}

func resultOf(err error) string {
	if err != nil {
		return "error"
	}
	return "ok"
}
