package node_test

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

type running struct {
	*node.Node
	t        *testing.T
	dir      string
	operator *control.Client
}

func start(t *testing.T, c node.Config, ruleFiles ...string) *running {
	c.Dir, c.Listen = t.TempDir(), "127.0.0.1:0"
	n := &running{Node: testkit.Must(node.Start(t.Context(), c)), t: t, dir: c.Dir}
	t.Cleanup(func() { testkit.OK(n.Close()) })
	n.operator = testkit.Must(control.Connect(t.Context(), datadir.Dir(c.Dir), control.Fail))
	for _, text := range ruleFiles {
		testkit.Must(control.AddRules.Call(t.Context(), n.operator, rulebook.NewRules{Rules: []rules.Rule{testkit.Rule(text).Rule}}))
	}
	return n
}

func (n *running) request(route, body string, headers ...string) *http.Response {
	method, path, _ := strings.Cut(route, " ")
	req := testkit.Must(http.NewRequestWithContext(n.t.Context(), method, n.API()+path, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	return testkit.Must(http.DefaultClient.Do(req))
}

// expect checks an answer's status, and that its body holds want.
func (n *running) expect(route, body string, status int, want string, headers ...string) {
	n.t.Helper()
	resp := n.request(route, body, headers...)
	defer resp.Body.Close()
	if got := string(testkit.Must(io.ReadAll(resp.Body))); resp.StatusCode != status || !strings.Contains(got, want) {
		n.t.Errorf("%s %.80s\n\tgave %d %.300s\twant %d with %s", route, body, resp.StatusCode, got, status, want)
	}
}

func (n *running) bearer() string {
	return "Bearer " + testkit.Must(datadir.Dir(n.dir).OperatorToken())
}

const gate = "POST /v1/default/gate"

func TestGate(t *testing.T) {
	n := start(t, node.Config{}, testkit.RefundOnce, `{name: big, match: {tool: pay}, when: args.n > 5, action: ask, message: Too much.}`)
	const refund = `{"run":"r","op":"call","tool":"refund","args":{"id":12345678901234567890123}}`
	n.expect("GET /health", "", 200, "ok")
	n.expect(gate, "\ufeff"+refund+"\r\n", 200,
		`{"id":"1","decision":"allow","rule":"","message":"","event":{"args":{"id":12345678901234567890123}`)
	n.expect(gate+"/1/result", `{"error":"timeout"}`, 200, `"status":"error"`)
	n.expect(gate+"/1/result", `{"result":1}`, 409, "already has its result")
	n.expect(gate, refund, 200, `"decision":"deny","rule":"refund-once","message":"Already refunded."`)
	n.expect(gate, strings.Replace(refund, "0123}", "0124}", 1), 200, `"decision":"allow"`)
	n.expect("POST /v1/other/gate", refund, 200, `"decision":"allow"`)
	n.expect(gate, `{"op":"call","tool":"pay","args":{"n":5.5}}`, 200, `"decision":"ask","rule":"big"`)

	for body, want := range map[string]string{
		``: "not JSON", `{"op":`: "not JSON", `[]`: "must be a JSON object", `{}`: `needs an \"op\"`, `{} {}`: "text follows",
		`{"op":"call"}`: `needs a \"tool\"`, `{"op":"call","tool":"x","arguments":{}}`: `go under \"args\"`,
		`{"op":"message","ts":"01/02/2026"}`: "is not a time", strings.Repeat("[", 1<<20): "levels deep", "{\"op\":\"\xff\"}": "not UTF-8",
	} {
		n.expect(gate, body, 400, want)
	}
	n.expect(gate, strings.Repeat(" ", event.MaxSize+1), 413, "limit of 4 MiB")
	n.expect("POST /v1/@node/gate", refund, 400, "namespace")
	n.expect(gate+"/99/result", `{}`, 404, "not found")
	n.expect(gate+"/x/result", `{}`, 404, "not an id")
}

func TestObjects(t *testing.T) {
	n := start(t, node.Config{}, `{name: keep, match: {op: [put, delete], type: task}, when: prev.done, message: It is done.}`)
	const objects = "/v1/default/objects"
	n.expect("POST "+objects, `{"type":"task","id":"a/b","body":{"done":false},"tags":{"k":"v"}}`, 200,
		`"id":"a/b","ns":"default","type":"task","body":{"done":false},"tags":{"k":"v"}`)
	n.expect("DELETE "+objects+"/a%2Fb", "", 204, "")
	n.expect("GET "+objects+"/a%2Fb", "", 404, `{"error":"object not found"}`)
	n.expect("DELETE "+objects+"/a%2Fb", "", 404, `{"error":"object not found"}`)
	n.expect("POST "+objects, `{"type":"task","id":"t","body":{"done":true}}`, 200, `"commit_seq":3`)
	n.expect("POST "+objects, `{"type":"task","id":"t","body":{}}`, 409, `"rule":"keep","message":"It is done."`)
	n.expect("DELETE "+objects+"/t", "", 409, `"rule":"keep"`)
	n.expect("GET "+objects+"/t", "", 200, `"body":{"done":true}`)
	n.expect("POST "+objects, `{"type":"note","body":1}`, 200, `"id":"0`)
}

func TestAccess(t *testing.T) {
	open, guarded := start(t, node.Config{}), start(t, node.Config{AgentToken: "for-agents"})
	const message, operator = `{"op":"message"}`, "POST /operator/v1/rules/list"
	open.expect(operator, "", 401, "missing token")
	open.expect(operator, "", 401, "bad token", "Authorization", guarded.bearer())
	open.expect(operator, "", 200, "[]", "Authorization", open.bearer())
	open.expect(gate, message, 403, "web pages", "Origin", "https://example.com")
	open.expect(gate, message, 403, "loopback", "Host", "rebound.example.com")

	guarded.expect("GET /health", "", 200, "ok")
	guarded.expect(gate, message, 401, "missing token")
	guarded.expect(gate, message, 200, "allow", "Authorization", "Bearer for-agents")
	guarded.expect(operator, "", 401, "bad token", "Authorization", "Bearer for-agents")

	_, err := node.Start(t.Context(), node.Config{Dir: t.TempDir(), Listen: ":0"})
	testkit.WantError(t, err, "beyond loopback", "agent_token")
	for _, entry := range testkit.Must(os.ReadDir(open.dir)) {
		if mode := testkit.Must(os.Stat(filepath.Join(open.dir, entry.Name()))).Mode(); mode&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", entry.Name(), mode)
		}
	}
}

func TestASecondNodeOnADirectoryIsRefused(t *testing.T) {
	first := start(t, node.Config{})
	config := node.Config{Dir: first.dir, Listen: "127.0.0.1:0"}
	_, err := node.Start(t.Context(), config)
	testkit.WantError(t, err, "another node is already running")
	testkit.Equal(t, "the first is still found", testkit.Must(control.Identify.Call(t.Context(),
		testkit.Must(control.Connect(t.Context(), datadir.Dir(first.dir), control.Fail)), control.None{})).API, first.API())

	addrs := first.Addrs()
	testkit.OK(first.Close())
	second := testkit.Must(node.Start(t.Context(), config))
	testkit.Equal(t, "the identity after a restart", second.ID(), first.ID())
	testkit.Equal(t, "the address after a restart", second.Addrs(), addrs)
	testkit.OK(second.Close())
}

func TestAlertStreamResumesAndEndsAtShutdown(t *testing.T) {
	n := start(t, node.Config{})
	const stream = "GET /operator/v1/alerts/stream"
	nextFrame := func(lines *bufio.Scanner) (id, data string) {
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "data: ") {
			id = strings.TrimPrefix(lines.Text(), "id: ")
		}
		return id, lines.Text()
	}
	live := n.request(stream, "", "Authorization", n.bearer())
	defer live.Body.Close()
	sealed := testkit.Must(capsule.Seal(testkit.Capsule(), capsule.NewKey()))
	testkit.Must(control.AddCapsule.Call(t.Context(), n.operator, control.Addition{Envelope: sealed.Bytes}))
	id, first := nextFrame(bufio.NewScanner(live.Body))

	resumed := n.request(stream, "", "Authorization", n.bearer(), "Last-Event-ID", id)
	defer resumed.Body.Close()
	_, second := nextFrame(bufio.NewScanner(resumed.Body))
	if !strings.Contains(first, `"status":"pending"`) || !strings.Contains(second, `"status":"shadow"`) ||
		!strings.Contains(second, sealed.CID) {
		t.Errorf("got %s, then %s", first, second)
	}
	testkit.OK(n.Close())
	_, err := io.ReadAll(resumed.Body)
	testkit.Equal(t, "how the stream ended", err, nil)
}
