// Package sharedtest finds test data that is kept outside the repository, in
// the folder "shared" beside the module root.
package sharedtest

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns a path under the shared folder. If nothing is there it skips
// the test, or fails it when THYMUS_NO_SKIP is set.
func Path(t testing.TB, elem ...string) string {
	t.Helper()
	path := filepath.Join(moduleRoot(t), "..", "shared", filepath.Join(elem...))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("THYMUS_NO_SKIP") != "" {
			t.Fatalf("THYMUS_NO_SKIP is set, but shared test data is missing: %v", err)
		}
		t.Skipf("shared test data is missing: %v", err)
	}
	return path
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
