package console_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

const askToRefund = "{name: ask-first, match: {tool: refund}, action: ask, message: Refunds need a yes.}"

// countActions has the page note each action that it sends, as it sends it.
func (b *browser) countActions() {
	b.eval(`window.sent = 0, document.onsubmit = () => void window.sent++`)
}

func (b *browser) awaitSettling() {
	const settled = `[...document.querySelectorAll("button")].every(button => !(performance.now() < arrivals.get(button) + settling))`
	b.until("the buttons to settle", func() bool { return b.eval(settled) == "true" })
}

// pressTwice presses a control, and again in the same place once the page has changed. The second press is dated a moment
// after the first was made. It must find a button there, and do nothing.
func (b *browser) pressTwice(press func(point, time.Time), within, label string, gap time.Duration, changed func()) {
	b.t.Helper()
	b.awaitSettling()
	at, first := b.aim(within, label), time.Now()
	b.countActions()
	press(at, first)
	changed()
	testkit.Equal(b.t, "what has come under the pointer", b.eval("document.elementFromPoint(%v, %v).innerText", at.X, at.Y), label)
	b.eval(`window.pressed = false, addEventListener("mouseup", () => setTimeout(() => window.pressed = true), {once: true})`)
	press(at, first.Add(gap))
	b.until("the second press", func() bool { return b.eval("window.pressed") == "true" })
	testkit.Equal(b.t, fmt.Sprint("actions from two presses on ", label, ", ", gap, " apart"), b.eval("window.sent"), 1)
}

func TestADoubleClickAnswersOneQuestion(t *testing.T) {
	inBrowser(t)
	for _, c := range []struct {
		label string
		gap   time.Duration
		touch bool
	}{{"Approve", 80 * time.Millisecond, false}, {"Deny", 400 * time.Millisecond, false}, {"Approve", 400 * time.Millisecond, true}} {
		s := startSite(t)
		s.addRule(askToRefund)
		for _, order := range []string{"A1", "A2", "A3", "A4"} {
			s.act(testkit.Refund(order))
		}
		b := consoleOf(t, s, "approvals")
		press := b.clickAt
		if c.touch {
			b.becomePhone()
			press = b.tapAt
		}
		b.eval(`document.documentElement.style.overflowAnchor = document.body.style.overflowAnchor = "none"`)
		b.pressTwice(press, "#questions", c.label, c.gap, func() { b.lacks("#questions", "A1") })
		testkit.Equal(t, "still waiting", len(do(s, control.Pending, control.None{})), 3)

		// A second later, the next one can be answered. Sooner, the browser may count a third tap of the same gesture.
		press(b.aim("#questions", c.label), time.Now().Add(time.Second))
		b.lacks("#questions", "A2")
	}
}

func TestAnApproversCardStaysUnderThePointer(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.addRule(askToRefund)
	s.act(testkit.Refund("A1"))
	s.act(testkit.Refund("A2"))
	b := openBrowser(t, s)
	b.do(chromedp.Navigate(s.API + "/console/approve"))
	b.typeInto("#token", do(s, control.AddApprover, control.ApproverName{Name: "dana"}).Token+kb.Enter)
	at := b.aim("#questions", "Approve")
	b.clickAt(at, afterALook())
	b.sees("#questions", "Approved.")
	testkit.Equal(t, "the same button, spent", b.eval("document.elementFromPoint(%v, %v).disabled", at.X, at.Y), true)
	testkit.Equal(t, "who answered", do(s, control.Answered, control.None{})[0].By, "approver:dana")
}

func TestAnApprovalCardHasWhatTheDecisionNeeds(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.act("op: put, type: plan, id: p1, body: {seats: 5, owner: dana}")
	s.addRule("{name: plans, match: {op: [put, delete], type: plan}, action: ask, message: Plans are the owner's to change.}")
	s.addRule("{name: many-seats, match: {op: put, type: plan}, when: body.seats > 100, action: ask, message: That is a great many seats.}")
	s.act("run: r, op: message, role: user, text: Add fifty seats.")
	for i := range 5 {
		s.act(fmt.Sprintf("run: r, op: call, tool: look, args: {page: %d}, result: ok", i))
	}
	s.act("run: r, op: put, type: plan, id: p1, body: {seats: 500, owner: dana}, context: {cwd: /srv/billing}")
	s.act("run: other, op: delete, type: plan, id: p1")

	b := consoleOf(t, s, "approvals")
	b.sees(".request", "Add fifty seats.")
	b.sees(".directory", "/srv/billing")
	b.sees(".reasons", "Plans are the owner's to change.", "That is a great many seats.")
	testkit.Equal(t, "the put's difference", strings.Fields(b.text("article:first-of-type .diff")), "[body.seats 5 500]")
	b.sees("article:last-of-type del", `"owner": "dana"`)
}

func TestAnswersAreKeptAndShownAsTheyWereGiven(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.addRule(askToRefund)
	for _, order := range []string{"yes", "no", "open"} {
		s.act("run: r, " + testkit.Refund(order+"-1"))
	}
	b := consoleOf(t, s, "approvals")
	b.click("#questions", "Approve")
	b.lacks("#questions", "yes-1")
	b.fill("#questions input", "Not on a Friday.")
	b.click("#questions", "Deny")
	b.sees("#toast", "Denied")

	b.click("#tabs", "Answered")
	b.sees("#answers tr:first-child", "no-1", "Denied by operator", "Not on a Friday.")
	b.sees("#answers tr:last-child", "yes-1", "Approved by operator")
	b.click("#answers", "no-1")
	b.sees("#e2", "denied", "Not on a Friday.")
	testkit.Equal(t, "the flags", strings.Fields(b.text("#events .tag")), "[approved denied held]")
	b.sees("#standing", "2 stopped")
	testkit.Equal(t, "the answers for the command line", len(do(s, control.Answered, control.None{})), 2)
}

func TestAQuestionThatNobodyAnsweredReadsExpired(t *testing.T) {
	inBrowser(t)
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) { // its clock is in the year 2000
		store := testkit.Must(statecore.Create(dir))
		testkit.OK(store.Update(t.Context(), func(tx *statecore.Tx) error {
			return tx.SetRule(statecore.Installed{Rule: testkit.Rule(askToRefund).Rule})
		}))
		held := testkit.Must(store.Gate(t.Context(), "default", testkit.Event("run: r, "+testkit.Refund("late"))))
		testkit.Equal(t, "the decision", held.Action, rules.Ask)
		testkit.OK(store.Close())
	})
	b := consoleOf(t, startSiteWith(t, node.Config{Dir: dir}), "answers")
	b.sees("#answers", "expired", "Nobody answered in time")
	b.click("#answers", "late")
	b.sees("#events .tag", "expired")
	b.sees("#standing", "1 stopped")
}
