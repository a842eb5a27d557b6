package main

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

// Every command pays for every package's initialisation. A pattern that repeats
// a Unicode class takes megabytes to compile, so it must wait until it is used.
func TestNoPackageDoesMuchAtStart(t *testing.T) {
	t.Parallel()
	cmd := exec.Command("thymus", "--help")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	inits := regexp.MustCompile(`init (github.com/thymus-network/\S+) .* (\d+) bytes`).
		FindAllStringSubmatch(string(testkit.Must(cmd.CombinedOutput())), -1)
	if len(inits) == 0 {
		t.Fatal("the trace names none of our packages")
	}
	for _, each := range inits {
		if size := testkit.Must(strconv.Atoi(each[2])); size > 512<<10 {
			t.Errorf("%s allocates %d KiB", each[1], size>>10)
		}
	}
}
