package console_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/feed"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (s *site) refundTwice(run, order string) answer {
	call := testkit.Event(fmt.Sprintf("run: %s, op: call, tool: refund, args: {id: %s, email: dana@example.com}", run, order))
	s.gate(call)
	return s.gate(call)
}

func TestAViolationIsPublishedThenReviewedAndAdoptedElsewhere(t *testing.T) {
	inBrowser(t)
	first := startSite(t)
	second := startSite(t, first)
	secret := invite.NewSecret()
	for _, s := range []*site{first, second} {
		testkit.OK(datadir.Secrets{Files: disk.Folder(s.dir)}.KeepNetworkSecret(secret))
		do(s, control.Join, control.JoinRequest{Network: registry.Network{Name: "shops", ID: secret.ID()}})
	}
	first.addRule(testkit.RefundOnce)
	twice := testkit.Run("paid-in-parts", event.OK, testkit.Refund("P"), testkit.Refund("P"))
	do(second, control.Import, control.Batch{Runs: append(testkit.HealthyRefunds(12), twice)})

	b := openBrowser(t, first, second)
	b.signIn(second)
	b.signIn(first)
	b.sees("#peers", "1 of 1 connected")
	testkit.Equal(t, "the decision", first.refundTwice("ticket-1", "ORD-58213").Decision, rules.Deny)
	b.sees("#stops", "1 denied")
	b.sees("#protection", "Your agents are protected")

	b.click("#side", "Outbox")
	b.typeInto("#violations input", "Paid back twice")
	b.click("#violations", "Draft a capsule")
	b.sees("#private", "ORD-58213", "dana@example.com")
	b.sees("#public mark", "refund", `"id"`)
	b.click("#public", "The exact payload")
	draft := do(first, control.Capsules, control.None{})[0]
	sealed := testkit.Must(capsule.Open(do(first, control.ShowCapsule, control.Ref{CID: draft.CID}).Envelope))
	b.sees("#payload", string(sealed.Payload))
	if shown := b.text("#public"); strings.Contains(shown, "58213") || strings.Contains(shown, "dana") || draft.Status != registry.Draft {
		t.Fatalf("the capsule is %s, and shows:\n%s", draft.Status, shown)
	}
	b.click("#decision", "shops")
	b.confirm("#decision", "Publish")
	b.sees("#standing", "published", "Offered to shops.")

	// The second node's session has outlasted the first's cookie.
	b.do(chromedp.Navigate(second.API + "/#/inbox?status=held"))
	b.click("#capsules", "Paid back twice")
	b.sees("#reproduction", "refund", "fails")
	b.sees("#repair", `calls("refund")`)
	b.sees("#stages", "needs-review", "verify", "reproduce", "repair", "regressions", "tolerance", "local-tests")
	b.sees("#signers", string(first.ID), "stranger")
	b.sees("#hits", "paid-in-parts", "counts against it")
	b.click("#hits", "Waive")
	b.sees("#standing", "shadow")
	testkit.Equal(t, "the decision in shadow", second.refundTwice("chat-1", "B-1").Decision, rules.Allow)
	b.click("#decisions", "Adopt")
	b.sees("#standing", "enforced")
	testkit.Equal(t, "the decision once adopted", second.refundTwice("chat-2", "B-2").Decision, rules.Deny)

	b.confirm("#decisions", "Reject")
	b.sees("#standing", "rejected")
	testkit.Equal(t, "the decision once rejected", second.refundTwice("chat-3", "B-3").Decision, rules.Allow)
}

func TestAnAskIsAnsweredWhileOthersArrive(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.addRule("{name: ask-first, match: {tool: deploy}, action: ask, message: Deploys need a yes.}")
	deploy := func(to string) string {
		return s.gate(testkit.Event("op: call, tool: deploy, args: {to: " + to + "}")).ID
	}
	b := openBrowser(t, s)
	b.signIn(s)
	b.do(chromedp.KeyEvent("ga"))
	b.sees("#main", "No agent is waiting")

	lab, prod := deploy("lab"), deploy("prod")
	b.sees("#questions", `"lab"`, `"prod"`, "Deploys need a yes.")
	b.typeInto("article:nth-of-type(2) input", "Not on"+kb.Enter)
	// One question goes from above the note that is being typed, and another comes below it.
	do(s, control.Approve, control.Reply{Seq: 1})
	staging := deploy("staging")
	b.sees("#questions", `"staging"`)
	testkit.Equal(t, "answered elsewhere", s.poll(lab).Decision, rules.Allow)
	b.do(chromedp.KeyEvent(" a Friday." + kb.Tab + kb.Enter))
	b.sees("#toast", "Denied")
	testkit.Equal(t, "the denial", s.poll(prod).Message, "A person declined this. Not on a Friday.")

	testkit.Equal(t, "before the approval", s.poll(staging).Decision, rules.Ask)
	b.click("#questions", "Approve")
	b.sees("#main", "No agent is waiting")
	testkit.Equal(t, "after it", s.poll(staging).Decision, rules.Allow)
}

// markup tries each way out of text, and ends with a direction override and an escape character.
const markup = `"'></code></textarea><img class=x src=//x.test onerror=throw(1)><script>throw 1</script>` + "\u202e\x1b"

func TestMarkupInEveryFieldStaysText(t *testing.T) {
	inBrowser(t)
	in := func(field string) string { return field + markup }
	name := `"'><img class=x src=x>{{.}}` // a name must be printable
	rule := rules.Rule{
		Name: name, Match: rules.Match{Tool: rules.Globs{in("tool")}}, Params: map[string]any{"p": in("param")},
		Let: map[string]string{"note": fmt.Sprintf("%q", in("let"))}, When: fmt.Sprintf("args.bad && note != %q", in("when")),
		Action: rules.Ask, Message: in("message"),
	}
	scenario := func(bad bool) []event.Event {
		return []event.Event{
			{
				Op: event.Message, Role: in("role"), Text: in("text"), Agent: in("agent"),
				Context: event.Context{Cwd: in("cwd"), Home: in("home")},
			},
			{
				Op: event.Put, Type: in("type"), ID: in("id"), Body: map[string]any{in("key"): in("body")},
				Tags: map[string]string{in("tag"): in("value")},
			},
			{Op: event.Call, Tool: in("other"), Error: in("error")},
			{
				Op: event.Call, Tool: in("tool"), Agent: in("agent"), CallID: in("call"),
				Args: map[string]any{"bad": bad, "a": in("args")}, Result: in("result"),
			},
		}
	}
	sealed := testkit.Must(capsule.Seal(capsule.Capsule{
		Title: in("title"), Failure: capsule.Failure{Rule: rule}, Repair: []rules.Rule{rule},
		Reproduction: scenario(true), Regressions: [][]event.Event{scenario(false)},
	}, capsule.NewKey()))

	s := startSite(t)
	do(s, control.Trust, control.Signer{ID: sealed.Capsule.Publisher, Name: in("signer")})
	do(s, control.AddRules, rulebook.NewRules{Rules: []rules.Rule{rule}})
	do(s, control.Import, control.Batch{Runs: []event.Run{{Name: in("recorded"), Events: scenario(true)}}})
	for _, e := range scenario(true) {
		e.Run, e.Result, e.Error = in("run"), nil, ""
		s.gate(e)
	}
	do(s, control.AddCapsule, control.Addition{Envelope: sealed.Bytes})

	b := openBrowser(t, s)
	b.signIn(s)
	everyField := strings.Fields("title message let when param role text agent cwd home type id key body tag value " +
		"other error tool call args result")
	for page, fields := range map[string][]string{
		"capsule?cid=" + sealed.CID: append(everyField, "signer", "recorded"), "preview?cid=" + sealed.CID: everyField,
		"overview": {"agent", "run"}, "inbox": {"title", "signer"}, "outbox": {"run"}, "approvals": {"agent", "args", "message"},
		"runs": {"run"}, "run?run=" + url.QueryEscape(in("run")): {"text", "body"}, "event?seq=1": {"cwd"},
		"rules": {"message"}, "search?q=title": {"title"}, "objects": {"id"}, "object?id=" + url.QueryEscape(in("id")): {"key", "tag"},
		"editor?name=" + url.QueryEscape(name): nil, "alerts": {"title"},
	} {
		b.visit(page)
		b.eval(`document.querySelectorAll("details").forEach(d => d.open = true)`)
		for _, field := range fields {
			// JSON and YAML escape the quotes.
			asText := regexp.MustCompile(field + `[\\"']+></code></textarea><img`)
			b.until(field+" in "+page, func() bool { return asText.MatchString(b.text("#main")) })
		}
		shown := b.eval("document.body.textContent + document.title")
		if strings.ContainsAny(shown, "\u202e\x1b") || !strings.Contains(shown, "<img class=x") {
			t.Errorf("%s shows %q", page, shown)
		}
		testkit.Equal(t, "elements from the text in "+page, b.eval(`document.querySelectorAll(".x, body script").length`), 0)
		b.do(chromedp.EmulateViewport(375, 700))
		testkit.Equal(t, "whether "+page+" fits a phone", b.eval("document.documentElement.scrollWidth <= innerWidth"), true)
		b.do(chromedp.EmulateViewport(1280, 900))
	}
	b.visit("capsule?cid=" + sealed.CID)
	b.sees("h1", `</script>\u202e\x1b`)

	// What the editor shows of the rule saves as the same rule.
	b.visit("editor?name=" + url.QueryEscape(name))
	b.click("#bench", "Save and enforce")
	b.sees("#toast", "Saved")
	testkit.Equal(t, "the rule", do(s, control.Rules, control.None{})[0].Rule, rule)
}

func TestAWrongCallLeadsToARule(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	wrong := testkit.Run("ticket-9", event.Unknown, testkit.Refund("A7"), testkit.Refund("A7"))
	do(s, control.Import, control.Batch{Runs: append(testkit.HealthyRefunds(12), wrong)})
	b := openBrowser(t, s)
	b.signIn(s)
	b.sees("#protection", "No rule can stop anything")
	b.click("#side", "Runs")
	b.sees("#runs", "ticket-9")
	b.do(chromedp.KeyEvent("j" + kb.Enter))
	b.click("#events li:nth-child(2)", "This call was wrong")
	b.sees(".candidates .figures", "1 of 1", "0 of 12")
	b.click(".candidates", "Enforce it")
	b.sees("#private", "ticket-9", "fails")
	testkit.Equal(t, "the decision", s.refundTwice("ticket-10", "A8").Decision, rules.Deny)

	b.expectError("status of 400")
	b.visit("editor")
	b.eval(`document.getElementById("source").select()`)
	b.do(chromedp.KeyEvent(`{name: mine, match: {tool: refund}, action: watch, when: args.id == "H3"`))
	b.click("#bench", "Backtest")
	b.sees("#bench .problem", "rule:")
	b.edit("#source", `"H3"`, `"H3"}`)
	b.click("#bench", "Backtest")
	b.sees("#backtests", "1 of 12")
	testkit.Equal(t, "rules after a backtest", len(do(s, control.Rules, control.None{})), 1)
	b.click("#bench", "Save and enforce")
	b.sees("#rules", "mine")
}

func TestSigningInAndOut(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	b := openBrowser(t, s)
	b.expectError("status of 401")
	link := do(s, control.ConsoleLink, control.None{}).URL
	b.do(chromedp.Navigate(link))
	b.sees("h1", "Overview")
	testkit.Equal(t, "what a script sees", b.eval("location.href + document.cookie"), s.API+"/")
	b.click("#side", "Sign out")
	b.sees("h1", "Sign in")

	b.eval("location = %q", link)
	b.sees("#sign-in", "has been used")
	b.typeInto("#token", "a guess"+kb.Enter)
	b.sees("#sign-in", "not this node's operator token")
	b.eval(`document.getElementById("token").value = ""`)
	b.typeInto("#token", testkit.Must(s.dir.OperatorToken())+kb.Enter)
	b.sees("h1", "Overview")

	b.expectError("net::ERR_")
	testkit.OK(s.stop())
	b.sees("#offline", "does not answer")
}

func TestSubscribingToAFeed(t *testing.T) {
	inBrowser(t)
	publisher, s := startSite(t), startSite(t)
	key := testkit.Must(publisher.dir.PublisherKey())
	do(publisher, control.Publish, control.Ref{Envelope: testkit.Variant(1, key).Bytes})
	folder := t.TempDir()
	testkit.Must(feed.Write(t.Context(), folder, do(publisher, control.PublishFeed, feed.Publication{}).Edition))

	b := openBrowser(t, s)
	b.signIn(s)
	b.visit("feeds")
	b.typeInto("[name=address]", folder)
	b.typeInto("[name=signed_by]", string(key.ID()))
	b.click("#subscribe", "Trust this key")
	b.becomePhone()
	b.click("#subscribe", "Subscribe")
	b.sees("#toast", "Subscribed")
	b.sees("#feeds", "1 shadow", key.ID().Short()+", which is trusted")
	testkit.Equal(t, "whether the next feed would be trusted unasked", b.eval(`document.querySelector("[name=trust]").checked`), false)
	b.checkFit("feeds")
	b.click("#main", "Update now")
	b.sees("#toast", "1 of 1 feed up to date")
	b.confirm("#feeds", "Remove")
	b.sees("#none", "follows no feed")
}

func TestAnApproverAnswersAtTheLinkInAnAlert(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.addRule("{name: ask-first, match: {tool: pay}, action: ask, message: Check it.}")
	s.gate(testkit.Event(`run: r, op: message, role: user, text: "<b>Pay</b> \u202eDana."`))
	held := s.gate(testkit.Event("run: r, op: call, tool: pay, args: {cents: 9007199254740993}"))
	var asks []alerts.Alert
	testkit.Eventually(t, "an alert", func() bool {
		asks = do(s, control.Alerts, alerts.Subscription{Kinds: []string{"ask"}})
		return len(asks) > 0
	})

	b := openBrowser(t, s)
	b.do(chromedp.Navigate(asks[0].Link))
	b.typeInto("#token", do(s, control.AddApprover, control.ApproverName{Name: "dana"}).Token+kb.Enter)
	b.sees("#questions", `<b>Pay</b> \u{202e}Dana.`, `"cents": 9007199254740993`, "Check it.")
	b.click("#questions", "Approve")
	b.sees("#questions", "Approved.")
	testkit.Equal(t, "the decision", s.poll(held.ID).Decision, rules.Allow)
}

func TestSigningInOverTLS(t *testing.T) {
	inBrowser(t)
	save := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "tls.pem")
		testkit.OK(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	pair := localCertificate()
	key := save("PRIVATE KEY", testkit.Must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey)))
	s := startSiteWith(t, node.Config{TLS: node.TLS{Cert: save("CERTIFICATE", pair.Certificate[0]), Key: key}})
	b := openBrowser(t, s)
	b.do(chromedp.Navigate(s.API + "/#/rules"))
	b.typeInto("#token", testkit.Must(s.dir.OperatorToken())+kb.Enter)
	b.sees("#main", "No rules yet")
	testkit.Equal(t, "the scheme", b.eval("location.protocol"), "https:")
	cookies := testkit.Must(chromedp.Call(b.ctx, network.GetCookies, network.GetCookiesParams{URLs: []string{s.API + "/console/"}})).Cookies
	own := cookies[slices.IndexFunc(cookies, func(c *network.Cookie) bool { return c.Name == "thymus-"+b.eval("location.port") })]
	testkit.Equal(t, "the cookie is Secure and HttpOnly", own.Secure && own.HTTPOnly, true)
	b.expectError("status of 404") // the editor may follow the node once more
	s.addRule(testkit.RefundOnce)
	b.click("#rules", "refund-once")
	b.confirm("#head", "Remove")
	b.sees("#main", "No rules yet")
}
