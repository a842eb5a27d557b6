package statecore_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const askFirst = `{name: ask-first, match: {op: [call, put]}, action: ask, message: Check with the user.}`

func (n *node) poll(seq int64) statecore.Decision {
	return read(n, func(v statecore.View) (statecore.Decision, error) { return v.Decision("default", seq) })
}

func TestAnApprovedCallGoesAheadOnce(t *testing.T) {
	n := newNode(t, askFirst, testkit.RefundOnce)
	const call = "run: r, op: call, tool: refund, args: {id: A}, call_id: "
	first, second := n.expect(call+"c1", rules.Ask).Seq, n.expect(call+"c2", rules.Ask).Seq
	n.restart()
	testkit.Equal(t, "waiting, and the poll",
		[]any{len(read(n, func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) })), n.poll(first).Action}, "[2 ask]")

	testkit.Equal(t, "approved", testkit.Must(n.Approve(t.Context(), "default", first)).Action, rules.Allow)
	testkit.Equal(t, "the poll", n.poll(first).Action, rules.Allow)
	n.expect(call+"c1", rules.Allow)
	testkit.OK(n.Report(t.Context(), "default", first, event.Event{Result: "done"}))
	// By now the other would be a second refund.
	testkit.Equal(t, "approved too late", testkit.Must(n.Approve(t.Context(), "default", second)).Rule, "refund-once")
	testkit.Equal(t, "its poll", n.poll(second).Action, rules.Deny)
	_, err := n.Approve(t.Context(), "default", first)
	testkit.WantError(t, err, "not waiting for an answer")
	testkit.Equal(t, "waiting, and breaks",
		[]any{len(read(n, func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) })), n.verify().Breaks}, "[0 []]")

	// A replay must see that the approved call happened, though it looks like a retry.
	run := read(n, func(v statecore.View) (event.Run, error) { return v.Run("default", "r") })
	steps := repro.Play(rules.NewSet(nil, testkit.Rule(testkit.RefundOnce)), run.Events)
	testkit.Equal(t, "hits in a replay", []int{len(steps), steps[0].Index}, []int{1, len(run.Events) - 1})
}

func TestAnAskIsDeclinedOrExpires(t *testing.T) {
	n := newNode(t, askFirst)
	const call = "run: r, op: call, tool: wipe, call_id: "
	declined, forgotten := n.gate(call+"c1").Seq, n.gate(call+"c2").Seq
	testkit.Must(n.Decline(t.Context(), "default", declined, "Not today."))
	testkit.Equal(t, "declined", n.expect(call+"c1", rules.Deny).Message, "A person declined this. Not today.")
	n.Advance(16 * time.Minute)
	testkit.Equal(t, "expired", []any{
		n.poll(forgotten).Action, len(read(n, func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) })),
	}, "[deny 0]")
	_, err := n.Approve(t.Context(), "default", forgotten)
	testkit.WantError(t, err, "its decision is deny")
}

func TestAnApprovedWriteMeetsItsTermsAgain(t *testing.T) {
	n := newNode(t, askFirst)
	terms := statecore.Terms{Assume: []statecore.Assumption{n.state("a")}}
	first, second := n.refused(terms, put("a", "body: 1")).Seq, n.refused(terms, put("a", "body: 2")).Seq
	n.refused(statecore.Terms{}, put("b", "body: 1"), put("c", "body: 1"))
	testkit.Equal(t, "waiting, with no part of a transaction",
		len(read(n, func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) })), 2)
	testkit.Must(n.Approve(t.Context(), "default", first))
	testkit.Equal(t, "what changed for the second", testkit.Must(n.Approve(t.Context(), "default", second)).Changed[0].ID, "a")
	testkit.Equal(t, "the object", testkit.Must(n.object("a")).Body, 1)
}

func TestPermits(t *testing.T) {
	n, ctx := newNode(t, testkit.RefundOnce), t.Context()
	refund := func(id string) event.Event {
		return testkit.Event("run: r, call_id: c, op: call, tool: refund, args: {id: " + id + "}")
	}
	permit := func(id string, assume ...statecore.Assumption) string {
		return testkit.Must(n.Permit(ctx, "default", refund(id), 0, assume...)).Permit.Token
	}
	redeem := func(token, id string) (statecore.Decision, error) { return n.Redeem(ctx, "default", token, refund(id)) }
	first, twin, onState, slow := permit("A"), permit("A"), permit("B", n.state("order")), permit("C")
	n.restart()

	_, err := redeem(first, "B")
	testkit.WantError(t, err, "permit is for another call")
	_, err = redeem(first+"x", "A")
	testkit.WantError(t, err, "permit not found")
	var redeemed atomic.Int64
	var executors sync.WaitGroup
	for range 16 {
		executors.Go(func() {
			if r, err := redeem(first, "A"); err != nil {
				testkit.WantError(t, err, "permit already used")
			} else if r.Action == rules.Allow {
				redeemed.Add(1)
			}
		})
	}
	executors.Wait()
	testkit.Equal(t, "times redeemed", redeemed.Load(), 1)
	testkit.Equal(t, "the rules, checked again", testkit.Must(redeem(twin, "A")).Rule, "refund-once")
	testkit.Equal(t, "a permit for what is now denied", testkit.Must(n.Permit(ctx, "default", refund("A"), 0)).Permit == nil, true)

	n.commit(put("order", "body: cancelled"))
	testkit.Equal(t, "the state, checked again", testkit.Must(redeem(onState, "B")).Changed[0].ID, "order")
	n.Advance(time.Minute)
	_, err = redeem(slow, "C")
	testkit.WantError(t, err, "permit expired")
	testkit.Equal(t, "breaks", n.verify().Breaks, "[]")
}

func TestAHeldCallsPermitWorksOnceApproved(t *testing.T) {
	n, ctx, call := newNode(t, askFirst), t.Context(), testkit.Event("run: r, op: call, tool: deploy")
	approved, declined := testkit.Must(n.Permit(ctx, "default", call, 0)), testkit.Must(n.Permit(ctx, "default", call, 0))
	_, err := n.Redeem(ctx, "default", approved.Permit.Token, call)
	testkit.WantError(t, err, "permit not approved")
	testkit.Must(n.Approve(ctx, "default", approved.Seq))
	testkit.Must(n.Decline(ctx, "default", declined.Seq, ""))
	testkit.Equal(t, "the poll", n.poll(approved.Seq).Action, rules.Allow)
	testkit.Equal(t, "redeemed", testkit.Must(n.Redeem(ctx, "default", approved.Permit.Token, call)).Action, rules.Allow)
	for token, want := range map[string]string{approved.Permit.Token: "already used", declined.Permit.Token: "not approved"} {
		_, err = n.Redeem(ctx, "default", token, call)
		testkit.WantError(t, err, want)
	}
	testkit.Equal(t, "breaks", n.verify().Breaks, "[]")
}

func TestARetriedWriteIsAskedAboutOnce(t *testing.T) {
	n, once := newNode(t, askFirst), statecore.Terms{IdempotencyKey: "k"}
	asked := n.refused(once, put("a", "body: 1")).Seq
	testkit.Equal(t, "the retry's question", n.refused(once, put("a", "body: 1")).Seq, asked)
	written := testkit.Must(n.Approve(t.Context(), "default", asked)).Object
	testkit.Equal(t, "a retry after approval", testkit.Must(n.try(once, put("a", "body: 1")))[0].Object.Commit, written.Commit)
}
