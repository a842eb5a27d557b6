package statecore

import (
	"context"

	"github.com/thymus-network/thymus/statecore/ledger"
)

// A View reads the store as it stood at one moment.
type View struct {
	store *Store
	db    ledger.Reader
	// replaced is the version that a write under way replaces. Only the writer's views have it.
	replaced *ledger.Latest
}

// Ledger returns the named queries on the entries and their tables.
func (v View) Ledger() ledger.Reader { return v.db }

// View calls read with a consistent view, which never holds up the gate.
func (s *Store) View(ctx context.Context, read func(View) error) error {
	return s.db.View(ctx, func(r ledger.Reader) error { return read(View{store: s, db: r}) })
}

// Read is [Store.View] for a function with a result.
func Read[T any](ctx context.Context, s *Store, read func(View) (T, error)) (T, error) {
	return ledger.Read(ctx, s.db, func(r ledger.Reader) (T, error) { return read(View{store: s, db: r}) })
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
		tx := &Tx{View: View{store: s, db: w.Reader, replaced: new(ledger.Latest)}, w: w}
		if err := write(tx); err != nil || !tx.rulesChanged {
			return err
		}
		return tx.reloadRules()
	})
}

// write is [Store.Update] for a function with a result. It also waits for any snapshot that a rule has asked for.
func write[T any](ctx context.Context, s *Store, do func(*Tx) (T, error)) (result T, err error) {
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

// append adds an entry whose number is of no interest.
func (tx *Tx) append(ns, kind string, p ledger.Payload) error {
	_, err := tx.w.Append(ns, kind, p)
	return err
}
