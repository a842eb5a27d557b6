package statecore_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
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

// A node is a store that a test can restart.
type node struct {
	*statecore.Store
	t   *testing.T
	dir string
}

func newNode(t *testing.T, ruleFiles ...string) *node {
	n := &node{t: t, dir: t.TempDir()}
	n.Store = testkit.Store(t, n.dir)
	for _, text := range ruleFiles {
		n.install(statecore.Installed{Rule: testkit.Rule(text).Rule})
	}
	return n
}

func (n *node) restart() {
	testkit.OK(n.Close())
	n.Store = testkit.Store(n.t, n.dir)
}

func (n *node) install(r statecore.Installed) {
	testkit.OK(n.Update(n.t.Context(), func(tx *statecore.Tx) error { return tx.SetRule(r) }))
}

func (n *node) gate(fields string) statecore.Decision {
	return testkit.Must(n.Gate(n.t.Context(), "default", testkit.Event(fields)))
}

func (n *node) expect(fields string, want rules.Action) statecore.Decision {
	n.t.Helper()
	r := n.gate(fields)
	testkit.Equal(n.t, fields, r.Action, want)
	return r
}

func query[T any](n *node, named func(ledger.Reader) (T, error)) T {
	return testkit.Must(statecore.ReadLedger(n.t.Context(), n.Store, named))
}

func read[T any](n *node, query func(statecore.View) (T, error)) T {
	return testkit.Must(statecore.Read(n.t.Context(), n.Store, query))
}

// object also holds the cache to the database.
func (n *node) object(id string) (statecore.Object, error) {
	before, _ := n.storedObject(id)
	cached, _ := n.Object(n.t.Context(), "default", id)
	stored, err := n.storedObject(id)
	if stored.Commit+stored.PrevCommit == before.Commit+before.PrevCommit {
		testkit.Equal(n.t, "the cached version of "+id, cached.Commit+cached.PrevCommit, stored.Commit+stored.PrevCommit)
	}
	return stored, err
}

func (n *node) storedObject(id string) (statecore.Object, error) {
	return statecore.Read(n.t.Context(), n.Store, func(v statecore.View) (statecore.Object, error) { return v.Object("default", id) })
}

func TestGateRemembersTheRunAcrossARestart(t *testing.T) {
	n := newNode(t, testkit.RefundOnce)
	n.expect("run: r, "+testkit.Refund("A"), rules.Allow)
	n.restart()
	denied := n.expect("run: r, "+testkit.Refund("A"), rules.Deny)
	testkit.Equal(t, "reason", denied.Reason, rules.Reason{Rule: "refund-once", Message: "Already refunded."})
	n.expect("run: r, "+testkit.Refund("B"), rules.Allow)
	n.expect("run: other, "+testkit.Refund("A"), rules.Allow)
	// With no run, each event stands alone.
	n.expect(testkit.Refund("A"), rules.Allow)
	n.expect(testkit.Refund("A"), rules.Allow)
}

func TestSimultaneousRefundsCannotBothPass(t *testing.T) {
	n := newNode(t, testkit.RefundOnce)
	var allowed atomic.Int64
	var agents sync.WaitGroup
	for i := range 64 {
		agents.Go(func() {
			if n.gate(fmt.Sprint("run: r, call_id: c", i, ", op: call, tool: refund, args: {id: A", i%4, "}")).Action == rules.Allow {
				allowed.Add(1)
			}
		})
	}
	agents.Wait()
	testkit.Equal(t, "refunds allowed for four orders", allowed.Load(), 4)
}

func TestRetryGetsItsFirstDecision(t *testing.T) {
	n := newNode(t, testkit.RefundOnce)
	const call = "run: r, call_id: c1, op: call, tool: refund, args: {id: A}"
	first := n.expect(call, rules.Allow)
	n.restart()
	testkit.Equal(t, "the retry's id", n.expect(call, rules.Allow).Seq, first.Seq)
	// The same id with other arguments is another call.
	n.expect("run: r, call_id: c1, op: call, tool: refund, args: {id: B}", rules.Allow)
	testkit.OK(n.Report(t.Context(), "default", first.Seq, event.Event{Result: "done"}))
	denied := n.expect(call, rules.Deny)
	testkit.Equal(t, "the denied retry's id", n.expect(call, rules.Deny).Seq, denied.Seq)
	testkit.Equal(t, "violations", query(n, ledger.Reader.Violations)[0].Count, 1)

	for name, seq := range map[string]int64{"answered": first.Seq, "denied": denied.Seq} {
		if err := n.Report(t.Context(), "default", seq, event.Event{}); !errors.Is(err, statecore.ErrNotAwaited) {
			t.Errorf("a result for the %s call gave %v", name, err)
		}
	}
	if err := n.Report(t.Context(), "default", 99, event.Event{}); !errors.Is(err, statecore.ErrNotFound) {
		t.Errorf("a result for no call gave %v", err)
	}
}

func TestResultsReachTheirOwnCall(t *testing.T) {
	n := newNode(t, `{name: x, match: {tool: ship}, when: 'calls("get").exists(c, c.args.id == args.id && c.result.paid == false)'}`)
	a, b := n.gate("run: r, op: call, tool: get, args: {id: A}"), n.gate("run: r, op: call, tool: get, args: {id: B}")
	testkit.OK(n.Report(t.Context(), "default", a.Seq, event.Event{Result: `{"paid": false}`}))
	testkit.OK(n.Report(t.Context(), "default", b.Seq, event.Event{Result: map[string]bool{"paid": true}}))
	for range 2 {
		n.expect("run: r, op: call, tool: ship, args: {id: A}", rules.Deny)
		n.expect("run: r, op: call, tool: ship, args: {id: B}", rules.Allow)
		n.restart()
	}
}

const noReopen = `{name: no-reopen, match: {op: put, type: task}, when: 'prev.status == "done" && body.status != "done"'}`

func TestObjects(t *testing.T) {
	n := newNode(t, noReopen)
	first := n.expect("op: put, type: task, id: t, body: {status: open}", rules.Allow).Object
	second := n.expect("op: put, type: task, id: t, body: {status: done, n: 123456789012345678901234567890}, tags: {a: b}",
		rules.Allow).Object
	testkit.Equal(t, "prev_commit", second.PrevCommit, first.Commit)
	n.expect("op: put, type: task, id: t, body: {status: open}", rules.Deny)
	n.restart()
	got := testkit.Must(n.object("t"))
	testkit.Equal(t, "the object after a denied write", got, *second)
	testkit.Equal(t, "body", got.Body, "map[n:123456789012345678901234567890 status:done]")

	testkit.Must(n.Commit(t.Context(), "default", statecore.Terms{}, statecore.Write{Event: event.Event{Op: event.Delete, ID: "t"}}))
	if _, err := n.object("t"); !errors.Is(err, statecore.ErrNotFound) {
		t.Errorf("after a delete, got %v", err)
	}
	if _, err := n.Commit(t.Context(), "default", statecore.Terms{},
		statecore.Write{Event: event.Event{Op: event.Delete, ID: "t"}}); !errors.Is(err, statecore.ErrNotFound) {
		t.Errorf("a second delete gave %v", err)
	}
	n.expect("op: put, type: task, id: t, body: {status: open}", rules.Allow)
}

func TestTypesThatShareAnID(t *testing.T) {
	n := newNode(t, noReopen)
	n.gate("op: put, type: task, id: t, body: {status: done}")
	n.gate("op: delete, type: note, id: t")
	testkit.Equal(t, "after deleting a note", testkit.Must(n.object("t")).Type, "task")
	n.gate("op: put, type: note, id: t, body: 1")
	testkit.Equal(t, "after writing a note", testkit.Must(n.object("t")).Type, "note")
	n.expect("op: put, type: task, id: t, body: {status: open}", rules.Deny)
}

func TestPatchedWriteIsStoredPatched(t *testing.T) {
	n := newNode(t, `{name: cap, match: {type: job}, when: body.n > 5, patch: [{op: clamp, path: body.n, max: 5}]}`)
	n.expect("op: put, type: job, id: j, body: {n: 9}", rules.Patch)
	testkit.Equal(t, "stored", testkit.Must(n.object("j")).Body, "map[n:5]")
	v := read(n, func(v statecore.View) (statecore.Violation, error) { return v.Violation("cap") })
	testkit.Equal(t, "the violation, as sent", v.Run.Events[0].Body, "map[n:9]")
}

func TestRuleAcrossRunsSeesCallsMadeBeforeIt(t *testing.T) {
	n := newNode(t)
	refund := func(run, id, at string) string {
		return fmt.Sprintf("run: %s, op: call, tool: refund, args: {id: %s}, ts: '2026-03-0%s'", run, id, at)
	}
	n.gate(refund("r1", "A", "1T10:00"))
	failed := n.gate(refund("r1", "B", "1T10:00"))
	testkit.OK(n.Report(t.Context(), "default", failed.Seq, event.Event{Error: "declined"}))
	n.install(statecore.Installed{Rule: testkit.Rule(
		`{name: x, match: {tool: refund}, when: 'across("refund", "id", args.id, "24h").exists(c, c.status != "error")'}`).Rule})
	n.expect(refund("r2", "A", "2T09:00"), rules.Deny)
	n.expect(refund("r2", "B", "2T09:00"), rules.Allow)
	n.expect(refund("r3", "B", "2T09:01"), rules.Deny)
	n.expect(refund("r4", "A", "2T10:01"), rules.Allow)
	other := testkit.Must(n.Gate(t.Context(), "other", testkit.Event(refund("r5", "A", "2T10:02"))))
	testkit.Equal(t, "in another namespace", other.Action, rules.Allow)
}

func TestNarrowedAndTunedRules(t *testing.T) {
	n := newNode(t)
	limit := testkit.Rule(`{name: limit, match: {tool: pay}, params: {most: 10}, when: args.n > params.most}`).Rule
	n.install(statecore.Installed{Rule: limit, Namespaces: []string{"default"}})
	const pay = "op: call, tool: pay, args: {n: 50}"
	testkit.Equal(t, "a rule with no message", n.expect(pay, rules.Deny).Message,
		"The rule limit stopped this. Do not repeat it; tell the user what you were trying to do.")
	testkit.Equal(t, "elsewhere", testkit.Must(n.Gate(t.Context(), "lab", testkit.Event(pay))).Action, rules.Allow)

	tune := func(values map[string]any) error {
		return n.Update(t.Context(), func(tx *statecore.Tx) error { return tx.Tune("", limit, values) })
	}
	testkit.OK(tune(testkit.Event("op: call, tool: x, args: {most: 100}").Args.(map[string]any)))
	n.restart()
	n.expect(pay, rules.Allow)
	testkit.WantError(t, tune(map[string]any{"most": "lots"}), "takes a number")
	testkit.OK(tune(nil))
	n.expect(pay, rules.Deny)
}

func TestShadowRulesCountAndStopNothing(t *testing.T) {
	n := newNode(t)
	n.gate("run: old, " + testkit.Refund("A"))
	n.gate("run: old, " + testkit.Refund("A"))
	n.gate("run: r, " + testkit.Refund("A"))
	n.install(statecore.Installed{Rule: testkit.Rule(testkit.RefundOnce).Rule, Origin: rules.Origin{Capsule: "cid"}, Shadow: true})
	for count := 1; count <= 2; count++ {
		testkit.Equal(t, "what the agent is told", n.expect("run: r, "+testkit.Refund("A"), rules.Allow).Reason, rules.Reason{})
		// Running twice, or after a restart, counts nothing twice.
		testkit.OK(n.RunShadow(t.Context()))
		n.restart()
		testkit.OK(n.RunShadow(t.Context()))
		g := query(n, ledger.Reader.Violations)[0]
		testkit.Equal(t, "shadow, count and runs", []any{g.Shadow, g.Count, g.Runs}, []any{true, count, 1})
	}
}

func TestEvaluationErrorsAreCounted(t *testing.T) {
	const broken = `{name: broken, match: {tool: pay}, when: args.n > 1}`
	n := newNode(t)
	n.install(statecore.Installed{Rule: testkit.Rule(broken).Rule, Origin: rules.Origin{Capsule: "cid"}})
	n.expect("op: call, tool: pay, args: {n: many}", rules.Ask)
	n.install(statecore.Installed{Rule: testkit.Rule(broken).Rule})
	n.expect("op: call, tool: pay, args: {n: many}", rules.Deny)
	for _, g := range query(n, ledger.Reader.Violations) {
		testkit.Equal(t, "count", g.Count, 0)
		testkit.Equal(t, "errors", g.Errors, map[string]int{"": 1, "cid": 2}[g.Capsule])
		testkit.Equal(t, "last error", g.LastError, "> does not apply to string and number")
	}
}

func TestFailedUpdateLeavesNothing(t *testing.T) {
	n := newNode(t)
	for _, fail := range []func() error{func() error { return errors.New("no") }, func() error { panic("no") }} {
		testkit.WantError(t, n.Update(t.Context(), func(tx *statecore.Tx) error {
			testkit.OK(tx.SetRule(statecore.Installed{Rule: testkit.Rule(`{name: all, match: {op: call}}`).Rule}))
			return fail()
		}), "no")
		n.expect(testkit.Refund("A"), rules.Allow)
	}
	testkit.Equal(t, "verification", n.verify(), statecore.Verification{OK: true, Namespaces: 1, Entries: 2})
}

func TestBadInputIsRefused(t *testing.T) {
	n := newNode(t)
	call := event.Event{Op: event.Call, Tool: "x"}
	for _, ns := range []string{"", "@node", "a/b", "a\nb", strings.Repeat("n", 129)} {
		if _, err := n.Gate(t.Context(), ns, call); !errors.Is(err, statecore.ErrInvalid) {
			t.Errorf("namespace %q gave %v", ns, err)
		}
	}
	room := event.MaxSize - len(`{"args":"","op":"call","tool":"x"}`)
	call.Args = strings.Repeat("x", room+1)
	if _, err := n.Gate(t.Context(), "default", call); !errors.Is(err, event.ErrTooLarge) {
		t.Errorf("an event past the limit gave %v", err)
	}
	call.Args = strings.Repeat("x", room)
	testkit.Must(n.Gate(t.Context(), "default", call))
	testkit.Equal(t, "verified with the largest event", n.verify().OK, true)
}

// The live gate and a replay of the same events
// share one evaluator, and must agree on every event.
func TestGateAndReplayAgree(t *testing.T) {
	files := []string{
		testkit.RefundOnce, noReopen,
		`{name: unknown, match: {tool: pay}, action: ask, when: 'calls("pay").exists(c, c.uncertain)'}`,
		`{name: streak, match: {tool: "*"}, action: watch, when: 'calls().streak(c, c.status == "error") >= 2'}`,
		`{name: twice, match: {tool: pay}, when: 'across("refund", "id", args.id, "1h").size() > 1'}`,
	}
	var programs []*rules.Program
	for _, text := range files {
		programs = append(programs, testkit.Rule(text))
	}
	n, namespaces := newNode(t, files...), 0
	pick := func(t *rapid.T, from ...string) string { return rapid.SampledFrom(from).Draw(t, "choice") }
	anEvent := rapid.Custom(func(t *rapid.T) string {
		return "ts: '2026-03-02', run: " + pick(t, "a", "b") + pick(t,
			", op: call, tool: "+pick(t, "refund", "pay")+", args: {id: "+pick(t, "1", "1.0", "2")+"}, call_id: "+
				pick(t, "''", "x", "y")+pick(t, "", "", ", result: 1", ", error: timeout"),
			", op: put, type: "+pick(t, "task", "task", "note")+", id: t, body: {status: "+pick(t, "open", "done")+"}",
			", op: delete, id: t, type: "+pick(t, "task", "note"))
	})
	property.Check(t, func(rt *rapid.T) {
		namespaces++
		events := testkit.Events(rapid.SliceOfN(anEvent, 1, 12).Draw(rt, "events")...)
		live, replayed := map[int]string{}, map[int]string{}
		for i, e := range events {
			if r := testkit.Must(n.Gate(t.Context(), fmt.Sprint("ns", namespaces), e)); len(r.Hits) > 0 {
				live[i] = fmt.Sprint(r.Action, r.Rule, len(r.Hits))
			}
		}
		for _, step := range repro.Play(rules.NewSet(nil, programs...), events) {
			replayed[step.Index] = fmt.Sprint(step.Decision.Action, step.Decision.Rule, len(step.Decision.Hits))
		}
		if fmt.Sprint(live) != fmt.Sprint(replayed) {
			rt.Fatalf("the gate said %v, and the replay %v", live, replayed)
		}
	})
	testkit.Equal(t, "breaks", n.verify().Breaks, "[]")
}

func BenchmarkGate(b *testing.B) {
	for _, agents := range []int{1, 64} {
		b.Run(fmt.Sprint(agents, " agents"), func(b *testing.B) {
			s := testkit.Store(b, b.TempDir())
			testkit.OK(s.Update(b.Context(), func(tx *statecore.Tx) error {
				return tx.SetRule(statecore.Installed{Rule: testkit.Rule(noReopen).Rule})
			}))
			put := testkit.Event("op: put, type: task, id: t, body: {status: open}")
			var next atomic.Int64
			var running sync.WaitGroup
			b.ResetTimer()
			for range agents {
				running.Go(func() {
					for next.Add(1) <= int64(b.N) {
						testkit.Must(s.Gate(b.Context(), "default", put))
					}
				})
			}
			running.Wait()
		})
	}
}
