package starter_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// travel builds a capsule and retests it as a fresh node would.
func travel(t *testing.T, p *rules.Program, history harness.Runs) *capsule.Sealed {
	t.Helper()
	built, err := immune.Build(t.Context(), immune.Recipe{Failure: p, History: history}, capsule.NewKey())
	if err != nil {
		t.Fatal(err)
	}
	passed := map[string]bool{}
	retest := must(harness.Retest(t.Context(), built.Bytes, harness.Options{}))
	for _, stage := range retest.Stages {
		passed[stage.Name] = stage.OK
	}
	if !passed["reproduce"] || !passed["repair"] || !passed["regressions"] {
		t.Fatalf("the retest says %s: %s", retest.Verdict, retest.Reason())
	}
	return built.Sealed
}

func (r report) travel(t *testing.T, p *rules.Program) {
	t.Helper()
	history := harness.Runs{{Name: "failing", Outcome: event.Failed, Events: r.Failing}}
	travel(t, p, history)
	for i, events := range r.Healthy {
		history = append(history, event.Run{Name: fmt.Sprint("healthy-", i), Outcome: event.OK, Events: events})
	}
	travel(t, p, history)
}

func TestCasesBecomeCapsules(t *testing.T) {
	for _, r := range reports(t) {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			r.travel(t, ruleNamed(t, repro.Play(pack, r.Failing)[0].Decision.Rule))
		})
	}
}

// The pack's rules are long because they are wide. Each case alone takes a few lines.
func TestEachCaseHasAShortRule(t *testing.T) {
	short := must(rules.Load("../../examples/cases/rules.yaml"))
	for _, r := range reports(t) {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			p := short[slices.IndexFunc(short, func(p *rules.Program) bool { return p.Name == r.Name })]
			for i, events := range append([][]event.Event{r.Failing}, r.Healthy...) {
				if err := (ruletest.Example{Failing: i == 0, Events: events}).Check(p); err != nil {
					t.Errorf("run %d: %v", i, err)
				}
			}
			r.travel(t, p)
		})
	}
}

func TestFailingExamplesBecomeCapsules(t *testing.T) {
	all := examples()
	for _, x := range all {
		if x.Failing {
			t.Run(x.Rule+"/"+x.Name, func(t *testing.T) {
				t.Parallel()
				healthy := all[slices.IndexFunc(all, func(y ruletest.Example) bool { return y.Rule == x.Rule && !y.Failing })]
				travel(t, ruleNamed(t, x.Rule), append(asRuns(x.Events, event.Failed), asRuns(healthy.Events, event.OK)...))
			})
		}
	}
}

// asRuns splits a scenario into the runs that its events name.
func asRuns(events []event.Event, outcome event.Outcome) (runs harness.Runs) {
	for i, e := range events {
		if i == 0 || e.Run != events[i-1].Run {
			runs = append(runs, event.Run{Name: fmt.Sprint(outcome, "-", i), Outcome: outcome})
		}
		last := &runs[len(runs)-1]
		last.Events = append(last.Events, e)
	}
	return runs
}
