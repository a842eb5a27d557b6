// Package sharedtest finds what some tests need from outside the repository:
// programs, and data in the folder "shared" beside the module root.
package sharedtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Path returns a path under the shared folder. If nothing is there it skips
// the test, or fails it when THYMUS_NO_SKIP is set.
func Path(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(moduleRoot(t), "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		skip(t, err)
	}
	return path
}

// Programs does the same for programs that must be on PATH.
func Programs(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			skip(t, err)
		}
	}
}

// Env does the same for a variable that says where something is installed, and returns its value.
func Env(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		skip(t, fmt.Errorf("%s is not set; .ci/run shows how to set it", name))
	}
	return value
}

func skip(t testing.TB, missing error) {
	t.Helper()
	if os.Getenv("THYMUS_NO_SKIP") != "" {
		t.Fatalf("THYMUS_NO_SKIP is set, but something is missing: %v", missing)
	}
	t.Skipf("something that this test needs is missing: %v", missing)
}

// startDir is read before any test can change the working directory.
var startDir, errStartDir = os.Getwd()

func moduleRoot(t testing.TB) string {
	t.Helper()
	if errStartDir != nil {
		t.Fatal(errStartDir)
	}
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod in or above %s", startDir)
		}
	}
}

// Able skips a test, as [Path] does, unless a command works here: one that needs a privilege, say.
func Able(t testing.TB, command ...string) {
	t.Helper()
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		skip(t, fmt.Errorf("%v: %w: %s", command, err, out))
	}
}
