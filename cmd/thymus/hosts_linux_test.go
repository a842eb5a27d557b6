package main

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// The real hosts are driven in Python, as their mock model is. They get a network of only loopback.
func TestRealHosts(t *testing.T) {
	t.Parallel()
	rig := sharedtest.Path(t, "hosts")
	sharedtest.Env(t, "THYMUS_HOSTS")
	sharedtest.Programs(t, "git", "ip", "node", "python3", "unshare")
	alone := []string{"unshare", "--net", "--map-root-user", "sh", "-c", `ip link set lo up && exec "$@"`, "-"}
	sharedtest.Able(t, append(alone, "true")...)
	for _, name := range []string{"NeverAgain", "ServerAndSkill", "Presets"} {
		t.Run(name, func(t *testing.T) {
			argv := slices.Concat(alone, []string{"python3", "-B", "-m", "unittest", "test_hosts." + name})
			cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
			cmd.Dir = "testdata/hosts"
			cmd.Env = append(os.Environ(), "PYTHONPATH="+rig, "TMPDIR="+t.TempDir())
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
