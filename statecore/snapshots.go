package statecore

import (
	"context"
	"errors"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

// SnapshotSettings are what a store needs from outside to keep snapshots.
type SnapshotSettings struct {
	// Notary is needed.
	Notary snapshot.Notary
	// Alarm, if set, is told of damage, and of an agent that is put in fail-safe.
	Alarm func(tx *Tx, kind, message string) error
	// Environment has globs of the variables that a hand-over may keep. Nil allows the usual ones.
	Environment []string
	// Mirrors are where a damaged part is looked for.
	Mirrors []snapshot.Mirror
}

// KeepSnapshots sets the store up for snapshots. Call it before anything is written.
func (s *Store) KeepSnapshots(settings SnapshotSettings) {
	s.onAlarm = settings.Alarm
	s.snapshots.Notary = settings.Notary
	s.snapshots.Environment = settings.Environment
	s.snapshots.Mirrors = settings.Mirrors
}

func (s *Store) Snapshots() *snapstore.Store { return s.snapshots }

func (v View) Snapshots() snapstore.Reader { return snapstore.NewReader(v.db) }

// TakeSnapshot captures a namespace as it stands, while writes go on.
func (s *Store) TakeSnapshot(ctx context.Context, ns string, r snapshot.Request) (snapshot.Taken, error) {
	return s.snapshots.Take(ctx, ns, r)
}

// RestoreSnapshot takes a namespace, or an agent's objects, back to a snapshot.
func (s *Store) RestoreSnapshot(ctx context.Context, id string, dryRun bool, mirrors ...snapshot.Mirror) (snapshot.Restored, error) {
	return s.snapshots.Restore(ctx, id, dryRun, mirrors...)
}

func (tx *Tx) queueSnapshot(cause *eventPayload, position int64, trigger snapshot.Trigger) error {
	tx.snapshotDue = cause.Namespace
	return tx.w.QueueSnapshot(ledger.PendingSnapshot{Namespace: cause.Namespace, Position: position, Trigger: trigger, Event: cause.Seq})
}

// awaitSnapshots fails if a write went ahead without the snapshot that a rule asked for.
func (s *Store) awaitSnapshots(ctx context.Context, done *Tx) error {
	err := s.snapshots.TakePending(ctx, done.snapshotDue, ledger.End)
	if err == nil || done.stopped {
		return nil
	}
	// The cause is not wrapped: the write was stored, whatever that says.
	return errors.New("this is recorded, but the snapshot that a rule wants before it could not be taken yet: " + err.Error())
}

func (tx *Tx) alarm(kind, message string) error {
	if tx.store.onAlarm == nil {
		return nil
	}
	return tx.store.onAlarm(tx, kind, message)
}

// snapshotHost and snapshotTx are the store as package snapstore sees it.
type (
	snapshotHost struct{ store *Store }
	snapshotTx   struct{ tx *Tx }
)

func (h snapshotHost) Update(ctx context.Context, write func(snapstore.Tx) error) error {
	return h.store.Update(ctx, func(tx *Tx) error { return write(snapshotTx{tx}) })
}

func (h snapshotHost) Decision(r ledger.Reader, ns string, seq int64) (rules.Action, int64, error) {
	d, err := View{store: h.store, db: r}.Decision(ns, seq)
	return d.Action, d.Seq, err
}

func (s snapshotTx) Writer() ledger.Writer { return s.tx.w }

func (s snapshotTx) Alarm(kind, message string) error { return s.tx.alarm(kind, message) }

func (s snapshotTx) Restore(ns string, e event.Event, meta ledger.Meta) error {
	return s.tx.Restore(ns, Write{e, meta})
}

func (s snapshotTx) Release(ns string, l snapshot.Lease) (bool, error) {
	held, err := s.tx.lease(ns, l.Key)
	if err != nil || held.heldBy(l.Owner, l.Token) != nil {
		return false, err
	}
	return true, s.tx.append(ns, ledger.KindLease, &leasePayload{Key: l.Key, Owner: l.Owner})
}
