package statecore_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// late makes an event of run r, whose id is also the second at which it happened.
func late(id int, fields string) statecore.LateEvent {
	e := testkit.Event("run: r, " + fields)
	e.Time = time.Unix(int64(id), 0)
	return statecore.LateEvent{Event: e, EventID: fmt.Sprint(id)}
}

func (n *node) deliver(clients ...[]statecore.LateEvent) statecore.Receipt {
	var all []*statecore.Backlog
	for _, events := range clients {
		all = append(all, &statecore.Backlog{Namespace: "default", Actor: "agent", Events: events})
	}
	testkit.OK(n.Deliver(n.t.Context(), all, func(*statecore.Tx, *statecore.Backlog) error { return nil }))
	return all[0].Receipt
}

func (n *node) gateTry(e statecore.LateEvent, resumes bool) rules.Action {
	return testkit.Must(n.GateTry(n.t.Context(), "default", e.Event, statecore.Try{EventID: e.EventID, Resumes: resumes})).Action
}

func (n *node) story() string {
	var words []string
	for _, e := range read(n, func(v statecore.View) (event.Run, error) { return v.Run("default", "r") }).Events {
		words = append(words, string(e.Op)+e.CallID+map[bool]string{true: "✗"}[e.Gate.Stopped])
	}
	return strings.Join(words, " ")
}

const lateRefund = "op: call, tool: refund, args: {id: A}, call_id: "

func TestBacklogsAreMergedAndTakenOnce(t *testing.T) {
	n := newNode(t, testkit.RefundOnce)
	first := []statecore.LateEvent{
		late(1, "op: message, role: user, text: hi"), late(4, lateRefund+"B"), late(5, "op: put, type: t, id: x, body: 1"),
	}
	second := []statecore.LateEvent{late(2, lateRefund+"A"), late(3, "op: result, call_id: A, result: done")}
	receipt := n.deliver(first, second)
	testkit.Equal(t, "the receipt", receipt, "{2 0 1 [a write cannot be made late] [{r refund deny refund-once v5}]}")

	n.restart()
	testkit.Equal(t, "known", n.deliver(first, second).Known, 2)
	testkit.Equal(t, "a request that arrives after its backlog", n.gateTry(second[0], false), rules.Allow)
	testkit.Equal(t, "the run", n.story(), "message callA resultA callB")
	testkit.Equal(t, "breaks", n.verify().Breaks, "[]")
}

func TestADecisionThatNeverArrivedIsClosed(t *testing.T) {
	n := newNode(t, askFirst)
	call := late(1, lateRefund+"A")
	testkit.Equal(t, "the decision", n.gateTry(call, false), rules.Ask)
	for range 2 {
		n.deliver([]statecore.LateEvent{call, late(2, "op: result, call_id: A, result: done")})
	}
	testkit.Equal(t, "the run", n.story(), "callA✗ callA resultA")
	testkit.Equal(t, "waiting", len(read(n, func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) })), 0)
}

func TestAHeldCallThatHasRunUncheckedIsNoLongerAsked(t *testing.T) {
	n := newNode(t, "{name: ask-first, match: {tool: refund}, when: 'true', action: ask}")
	n.gateTry(late(1, lateRefund+"A"), false)
	n.gateTry(late(2, "op: call, tool: refund, args: {id: B}, call_id: B"), false)
	n.deliver([]statecore.LateEvent{late(3, lateRefund+"C")})
	open := read(n, func(v statecore.View) ([]statecore.Question, error) { return v.Pending(0) })
	testkit.Equal(t, "the questions", []any{len(open), open[0].Event.CallID}, "[1 B]")
}

func TestAnApprovalGoesToOneTryUnlessThatGivesUp(t *testing.T) {
	n := newNode(t, askFirst)
	testkit.Must(n.Approve(t.Context(), "default", n.expect("run: r, "+lateRefund+"A", rules.Ask).Seq))
	first, second := late(1, lateRefund+"A"), late(2, lateRefund+"A")
	testkit.Equal(t, "a try, and its retry", []rules.Action{n.gateTry(first, true), n.gateTry(first, true)}, "[allow allow]")
	n.restart()
	testkit.Equal(t, "another", n.gateTry(second, true), rules.Deny)

	first.NotRun = true
	n.deliver([]statecore.LateEvent{first})
	testkit.Equal(t, "once the first has given up", []rules.Action{n.gateTry(first, true), n.gateTry(second, true)}, "[deny allow]")
}
