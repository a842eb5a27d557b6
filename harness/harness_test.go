package harness_test

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var key = capsule.NewKey()

func sealed(change func(*capsule.Capsule)) []byte {
	c := testkit.Capsule()
	change(&c)
	return testkit.Must(capsule.Seal(c, key)).Bytes
}

var sound = sealed(func(*capsule.Capsule) {})

func withRule(c *capsule.Capsule, text string) {
	c.Failure.Rule = testkit.Rule(text).Rule
	c.Repair = []rules.Rule{c.Failure.Rule}
}

// outcome is the verdict, the stage that gave it, and how many stages ran.
func outcome(r *capsule.Report) string {
	last := r.Stages[len(r.Stages)-1]
	return fmt.Sprint(r.Verdict, " at ", last.Name, " ", last.OK, " ", len(r.Stages))
}

func healthy(n int, more ...event.Run) harness.Runs {
	return slices.Concat(testkit.HealthyRefunds(n), more)
}

func twice(name string, o event.Outcome, how string) event.Run {
	return testkit.Run(name, o, "op: message", testkit.Refund("X"), "op: call, tool: refund, call_id: c, args: {id: X}",
		"op: result, call_id: c, "+how)
}

func TestTheCapsulesOwnStages(t *testing.T) {
	for want, envelopes := range map[string][][]byte{
		"passed at local-tests true 6":  {sound},
		"invalid at verify false 1":     {sound[1:], nil},
		"unsupported at verify false 1": {testkit.Must(os.ReadFile("../capsule/testdata/unsupported.newer-dialect.capsule"))},
		"not-reproduced at reproduce false 2": {
			sealed(func(c *capsule.Capsule) { c.Reproduction = c.Regressions[0] }),
			sealed(func(c *capsule.Capsule) { c.Failure.Rule.When = "args.id > 1" }),
		},
		"repair-failed at repair false 3": {
			sealed(func(c *capsule.Capsule) { c.Repair[0].Action = rules.Watch }),
			sealed(func(c *capsule.Capsule) { c.Repair[0].When = `args.id == "other"` }),
			// A rule that stops the event only by breaking has repaired nothing.
			sealed(func(c *capsule.Capsule) { c.Repair[0].When = "args.id > 1" }),
		},
		"regression-failed at regressions false 4": {
			sealed(func(c *capsule.Capsule) { c.Repair[0].When = "true" }),
			sealed(func(c *capsule.Capsule) { c.Regressions = [][]event.Event{testkit.Events("op: call, tool: other")} }),
		},
	} {
		for i, envelope := range envelopes {
			testkit.Equal(t, fmt.Sprint("capsule ", i),
				outcome(testkit.Must(harness.Retest(t.Context(), envelope, harness.Options{History: healthy(10)}))), want)
		}
	}
}

func TestTolerance(t *testing.T) {
	otherField := make(harness.Runs, 10)
	for i := range otherField {
		otherField[i] = testkit.Run(fmt.Sprint(i), event.OK, "op: call, tool: refund, args: {order_id: A}")
	}
	const done = "result: done"
	for name, c := range map[string]struct {
		history harness.Runs
		want    capsule.Verdict
	}{
		"no history":                    {nil, capsule.Untested},
		"nine events":                   {healthy(9), capsule.Untested},
		"failed runs are no test":       {healthy(9, twice("f", event.Failed, done)), capsule.Untested},
		"unknown runs are":              {healthy(9, testkit.Run("u", event.Unknown, testkit.Refund("U"))), capsule.Passed},
		"a needed field never occurs":   {otherField, capsule.Untested},
		"a hit in a failed run":         {healthy(10, twice("f", event.Failed, done)), capsule.Passed},
		"a hit in an ok run":            {healthy(10, twice("x", event.OK, done)), capsule.NeedsReview},
		"a hit in an unknown run":       {harness.Runs{twice("x", event.Unknown, done)}, capsule.NeedsReview},
		"the tool refused it anyway":    {healthy(10, twice("x", event.OK, "error: already refunded")), capsule.Passed},
		"a timeout may have had effect": {healthy(10, twice("x", event.OK, "error: Read timed out")), capsule.NeedsReview},
		"half of the ok runs":           {healthy(1, twice("x", event.OK, done)), capsule.NeedsReview},
		"over half":                     {healthy(1, twice("x", event.OK, done), twice("y", event.OK, done)), capsule.Autoimmune},
		"over half of those in scope": {harness.Runs{twice("x", event.OK, done), testkit.Run("y", event.OK, "op: message"),
			testkit.Run("z", event.OK, "op: message")}, capsule.Autoimmune},
	} {
		// The same history must give the same report from memory and from a store.
		store := testkit.Store(t, t.TempDir())
		testkit.Must(store.Import(t.Context(), "default", c.history...))
		testkit.OK(store.View(t.Context(), func(v statecore.View) error {
			a, b := testkit.Must(harness.Retest(t.Context(), sound, harness.Options{History: c.history})),
				testkit.Must(harness.Retest(t.Context(), sound, harness.Options{History: v}))
			testkit.Equal(t, name, a.Verdict, c.want)
			testkit.Equal(t, name+", from a store", b.Stages, a.Stages)
			return nil
		}))
	}
}

func TestReportNamesTheLocalEvents(t *testing.T) {
	history := healthy(10, twice("lost", event.Failed, "result: done"), twice("odd", event.OK, "result: done"))
	got := testkit.Must(harness.Retest(t.Context(), sound, harness.Options{History: history})).Tolerance
	testkit.Equal(t, "tallies", []any{got.Events, got.OK, got.Failed}, "[12 {11 1} {1 1}]")
	testkit.Equal(t, "hits", got.Hits, []capsule.Hit{
		{Run: "odd", Index: 2, Outcome: event.OK, Subject: "refund", Rule: "refund-once", Against: true, Note: "it went ahead here"},
		{Run: "lost", Index: 2, Outcome: event.Failed, Subject: "refund", Rule: "refund-once", Note: "exposure: the run failed"},
	})
}

func TestErrorsAndASpentBudgetNeedReview(t *testing.T) {
	limit := sealed(func(c *capsule.Capsule) {
		withRule(c, `{name: limit, match: {tool: refund}, when: args.id > 5}`)
		c.Reproduction, c.Regressions = testkit.Events(testkit.Refund("6")), [][]event.Event{testkit.Events(testkit.Refund("1"))}
	})
	report := testkit.Must(harness.Retest(t.Context(), limit, harness.Options{History: healthy(10)}))
	testkit.Equal(t, "with errors", []any{report.Verdict, report.Tolerance.Errors, report.Tolerance.OK.Hit}, "[needs-review 10 10]")

	report = testkit.Must(harness.Retest(t.Context(), sound, harness.Options{History: healthy(10), Budget: time.Nanosecond}))
	testkit.Equal(t, "out of budget", []any{report.Verdict, report.Reason()},
		"[needs-review the replay took longer than its budget of 1ns]")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := harness.Retest(ended, sound, harness.Options{})
	testkit.WantError(t, err, "canceled")
}

func TestAliasesAndTuningApplyToTheHistoryAlone(t *testing.T) {
	var history harness.Runs
	for i := range 10 {
		history = append(history, testkit.Run(fmt.Sprint(i), event.OK, fmt.Sprint("op: call, tool: pay_back, args: {cents: ", i, "}")))
	}
	limit := sealed(func(c *capsule.Capsule) {
		withRule(c, `{name: limit, match: {tool: refund}, params: {most: 2}, when: args.id > params.most}`)
		c.Reproduction, c.Regressions = testkit.Events(testkit.Refund("3")), [][]event.Event{testkit.Events(testkit.Refund("1"))}
	})
	o := harness.Options{History: history}
	expect := func(want capsule.Verdict) *capsule.Report {
		t.Helper()
		report := testkit.Must(harness.Retest(t.Context(), limit, o))
		testkit.Equal(t, report.Reason(), report.Verdict, want)
		return report
	}
	expect(capsule.Untested)
	o.Aliases = []rules.Alias{{Kind: rules.ToolAlias, Name: "refund", Local: "pay_back"}}
	testkit.Equal(t, "missing", expect(capsule.Untested).Tolerance.Missing, "[args.id of refund]")
	o.Aliases = append(o.Aliases, rules.Alias{Kind: rules.ArgAlias, Name: "id", Local: "cents"})
	expect(capsule.Autoimmune)
	o.Tune = func(_ string, r rules.Rule) (rules.Rule, error) {
		return r.Tuned(testkit.Event("op: call, tool: x, args: {most: 9}").Args.(map[string]any))
	}
	expect(capsule.Passed)
}

// At the gate, prev may have been written by another run. A retest must see the same.
func TestLiveHistoryIsReplayedWithItsObjects(t *testing.T) {
	const done, open = "op: put, type: task, id: t, body: {status: done}", "op: put, type: task, id: t, body: {status: open}"
	reopen := sealed(func(c *capsule.Capsule) {
		withRule(c, `{name: no-reopen, match: {type: task}, when: 'prev.status == "done" && body.status != "done"'}`)
		c.Reproduction, c.Regressions = testkit.Events(done, open), [][]event.Event{testkit.Events(open, done)}
	})
	store := testkit.Store(t, t.TempDir())
	for _, e := range testkit.Events("run: a, "+done, "run: b, "+open) {
		testkit.Must(store.Gate(t.Context(), "default", e))
	}
	report := testkit.Must(statecore.Read(t.Context(), store, func(v statecore.View) (*capsule.Report, error) {
		return harness.Retest(t.Context(), reopen, harness.Options{History: v})
	}))
	testkit.Equal(t, "verdict and run", []any{report.Verdict, report.Tolerance.Hits[0].Run}, "[needs-review b]")
}

func TestLocalTests(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for sh")
	}
	for command, want := range map[string]string{
		`grep -q refund-once "$THYMUS_RULES" && test -s "$THYMUS_CAPSULE" -a -n "$THYMUS_CID"`: "passed: every stage passed",
		`echo checkout broke; exit 3`: "regression-failed: the command ended with exit status 3: checkout broke",
	} {
		report := testkit.Must(harness.Retest(t.Context(), sound, harness.Options{History: healthy(10), LocalTests: command}))
		testkit.Equal(t, command, fmt.Sprint(report.Verdict, ": ", report.Reason()), want)
	}
}
