//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// live runs an agent to its end, and calls during while it pays its second order.
func live(t *testing.T, api string, argv []string, during func(*os.Process)) (said string, code int) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // only turns a hang into a failure
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "THYMUS_URL="+api, "PYTHONPATH=../../sdk/python/src")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out := bufio.NewScanner(testkit.Must(cmd.StdoutPipe()))
	testkit.OK(cmd.Start())
	var lines []string
	for out.Scan() {
		lines = append(lines, out.Text())
		if out.Text() == "paying 1" {
			during(cmd.Process)
		}
	}
	if cmd.Wait() != nil {
		t.Log(&stderr)
	}
	if strings.Contains(stderr.String(), "no final snapshot") {
		lines = append(lines, "no final snapshot")
	}
	return strings.Join(lines, ", "), cmd.ProcessState.ExitCode()
}

func TestAgentsResumeWithoutRepeatingACall(t *testing.T) {
	t.Parallel()
	node, goAgent := startPeer(t), filepath.Join(t.TempDir(), "agent")
	runIn(t, "sdk/go", nil, "go", "build", "-o", goAgent, "./thymus/testdata/agent")
	const (
		before = "paying 0, got receipt-0, paying 1"
		after  = "paying 2, got receipt-2, released queue, refused"
	)
	send := func(s syscall.Signal) func(*os.Process) { return func(p *os.Process) { testkit.OK(p.Signal(s)) } }
	for language, agent := range map[string][]string{
		"go":         {goAgent},
		"python":     {"python3", "-B", "../../sdk/python/tests/agent.py", "blocking"},
		"asyncio":    {"python3", "-B", "../../sdk/python/tests/agent.py", "async"},
		"typescript": {"node", "../../sdk/typescript/test/agent.js"},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			sharedtest.Programs(t, agent[0])
			if language == "typescript" {
				sharedtest.Env(t, "THYMUS_TYPESCRIPT_BUILT")
			}
			for _, c := range []struct {
				way           string
				during        func(*os.Process)
				first, second string
			}{
				{"lone", send(syscall.SIGTERM), before, "resumed shutdown 1 UTC c1, got receipt-1, " + after},
				{"step", send(syscall.SIGINT), before + ", got receipt-1", "resumed shutdown 2 UTC c1, " + after},
				{"hang", send(syscall.SIGTERM), before, "resumed shutdown 1 UTC c1, got pending, " + after},
				// This one goes on after its snapshot, and takes no other.
				{"quiesce", func(*os.Process) {}, before + ", got receipt-1, paying 2, got receipt-2",
					"resumed scheduled 2 UTC c1, " + after},
			} {
				argv := slices.Concat(agent, []string{c.way, language + "-" + c.way})
				said, code := live(t, node.API, argv, c.during)
				testkit.Equal(t, c.way, []any{said, code}, []any{c.first, 0})
				said, _ = live(t, node.API, argv, func(*os.Process) {})
				testkit.Equal(t, c.way+", again", said, c.second)
			}

			doomed := startPeer(t)
			said, code := live(t, doomed.API, slices.Concat(agent, []string{"hang", "default"}), func(p *os.Process) {
				doomed.kill()
				send(syscall.SIGTERM)(p)
			})
			testkit.Equal(t, "with the node gone", []any{said, code}, []any{before + ", no final snapshot", 1})
		})
	}
}
