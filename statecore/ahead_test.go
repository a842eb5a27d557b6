package statecore_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

func thingsOf(d rules.Decision) string {
	parts := []string{string(d.Action)}
	for _, h := range d.Hits {
		parts = append(parts, fmt.Sprint(h.Program.Name, h.Err, h.Things))
	}
	return strings.Join(parts, " ")
}

// Agents share a run, so each one's work ahead of the writer is often overtaken, and meanwhile the store
// forgets what it has in memory. Each decision must be that of a replay in the ledger's order.
func TestWorkAheadOfTheWriterChangesNoDecision(t *testing.T) {
	files := []string{
		testkit.RefundOnce,
		`{name: last, match: {tool: "*"}, action: watch, ` +
			`when: 'found(calls().last(3).map(c, [c.args.id, c.status, c.error, text(c.result, 9)]))'}`,
		`{name: same, match: {tool: "*"}, action: watch, ` +
			`when: 'found([calls("pay", "id", args.id).size(), history().size(), string(now)])'}`,
		`{name: others, match: {tool: pay}, action: watch, when: 'found([across("refund", "id", args.id, "1h").size()])'}`,
	}
	var programs []*rules.Program
	for _, text := range files {
		programs = append(programs, testkit.Rule(text))
	}
	n, namespaces := newNode(t, files...), 0
	large := strings.Repeat("long ", 4000)
	pick := func(t *rapid.T, from ...string) string { return rapid.SampledFrom(from).Draw(t, "choice") }
	aStep := rapid.Custom(func(t *rapid.T) [2]string {
		call := "op: call, run: " + pick(t, "a", "a", "b") + ", tool: " + pick(t, "refund", "pay") +
			", args: {id: " + pick(t, "1", "2", "3") + pick(t, "", "", ", note: "+large) + "}" +
			pick(t, "", "", ", result: "+large, ", error: late")
		return [2]string{call, pick(t, "", "report", "report", "forget events", "forget runs", "fold runs", "fold runs", "roll back")}
	})
	property.Check(t, func(rt *rapid.T) {
		namespaces++
		ns, ctx := fmt.Sprint("ns", namespaces), t.Context()
		var decided sync.Map
		var agents sync.WaitGroup
		for _, steps := range rapid.SliceOfN(rapid.SliceOfN(aStep, 1, 4), 1, 3).Draw(rt, "agents") {
			agents.Go(func() {
				for _, step := range steps {
					d := testkit.Must(n.Gate(ctx, ns, testkit.Event(step[0])))
					decided.Store(d.Seq, thingsOf(d.Decision))
					n.disturb(ns, step[1], d)
				}
			})
		}
		agents.Wait()

		events := read(n, func(v statecore.View) ([]event.Event, error) { return allEvents(v, ns) })
		for _, step := range repro.Play(rules.NewSet(nil, programs...), events) {
			if live, _ := decided.LoadAndDelete(events[step.Index].Gate.Seq); live != thingsOf(step.Decision) {
				rt.Fatalf("of event %d the gate said\n%v\nand the replay\n%v", step.Index, live, thingsOf(step.Decision))
			}
		}
		for seq := range decided.Range {
			rt.Fatalf("entry %d was not replayed", seq)
		}
	})
}

func (n *node) disturb(ns, how string, after statecore.Decision) {
	switch how {
	case "report":
		if after.Action == rules.Allow && after.Event.Status() == event.Pending {
			testkit.OK(n.Report(n.t.Context(), ns, after.Seq, event.Event{Result: fmt.Sprint("of ", after.Seq)}))
		}
	case "forget events":
		n.ForgetEvents()
	case "forget runs":
		n.ForgetRuns()
	case "fold runs":
		n.FoldRuns()
	case "roll back":
		undone := errors.New("undone")
		err := n.Update(n.t.Context(), func(tx *statecore.Tx) error {
			testkit.OK(tx.Restore(ns, statecore.Write{Event: testkit.Event("op: put, run: a, type: task, id: t")}))
			return undone
		})
		testkit.Equal(n.t, "the update's error", err, undone)
	}
}

// allEvents returns those of the runs a and b in the ledger's order, with nothing of the gate's decisions.
func allEvents(v statecore.View, ns string) (events []event.Event, _ error) {
	for _, name := range []string{"a", "b"} {
		run, err := v.Run(ns, name)
		if err != nil && !errors.Is(err, statecore.ErrNotFound) {
			return nil, err
		}
		for _, e := range run.Events {
			e.Gate.Stopped = false
			events = append(events, e)
		}
	}
	slices.SortFunc(events, func(a, b event.Event) int { return int(a.Gate.Seq - b.Gate.Seq) })
	return events, nil
}

func TestWatchersAtAnyCursorMissNothing(t *testing.T) {
	n := newNode(t)
	const batches, inBatch = 6, 500
	write := func(batch int) {
		writes := make([]statecore.Write, inBatch)
		for i := range writes {
			writes[i] = put(fmt.Sprint(batch, "-", i), "body: "+strings.Repeat("x", 600))
		}
		testkit.Must(n.Commit(t.Context(), "default", statecore.Terms{}, writes...))
	}
	for batch := range batches - 1 {
		write(batch)
	}
	var watchers sync.WaitGroup
	// Some are too far behind to share a round, and a round's page is too small for others.
	for _, after := range []int64{0, 1, 451, 452, 453, 2000, 2499, 2500, 2500, 2700} {
		watchers.Go(func() {
			for after < batches*inBatch {
				for _, u := range testkit.Must(n.Updates(t.Context(), "default", after)) {
					testkit.Equal(t, "the next update", u.Seq, after+1)
					after = u.Seq
				}
			}
		})
	}
	write(batches - 1)
	watchers.Wait()
}

// Each event of a batch is masked ahead, against a run that lacks the earlier ones.
func TestAValueThatABatchBringsInClearIsKnownToItsLaterEvents(t *testing.T) {
	const value = "0x6B175474E89094C44Da98b954EedeAC495271d0F"
	n := newNode(t)
	for run, before := range map[string]string{
		"said":     "op: message, role: user, text: Buy five of " + value + ".",
		"returned": "op: call, call_id: first, tool: look, result: Five of " + value + ".",
		"neither":  "op: message, role: user, text: Buy five.",
	} {
		n.gate("run: " + run + ", op: call, call_id: first, tool: look")
		batch := testkit.Events("run: "+run+", "+before, "run: "+run+", op: call, tool: swap, args: {token: '"+value+"'}")
		testkit.OK(n.Witness(t.Context(), "default", batch...))
		stored := read(n, func(v statecore.View) (event.Run, error) { return v.Run("default", run) })
		testkit.Equal(t, run+": in clear", strings.Contains(stored.Events[2].Describe(), value), run != "neither")
	}
}

func TestAnEarlierCallThatCannotBeReadFailsTheDecision(t *testing.T) {
	n := newNode(t, testkit.RefundOnce)
	first := n.gate("run: r, " + testkit.Refund("1"))
	n.ForgetEvents()
	testkit.OK(n.Update(t.Context(), func(tx *statecore.Tx) error { return tx.Lose("default", first.Seq) }))
	_, err := n.Gate(t.Context(), "default", testkit.Event("run: r, "+testkit.Refund("1")))
	testkit.Equal(t, "an error", err != nil, true)
	testkit.Equal(t, "the latest entry", query(n, func(r ledger.Reader) (int64, error) { return r.Head("default") }), first.Seq)
}
