package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	seed    = flag.Uint64("seed", 1, "decides the work, and where the faults strike")
	rounds  = flag.Int("rounds", 1, "multiplies the number of faults")
	soakFor = flag.Duration("soak", 0, "fill the caches, then soak for this long and judge memory too")
	program = flag.String("thymus", "", "the program to try, in place of one built from this tree")
)

func TestMain(m *testing.M) {
	flag.Parse()
	if *program == "" {
		dir, err := os.MkdirTemp("", "thymus-faults-")
		if err != nil {
			panic(err)
		}
		defer os.RemoveAll(dir)
		*program = filepath.Join(dir, "thymus")
		if out, err := exec.Command("go", "build", "-o", *program, "../../../cmd/thymus").CombinedOutput(); err != nil {
			panic(fmt.Sprintf("%v: %s", err, out))
		}
	}
	if m.Run() != 0 {
		fmt.Printf("to repeat: -seed %d -rounds %d\n", *seed, *rounds)
	}
}

// dice returns one of the seed's independent streams.
func dice(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

// forEachRound gives each round its own dice. A round starts its own nodes, as verifying costs more as they age.
func forEachRound(t *testing.T, round func(t *testing.T, n int, dice *rand.Rand)) {
	for n := range *rounds {
		t.Run(fmt.Sprint(n), func(t *testing.T) { round(t, n, dice(n)) })
	}
}
