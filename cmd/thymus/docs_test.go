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

// follow runs a page's commands word for word, but for its ports, and then some more.
func follow(t *testing.T, page string, more ...string) string {
	sharedtest.Programs(t, "bash", "curl", "jq")
	// The nodes end with the script, and a wait that never ends is cut short.
	script := []string{`set -e; trap 'kill $(jobs -p) 2>&- || true; wait' EXIT; sleep() { [ $SECONDS -lt 120 ] || exit 9; command sleep 0.02; }`}
	for _, block := range shellBlock.FindAllSubmatch(testkit.Must(os.ReadFile("../../docs/"+page)), -1) {
		script = append(script, string(block[1]))
	}
	cmd := exec.Command("bash", "-c", strings.NewReplacer("8081", freePort(), "8082", freePort()).Replace(strings.Join(append(script, more...), "\n")))
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "THYMUS_DATA="+filepath.Join(cmd.Dir, "default"), "no_proxy=*")
	testkit.OK(os.Symlink(testkit.Must(filepath.Abs("../../examples")), filepath.Join(cmd.Dir, "examples")))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func TestSharingWalkThrough(t *testing.T) {
	t.Parallel()
	if out := follow(t, "sharing.md"); strings.Count(out, `"decision":"deny"`) != 2 || !strings.Contains(out, `"signer":"did:key:`) {
		t.Error(out)
	}
}

func TestNetworkWalkThrough(t *testing.T) {
	t.Parallel()
	if out := follow(t, "network.md"); !strings.Contains(out, "Level with 1 peer") || !strings.Contains(out, "Took in 1 document") {
		t.Error(out)
	}
}

func TestCosignVerifiesACapsuleAndNoOther(t *testing.T) {
	t.Parallel()
	sharedtest.Programs(t, "cosign")
	const again = `echo >> signed.bin; cosign verify-blob --key publisher.pem --signature signature.b64 --insecure-ignore-tlog signed.bin || echo refused`
	if out := follow(t, "protocol.md", again); strings.Count(out, "Verified OK") != 1 || !strings.HasSuffix(out, "refused\n") {
		t.Error(out)
	}
}

func freePort() string {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}
