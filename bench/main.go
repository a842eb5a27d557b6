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

// A trial measures one or more rows of the table.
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
	{"spread", spread},
	{"retest", retest},
	{"capsule", buildCapsule},
	{"verify", verify},
	{"start", startUp},
	{"agentstate", agentStateLoad},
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
