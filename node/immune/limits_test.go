package immune_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (p *peer) tally() map[registry.Status]int {
	counts := map[registry.Status]int{}
	for _, e := range testkit.Must(p.Registry.List(p.t.Context())) {
		counts[e.Status]++
	}
	return counts
}

// pass lets the bubble's time go by, and the background work come to rest.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestTenEnforcementsADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		successor, other := capsule.NewKey(), capsule.NewKey()
		p := healthyPeer(t).trust(friend).trust(other)
		var keeps []string
		for i := range 25 {
			// Neither fresh publishers nor a rotation get round the limit.
			s := testkit.Variant(i, successor)
			if i%2 == 0 {
				s = testkit.Must(capsule.Cosign(testkit.Variant(i, capsule.NewKey()), friend))
				keeps = append(keeps, s.CID)
			}
			p.take(s)
		}
		p.take(testkit.Must(capsule.Rotate(friend, successor, "", keeps)))
		p.take(testkit.Variant(99, other))
		testkit.OK(p.Settle(t.Context()))
		for _, want := range []string{"map[enforced:11 shadow:15]", "map[enforced:21 shadow:5]", "map[enforced:26]"} {
			for _, away := range []time.Duration{23 * time.Hour, time.Hour} {
				p.restart()
				briefly, stop := context.WithTimeout(t.Context(), time.Second)
				p.Run(briefly, slog.New(slog.DiscardHandler))
				stop()
				testkit.Equal(t, "statuses", p.tally(), want)
				pass(away)
			}
		}
	})
}

func TestAStormEasesARuleButALoopDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		always := testkit.Variant(1, friend, func(c *capsule.Capsule) {
			c.Failure.Rule.When = `args.id == "a"`
			c.Repair[0], c.Regressions[0] = c.Failure.Rule, testkit.Events(testkit.Refund("b"))
		})
		p := healthyPeer(t).trust(friend)
		p.take(always)
		p.runInBackground()
		pass(time.Second)
		hit := func(n int, run, agent func(int) string) rules.Action {
			for i := range n {
				p.act(run(i), testkit.Refund("a")+", agent: '"+agent(i)+"'")
			}
			pass(time.Second)
			return p.act("", testkit.Refund("a")).Action
		}
		same := func(name string) func(int) string { return func(int) string { return name } }
		each := func(prefix string) func(int) string { return func(i int) string { return fmt.Sprint(prefix, i) } }

		testkit.Equal(t, "after one run's loop", hit(50, same("loop"), same("bot")), rules.Deny)
		testkit.Equal(t, "after events with no run", hit(50, same(""), each("bot")), rules.Deny)
		testkit.Equal(t, "after one agent's many runs", hit(50, each("restart"), same("bot")), rules.Deny)
		testkit.Equal(t, "alerts about that agent", len(p.alertsOf("storm")), 1)
		for round := range 3 {
			pass(11 * time.Minute)
			testkit.Equal(t, "after a trickle", hit(registry.DefaultStormRuns-1, each(fmt.Sprint("slow", round, "-")), same("")),
				rules.Deny)
		}
		testkit.Equal(t, "after a storm", hit(1, each("storm"), same("")), rules.Ask)
		testkit.Equal(t, "the alert", strings.Contains(p.alertsOf("storm")[1].Message, "20 runs"), true)
		p.retestNow(always.CID)
		testkit.Equal(t, "after a retest", []any{p.installed(), strings.Contains(p.entry(always.CID).Reason, "now asks")},
			"[["+always.CID+" ask false] true]")

		testkit.Must(p.Registry.Adopt(t.Context(), always.CID, false))
		testkit.Equal(t, "once the operator has accepted that many", hit(40, each("again"), each("bot")), rules.Deny)

		pass(11 * time.Minute)
		for i := range 80 {
			hooked := testkit.Event(fmt.Sprintf("%s, agent: claude-code, run: s%d", testkit.Refund("a"), i))
			testkit.Must(p.Store.Gate(actor.With(t.Context(), actor.Hook), "default", hooked))
		}
		testkit.Equal(t, "after many runs of one hooked program", hit(0, nil, nil), rules.Ask)
	})
}

func TestSuspension(t *testing.T) {
	p := healthyPeer(t).trust(friend)
	p.addRule(`{name: own, match: {tool: pay}}`)
	p.take(fromFriend)
	testkit.OK(errors.Join(p.Settle(t.Context()), p.Registry.Suspend(t.Context(), true)))
	p.take(testkit.Variant(1, friend))
	testkit.OK(p.Settle(t.Context()))
	p.restart()
	testkit.Equal(t, "suspended", []any{p.act("r", doubleRefund...).Action, p.act("r", "op: call, tool: pay").Action, p.tally()},
		"[allow deny map[enforced:2]]")
	testkit.OK(p.Registry.Suspend(t.Context(), false))
	testkit.Equal(t, "resumed", []any{p.act("s", doubleRefund...).Action, len(p.alertsOf("suspension"))}, "[deny 2]")
}

func TestStrangersShareQuotas(t *testing.T) {
	t.Parallel()
	ctx, stranger := t.Context(), capsule.NewKey()
	p := newPeer(t, immune.Settings{Policy: registry.Policy{StrangerBytes: 600 << 10, StrangerRules: 5}},
		testkit.HealthyRefunds(10)...).trust(friend)
	flood := []capsule.Document{testkit.Variant(0, stranger)}
	for i := range 99 {
		flood = append(flood, testkit.Variant(1+i, capsule.NewKey()))
	}
	taken := testkit.Must(p.Registry.Take(ctx, registry.Public, "", flood...))
	if taken.New < 30 || taken.NoRoom < 30 || taken.New+taken.NoRoom != 100 {
		t.Fatalf("took %+v", taken)
	}

	// With no room left, what is trusted or taken back still gets in, and ahead of the queue.
	revocation := testkit.Must(capsule.Revoke(flood[0].Label().Subject, stranger))
	copied := testkit.Must(capsule.Cosign(fromFriend, stranger))
	testkit.Equal(t, "interest in the retraction, in the friend's and in one more",
		testkit.Must(p.Registry.Interests(ctx, registry.Public, revocation.Label(), fromFriend.Label(), flood[99].Label())),
		[]registry.Interest{registry.Stranger, registry.Welcome, registry.NoRoom})
	testkit.Equal(t, "a friend's, a retraction, and the friend's with a stranger's signature added",
		testkit.Must(p.Registry.Take(ctx, registry.Public, "", fromFriend, revocation, copied)), registry.Taken{New: 2, NoRoom: 1})
	testkit.Equal(t, "with priority", testkit.Must(p.Registry.Queued(ctx, registry.Priority)), []string{fromFriend.CID})
	testkit.Equal(t, "in another network", testkit.Must(p.Registry.Take(ctx, "other", "", flood[99])), registry.Taken{New: 1})

	p.restart() // the queue is in the ledger
	testkit.OK(errors.Join(p.Settle(ctx), p.Registry.Maintain(ctx), p.Registry.Maintain(ctx)))
	testkit.Equal(t, "statuses", p.tally(), map[registry.Status]int{registry.Enforced: 1, registry.Revoked: 1, registry.Shadow: taken.New})
	testkit.Equal(t, "rules", len(p.installed()), 5+1)
	singles, digests := p.alertsOf("capsule"), p.alertsOf("digest")
	testkit.Equal(t, "alerts: 20 single ones from each start and the friend's, one digest, one about the quota",
		[]int{len(singles), len(digests), len(p.alertsOf("quota"))}, "[42 1 1]")
	testkit.Equal(t, "the digest", digests[0].Counts, map[registry.Status]int{registry.Revoked: 1, registry.Shadow: taken.New - 20})
}

func TestAStrangersRuleCannotMakeTheGateFileCalls(t *testing.T) {
	across := testkit.Variant(1, friend, func(c *capsule.Capsule) {
		c.Repair[0].When += ` || across("refund", "id", args.id, "1h").size() > 9`
	})
	p := healthyPeer(t)
	p.take(across)
	testkit.OK(p.Settle(t.Context()))
	testkit.Equal(t, "status and rules", []any{p.entry(across.CID).Status, p.installed()}, "[shadow []]")
	p.trust(friend).expect(across.CID, registry.Enforced)
}

func TestShadowRulesCountBehindTheGate(t *testing.T) {
	p := healthyPeer(t)
	p.take(fromFriend)
	p.expect(fromFriend.CID, registry.Shadow)
	testkit.Equal(t, "the decision", p.act("r", doubleRefund...).Action, rules.Allow)
	testkit.OK(p.Store.RunShadow(t.Context()))
	group := testkit.Must(statecore.ReadLedger(t.Context(), p.Store, ledger.Reader.Violations))[0]
	testkit.Equal(t, "what it would have stopped", []any{group.Capsule, group.Shadow, group.Count}, []any{fromFriend.CID, true, 1})
}

func TestAStrangersRuleThatTurnsNoisyIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		noisy := func(key *capsule.Key, n int) *capsule.Sealed {
			return testkit.Variant(n, key, func(c *capsule.Capsule) {
				for i := range capsule.MaxRules - 1 {
					r := c.Repair[0]
					r.Name, r.Action, r.When = fmt.Sprint("noise-", i), rules.Watch, `args.id == "later"`
					c.Repair = append(c.Repair, r)
				}
			})
		}
		strangers, friends := noisy(capsule.NewKey(), 1), noisy(friend, 2)
		p := newPeer(t, immune.Settings{Policy: registry.Policy{DailyEnforcements: 1}}, testkit.HealthyRefunds(10)...).trust(friend)
		for _, s := range []*capsule.Sealed{fromFriend, friends, strangers} {
			p.take(s)
		}
		p.runInBackground()
		pass(time.Second)
		for _, want := range []registry.Status{registry.Shadow, registry.Held} {
			for range 60 {
				p.act("", testkit.Refund("later"))
			}
			pass(5 * time.Second)
			testkit.Equal(t, "the stranger's and the friend's", []any{p.entry(strangers.CID).Status, p.entry(friends.CID).Status},
				[]any{want, registry.Shadow})
		}
	})
}
