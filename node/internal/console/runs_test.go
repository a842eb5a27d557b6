package console_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
)

func TestARunIsShownWithItsPromptProjectAndAgent(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	run := testkit.Run("r1", event.Unknown,
		`op: call, agent: gemini-cli, tool: shell, context: {cwd: /home/al/shop}, result: "Output: cart.go\nProcess Group PGID: 7"`)
	run.Events = append(run.Events, event.Event{Op: event.Message, Role: "user", Text: "Mend the cart." + markup})
	do(s, control.Import, control.Batch{Runs: []event.Run{run}})

	b := openBrowser(t, s)
	b.signIn(s)
	b.click("#side", "Runs")
	b.sees("#runs", "Mend the cart.", "gemini-cli", "shop")
	testkit.Equal(t, "elements made from text", b.eval(`document.querySelectorAll("img.x").length`), 0)
	b.click("#runs", "r1")
	b.sees("#about", "gemini-cli", "/home/al/shop")
	b.sees("#events", `"cart.go"`)
}

func TestRunsAreFilteredAndTheWayBackKeepsThat(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.addRule("{name: no-drop, match: {tool: drop}}")
	s.addRule(askToRefund)
	s.record(testkit.Run("old-failure", event.Failed, "op: call, tool: cancel_order, agent: till"))
	s.record(testkit.HealthyRefunds(60)...)
	s.act("run: denied, op: call, tool: drop, agent: intern")
	s.act("run: approved, agent: till, " + testkit.Refund("A"))
	do(s, control.Approve, control.Reply{Seq: do(s, control.Pending, control.None{})[0].Seq})

	b := consoleOf(t, s, "runs")
	b.click("#filters", "Stopped")
	b.click("#filters", "Show")
	b.rows("#runs", "denied")
	b.visit("runs")
	b.typeInto("[name=tool]", "Cancel"+kb.Enter)
	b.rows("#runs", "old-failure")
	b.visit("runs")
	b.typeInto("[name=agent]", "till"+kb.Enter)
	b.rows("#runs", "approved", "old-failure")
	b.choose("outcome", "failed")
	b.click("#filters", "Show")
	b.rows("#runs", "old-failure")

	b.click("#runs", "old-failure")
	b.click("#head", "Runs")
	b.rows("#runs", "old-failure")
	testkit.Equal(t, "the filters", []string{b.value("[name=agent]"), b.value("[name=outcome]")}, "[till failed]")
}

func TestAMarkCanBeUndone(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.act("run: r, op: call, tool: look")
	b := consoleOf(t, s, "run?run=r")
	b.click("#head", "Mark as failed")
	b.sees("#standing", "failed")
	b.click("#toast", "Undo")
	b.sees("#standing", "unknown")
}

func TestALongResultCanBeReadInFull(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.act("run: r, op: call, tool: logs, call_id: c1")
	s.gate(event.Event{Run: "r", Op: event.Result, CallID: "c1", Returned: true, Result: strings.Repeat("a line\n", 2000) + "the cause"})
	b := consoleOf(t, s, "run?run=r")
	b.click("#events", "a line")
	b.click("#events", "Read the whole result")
	b.sees("#text", "a line\nthe cause")
}
