//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// An mcpAgent is the official SDK's client, talking to a thymus process.
type mcpAgent struct {
	*mcp.ClientSession
	t *testing.T
}

func (p *peer) mcpAgent(options *mcp.ClientOptions, args ...string) mcpAgent {
	cmd := exec.Command("thymus", append([]string{"--data", p.dir, "mcp"}, args...)...)
	p.t.Cleanup(func() { endNodes(p.dir) })
	session := testkit.Must(
		mcp.NewClient(&mcp.Implementation{Name: "agent"}, options).Connect(p.t.Context(), &mcp.CommandTransport{Command: cmd}, nil),
	)
	p.t.Cleanup(func() {
		if err := session.Close(); err != nil {
			p.t.Errorf("thymus mcp did not end well: %v", err)
		}
	})
	return mcpAgent{session, p.t}
}

// call returns a tool's text, after "error: " if it failed.
func (a mcpAgent) call(tool, args string, values ...any) string {
	result := testkit.Must(
		a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(args, values...))}),
	)
	return map[bool]string{true: "error: "}[result.IsError] + result.Content[0].(*mcp.TextContent).Text
}

func (a mcpAgent) expect(got, part string) {
	a.t.Helper()
	if !strings.Contains(got, part) || strings.HasPrefix(got, "error: ") != strings.HasPrefix(part, "error: ") {
		a.t.Errorf("got %q, want %q", got, part)
	}
}

func npmServer(t testing.TB, name string) string {
	sharedtest.Programs(t, "node")
	return filepath.Join(sharedtest.Env(t, "THYMUS_MCP_SERVERS"), "server-"+name, "dist", "index.js")
}

func TestProxyGuardsTheFilesystemServer(t *testing.T) {
	t.Parallel()
	server, folder := npmServer(t, "filesystem"), testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	p := &peer{t: t, dir: t.TempDir()}
	p.do("rule", "add", "--starter")
	p.do("rule", "add", p.write("rules.yaml", []byte(`
- {name: no-locks, match: {tool: write_file}, when: args.path.endsWith(".lock"), message: Leave lock files alone.}
- {name: ask-to-move, match: {tool: move_file}, action: ask}`)))
	// tee keeps all that reaches the server. The client offers no roots, which would replace the folder.
	received := filepath.Join(p.dir, "received")
	agent := p.mcpAgent(
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}},
		"proxy",
		"--",
		"sh",
		"-c",
		`tee "$0" | node "$1" "$2"`,
		received,
		server,
		folder,
	)
	testkit.Must(agent.ListTools(t.Context(), nil))

	agent.expect(
		agent.call("write_file", `{"path":"%s/a.lock","content":"x"}`, folder),
		"error: Thymus stopped this call (rule no-locks). Leave lock files alone.",
	)

	// A node starts, and is killed, while calls are under way.
	var agents sync.WaitGroup
	var stop atomic.Bool
	var written atomic.Int32
	for range 6 {
		agents.Go(func() {
			for !stop.Load() && written.Load() < 150 {
				n := written.Add(1)
				agent.expect(agent.call("write_file", `{"path":"%s/%d.txt","content":"file %[2]d"}`, folder, n), "Successfully")
				agent.expect(agent.call("read_text_file", `{"path":"%s/%d.txt"}`, folder, n), fmt.Sprint("file ", n))
			}
		})
	}
	progress := func() {
		before := written.Load()
		testkit.Eventually(t, "more calls", func() bool { return written.Load() >= min(before+12, 150) })
	}
	progress()
	p.start()
	progress()
	p.kill()
	progress()
	stop.Store(true)
	agents.Wait()

	// The schema was learned, so a list that is sent as text is mended.
	agent.expect(agent.call("read_multiple_files", `{"paths":"[\"%s/1.txt\"]"}`, folder), "file 1")

	agents.Go(func() {
		agent.expect(agent.call("move_file", `{"source":"%s/1.txt","destination":"%[1]s/moved"}`, folder), "Successfully")
	})
	var pending []statecore.Question
	testkit.Eventually(t, "a question", func() bool { pending = ask[[]statecore.Question](p, "pending"); return len(pending) > 0 })
	agent.expect(agent.call("list_directory", `{"path":%q}`, folder), "[FILE] 1.txt")
	p.do("approve", fmt.Sprint(pending[0].Seq))
	agents.Wait()

	sent := string(testkit.Must(os.ReadFile(received)))
	testkit.Equal(t, "the denied call reached the server", strings.Contains(sent, "a.lock"), false)
	testkit.Equal(t, "writes that reached it", strings.Count(sent, `"write_file"`), written.Load())
	testkit.Equal(t, "files", len(testkit.Must(os.ReadDir(folder))), written.Load())
	testkit.Equal(t, "the ledger is sound", ask[statecore.Verification](p, "verify").OK, true)
}

// The filesystem server reports no progress, so this takes the protocol's reference server.
func TestProxyPassesProgressCancellationAndTheServersRequests(t *testing.T) {
	t.Parallel()
	server, p := npmServer(t, "everything"), &peer{t: t, dir: t.TempDir()}
	received, progress := filepath.Join(p.dir, "received"), make(chan float64, 100)
	agent := p.mcpAgent(&mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{},
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { progress <- r.Params.Progress },
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
	}, "proxy", "--run", "r", "--", "sh", "-c", `tee "$0" | node "$1" stdio`, received, server)

	ctx, cancel := context.WithCancel(t.Context())
	var slow sync.WaitGroup
	slow.Go(func() {
		params := &mcp.CallToolParams{
			Name:      "trigger-long-running-operation",
			Meta:      mcp.Meta{"progressToken": "p"},
			Arguments: map[string]int{"duration": 2, "steps": 80},
		}
		_, err := agent.CallTool(ctx, params)
		testkit.WantError(t, err, "canceled")
	})
	testkit.Equal(t, "progress", []float64{<-progress, <-progress}, "[1 2]")
	cancel()
	slow.Wait()
	agent.expect(agent.call("trigger-elicitation-request", `{}`), "declined")
	testkit.Eventually(t, "the cancellation", func() bool {
		return strings.Contains(string(testkit.Must(os.ReadFile(received))), "notifications/cancelled")
	})
	// Two calls and one result: how the cancelled one went is unknown.
	testkit.Equal(t, "events", ask[[]ledger.RunInfo](p, "runs")[0].Events, 3)
}

func TestMCPServer(t *testing.T) {
	t.Parallel()
	for name, running := range map[string]bool{"with a node": true, "with none": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := &peer{t: t, dir: t.TempDir()}
			agent := p.mcpAgent(nil, "serve")
			if running {
				p.start()
			}
			testkit.Equal(t, "tools", len(testkit.Must(agent.ListTools(t.Context(), nil)).Tools), 15)
			useMemory(p, agent)
			useState(p, agent)
		})
	}
}

func useMemory(p *peer, agent mcpAgent) {
	stranger := capsule.NewKey()
	p.do("capsule", "add", p.write("a.capsule", testkit.Must(capsule.Seal(testkit.Capsule(), stranger)).Bytes))
	if found := agent.call("search_failures", `{"text":"order is refunded twice"}`); strings.Contains(found, "Already refunded.") {
		p.t.Errorf("an agent is shown a stranger's words: %s", found)
	}
	p.do("trust", "add", string(stranger.ID()))
	agent.expect(
		agent.call("search_failures", `{"tool":"refund","args":{"id":1}}`),
		`"title":"An order is refunded twice","advice":"Already refunded."`,
	)
	agent.expect(agent.call("search_failures", `{}`), "error: invalid request: give some text")

	p.do("rule", "add", p.write("exact.yaml", []byte(`{name: exact, match: {tool: pay}, when: args.n == 9007199254740993}`)))
	agent.expect(agent.call("check_call", `{"tool":"pay","args":{"n":9007199254740993}}`), `"decision":"deny","rule":"exact"`)
	agent.expect(agent.call("check_call", `{"tool":"pay","args":{"n":9007199254740992}}`), `{"decision":"allow"}`)
	agent.expect(agent.call("check_call", `{"tool":""}`), `error: invalid request`)

	agent.expect(
		agent.call("report_failure", `{"summary":"I paid twice.","calls":[{"tool":"pay","error":"timeout"},{"tool":"pay","result":"ok"}]}`),
		`"run":"report-`,
	)
	runs := ask[[]ledger.RunInfo](p, "runs")
	testkit.Equal(p.t, "runs, since a check records nothing", []any{len(runs), runs[0].Outcome, runs[0].Events}, "[1 failed 3]")
}

func useState(p *peer, agent mcpAgent) {
	const put = `{"type":"task","id":"t","body":{"n":%s},"tags":{"team":"x"},"if_commit":"absent"}`
	agent.expect(agent.call("put_state", put, "9007199254740993"), `"commit":`)
	agent.expect(agent.call("put_state", put, "2"), "error: refused: State that this relied on has changed")
	agent.expect(agent.call("get_state", `{"id":"t"}`), `"body":{"n":9007199254740993}`)
	agent.expect(agent.call("query_state", `{"tags":{"team":"x"}}`), `{"objects":[{"id":"t"`)
	p.do("rule", "add", p.write("keep.yaml", []byte(`{name: keep, match: {op: delete}, message: Keep it.}`)))
	agent.expect(agent.call("delete_state", `{"id":"t"}`), "error: refused: Keep it.")
	p.do("rule", "remove", "keep")
	agent.expect(agent.call("delete_state", `{"id":"t"}`), `{"deleted":"t"}`)
	agent.expect(agent.call("get_state", `{"id":"t"}`), "error: object not found")
}

// Compare the three: a call to the filesystem server, and the same under the starter rules.
func BenchmarkProxy(b *testing.B) {
	server, folder := npmServer(b, "filesystem"), testkit.Must(filepath.EvalSymlinks(b.TempDir()))
	for _, way := range []string{"direct", "node", "on-demand"} {
		b.Run(way, func(b *testing.B) {
			data := b.TempDir()
			defer endNodes(data)
			testkit.OK(exec.Command("thymus", "--data", data, "rule", "add", "--starter").Run())
			argv := []string{"node", server, folder}
			if way != "direct" {
				argv = append([]string{"thymus", "--data", data, "mcp", "proxy", "--"}, argv...)
			}
			if way == "node" {
				defer testkit.Must(node.Start(b.Context(), node.Config{Dir: data, Listen: "127.0.0.1:0"})).Close()
			}
			client := mcp.NewClient(&mcp.Implementation{Name: "agent"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
			session := testkit.Must(client.Connect(b.Context(), &mcp.CommandTransport{Command: exec.Command(argv[0], argv[1:]...)}, nil))
			defer session.Close()
			testkit.Must(session.ListTools(b.Context(), nil))
			for i := 0; b.Loop(); i++ {
				b.StopTimer()
				time.Sleep(100 * time.Millisecond) // a model's turn
				b.StartTimer()
				args := map[string]string{"path": filepath.Join(folder, fmt.Sprint(way, i)), "content": "text"}
				if testkit.Must(session.CallTool(b.Context(), &mcp.CallToolParams{Name: "write_file", Arguments: args})).IsError {
					b.Fatal("the call failed")
				}
			}
		})
	}
}
