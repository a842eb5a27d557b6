package control

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/rules"
)

func TestBusyLinkLetsOthersOpenTheStore(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	link := NewLink(dir)
	busy, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	var done atomic.Int64
	for range 8 {
		workers.Go(func() {
			for busy.Err() == nil {
				testkit.Must(Runs.Over(t.Context(), link, None{}))
				done.Add(1)
			}
		})
	}
	for range 2 {
		before := done.Load()
		testkit.Eventually(t, "the link to be at work", func() bool { return done.Load() > before+100 })
		other := testkit.Must(Connect(t.Context(), dir, Fail))
		testkit.Equal(t, "the other has the store", other.local != nil, true)
		testkit.OK(other.Close())
	}
	stop()
	workers.Wait()
	testkit.OK(link.Close())
}

func TestLinkSeesWhatOthersDidBetweenItsTurns(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	ours, theirs := NewLink(dir), NewLink(dir)
	refund := func(by *Link, id string) rules.Action {
		defer func() { testkit.OK(by.Close()) }()
		call := AgentCall{Namespace: "default", Event: testkit.Event("run: r, op: call, tool: refund, args: {id: " + id + "}")}
		return testkit.Must(GateCall.Over(t.Context(), by, call)).Action
	}
	testkit.Equal(t, "with no rule", []rules.Action{refund(ours, "A"), refund(ours, "A")}, "[allow allow]")
	testkit.Must(AddRules.Over(t.Context(), theirs, rulebook.NewRules{Rules: []rules.Rule{testkit.Rule(testkit.RefundOnce).Rule}}))
	got := []rules.Action{refund(ours, "A"), refund(theirs, "B"), refund(ours, "B"), refund(ours, "C"), refund(ours, "C")}
	testkit.Equal(t, "with one", got, "[deny allow deny allow deny]")
}
