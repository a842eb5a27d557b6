package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// The real hosts are driven in Python, as their scripted model is. They get a network of only loopback.
func TestRealHosts(t *testing.T) {
	t.Parallel()
	sharedtest.Env(t, "THYMUS_HOSTS")
	sharedtest.Programs(t, "git", "ip", "node", "python3", "unshare")
	alone := []string{"unshare", "--net", "--map-root-user", "sh", "-c", `ip link set lo up && exec "$@"`, "-"}
	sharedtest.Able(t, append(alone, "true")...)
	path := "PATH=" + installBoth(t) + ":" + os.Getenv("PATH")
	for program, tests := range map[string][]string{
		"claude":   {"test_hosts.ClaudeCode", "test_authors.NeverAgain", "test_authors.Presets.test_claude_code"},
		"codex":    {"test_hosts.Codex", "test_authors.Presets.test_codex"},
		"gemini":   {"test_hosts.GeminiCLI", "test_authors.Presets.test_gemini_cli"},
		"copilot":  {"test_hosts.CopilotCLI"},
		"opencode": {"test_hosts.OpenCode"},
		"qwen":     {"test_hosts.QwenCode"},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			sharedtest.Programs(t, filepath.Join(os.Getenv("THYMUS_HOSTS"), "node_modules", ".bin", program))
			argv := slices.Concat(alone, []string{"python3", "-B", "-m", "unittest"}, tests)
			cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
			cmd.Dir = "testdata/hosts"
			homes := t.TempDir()
			defer endNodes(homes)
			cmd.Env = append(os.Environ(), "TMPDIR="+homes, path)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
