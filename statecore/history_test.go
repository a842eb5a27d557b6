package statecore_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (n *node) imports(runs ...event.Run) statecore.Imported {
	return testkit.Must(n.Import(n.t.Context(), "default", runs...))
}

func (n *node) summary() (runs [][]any) {
	for _, r := range query(n, ledger.Reader.Runs) {
		runs = append(runs, []any{r.Name, r.Outcome, r.Events})
	}
	return runs
}

func TestImportTwiceIsOnce(t *testing.T) {
	n := newNode(t)
	a, b := testkit.Run("a", event.OK, testkit.Refund("1")), testkit.Run("b", event.Unknown, testkit.Refund("1"), testkit.Refund("2"))
	testkit.Equal(t, "first", n.imports(a, b, a), statecore.Imported{Runs: 2, Events: 3, Known: 1})
	testkit.OK(n.Mark(t.Context(), "", "a", event.Failed))
	n.restart()
	testkit.Equal(t, "second", n.imports(a, b), statecore.Imported{Known: 2})
	testkit.Equal(t, "runs, with the correction kept", n.summary(), "[[a failed 1] [b unknown 2]]")
}

func TestImportOfAGrownOrDifferentRun(t *testing.T) {
	n := newNode(t)
	n.imports(testkit.Run("r", event.Unknown, testkit.Refund("1")))
	grown := testkit.Run("r", event.OK, testkit.Refund("1"), testkit.Refund("2"), "op: end, outcome: ok")
	testkit.Equal(t, "grown", n.imports(grown), statecore.Imported{Runs: 1, Events: 2})
	different := testkit.Run("r", event.Failed, testkit.Refund("9"))
	n.imports(different)
	testkit.Equal(t, "different, again", n.imports(different), statecore.Imported{Known: 1})
	runs := n.summary()
	testkit.Equal(t, "runs", []any{len(runs), runs[0], runs[1][1:]}, "[2 [r ok 3] [failed 1]]")
}

func TestImportTakesALaterLabelUnlessAPersonGaveOne(t *testing.T) {
	n := newNode(t)
	labelled := func(o event.Outcome) event.Run { return testkit.Run("r", o, testkit.Refund("1"), testkit.Refund("2")) }
	n.imports(testkit.Run("r", event.Unknown, testkit.Refund("1")))
	for _, o := range []event.Outcome{event.Failed, event.OK} {
		n.imports(labelled(o))
		testkit.Equal(t, "after a file said "+string(o), n.summary(), [][]any{{"r", o, 2}})
	}
	testkit.OK(n.Mark(t.Context(), "", "r", event.Unknown))
	n.imports(labelled(event.Failed))
	testkit.Equal(t, "after a person's mark", n.summary(), "[[r unknown 2]]")
}

func TestAnAgentCarriesOnOnlyAnUnfinishedImport(t *testing.T) {
	n := newNode(t, testkit.RefundOnce)
	n.imports(testkit.Run("open", event.Unknown, testkit.Refund("A")), testkit.Run("over", event.Failed, testkit.Refund("A")))
	n.expect("run: open, "+testkit.Refund("A"), rules.Deny)
	n.expect("run: over, "+testkit.Refund("A"), rules.Allow)
	n.restart()
	n.expect("run: over, "+testkit.Refund("A"), rules.Deny)
	testkit.Equal(t, "runs", n.summary(), "[[open unknown 2] [over failed 1] [over@live unknown 2]]")
}

func TestImportIsAllOrNone(t *testing.T) {
	n := newNode(t)
	_, err := n.Import(t.Context(), "default", testkit.Run("good", event.OK, testkit.Refund("1")),
		event.Run{Name: "bad", Events: []event.Event{{Op: event.Call}}})
	testkit.WantError(t, err, `run "bad"`, "event 0", `needs a "tool"`)
	testkit.Equal(t, "runs", n.summary(), "[]")
}

func TestImportedWritesAreNotObjects(t *testing.T) {
	n := newNode(t, noReopen)
	n.imports(testkit.Run("r", event.OK, "op: put, type: task, id: t, body: {status: done}"))
	n.expect("op: put, type: task, id: t, body: {status: open}", rules.Allow)
}

func TestHistoryYieldsRunsInScope(t *testing.T) {
	n := newNode(t)
	n.imports(testkit.Run("b", event.OK, "op: call, tool: Bash"), testkit.Run("none", event.OK, testkit.Refund("1")),
		testkit.Run("a", event.Failed, "op: call, tool: sh"))
	set := rules.NewSet([]rules.Alias{{Kind: rules.ToolAlias, Name: "shell", Local: "sh"}}, testkit.Rule(`{name: x, match: {tool: shell}}`))
	testkit.Equal(t, "runs", read(n, func(v statecore.View) (names []any, _ error) {
		for run, err := range v.History(set) {
			names = append(names, run.Name, run.Outcome, err)
		}
		return names, nil
	}), "[b ok <nil> a failed <nil>]")
	testkit.Equal(t, "events", read(n, func(v statecore.View) (int, error) { return v.CountInScope(set) }), 2)
}

func TestMarkNeedsOneRun(t *testing.T) {
	n := newNode(t)
	for _, ns := range []string{"x", "y"} {
		testkit.Must(n.Gate(t.Context(), ns, testkit.Event("run: r, op: message")))
	}
	testkit.WantError(t, n.Mark(t.Context(), "", "r", event.OK), "namespaces x, y")
	testkit.WantError(t, n.Mark(t.Context(), "", "nope", event.OK), "not found")
	testkit.WantError(t, n.Mark(t.Context(), "x", "r", "fine"), "not ok, failed or unknown")
	testkit.OK(n.Mark(t.Context(), "y", "r", "OK"))
	testkit.Equal(t, "runs", n.summary(), "[[r unknown 1] [r ok 1]]")
}

func TestViolationsByIDAndByRule(t *testing.T) {
	n := newNode(t, testkit.RefundOnce, `{name: any, match: {tool: refund}, action: watch}`)
	for range 2 {
		testkit.Must(n.Gate(t.Context(), "shop", testkit.Event("run: r, "+testkit.Refund("A"))))
	}
	var ids []string
	for _, g := range query(n, ledger.Reader.Violations) {
		ids = append(ids, g.ID)
		for _, ref := range []string{g.ID, g.Rule} {
			found := read(n, func(v statecore.View) (statecore.Violation, error) { return v.Violation(ref) })
			testkit.Equal(t, ref, []any{found.ID, found.Rule.Name, len(found.Run.Events)}, []any{g.ID, g.Rule, 2})
		}
	}
	slices.Sort(ids)
	testkit.Equal(t, "ids", ids, "[shop/v2 shop/v2.1]")
	_, err := statecore.Read(t.Context(), n.Store, func(v statecore.View) (statecore.Violation, error) { return v.Violation("v2") })
	if !errors.Is(err, statecore.ErrNotFound) {
		t.Errorf("an id from another namespace gave %v", err)
	}
}
