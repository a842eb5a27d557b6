package immune_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	finishesInTime = `leads_to: {if: {field: body.s, eq: running}, then: {eventually: {field: body.s, eq: done}, within: 1h}}`
	testsFirst     = `or: [{until: {hold: {not: {tool: deploy}}, until: {tool: test}}}, {always: {not: {tool: deploy}}}]`
)

func version(status string, minute int) string {
	return fmt.Sprintf("op: put, type: task, id: private-7, body: {s: %s, note: private}, ts: '2026-03-02T%02d:%02d:00Z'", status,
		minute/60, minute%60)
}

func calling(tool string) string { return "op: call, tool: " + tool + ", args: {to: private, n: 731}" }

func temporalRecipe(formula string, failing ...string) immune.Recipe {
	return immune.Recipe{Failure: testkit.Rule("{name: p, " + formula + "}"),
		History: harness.Runs{testkit.Run("secret-run", event.Failed, failing...)}}
}

func spelt(events []event.Event) string {
	var each []string
	for _, e := range events {
		each = append(each, e.Describe())
	}
	return strings.Join(each, "; ")
}

func TestTemporalViolationsMinimise(t *testing.T) {
	for _, c := range []struct {
		formula      string
		failing      []string
		reproduction string
		detector     bool
	}{
		{finishesInTime, []string{version("queued", 0), version("running", 1), calling("look"), version("done", 90)},
			`put anon2 anon1 {"s":"running"}`, true},
		{`until: {hold: {field: body.s, eq: draft}, until: {field: body.s, eq: approved}}`,
			[]string{version("draft", 0), version("sent", 1), version("approved", 2)}, `put anon3 anon2 {"s":"anon1"}`, true},
		{`leads_to: {if: {field: body.s, eq: done}, then: {always: {field: body.s, eq: done}}}`,
			[]string{version("queued", 0), version("done", 1), version("queued", 2), version("done", 3)},
			`put anon2 anon1 {"s":"done"}; put anon2 anon1 {"s":"anon3"}`, true},
		{testsFirst, []string{calling("look"), calling("deploy"), calling("test")}, `deploy`, true},
		{`always: {field: body.s, one_of: [queued, done]}`, []string{version("queued", 0), version("lost", 1)},
			`put anon3 anon2 {"s":"anon1"}`, false},
		{`always: {not: {tool: pay, field: args.n, gt: 500}}`, []string{calling("look"), calling("pay")}, `pay {"n":501}`, false},
		{`always: {when: 'args.n < 500'}, forall: {tool: pay}`, []string{calling("look"), calling("pay")}, `pay {"n":501}`, false},
	} {
		built, err := immune.Build(t.Context(), temporalRecipe(c.formula, c.failing...), friend)
		if err != nil {
			t.Errorf("%s: %v", c.formula, err)
			continue
		}
		t.Log(spelt(built.Capsule.Regressions[0]))
		testkit.Equal(t, c.formula, fmt.Sprint(spelt(built.Capsule.Reproduction), built.Capsule.Detector),
			fmt.Sprint(c.reproduction, c.detector))
		for _, private := range []string{"private", "secret-run", "2026", `"n":731`} {
			if strings.Contains(string(built.Payload), `"`+private) {
				t.Errorf("%s is in %s", private, built.Payload)
			}
		}
	}
}

func TestTemporalFailureTakesAGuardOnlyIfItWorks(t *testing.T) {
	r := temporalRecipe(testsFirst, calling("deploy"))
	r.Repair = []*rules.Program{testkit.Rule(`{name: g, match: {tool: deploy}, when: 'size(calls("test")) == 0'}`)}
	testkit.Equal(t, "detector", testkit.Must(immune.Build(t.Context(), r, friend)).Capsule.Detector, false)

	r.Repair = []*rules.Program{testkit.Rule(`{name: g, match: {tool: deploy}, when: 'size(calls()) > 9'}`)}
	_, err := immune.Build(t.Context(), r, friend)
	testkit.WantError(t, err, "repair-failed")

	r.Repair = []*rules.Program{testkit.Rule(`{name: g, always: {not: {tool: other}}}`)}
	_, err = immune.Build(t.Context(), r, friend)
	testkit.WantError(t, err, "does not notice the failure")
}

func detector(t *testing.T) *capsule.Sealed {
	return testkit.Must(immune.Build(t.Context(), temporalRecipe(finishesInTime, version("running", 0)), friend)).Sealed
}

func TestDetectorIsRetestedLikeAnyOther(t *testing.T) {
	taking := func(minutes int, outcome event.Outcome, n int) (runs []event.Run) {
		for i := range n {
			runs = append(runs, testkit.Run(fmt.Sprint(minutes, "-", i), outcome, version("running", i), version("done", i+minutes)))
		}
		return runs
	}
	sealed := detector(t)
	for want, history := range map[capsule.Verdict][]event.Run{
		capsule.Untested:    taking(60, event.OK, 2),
		capsule.Passed:      append(taking(60, event.OK, 5), taking(61, event.Failed, 9)...),
		capsule.NeedsReview: append(taking(60, event.OK, 5), taking(61, event.OK, 1)...),
		capsule.Autoimmune:  taking(61, event.OK, 5),
	} {
		inFiles := testkit.Must(harness.Retest(t.Context(), sealed.Bytes, harness.Options{History: harness.Runs(history)}))
		onNode := testkit.Must(newPeer(t, immune.Settings{}, history...).Examine(t.Context(), sealed.Bytes))
		testkit.Equal(t, "verdicts", []capsule.Verdict{inFiles.Verdict, onNode.Verdict}, []capsule.Verdict{want, want})
	}
}

func TestStrangersDetectorCountsAndRaisesNothing(t *testing.T) {
	p := newPeer(t, immune.Settings{})
	p.expect(p.receive(detector(t).Bytes), registry.Shadow)
	p.act("r", version("running", 0), version("done", 90))
	testkit.OK(alerts.Monitor(t.Context(), p.Store))
	groups := testkit.Must(statecore.ReadLedger(t.Context(), p.Store, ledger.Reader.Violations))
	if len(groups) != 1 || !groups[0].Shadow || groups[0].Count != 1 {
		t.Errorf("%+v", groups)
	}
	feed := testkit.Must(alerts.Subscribe(t.Context(), p.Store, alerts.Subscription{}))
	for _, alert := range testkit.Must(feed.Next(t.Context())) {
		testkit.Equal(t, "kind of alert", alert.Kind, "capsule")
	}
}

func TestStrangersPayForEachPredicate(t *testing.T) {
	for quota, want := range map[int]int{2: 0, 3: 1} {
		p := newPeer(t, immune.Settings{Policy: registry.Policy{StrangerRules: quota}})
		p.receive(detector(t).Bytes)
		testkit.OK(p.Settle(t.Context()))
		testkit.Equal(t, "monitors", len(testkit.Must(statecore.Read(t.Context(), p.Store, statecore.View.Rules))), want)
	}
}
