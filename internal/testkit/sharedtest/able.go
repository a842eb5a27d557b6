package sharedtest

import (
	"fmt"
	"os/exec"
	"testing"
)

// Able skips a test, as [Path] does, unless a command works here: one that needs a privilege, say.
func Able(t testing.TB, command ...string) {
	t.Helper()
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		skip(t, fmt.Errorf("%v: %w: %s", command, err, out))
	}
}
