package harness_test

import (
	"fmt"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
)

func unlabelled(n int, how func(name string) event.Run) (runs harness.Runs) {
	for i := range n {
		run := how(fmt.Sprint("session-", i))
		run.Outcome = event.Unknown
		runs = append(runs, run)
	}
	return runs
}

func TestUnlabelledRunsCountOnceThereAreTen(t *testing.T) {
	repeating := func(name string) event.Run { return twice(name, event.Unknown, "result: done") }
	once := func(name string) event.Run { return testkit.Run("once-"+name, event.Unknown, testkit.Refund("X")) }
	for _, c := range []struct {
		hit, spared int
		want        capsule.Verdict
	}{
		{1, 0, capsule.NeedsReview}, // it may be the very mistake
		{9, 0, capsule.NeedsReview},
		{10, 0, capsule.Autoimmune},
		{6, 4, capsule.Autoimmune},
		{5, 5, capsule.NeedsReview},
	} {
		history := append(unlabelled(c.hit, repeating), unlabelled(c.spared, once)...)
		report := testkit.Must(harness.Retest(t.Context(), sound, harness.Options{History: history}))
		testkit.Equal(t, fmt.Sprint(c.hit, " hit and ", c.spared, " spared"), report.Verdict, c.want)
	}
}
