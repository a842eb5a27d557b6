package pgtest

import (
	"os"
	"os/exec"
	"regexp"
	"testing"
)

const variable = "THYMUS_TEST_DATABASE"

// Database returns the URL of the server that stores are to be on, within [RunAgain], or else "".
func Database() string { return os.Getenv(variable) }

// RunAgain runs the package's other tests once more, with each testkit.Store on PostgreSQL.
func RunAgain(t *testing.T) {
	OnlySQLite(t, "this is that run")
	t.Parallel()
	again := exec.Command(os.Args[0], "-test.v", "-test.timeout=15m")
	again.Env = append(os.Environ(), variable+"="+Start(t).URL("postgres"))
	out, err := again.CombinedOutput()
	passed := regexp.MustCompile(`(?m)^--- PASS: .*\n`)
	if err != nil || !passed.Match(out) {
		t.Fatalf("%v\n%s", err, regexp.MustCompile(`(?m)^\s*(=== |--- PASS).*\n`).ReplaceAll(out, nil))
	}
	t.Logf("%d tests have passed on PostgreSQL", len(passed.FindAll(out, -1)))
}

// OnlySQLite skips a test within [RunAgain].
func OnlySQLite(t testing.TB, why string) {
	t.Helper()
	if Database() != "" {
		t.Skip(why)
	}
}
