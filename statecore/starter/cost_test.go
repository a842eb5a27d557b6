package starter_test

import (
	"flag"
	"testing"
	"time"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var (
	baseline = flag.String("baseline", "", "compare every pack with the rules in this `directory`, and not with the default packs")
	sessions = flag.String("sessions", "", "replay the traces under this `path`, and not the everyday work")
)

// BenchmarkEveryPack judges the same runs under every pack and under other rules, in turns.
func BenchmarkEveryPack(b *testing.B) {
	other, runs := defaults, everyday.Runs()
	if *baseline != "" {
		var programs []*rules.Program
		for _, e := range must(ruletest.Load(*baseline)) {
			programs = append(programs, e.Program)
		}
		other = rules.NewSet(nil, programs...)
	}
	if *sessions != "" {
		runs = must(repro.ReadAll(*sessions))
	}
	spent, calls := map[*rules.Set]time.Duration{}, 0
	for b.Loop() {
		for _, run := range runs {
			for _, set := range []*rules.Set{everything, other} {
				start := time.Now()
				repro.Play(set, run.Events)
				spent[set] += time.Since(start)
			}
			for _, e := range run.Events {
				if e.Op == event.Call {
					calls++
				}
			}
		}
	}
	b.ReportMetric(float64(spent[everything].Microseconds())/float64(calls), "µs/call")
	b.ReportMetric(spent[everything].Seconds()/spent[other].Seconds(), "times-other")
}
