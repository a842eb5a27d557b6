package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/testkit"
)

// withoutOperatorToken starts a node that needs tokens, and then leaves a folder where the operator's was.
// Reading that fails even for root.
func withoutOperatorToken(t *testing.T) *peer {
	p := &peer{t: t, dir: t.TempDir()}
	p.do("rule", "add", p.write("rule.yaml", []byte(testkit.RefundOnce)))
	p.write(settings.FileName, []byte("agent_token: for-remote-agents"))
	p.start()
	file := filepath.Join(p.dir, "operator.token")
	testkit.OK(os.Remove(file))
	testkit.OK(os.Mkdir(file, 0o700))
	return p
}

func TestAHookNeedsNoOperatorToken(t *testing.T) {
	t.Parallel()
	p := withoutOperatorToken(t)
	hook := func(payload io.Reader) string {
		cmd := p.command("hook", "claude-code", "--fail", "closed", "--timeout", "2m")
		cmd.Stdin = payload
		return string(testkit.Must(cmd.CombinedOutput()))
	}
	testkit.Equal(t, "a prompt", hook(strings.NewReader(`{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"go"}`)), "")
	testkit.Equal(t, "a call", hook(toolPayload("s", "1", "refund", `{"id":"A7"}`)), "")
	testkit.Equal(t, "its repeat is denied", strings.Contains(hook(toolPayload("s", "2", "refund", `{"id":"A7"}`)), `"deny"`), true)
}

func TestTheProxyNeedsNoOperatorToken(t *testing.T) {
	t.Parallel()
	p := withoutOperatorToken(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"refunded"}]}}`)
	}))
	defer server.Close()
	var complaints strings.Builder
	proxy := p.command("mcp", "proxy", "--url", server.URL, "--listen", "127.0.0.1:0", "--timeout", "2m")
	proxy.Stderr = &complaints
	announced := json.NewDecoder(testkit.Must(proxy.StdoutPipe()))
	testkit.OK(proxy.Start())
	var address struct{ URL string }
	testkit.OK(announced.Decode(&address))

	const refund = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"refund","arguments":{"id":"A7"}}}`
	for _, want := range []string{`"refunded"`, "rule refund-once"} {
		resp, err := http.Post(address.URL, "application/json", strings.NewReader(refund))
		testkit.OK(err)
		if got := string(testkit.Must(io.ReadAll(resp.Body))); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
		resp.Body.Close()
	}
	_, _ = proxy.Process.Kill(), proxy.Wait()
	testkit.Equal(t, "an error was logged", strings.Contains(complaints.String(), "ERROR"), false)
}
