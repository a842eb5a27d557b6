package starter_test

import (
	"flag"
	"fmt"
	"regexp"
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
	expectToPass(t, built)
	return built.Sealed
}

func expectToPass(t *testing.T, built *immune.Built) {
	t.Helper()
	passed := map[string]bool{}
	retest := must(harness.Retest(t.Context(), built.Bytes, harness.Options{}))
	for _, stage := range retest.Stages {
		passed[stage.Name] = stage.OK
	}
	if !passed["reproduce"] || !passed["repair"] || !passed["regressions"] {
		t.Fatalf("the retest says %s: %s", retest.Verdict, retest.Reason())
	}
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
	for _, r := range reports(t, cases) {
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			r.travel(t, repro.Play(defaults, r.Failing)[0].Decision.Hits[0].Program)
		})
	}
}

// The pack's rules are long because they are wide. Each case alone takes a few lines.
func TestEachCaseHasAShortRule(t *testing.T) {
	short := must(rules.Load("../../examples/cases/rules.yaml"))
	for _, r := range reports(t, cases) {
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

var everyExample = flag.Bool("every-example", false, "build a capsule from each failing example of the catalogue, which takes minutes")

// Each takes a third of a second, so by default an entry's first and last failing examples are built, and those that were hard.
func TestEveryEntryBecomesACapsule(t *testing.T) {
	hard := regexp.MustCompile(`-XDELETE|has no alias`)
	for _, e := range entries() {
		t.Run(e.Rule.Name, func(t *testing.T) {
			t.Parallel()
			healthy := e.Examples[slices.IndexFunc(e.Examples, func(x ruletest.Example) bool { return !x.Failing })]
			failing := slices.DeleteFunc(slices.Clone(e.Examples), func(x ruletest.Example) bool { return !x.Failing })
			for i, x := range failing {
				if !*everyExample && i != 0 && i != len(failing)-1 && !hard.MatchString(x.Name) {
					continue
				}
				recipe := immune.Recipe{Failure: e.Program}
				built, err := immune.BuildFromExamples(t.Context(), recipe, []ruletest.Example{x, healthy}, capsule.NewKey())
				if err != nil {
					t.Fatalf("%s: %v", x.Name, err)
				}
				expectToPass(t, built)
			}
		})
	}
}
