package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/starter"
)

func toolPayload(session, id, tool, input string) *strings.Reader {
	return strings.NewReader(
		fmt.Sprintf(
			`{"hook_event_name":"PreToolUse","session_id":%q,"tool_use_id":%q,"tool_name":%q,"tool_input":%s,"cwd":"/w"}`,
			session,
			id,
			tool,
			input,
		),
	)
}

func TestParallelHooksWithNoNode(t *testing.T) {
	t.Parallel()
	p := &peer{t: t, dir: t.TempDir()}
	p.do("rule", "add", p.write("rule.yaml", []byte(testkit.RefundOnce)))
	// A node that was killed has left its address behind.
	p.start()
	p.kill()

	answers := make([]string, 12)
	var hooks sync.WaitGroup
	for i := range answers {
		hooks.Go(func() {
			cmd := p.command("hook", "claude-code", "--fail", "closed", "--timeout", "2m")
			cmd.Stdin = toolPayload("s", fmt.Sprint(i), "refund", `{"id":"A7"}`)
			out, err := cmd.CombinedOutput()
			answers[i] = string(out)
			if err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	hooks.Wait()
	testkit.Equal(t, "denied", strings.Count(strings.Join(answers, ""), `"deny"`), len(answers)-1)
	testkit.Equal(t, "one is silent", slices.Contains(answers, ""), true)
	testkit.Equal(t, "recorded", ask[[]ledger.RunInfo](p, "runs")[0].Events, len(answers))
	testkit.Equal(t, "the chain", ask[statecore.Verification](p, "verify").OK, true)
}

// BenchmarkHook takes turns between a hook call and the binary's bare start-up,
// and reports the ratio of their medians. A session has 100 calls.
func BenchmarkHook(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "thymus")
	testkit.OK(exec.Command("go", "build", "-o", binary, ".").Run())
	for _, c := range []struct {
		name  string
		rules int
		node  bool
	}{{"node/rules=1000", 1000, true}, {"no-node/rules=1000", 1000, false}, {"no-node/starter", len(starter.Rules()), false}} {
		b.Run(c.name, func(b *testing.B) {
			dir := b.TempDir()
			testkit.OK(exec.Command(binary, append([]string{"rule", "add", "--starter", "--data", dir}, moreRules(b, c.rules)...)...).Run())
			if c.node {
				node := exec.Command(binary, "node", "--listen", "127.0.0.1:0", "--data", dir)
				announced := bufio.NewReader(testkit.Must(node.StdoutPipe()))
				testkit.OK(node.Start())
				b.Cleanup(func() { _, _ = node.Process.Kill(), node.Wait() })
				testkit.Must(announced.ReadString('\n'))
			}
			var bare, hooked []time.Duration
			for i := 0; b.Loop(); i++ {
				hook := exec.Command(binary, "hook", "claude-code", "--fail", "closed", "--data", dir)
				hook.Stdin = toolPayload(
					fmt.Sprint(i/100),
					fmt.Sprint(i),
					"Bash",
					fmt.Sprintf(`{"command":"cd pkg%d && go test ./... | tail"}`, i),
				)
				bare, hooked = append(bare, timed(exec.Command(binary, "--help"))), append(hooked, timed(hook))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMillis(bare), "bare-ms")
			b.ReportMetric(medianMillis(hooked), "hook-ms")
			b.ReportMetric(medianMillis(hooked)/medianMillis(bare), "hook/bare")
		})
	}
}

// moreRules writes the rules that bring the starter pack up to a total. One in ten is about the shell.
func moreRules(b *testing.B, total int) (files []string) {
	var text strings.Builder
	for i := range total - len(starter.Rules()) {
		if i%10 == 0 {
			fmt.Fprintf(&text, "- {name: r%d, match: {tool: shell}, when: 'shell(args.command).exists(c, c.name == \"prog%[1]d\")'}\n", i)
		} else {
			fmt.Fprintf(&text, "- {name: r%d, match: {tool: tool%[1]d}, when: 'calls(\"tool%[1]d\").exists(c, c.args.id == args.id)'}\n", i)
		}
	}
	if text.Len() > 0 {
		files = []string{filepath.Join(b.TempDir(), "rules.yaml")}
		testkit.OK(os.WriteFile(files[0], []byte(text.String()), 0o600))
	}
	return files
}

func timed(cmd *exec.Cmd) time.Duration {
	start := time.Now()
	testkit.OK(cmd.Run())
	return time.Since(start)
}

func medianMillis(all []time.Duration) float64 {
	return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
}
