//go:build unix

package main

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/sharedtest"
	"github.com/thymus-network/thymus/internal/testkit"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// The walk-through is run word for word, but for its ports.
func TestSharingWalkThrough(t *testing.T) {
	t.Parallel()
	sharedtest.Programs(t, "bash", "curl", "jq")
	// The nodes end with the script, and a wait that never ends is cut short.
	script := []string{`set -e; trap 'kill $(jobs -p); wait' EXIT; sleep() { [ $SECONDS -lt 120 ] || exit 9; command sleep 0.02; }`}
	for _, block := range shellBlock.FindAllSubmatch(testkit.Must(os.ReadFile("../../docs/sharing.md")), -1) {
		script = append(script, string(block[1]))
	}
	cmd := exec.Command("bash", "-c", strings.NewReplacer("8081", freePort(), "8082", freePort()).Replace(strings.Join(script, "\n")))
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "THYMUS_DATA="+filepath.Join(cmd.Dir, "default"), "no_proxy=*")
	testkit.OK(os.Symlink(testkit.Must(filepath.Abs("../../examples")), filepath.Join(cmd.Dir, "examples")))
	out, err := cmd.CombinedOutput()
	if err != nil || strings.Count(string(out), `"decision":"deny"`) != 2 || !strings.Contains(string(out), `"signer":"did:key:`) {
		t.Errorf("%v\n%s", err, out)
	}
}

func freePort() string {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}
