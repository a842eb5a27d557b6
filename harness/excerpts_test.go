package harness_test

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// wholeRuns is a store's history without its excerpts.
type wholeRuns struct{ view statecore.View }

func (w wholeRuns) History(set *rules.Set) iter.Seq2[event.Run, error] { return w.view.History(set) }

func (w wholeRuns) ObjectBefore(ns string, before *event.Event, typ, id string) (any, error) {
	return w.view.ObjectBefore(ns, before, typ, id)
}

func randomEvent(r *rand.Rand) string {
	tool := []string{"pay", "pay", "get", "Bash", "tools/list", fmt.Sprint("other", r.IntN(30))}[r.IntN(6)]
	call := fmt.Sprintf("op: call, tool: %s, call_id: c%d, args: {id: %d}", tool, r.IntN(3), r.IntN(3))
	object := fmt.Sprintf("type: %s, id: %s", []string{"task", "note"}[r.IntN(2)], []string{"a", "b"}[r.IntN(2)])
	return []string{
		call, call, call + ", result: {tools: [{name: pay, inputSchema: {type: object}}]}", call + ", error: refused",
		fmt.Sprintf("op: result, call_id: c%d, result: fine", r.IntN(3)), "op: message, role: user, text: go",
		"op: put, body: {n: 1}, " + object, "op: delete, " + object,
	}[r.IntN(8)] + fmt.Sprintf(", ts: '2026-03-02T08:00:%02dZ'", r.IntN(60))
}

func TestExcerptsGiveTheSameTallyAsWholeRuns(t *testing.T) {
	store, r := testkit.Store(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	for n := range 150 {
		each := make([]string, 1+r.IntN(14))
		for i := range each {
			each[i] = randomEvent(r)
		}
		ns, run := fmt.Sprint("ns", n%2),
			testkit.Run(fmt.Sprint("run-", n/2), []event.Outcome{event.OK, event.Failed, event.Unknown}[n%3], each...)
		if n%5 > 0 {
			testkit.Must(store.Import(t.Context(), ns, run))
			continue
		}
		for _, e := range run.Events {
			testkit.Must(store.Gate(t.Context(), ns, e))
		}
	}
	for _, rule := range []string{
		`match: {tool: pay}, when: 'args.id == 0'`,
		`match: {tool: pay}, when: 'calls("pay").exists(c, c.args.id == args.id)'`,
		`match: {tool: pay}, when: 'calls("pay").exists(c, c.status == "ok")'`,
		`match: {tool: [pay, get]}, when: 'calls("shell").exists(c, c.result == "fine")'`,
		`match: {tool: get}, when: 'calls("p" + "ay").size() > 0'`,
		`match: {tool: get}, when: 'calls().size() > 2'`,
		`match: {tool: get}, when: 'history().size() > 3'`,
		`match: {tool: get}, when: 'said("go")'`,
		`match: {tool: pay}, when: 'schema() != null'`,
		`match: {tool: pay}, when: 'object("note", "a") != null'`,
		`match: {op: delete, type: task}, when: 'prev != null'`,
		`match: {tool: pay}, when: 'across("get", "id", args.id, "5s").size() > 0'`,
	} {
		set := rules.NewSet(nil, testkit.Rule("{name: r, action: deny, "+rule+"}"))
		testkit.OK(store.View(t.Context(), func(v statecore.View) error {
			got, want := testkit.Must(harness.Backtest(t.Context(), set, v)), testkit.Must(harness.Backtest(t.Context(), set, wholeRuns{v}))
			if len(want.Hits) == 0 || want.OK.Hit == want.OK.Runs {
				t.Errorf("%s: it must hit some runs and spare others, to show anything: %+v", rule, want.OK)
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v, want %+v", rule, got, want)
			}
			return nil
		}))
	}
}
