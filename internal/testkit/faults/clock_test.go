package faults

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

const (
	ns  = statecore.DefaultNamespace
	day = 24 * time.Hour
	// today is the true time, from the start of a bubble's clock.
	today = 4000 * day
)

// A traveller is a node that is opened at one time after another. Each visit is a
// bubble with a clock of its own, so all of the node's code sees the jump.
type traveller struct {
	t   *testing.T
	dir string
	key *capsule.Key
}

type visit struct {
	*immune.System
	t   *testing.T
	ctx context.Context
}

// at opens the node with a clock that is off by so much. The ledger must verify afterwards.
func (n traveller) at(off time.Duration, act func(visit)) {
	synctest.Test(n.t, func(t *testing.T) {
		time.Sleep(today + off)
		s := testkit.Store(t, n.dir)
		act(visit{control.NewService(s, n.key, immune.Settings{}, snapshot.Policy{}).System, t, t.Context()})
		v := testkit.Must(statecore.Read(t.Context(), s, func(v statecore.View) (statecore.Verification, error) { return v.Verify("") }))
		testkit.Equal(t, "breaks", v.Breaks, "[]")
	})
}

// forEachJump tries a year, and seeded lengths from two days to ten years.
func forEachJump(t *testing.T, test func(n traveller, jump time.Duration)) {
	t.Parallel()
	dice, jump := dice(0), 365*day
	for range *rounds {
		t.Run(jump.String(), func(t *testing.T) { test(traveller{t, t.TempDir(), capsule.NewKey()}, jump) })
		jump = 2*day + time.Duration(dice.Int64N(int64(3650*day)))
	}
}

func (v visit) work() {
	briefly, stop := context.WithTimeout(v.ctx, time.Second)
	defer stop()
	v.Run(briefly, slog.New(slog.DiscardHandler))
}

func (v visit) put(id string, body int, terms statecore.Terms, ttl *uint64) (statecore.Object, error) {
	e := testkit.Event(fmt.Sprintf("op: put, type: note, id: %s, body: %d", id, body))
	rulings, err := v.Store.Commit(v.ctx, ns, terms, statecore.Write{Event: e, Meta: ledger.Meta{TTL: ttl}})
	if err != nil {
		return statecore.Object{}, err
	}
	return *rulings[0].Object, nil
}

func read[T any](v visit, query func(statecore.View) (T, error)) T {
	return testkit.Must(statecore.Read(v.ctx, v.Store, query))
}

func TestClockLeavesTheOrderOfWritesAlone(t *testing.T) {
	forEachJump(t, func(n traveller, jump time.Duration) {
		var last statecore.Object
		var checkpoints []statecore.Checkpoint
		for i, off := range []time.Duration{0, jump, -jump, time.Minute} {
			n.at(off, func(v visit) {
				o := testkit.Must(v.put("a", i, statecore.Terms{}, nil))
				testkit.Equal(v.t, "the version before", o.PrevCommit, last.Commit)
				last = o
				testkit.Equal(v.t, "the object", testkit.Must(v.Store.Object(v.ctx, ns, "a")).Body, i)
				testkit.Equal(v.t, "the object at this time",
					read(v, func(v statecore.View) (statecore.Object, error) { return v.ObjectAt(ns, "a", time.Now()) }).Body, i)
				taken := testkit.Must(v.Store.TakeSnapshot(v.ctx, ns, snapshot.Request{}))
				testkit.Equal(v.t, "the latest snapshot",
					read(v, func(v statecore.View) ([]snapshot.Info, error) { return v.Snapshots().List(ns, "", 1) })[0].ID, taken.ID)
				checkpoints = append(checkpoints, read(v, func(v statecore.View) (statecore.Checkpoint, error) { return v.Checkpoint("") }))
				v.work()
				for _, c := range checkpoints {
					testkit.Equal(v.t, "against a checkpoint",
						read(v, func(v statecore.View) (statecore.Verification, error) { return v.VerifyAgainst("", c) }).OK, true)
				}
			})
		}
	})
}

var payment = testkit.Event("op: call, tool: pay, args: {cents: 5}")

func TestClockAheadEndsWhatExpires(t *testing.T) {
	forEachJump(t, func(n traveller, jump time.Duration) {
		var lease statecore.Lease
		var permit, asked statecore.Decision
		n.at(0, func(v visit) {
			setRule(v.t, v.Store, `{name: ask, match: {op: call, tool: wipe}, action: ask}`)
			testkit.Must(v.put("brief", 1, statecore.Terms{}, new(uint64(3600))))
			lease = testkit.Must(v.Store.Acquire(v.ctx, ns, "k", "first", time.Hour))
			permit = testkit.Must(v.Store.Permit(v.ctx, ns, payment, 0))
			asked = testkit.Must(v.Store.Gate(v.ctx, ns, testkit.Event("op: call, tool: wipe")))
		})
		fenced := statecore.Terms{Fence: &statecore.Fence{Key: "k", Token: lease.Token}}
		n.at(jump, func(v visit) {
			_, err := v.Store.Object(v.ctx, ns, "brief")
			testkit.WantError(v.t, err, "not found")
			_, err = v.Store.Redeem(v.ctx, ns, permit.Permit.Token, payment)
			testkit.WantError(v.t, err, "permit expired")
			_, err = v.Store.Approve(v.ctx, ns, asked.Seq)
			testkit.WantError(v.t, err, "its decision is deny")
			testkit.Must(v.Store.Acquire(v.ctx, ns, "k", "second", time.Hour))
		})
		n.at(time.Second, func(v visit) {
			testkit.Equal(v.t, "an object with time left", testkit.Must(v.Store.Object(v.ctx, ns, "brief")).Body, 1)
			_, err := v.put("a", 1, fenced, nil)
			testkit.WantError(v.t, err, "fence mismatch")
		})
	})
}

func TestClockPutBackRepeatsNothing(t *testing.T) {
	forEachJump(t, func(n traveller, jump time.Duration) {
		once := statecore.Terms{IdempotencyKey: "once"}
		var first statecore.Object
		var permit string
		n.at(0, func(v visit) {
			first = testkit.Must(v.put("a", 1, once, nil))
			permit = testkit.Must(v.Store.Permit(v.ctx, ns, payment, 0)).Permit.Token
			testkit.Equal(v.t, "redeemed", testkit.Must(v.Store.Redeem(v.ctx, ns, permit, payment)).Action, rules.Allow)
		})
		n.at(-jump, func(v visit) {
			testkit.Equal(v.t, "a retry", testkit.Must(v.put("a", 1, once, nil)).Commit, first.Commit)
			_, err := v.Store.Redeem(v.ctx, ns, permit, payment)
			testkit.WantError(v.t, err, "already used")
		})
	})
}

func TestClockPutBackProlongsNoPermit(t *testing.T) {
	forEachJump(t, func(n traveller, jump time.Duration) {
		var permit string
		n.at(jump, func(v visit) { permit = testkit.Must(v.Store.Permit(v.ctx, ns, payment, 0)).Permit.Token })
		n.at(0, func(v visit) {
			_, err := v.Store.Redeem(v.ctx, ns, permit, payment)
			testkit.WantError(v.t, err, "permit expired", "clock")
		})
		// A small correction is no jump.
		n.at(jump-time.Second, func(v visit) { testkit.Must(v.Store.Redeem(v.ctx, ns, permit, payment)) })
	})
}

// The holder may be alive, so it keeps the key for the lease's length, but no longer.
func TestClockPutBackProlongsNoLease(t *testing.T) {
	forEachJump(t, func(n traveller, jump time.Duration) {
		var held statecore.Lease
		n.at(jump, func(v visit) { held = testkit.Must(v.Store.Acquire(v.ctx, ns, "k", "first", time.Minute)) })
		n.at(0, func(v visit) {
			for _, wait := range []time.Duration{59 * time.Second, time.Second} {
				_, err := v.Store.Acquire(v.ctx, ns, "k", "second", time.Minute)
				testkit.WantError(v.t, err, "lease held")
				testkit.Must(v.put("a", 1, statecore.Terms{Fence: &statecore.Fence{Key: "k", Token: held.Token}}, nil))
				time.Sleep(wait)
			}
			if next, err := v.Store.Acquire(v.ctx, ns, "k", "second", time.Minute); err != nil || next.Token <= held.Token {
				v.t.Errorf("a minute later: %v, %v", next, err)
			}
		})
	})
}

func TestClockPutBackNeitherFreesNorProlongsTheDailyLimit(t *testing.T) {
	forEachJump(t, func(n traveller, jump time.Duration) {
		friend := capsule.NewKey()
		enforced := func(want int) func(visit) {
			return func(v visit) {
				v.work()
				counts := map[registry.Status]int{}
				for _, e := range testkit.Must(v.Registry.List(v.ctx)) {
					counts[e.Status]++
				}
				testkit.Equal(v.t, "enforced", counts[registry.Enforced], want)
			}
		}
		n.at(jump, func(v visit) {
			for _, run := range testkit.HealthyRefunds(12) {
				for _, e := range append(run.Events, event.Event{Op: event.End, Run: run.Name, Outcome: event.OK}) {
					testkit.Must(v.Store.Gate(v.ctx, ns, e))
				}
			}
			testkit.OK(v.Registry.Trust(v.ctx, friend.ID(), ""))
			for i := range 11 {
				testkit.Must(v.Registry.Receive(v.ctx, testkit.Variant(i, friend)))
			}
			testkit.OK(v.Settle(v.ctx))
		})
		n.at(0, enforced(10))
		n.at(day-time.Minute, enforced(10))
		n.at(day+time.Minute, enforced(11))
	})
}

func TestClockPutBackRepeatsNoLapse(t *testing.T) {
	forEachJump(t, func(n traveller, jump time.Duration) {
		lapses := func(want int) func(visit) {
			return func(v visit) {
				testkit.OK(alerts.Monitor(v.ctx, v.Store))
				testkit.Equal(v.t, "lapses", testkit.Must(statecore.ReadLedger(v.ctx, v.Store, ledger.Reader.Violations))[0].Count, want)
			}
		}
		hold := func(v visit, run string) {
			testkit.Must(v.Store.Gate(v.ctx, ns, testkit.Event("op: call, tool: hold, run: "+run)))
			testkit.OK(alerts.Monitor(v.ctx, v.Store))
		}
		n.at(0, func(v visit) {
			setRule(v.t, v.Store,
				`{name: released, forall: {each: run}, leads_to: {if: {tool: hold}, then: {eventually: {tool: release}, within: 1h}}}`)
			hold(v, "before")
		})
		n.at(jump, lapses(1))
		n.at(time.Minute, func(v visit) { hold(v, "after") })
		n.at(2*time.Minute, lapses(1))
		n.at(2*time.Hour, lapses(2))
	})
}
