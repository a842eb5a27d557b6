package console_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
)

func TestASnapshotIsOfTheNamespaceThatIsTypedAndCanBeOpened(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.act("op: put, type: note, id: n1, body: {}")
	s.gateIn("shop", testkit.Event("op: put, type: order, id: A7, body: {status: paid}"))
	b := consoleOf(t, s, "snapshots")
	b.expectError("status of 404")
	b.fill("[name=ns]", "shpo")
	b.click("#filters", "Take a snapshot")
	b.sees("#filters .problem", `nothing has been written to the namespace "shpo"`)
	b.click("#filters", "Show")
	b.sees("#none", "There is no namespace shpo", "default, shop")

	b.fill("[name=ns]", "shop")
	b.click("#filters", "Take a snapshot")
	b.sees("#toast", "1 object in shop")
	taken := do(s, control.ListSnapshots, control.SnapshotFilter{})
	testkit.Equal(t, "the snapshots", []any{len(taken), taken[0].Namespace}, "[1 shop]")

	s.gateIn("shop", testkit.Event("op: put, type: order, id: A7, body: {status: lost}"))
	b.click("#snapshots", taken[0].ID[:12])
	b.sees("#held", "A7", `"paid"`)
	testkit.Equal(t, "the change since", strings.Fields(b.text("#since .diff")), `[body.status "paid" "lost"]`)

	// An object, too, is looked for in the namespace that is typed.
	b.visit("objects")
	b.fill("[name=ns]", "shop")
	b.typeInto("[name=id]", "A7"+kb.Enter)
	b.sees("#versions", `"lost"`)
}

func TestAChangeFarIntoATextShowsInTheDifference(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	for _, days := range []string{"thirty", "ninety-five"} {
		text := strings.Repeat("Änderung. ", 400) + "Pay within " + days + " days." + strings.Repeat(" Schluß.", 400)
		s.gate(event.Event{Op: event.Put, Type: "terms", ID: "t", Body: map[string]any{"text": text}})
	}
	b := consoleOf(t, s, "object?id=t")
	b.sees("#versions del mark", "thirty")
	b.sees("#versions ins mark", "ninety-five")
	b.sees("#versions article:first-of-type ins", "Pay within ninety-five days.")
	b.sees("#versions article:last-of-type", "See this version whole")
}

func TestAlertsAreListedAndLeadToTheirCause(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.addRule(askToRefund)
	s.act("run: ticket-4, " + testkit.Refund("A7"))
	b := consoleOf(t, s, "overview")
	b.click("#side", "Alerts")
	b.sees("#alerts", "ask-first holds an action", "A7")
	do(s, control.Suspend, control.Suspension{Suspended: true})
	do(s, control.Suspend, control.Suspension{})
	b.sees("#alerts tr:first-child", "in force again")
	b.choose("severity", "warning")
	b.click("#filters", "Show")
	b.lacks("#alerts", "in force again")
	b.choose("kind", "ask")
	b.click("#filters", "Show")
	b.lacks("#alerts", "suspended")
	b.click("#alerts", "ask-first")
	b.sees("h1", "ticket-4")
}
