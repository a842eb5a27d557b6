package learn

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
)

// Settings are compared by this score, which never sees the odd tasks. Run
// with -v, it prints the figures in docs/results.md.
func TestFoldsWithinTheLearningHalf(t *testing.T) {
	const splits = 20
	number := regexp.MustCompile(`task[-_]\d*(\d)`)
	odd := func(r event.Run) bool { return strings.Contains("13579", number.FindStringSubmatch(r.Name)[1]) }
	for path, want := range map[string]Score{airline: {253, 53}, "agentdojo": {1052, 83}} {
		even := slices.DeleteFunc(labelled(recorded(t, path)), odd)
		c := testkit.Must(newCorpus(t.Context(), even, nil))
		testkit.OK(c.gather(t.Context()))
		testkit.OK(c.evaluate(t.Context()))
		options, l, tasks := c.options(), c.labels(), slices.Clone(c.task)
		var sum Score
		for split := range splits {
			// Folds go by a task's number.
			numbers := rand.New(rand.NewPCG(uint64(split), 1)).Perm(slices.Max(tasks) + 1)
			for run, task := range tasks {
				c.task[run] = numbers[task]
			}
			held := c.crossValidate(t.Context(), options, l)
			sum = Score{sum.Failed + held.Failed, sum.OK + held.OK}
		}
		t.Logf("%s: %.1f%% of %d failed runs, %.1f%% of %d ok runs", path,
			100*float64(sum.Failed)/float64(splits*l.failed.count()), l.failed.count(), 100*float64(sum.OK)/float64(splits*l.ok.count()),
			l.ok.count())
		testkit.Equal(t, path, sum, want)
	}
}
