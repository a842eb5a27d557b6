//go:build unix

package console_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-network/thymus/internal/operator/protection"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// These tests run the real program, as a node, a hook, a proxy and a command.

var program = sync.OnceValue(func() string {
	dir := testkit.Must(os.MkdirTemp("", "thymus-console"))
	afterAll <- func() { _ = os.RemoveAll(dir) }
	path := filepath.Join(dir, "thymus")
	if out, err := exec.Command("go", "build", "-o", path, "../../../cmd/thymus").CombinedOutput(); err != nil {
		panic(string(out))
	}
	return path
})

// A machine has a home of its own, with no coding agent in it, and a node.
type machine struct {
	*site
	t    *testing.T
	home string
	node *exec.Cmd
}

func startMachine(t *testing.T) *machine {
	m := &machine{t: t, home: t.TempDir()}
	m.node = m.command("node", "--listen", "127.0.0.1:0", "--json")
	m.start(m.node)
	m.site = connect(t, filepath.Join(m.home, "data"))
	return m
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.t.Context(), program(), args...)
	cmd.Dir, cmd.Env = m.home, []string{"HOME=" + m.home, "THYMUS_DATA=" + filepath.Join(m.home, "data")}
	return cmd
}

// start runs a command until the test ends, and returns the first line that it prints.
func (m *machine) start(cmd *exec.Cmd) string {
	out := testkit.Must(cmd.StdoutPipe())
	testkit.OK(cmd.Start())
	m.t.Cleanup(func() { _ = cmd.Wait() }) // it has been killed
	return testkit.Must(bufio.NewReader(out).ReadString('\n'))
}

// hook hands Codex's hook a command, which is never run, and returns the answer.
func (m *machine) hook(command string) string {
	cmd := m.command("hook", "codex")
	cmd.Stdin = strings.NewReader(fmt.Sprintf(
		`{"hook_event_name":"PreToolUse","session_id":"s1","cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`, m.home, command))
	out, _ := cmd.CombinedOutput() // a denial may exit with 2
	return string(out)
}

// agrees checks that the overview and 'thymus status' give one verdict, and that it is the wanted one.
func (m *machine) agrees(b *browser, level protection.Level, texts ...string) {
	m.t.Helper()
	cmd := m.command("status", "--json")
	out, _ := cmd.Output() // its exit code is checked below
	var status struct{ Verdict protection.Verdict }
	testkit.OK(json.Unmarshal(out, &status))
	testkit.Equal(m.t, "the status", status.Verdict.Level, level)
	testkit.Equal(m.t, "whether it exits with 0", cmd.ProcessState.Success(), level != protection.Unprotected)
	for _, gap := range status.Verdict.Gaps {
		texts = append(texts, gap.Problem)
	}
	b.sees("#protection", append(texts, status.Verdict.Summary)...)
	testkit.Equal(m.t, "whether it is green", b.text("#protection.good") != "", level == protection.Protected)
}

func TestTheOverviewGivesTheVerdictOfThymusStatus(t *testing.T) {
	inBrowser(t)
	m := startMachine(t)
	b := consoleOf(t, m.site, "overview")
	m.agrees(b, protection.Idle)
	m.addRule(testkit.RefundOnce)
	m.act("agent: till, " + testkit.Refund("A"))
	m.agrees(b, protection.Protected)

	m.gateIn("lab", testkit.Event("agent: intern, op: call, tool: drop_table"))
	m.agrees(b, protection.Unprotected, `"intern" in lab`, "drop_table")
	for i := range 13 {
		m.gateIn(fmt.Sprint("shop", i), testkit.Event("agent: till, "+testkit.Refund("A")))
	}
	b.sees("#agents", "shop12")
	m.agrees(b, protection.Unprotected, `"intern" in lab`)
	m.addRule("{name: no-drop, match: {tool: drop_table}}")
	testkit.OK(m.command("hook", "install", "claude-code").Run())
	b.sees("#agents", "Claude Code")
	m.agrees(b, protection.Protected)

	testkit.OK(m.command("hook", "uninstall", "claude-code").Run())
	m.agrees(b, protection.Unprotected, "the hook is not installed", "thymus hook install claude-code")
}

func TestTheOverviewIsNotGreenWhileTheNodeHangs(t *testing.T) {
	inBrowser(t)
	m := startMachine(t)
	m.addRule(testkit.RefundOnce)
	m.act(testkit.Refund("A"))
	b := consoleOf(t, m.site, "overview")
	b.sees("#protection", "Your agents are protected")
	testkit.OK(m.node.Process.Signal(syscall.SIGSTOP))
	b.sees("#unheard", "The node does not answer")
	testkit.Equal(t, "the old verdict", b.text("#protection"), "")
	testkit.OK(m.node.Process.Signal(syscall.SIGCONT))
	b.sees("#protection", "Your agents are protected")
}

func TestAnApprovalReachesAHookTheProxyAndAClient(t *testing.T) {
	sharedtest.Programs(t, "python3")
	inBrowser(t)
	m := startMachine(t)
	m.addRule(askToRefund)
	m.addRule(`{name: ask-to-ship, match: {tool: shell}, when: args.command == "ship it", action: ask}`)
	b := consoleOf(t, m.site, "approvals")
	approve := func(shown ...string) {
		b.sees("#questions", shown...)
		b.click("#questions", "Approve")
		b.sees("#main", "No agent is waiting")
	}

	if told := m.hook("ship it"); !strings.Contains(told, "thymus approve") {
		t.Fatal("the hook did not hold the call:", told)
	}
	approve("ship it", m.home)
	testkit.Equal(t, "the hook's objection to the next try", strings.TrimSpace(m.hook("ship it")), "")

	var proxy struct{ URL string }
	announced := m.start(m.command("mcp", "proxy", "--json", "--listen", "127.0.0.1:0", "--url", refundServer(t)))
	testkit.OK(json.Unmarshal([]byte(announced), &proxy))
	client := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil)
	session := testkit.Must(client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: proxy.URL}, nil))
	defer session.Close()
	results := make(chan string, 1)
	go func() {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "refund", Arguments: order{"by-proxy"}})
		text, _ := json.Marshal(result)
		results <- fmt.Sprint(string(text), err)
	}()
	approve("by-proxy")
	if got := <-results; !strings.Contains(got, "refunded by-proxy") {
		t.Error("through the proxy:", got)
	}

	python := exec.CommandContext(t.Context(), "python3", "-B", "-c", pythonAgent, m.API)
	python.Env = append(os.Environ(), "PYTHONPATH=../../../sdk/python/src", "no_proxy=*")
	go func() {
		out, _ := python.CombinedOutput() // a failure is in the output
		results <- string(out)
	}()
	approve("by-client")
	testkit.Equal(t, "through the client", <-results, "refunded by-client\n")
}

const pythonAgent = `
import sys, thymus

@thymus.Client(sys.argv[1], when_down="deny").guard
def refund(id: str) -> str:
    return "refunded " + id

print(refund("by-client"))
`

type order struct {
	ID string `json:"id"`
}

func refundServer(t *testing.T) (url string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	refund := func(_ context.Context, _ *mcp.CallToolRequest, o order) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "refunded " + o.ID}}}, nil, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "refund"}, refund)
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(web.Close)
	return web.URL
}
