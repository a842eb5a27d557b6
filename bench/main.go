// Command bench measures each of Thymus's speed targets beside its yardstick, in
// one run, and prints the table of docs/performance.md. It is a module of its
// own, so that etcd is no dependency of the product.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"
)

type trial struct {
	name    string
	measure func(*lab) []row
}

var trials = []trial{
	{"writes", writes},
	{"other-loads", otherWrites},
	{"gets", gets},
	{"query", tagQuery},
	{"many-rules", manyRules},
	{"shadow", shadowRules},
	{"long-run", longRun},
	{"long-sessions", longSessions},
	{"many-sessions", manySessions},
	{"large-events", largeEvents},
	{"idle-watchers", idleWatchers},
	{"crowd", crowd},
	{"hook", hookCalls},
	{"hook-session", hookInLongSession},
	{"hook-peer", hookBesidePeer},
	{"spread", spread},
	{"retest", retest},
	{"capsule", buildCapsule},
	{"verify", verify},
	{"start", startUp},
	{"agentstate", agentStateLoad},
	{"postgres", onPostgreSQL},
}

func main() {
	if role := roles[os.Getenv(roleVariable)]; role != nil {
		role(os.Args[1:])
		return
	}
	only := flag.String("run", "", "measure only the trials that match this `pattern`")
	l := &lab{}
	flag.StringVar(&l.dir, "dir", "", "keep programs and large ledgers in this `directory`, and use them again (default a temporary one)")
	flag.IntVar(&l.rounds, "rounds", 5, "how often to measure each side; the median counts")
	flag.DurationVar(&l.period, "spell", 3*time.Second, "the length of one round of load")
	flag.IntVar(&l.shrink, "shrink", 1, "divide the large sizes by this, for a quick look")
	profile := flag.String("cpuprofile", "", "write a profile of this process to a `file`")
	flag.Parse()
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	defer l.open()()
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}

	fmt.Printf("%s/%s, %d cores, %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	fmt.Println("| work | Thymus | yardstick | ratio | target | |\n|---|---|---|---|---|---|")
	for _, t := range slices.DeleteFunc(trials, func(t trial) bool { return !wanted.MatchString(t.name) }) {
		for _, r := range t.measure(l) {
			fmt.Println(r)
		}
		l.tidy()
	}
}

// must ends the run, by a panic, so that the programs it started are stopped.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A row is one measurement beside its yardstick.
type row struct {
	work            string
	ours, yardstick string
	// figure is held against the target. It is a ratio, unless the target has a unit.
	figure float64
	target
}

// A target is a bound. The zero target is none.
type target struct {
	least, most float64
	unit        string
}

func atLeast(ratio float64) target { return target{least: ratio} }
func atMost(ratio float64) target  { return target{most: ratio} }

// timeRow compares two times, in seconds: ours, and then the yardstick's.
func timeRow(work, yardstick string, took []float64, t target) row {
	return row{work, span(took[0]), yardstick + ": " + span(took[1]), took[0] / took[1], t}
}

func rateRow(work, yardstick string, ours, theirs float64, t target) row {
	return row{work, perSecond(ours), yardstick + " " + perSecond(theirs), ours / theirs, t}
}

func memoryRow(work string, bytes int64, mostMB float64) row {
	return row{work: work, ours: megabytes(bytes), figure: float64(bytes) / 1e6, target: target{most: mostMB, unit: " MB"}}
}

func (r row) String() string {
	var ratio, bound, verdict string
	if r.unit == "" && r.figure != 0 {
		ratio = fmt.Sprintf("%.2f", r.figure)
	}
	switch {
	case r.least != 0:
		bound = fmt.Sprint("≥ ", r.least, r.unit)
	case r.most != 0:
		bound = fmt.Sprint("≤ ", r.most, r.unit)
	}
	if r.figure < r.least || r.most != 0 && r.figure > r.most {
		verdict = "**missed**"
	} else if bound != "" {
		verdict = "met"
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | %s |", r.work, r.ours, r.yardstick, ratio, bound, verdict)
}

func perSecond(rate float64) string { return fmt.Sprintf("%.0f/s", rate) }
func megabytes(bytes int64) string  { return fmt.Sprintf("%.0f MB", float64(bytes)/1e6) }

// span writes seconds with three digits.
func span(seconds float64) string {
	d, unit := time.Duration(seconds*float64(time.Second)), time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}

// inTurns measures each side in each round, so that a change in the machine
// falls on all alike, and returns their medians.
func inTurns(rounds int, sides ...func() float64) []float64 {
	samples := make([][]float64, len(sides))
	for range rounds {
		for i, measure := range sides {
			samples[i] = append(samples[i], measure())
		}
	}
	medians := make([]float64, len(sides))
	for i, s := range samples {
		medians[i] = quantile(s, 0.5)
	}
	return medians
}

func quantile(samples []float64, q float64) float64 {
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)))]
}

// timed returns the seconds that each of n calls takes.
func timed(n int, do func(i int)) float64 {
	start := time.Now()
	for i := range n {
		do(i)
	}
	return time.Since(start).Seconds() / float64(n)
}
