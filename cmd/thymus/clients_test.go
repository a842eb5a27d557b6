package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// runIn runs a program in a folder of the repository, and returns what it prints.
func runIn(t *testing.T, folder string, env []string, argv ...string) string {
	t.Helper()
	sharedtest.Programs(t, argv[0])
	if argv[0] == "node" {
		sharedtest.Env(t, "THYMUS_TYPESCRIPT_BUILT")
	}
	cmd := exec.CommandContext(t.Context(), argv[0], argv[1:]...)
	cmd.Dir = filepath.Join("../..", folder)
	cmd.Env = append(append(os.Environ(), "PYTHONPATH="+testkit.Must(filepath.Abs("../../sdk/python/src"))), env...)
	dependOn("../../sdk", cmd.Dir)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(argv, " "), err, out)
	}
	return string(out)
}

// dependOn lists folders, so that go test does not reuse a result once their files have changed.
func dependOn(folders ...string) {
	for _, folder := range folders {
		testkit.OK(filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && (entry.Name() == "node_modules" || entry.Name() == "__pycache__") {
				return fs.SkipDir
			}
			return err
		}))
	}
}

// Each client's own tests start their nodes from the thymus on PATH, which is this binary.
func TestClients(t *testing.T) {
	t.Parallel()
	for language, argv := range map[string][]string{
		"go":         {"go", "test", "-count=1", "./..."},
		"python":     {"python3", "-B", "-m", "unittest", "discover", "-s", "tests"},
		"typescript": {"node", "--test", "test/client.test.js", "test/production.test.js", "test/frameworks.test.js"},
	} {
		t.Run(language, func(t *testing.T) { runIn(t, "sdk/"+language, nil, argv...) })
	}
}

// The two cannot be installed side by side, so each has a Python of its own.
func TestPythonFrameworks(t *testing.T) {
	t.Parallel()
	for file, variable := range map[string]string{
		"test_langchain.py": "THYMUS_PYTHON_LANGCHAIN", "test_openai_agents.py": "THYMUS_PYTHON_OPENAI",
	} {
		t.Run(file, func(t *testing.T) {
			path := "PYTHONPATH=src" + string(os.PathListSeparator) + "tests"
			runIn(t, "sdk/python", []string{path}, sharedtest.Env(t, variable),
				"-B", "-m", "unittest", "discover", "-s", "tests/frameworks", "-p", file)
		})
	}
}

// Run with -v, this prints the figures in docs/outages.md.
func TestReplicasRideOutOutages(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be stopped by a signal here")
	}
	t.Log(runIn(t, "sdk/typescript", nil, "node", "test/replicas.js", sharedtest.Path(t, "traces", "tau-bench", "gpt-4o-airline.json.gz")))
}

func TestClientExamples(t *testing.T) {
	t.Parallel()
	node := startPeer(t)
	node.do("rule", "add", "../../examples/clients/rules.yaml")
	const message = "This order was already refunded. Tell the customer instead.\n"
	const refundedOnce = "refunded A7\ndenied: " + message
	for _, example := range []struct{ folder, command, want string }{
		{"go", "go run .", refundedOnce},
		{"python", "python3 -B refund.py", refundedOnce},
		{"typescript", "node dist/refund.js", refundedOnce},
		{"typescript", "node dist/agent.js", "model: I was told: " + message + "payouts: 1\n"},
	} {
		t.Run(example.command, func(t *testing.T) {
			got := runIn(t, "examples/clients/"+example.folder, []string{"THYMUS_URL=" + node.API}, strings.Fields(example.command)...)
			testkit.Equal(t, "output", got, example.want)
		})
	}
}
