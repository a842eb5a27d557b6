//go:build unix

package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/version"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/webhook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/statecore/event"
)

func TestAlertsWalkThrough(t *testing.T) {
	t.Parallel()
	out := follow(t, "alerts.md")
	for _, want := range []string{"stopped an action (tool refund; latest v2)", `"violation":"v2"`, "whsec_", "answered 404",
		"warning and above", "Removed"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
}

// say runs a command as a person would, and returns all that it prints.
func (p *peer) say(args ...string) string {
	out, _ := exec.Command("thymus", append(args, "--data", p.dir)...).CombinedOutput()
	return string(out)
}

func (p *peer) alerts() (all []alerts.Alert) {
	for line := range strings.Lines(p.say("alerts", "--json")) {
		var a alerts.Alert
		testkit.OK(json.Unmarshal([]byte(line), &a))
		all = append(all, a)
	}
	return all
}

func (p *peer) call(tool string, args any) {
	testkit.Must(postEvent(p.API, map[string]any{"run": "r", "op": "call", "tool": tool, "args": args}))
}

func TestAWebhookThatWasDownGetsEveryAlertAfterAKill(t *testing.T) {
	t.Parallel()
	var (
		mu    sync.Mutex
		key   []byte // without it, the receiver is down
		taken []alerts.Alert
	)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("webhook-id"), r.Header.Get("webhook-timestamp"), body)
		var m struct {
			Data struct{ Alerts []alerts.Alert }
		}
		if r.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) || json.Unmarshal(body, &m) != nil {
			http.Error(w, r.URL.String(), http.StatusServiceUnavailable)
		} else {
			taken = append(taken, m.Data.Alerts...)
		}
	}))
	defer receiver.Close()
	var log bytes.Buffer
	p := &peer{t: t, dir: t.TempDir(), log: &log}
	p.write("config.yaml", []byte("auto_publish: true\n"))
	p.start()
	p.do("rule", "add", "../../sdk/testdata/rules.yaml")
	secret := ask[control.AddedWebhook](p, "webhook", "add", "pager", receiver.URL+"/HIDDEN").Secret
	private := map[string]any{"order": "PAYLOAD-1", "PAYLOAD-2": "PAYLOAD-3"}
	status := func() webhook.Status { return ask[[]webhook.Status](p, "webhook", "list")[0] }

	p.call("refund", private)
	p.call("refund", private)
	testkit.Eventually(t, "a failure", func() bool { return status().Failures > 0 })
	testkit.Equal(t, "doctor tells", strings.Contains(p.say("doctor"), "503 Service Unavailable"), true)
	p.call("deploy", private)
	p.kill()
	p.do("suspend")
	p.start()
	mu.Lock()
	key = testkit.Must(base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_")))
	mu.Unlock()
	var raised []alerts.Alert
	testkit.Eventually(t, "every alert, in order", func() bool {
		raised = p.alerts()
		mu.Lock()
		defer mu.Unlock()
		return fmt.Sprint(taken) == fmt.Sprint(raised) && slices.ContainsFunc(raised, func(a alerts.Alert) bool { return a.Kind == "ask" })
	})

	export, metrics := p.say("audit", "export"), p.scrape()
	p.kill()
	testkit.Equal(
		t,
		"both tell of the webhook",
		strings.Contains(export, "pager") && strings.Contains(log.String(), "a webhook is failing"),
		true,
	)
	for line := range strings.Lines(log.String()) {
		testkit.Equal(t, line, json.Valid([]byte(line)), true)
	}
	told := log.String() + metrics + fmt.Sprint(raised)
	for _, hidden := range []string{"HIDDEN", receiver.Listener.Addr().String(), secret} {
		testkit.Equal(t, hidden+" gets out", strings.Contains(export+told, hidden), false)
	}
	// A person must see what they are asked to approve.
	raised = slices.DeleteFunc(raised, func(a alerts.Alert) bool { return a.Kind == "ask" })
	testkit.Equal(t, "a payload gets out", strings.Contains(log.String()+metrics+fmt.Sprint(raised), "PAYLOAD"), false)
}

func (p *peer) scrape() string {
	return fetch(http.DefaultClient, http.MethodGet, p.API+"/metrics", "", "")
}

func fetch(client *http.Client, method, url, contentType, body string) string {
	req := testkit.Must(http.NewRequest(method, url, strings.NewReader(body)))
	req.Header.Set("Content-Type", contentType)
	resp, err := client.Do(req)
	testkit.OK(err)
	defer resp.Body.Close()
	return string(testkit.Must(io.ReadAll(resp.Body)))
}

func TestMetricsCoverTheCycle(t *testing.T) {
	t.Parallel()
	const refunds = "../../examples/refunds/"
	a, b := &peer{t: t, dir: t.TempDir(), flags: []string{"--grpc", "127.0.0.1:0"}}, startPeer(t)
	a.start(b)
	b.do("trust", "add", string(a.ID))
	b.do("import", refunds+"b-history.jsonl")
	a.do("rule", "add", refunds+"refund-once.yaml")
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	a.do("webhook", "add", "chat", receiver.URL, "--format", "slack", "--kind", "violation")
	for range 2 {
		a.call("refund", map[string]any{"order": "X-4471"})
	}
	a.awaitPeers(1)
	a.do("publish", ask[struct{ CID string }](a, "capsule", "build", "refund-once").CID)
	fetch(http.DefaultClient, http.MethodPost, a.API+"/v1/default/snapshots", "", "")
	h2c := &http.Transport{Protocols: new(http.Protocols)}
	h2c.Protocols.SetUnencryptedHTTP2(true)
	defer h2c.CloseIdleConnections()
	for _, method := range []string{"Get", "Watch"} {
		const emptyMessage = "\x00\x00\x00\x00\x00"
		fetch(
			&http.Client{Transport: h2c},
			http.MethodPost,
			"http://"+a.GRPC+"/agentstate.v1.AgentState/"+method,
			"application/grpc",
			emptyMessage,
		)
	}

	for p, lines := range map[*peer][]string{
		a: {
			`gate_decisions_total{decision="allow"} 1`, `gate_decisions_total{decision="deny"} 1`,
			`gate_duration_seconds_count{via="http"} 2`, `decisions_total{decision="deny",ns="default",rule="refund-once"} 1`,
			`build_info{version="` + version.Number + `"} 1`,
			`violations_total{action="deny",mode="enforced",origin="local"} 1`, `alerts_total{kind="violation",severity="warning"} 1`,
			`capsule_builds_total{result="ok"} 1`, `capsules{status="published"} 1`, `capsules{status="draft"} 0`,
			`documents{origin="published"} 1`,
			`gossip_messages_total{result="sent"} 1`, `peers 1`, `webhook_alerts_total{webhook="chat"} 1`, `ledger_readable 1`,
			`snapshots_total{trigger="manual-override"} 1`, `grpc_duration_seconds_count{method="/agentstate.v1.AgentState/Get"} 1`,
		},
		b: {
			`gate_decisions_total{decision="allow"} 0`, `retests_total{verdict="passed"} 1`, `capsules{status="enforced"} 1`,
			`retest_queue{lane="priority"} 0`, `snapshot_checks_total{result="ok"} 1`, `documents{origin="received"} 1`,
		},
	} {
		for _, line := range lines {
			testkit.Eventually(t, line, func() bool { return strings.Contains(p.scrape(), "\nthymus_"+line+"\n") })
		}
	}

	name, served := regexp.MustCompile(`\bthymus_\w+`), a.scrape()
	page := string(testkit.Must(os.ReadFile("../../docs/metrics.md")))
	alerting := string(testkit.Must(os.ReadFile("../../examples/prometheus/rules.yaml")))
	for _, named := range name.FindAllString(page+alerting, -1) {
		testkit.Equal(t, named+" is served", strings.Contains(served, "# TYPE "+strings.TrimSuffix(named, "_bucket")+" "), true)
	}
	for _, selector := range regexp.MustCompile(`(thymus_\w+)\{(\w+="[^"]*")\}`).FindAllStringSubmatch(alerting, -1) {
		testkit.Equal(t, selector[0]+" is served", regexp.MustCompile(selector[1]+`\{.*`+selector[2]).MatchString(served), true)
	}
	for _, declared := range regexp.MustCompile(`# TYPE (thymus_\w+)`).FindAllStringSubmatch(served, -1) {
		testkit.Equal(t, declared[1]+" is described", slices.Contains(name.FindAllString(page, -1), declared[1]), true)
	}
}

func TestMetricsAreBoundedAndPassPromtool(t *testing.T) {
	t.Parallel()
	sharedtest.Programs(t, "promtool")
	p := startPeer(t)
	for i := range 60 {
		fetch(http.DefaultClient, http.MethodPost, fmt.Sprint(p.API, "/v1/n%22", i, "/gate"), "", `{"op":"call","tool":"t"}`)
	}
	served := p.scrape()
	testkit.Equal(t, "series", strings.Count(served, "\nthymus_decisions_total{"), 51)
	testkit.Equal(t, "the rest", strings.Contains(served, `thymus_decisions_total{decision="allow",ns="@other",rule=""} 10`), true)

	check := exec.Command("promtool", "check", "metrics")
	check.Stdin = strings.NewReader(served)
	findings, _ := check.CombinedOutput()
	// AgentState's dashboards need this name.
	testkit.Equal(t, "findings", strings.TrimSpace(string(findings)),
		`storage_bytes_total non-counter metrics should not have "_total" suffix`)
	testkit.OK(exec.Command("promtool", "check", "rules", "../../examples/prometheus/rules.yaml").Run())
}

func TestStrangersTextStaysTextInATerminal(t *testing.T) {
	t.Parallel()
	const hostile = "MARK\x1b]0;x\x07\x1b[2J\u009b\u202e\u2066\r\b"
	c, quoted := testkit.Capsule(), string(testkit.Must(json.Marshal(hostile)))
	rule := &c.Failure.Rule
	rule.Message, rule.When = hostile, rule.When+" && args.id != '\u202eMARK'"
	c.Title, c.Repair[0] = hostile, *rule
	for _, events := range [][]event.Event{c.Reproduction, c.Regressions[0]} {
		events[0].Args, events[0].Result = map[string]any{"id": "a", hostile: []any{hostile}}, hostile
	}
	sealed := testkit.Must(capsule.Seal(c, capsule.NewKey()))
	p := startPeer(t)
	file := p.write("a.capsule", sealed.Bytes)
	trace := p.write("trace.jsonl", []byte(strings.ReplaceAll(`{"run":H,"op":"call","tool":H,"args":{H:H},"error":H}
		{"run":H,"op":"call","tool":"refund","args":{"id":H},"result":H}
		{"run":H,"op":"call","tool":"refund","args":{"id":H},"result":H}`, "H", quoted)))
	p.do("rule", "add", p.write("rules.yaml", []byte("[{name: held, match: {tool: 'MARK*'}, action: ask, message: m}]")))
	p.do("import", trace)
	p.do("capsule", "add", file)
	p.retested(sealed.CID)
	testkit.Must(postEvent(p.API, map[string]any{"run": hostile, "op": "call", "tool": hostile, "args": map[string]any{hostile: hostile}}))
	testkit.Eventually(t, "an alert", func() bool { return strings.Contains(p.say("alerts"), "pending (tool MARK") })
	for _, args := range [][]string{
		{"alerts"}, {"pending"}, {"runs"}, {"check", trace}, {"capsule", "list"}, {"capsule", "show", file},
		{"retest", sealed.CID}, {"review"}, {"search", "MARK"}, {"adopt", sealed.CID}, {"rule", "list"}, {"violations"},
		{"capsule", "status", sealed.CID}, {"reject", sealed.CID}, {"capsule", "show", "MARK\u202e"},
	} {
		shown := p.say(args...) + p.say(append(args, "--json")...)
		if strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || !strings.Contains(shown, "MARK") {
			t.Errorf("thymus %q printed %q", args, shown)
		}
	}
}
