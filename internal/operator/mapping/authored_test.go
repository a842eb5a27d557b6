package mapping_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/operator/mapping"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore/rules"
)

// BenchmarkAuthoredRules counts how the search does on longer rules, which a model has written.
func BenchmarkAuthoredRules(b *testing.B) {
	const file = "../../../cmd/thymus/testdata/airline-authored.yaml"
	ours, theirs, _ := airline(b)
	for b.Loop() {
		counts := map[string]float64{}
		for _, rule := range testkit.Must(rules.Parse(file, testkit.Must(os.ReadFile(file)))) {
			built, refused := immune.Build(b.Context(), immune.Recipe{Failure: rule, History: harness.Runs(theirs)}, capsule.NewKey())
			if refused != nil {
				continue
			}
			want := testkit.Must(harness.Retest(b.Context(), built.Bytes, harness.Options{History: harness.Runs(ours)}))
			if len(want.Tolerance.Hits) == 0 {
				continue
			}
			for style, rename := range styles {
				subject := mapping.Subject{Sealed: built.Sealed, Options: harness.Options{History: renamed(ours, rename)}}
				switch p := testkit.Must(subject.Search(b.Context())); {
				case len(p.Aliases) == 0:
					counts[style+"-none"]++
				case fmt.Sprint(hitsOf(p.Backtest)) == fmt.Sprint(hitsOf(want.Tolerance)):
					counts[style+"-right"]++
				default:
					counts[style+"-wrong"]++
				}
			}
		}
		for unit, n := range counts {
			b.ReportMetric(n, unit)
		}
	}
}
