// Package registry is a node's failure memory: the capsules that it knows, whom
// it trusts, what it has adopted, and what it offers to each network.
//
// All of it lives in the store's ledger. A change of status, the rules that it
// puts at the gate, its alert and anything it offers to peers commit together.
//
// Start with [New]. [Registry.Receive] takes a capsule in and queues its retest,
// [Registry.Begin] and [Registry.Conclude] enclose that, and [Registry.Trust] says whose
// capsules may then be enforced. Package node/immune works the queue. A transport
// sends what [Registry.Offers] lists, and hands what it gets to [Registry.Take].
package registry

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

// ErrUnfit is wrapped by the error of a decision that a capsule's state rules out.
var ErrUnfit = fault.New(fault.ErrFinding, "refused")

const (
	DefaultDailyEnforcements = 10
	DefaultStormRuns         = 20
	DefaultStrangerBytes     = 256 << 20
	DefaultStrangerRules     = 256
)

// A Policy is the operator's terms for other people's capsules. The zero value has the defaults.
type Policy struct {
	// Quorum is how many trusted keys, by attesting that they enforce a capsule,
	// make up for its unknown publisher. Zero means that no number does.
	Quorum int
	// Attest publishes this node's stance on capsules that someone vouches for.
	Attest bool
	// SignOff, if set, lists keys of which one must have signed what is published.
	SignOff []capsule.ID
	// DailyEnforcements is how many rules one trusted key can put at the gate in 24 hours.
	DailyEnforcements int
	// StormRuns is how many runs an adopted rule can stop in a short time before it only asks.
	StormRuns int
	// StrangerBytes is the disk that strangers share in each network.
	StrangerBytes int64
	// StrangerRules is how many rules strangers together may have in shadow.
	StrangerRules int
}

// A Registry is safe for concurrent use.
type Registry struct {
	store  *statecore.Store
	policy Policy
	key    atomic.Pointer[capsule.Key]

	// newest is the capsule that came in last, kept open for its retest.
	newest atomic.Pointer[capsule.Sealed]
	// done is, for each lane, an entry before which no retest is waiting.
	done [2]atomic.Int64
	// swept is the same for sweeps.
	swept atomic.Int64
	// ownMarked is set once markOwn has been through the ledger.
	ownMarked atomic.Bool
	// strangerAlerts lets a few of strangers' alerts by, ahead of the digest.
	strangerAlerts *rate.Limiter
}

// New returns the registry in a store. key is the node's own, which it always trusts.
func New(store *statecore.Store, key *capsule.Key, p Policy) *Registry {
	p.DailyEnforcements = cmp.Or(p.DailyEnforcements, DefaultDailyEnforcements)
	p.StormRuns = cmp.Or(p.StormRuns, DefaultStormRuns)
	p.StrangerBytes = cmp.Or(p.StrangerBytes, DefaultStrangerBytes)
	p.StrangerRules = cmp.Or(p.StrangerRules, DefaultStrangerRules)
	r := &Registry{store: store, policy: p, strangerAlerts: rate.NewLimiter(rate.Every(time.Hour/singleAlerts), singleAlerts)}
	r.key.Store(key)
	return r
}

func (r *Registry) Key() *capsule.Key { return r.key.Load() }

// ChangeKey replaces that key. What the old one attested is attested afresh.
func (r *Registry) ChangeKey(ctx context.Context, key *capsule.Key) error {
	old := r.key.Swap(key)
	return r.write(ctx, func(tx *statecore.Tx) error { return sweep(tx, old.ID()) })
}

// Maintain does what the passing of time or a new policy has made due: it reviews what the quorum
// bears on, lets capsules past the daily limit, and sums up strangers' in one alert.
func (r *Registry) Maintain(ctx context.Context) error {
	return errors.Join(r.markOwn(ctx), r.store.Update(ctx, r.applyQuorum), r.store.Update(ctx, r.release), r.digest(ctx))
}

func (r *Registry) self() capsule.ID { return r.Key().ID() }

// update changes one stored capsule, and returns its new entry.
func (r *Registry) update(ctx context.Context, cid string, change func(*statecore.Tx, *record) error) (e Entry, _ error) {
	err := r.write(ctx, func(tx *statecore.Tx) error {
		c, err := find(tx.View, cid)
		if err != nil {
			return err
		}
		err = change(tx, c)
		e = c.Entry
		return err
	})
	return e, err
}

// pair is the key of a record that is about two things, and found by the first.
func pair[A, B ~string](a A, b B) string { return string(a) + "/" + string(b) }

func head(v statecore.View) (int64, error) { return v.Ledger().Head(statecore.NodeNamespace) }

func upNext[T any](ctx context.Context, s *statecore.Store, q table.Of[T], done *atomic.Int64, limit int) ([]table.Record[T], error) {
	return statecore.Read(ctx, s, func(v statecore.View) ([]table.Record[T], error) { return q.UpNext(v, done, limit) })
}
