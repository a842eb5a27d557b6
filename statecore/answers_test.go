package statecore_test

import (
	"math"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

func TestAnswersAreKeptAndAnApprovedCallIsNotStopped(t *testing.T) {
	n, ctx := newNode(t, askFirst), actor.With(t.Context(), actor.OfApprover("dana"))
	yes := n.expect("run: r, op: call, tool: pay", rules.Ask).Seq
	no := n.expect("run: r, op: call, tool: wire", rules.Ask).Seq
	open := n.expect("run: r, op: call, tool: wire, args: {again: true}", rules.Ask).Seq
	testkit.Must(n.Approve(ctx, "default", yes))
	testkit.Must(n.Decline(ctx, "default", no, "Not today."))

	testkit.OK(n.View(ctx, func(v statecore.View) error {
		latest, earlier := testkit.Must(v.Answered(0, 1))[0], testkit.Must(v.Answered(1, 9))
		testkit.Equal(t, "the latest", []any{latest.Seq, latest.Fate, latest.Note}, []any{no, "denied", "Not today."})
		testkit.Equal(t, "who gave it", latest.By, "approver:dana")
		testkit.Equal(t, "the rest", []any{len(earlier), earlier[0].Seq, earlier[0].Fate}, []any{1, yes, "approved"})
		testkit.Equal(t, "the open one", testkit.Must(v.Answer("default", open)).Fate, statecore.Waiting)
		testkit.Equal(t, "stopped", testkit.Must(v.Ledger().Summary("default", "r")).Stopped, 2)
		testkit.Equal(t, "as a fleet counts them", testkit.Must(v.Ledger().StopsSince(time.Time{})).Events, 2)
		testkit.Equal(t, "tools", len(testkit.Must(v.Ledger().ToolsIn("default", "r"))), 2)
		return nil
	}))
}

func TestALogIsReadBackwardsInPages(t *testing.T) {
	const log table.Log[string] = "letters"
	n := newNode(t)
	for _, letter := range []string{"a", "b", "c"} {
		testkit.OK(n.Update(t.Context(), func(tx *statecore.Tx) error { return log.Add(tx, letter) }))
	}
	cursor := int64(math.MaxInt64)
	for _, want := range []string{"cb", "a", ""} {
		page := read(n, func(v statecore.View) (page string, _ error) {
			for note, err := range log.Between(v, 0, cursor, 2) {
				testkit.OK(err)
				page += note.Value
				cursor = note.Seq
			}
			return page, nil
		})
		testkit.Equal(t, "the page", page, want)
	}
}
