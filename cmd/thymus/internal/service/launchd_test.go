//go:build unix

package service

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

// slowLaunchd has a job for three more calls after bootout, and its label for two after that.
const slowLaunchd = `#!/bin/sh
echo "$1" >> "$CALLS"
calls=$(wc -l < "$CALLS")
case $1 in
print) [ $calls -le 4 ] || exit 113 ;;
bootstrap) [ $calls -gt 7 ] || exit $REFUSAL ;;
esac
`

func startUnderSlowLaunchd(t *testing.T, refusal string) (calls []string, _ error) {
	dir := t.TempDir()
	testkit.OK(os.WriteFile(filepath.Join(dir, "launchctl"), []byte(slowLaunchd), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("CALLS", filepath.Join(dir, "calls"))
	t.Setenv("REFUSAL", refusal)
	err := launchd(dir).Start(t.Context())
	return strings.Fields(string(testkit.Must(os.ReadFile(filepath.Join(dir, "calls"))))), err
}

func TestARestartWaitsForLaunchdToLetGo(t *testing.T) {
	calls, err := startUnderSlowLaunchd(t, "5")
	testkit.Equal(t, "the error", err, nil)
	testkit.Equal(t, "calls", calls, "[bootout print print print print bootstrap bootstrap bootstrap]")
}

func TestAnotherRefusalIsNotTriedAgain(t *testing.T) {
	calls, err := startUnderSlowLaunchd(t, "125")
	testkit.WantError(t, err, "launchctl bootstrap", "exit status 125")
	testkit.Equal(t, "calls", calls, "[bootout print print print print bootstrap]")
}

func TestLaunchdLeavesTimeForTheLastPush(t *testing.T) {
	plist := string(testkit.Must(launchd("/h").Definition([]string{"thymus"}, "log")))
	if !strings.Contains(plist, "<key>ExitTimeOut</key><integer>40</integer>") {
		t.Errorf("got %s", plist)
	}
}
