package console_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// holding starts a node on which a capsule against a second refund is held, as it hits the healthy runs parts-0, parts-1 and so on.
func holding(t *testing.T, hits int, trusted bool) (_ *site, cid string) {
	s, runs := startSite(t), testkit.HealthyRefunds(12)
	for i := range hits {
		runs = append(runs, testkit.Run(fmt.Sprint("parts-", i), event.OK, testkit.Refund("P"), testkit.Refund("P")))
	}
	s.record(runs...)
	return s, s.receive(testkit.Capsule(), trusted)
}

// receive hands in a capsule from a new publisher, and waits for its retest.
func (s *site) receive(c capsule.Capsule, trusted bool) (cid string) {
	key := capsule.NewKey()
	if trusted {
		do(s, control.Trust, control.Signer{ID: key.ID()})
	}
	cid = do(s, control.AddCapsule, control.Addition{Envelope: testkit.Must(capsule.Seal(c, key)).Bytes}).CID
	do(s, control.Retest, control.Ref{CID: cid})
	return cid
}

func (s *site) status(cid string) registry.Status {
	return do(s, control.ShowCapsule, control.Ref{CID: cid}).Status
}

func (s *site) outcome(run string) event.Outcome {
	return do(s, control.ShowRun, incident.Ref{Run: run}).Outcome
}

func (s *site) draft() (cid string) {
	s.addRule(testkit.RefundOnce)
	s.refundTwice("ticket-1", "ORD-58213")
	return do(s, control.Build, incident.DraftRequest{Violation: "refund-once", Title: "Paid back twice"}).CID
}

func TestADoubleClickDecidesOneHit(t *testing.T) {
	inBrowser(t)
	s, cid := holding(t, 4, false)
	b := consoleOf(t, s, "capsule?cid="+cid)
	b.eval(`document.documentElement.style.overflowAnchor = document.body.style.overflowAnchor = "none"`)
	b.pressTwice(b.clickAt, "#hits", "Mark run as failed", 200*time.Millisecond, func() { b.sees("#hits .figures", "3 of 15") })
	testkit.Equal(t, "the outcomes", []any{s.outcome("parts-0"), s.outcome("parts-1")}, "[failed ok]")

	at, first := b.aim("#hits", "Waive"), afterALook()
	b.countActions()
	b.clickAt(at, first)
	b.sees("#hits", "Withdraw the waiver")
	b.do(chromedp.MouseClickXY(at.X, at.Y, chromedp.ClickCount(2)))
	testkit.Equal(t, "what is under the pointer", b.eval("document.elementFromPoint(%v, %v).innerText", at.X, at.Y), "Withdraw the waiver")
	testkit.Equal(t, "actions from a double click on Waive", b.eval("window.sent"), 1)
}

func TestTheFocusStaysAtAWaivedHit(t *testing.T) {
	inBrowser(t)
	s, cid := holding(t, 3, false)
	b := consoleOf(t, s, "capsule?cid="+cid)
	b.do(chromedp.Focus(chromedp.CSS("#hits article:nth-of-type(2) [value=waive]")), chromedp.KeyEvent(kb.Enter))
	b.sees("#hits article:nth-of-type(2)", "parts-1", "Withdraw the waiver")
	b.do(chromedp.KeyEvent(kb.Tab))
	testkit.Equal(t, "where Tab leads", b.eval("document.activeElement.innerText"), "parts-1")
}

func TestRejectingAHeldCapsuleLeavesItsEnforcedTwin(t *testing.T) {
	inBrowser(t)
	s, adopted := holding(t, 1, true)
	do(s, control.Adopt, control.Adoption{CID: adopted})
	twin := s.receive(testkit.Capsule(), true)
	b := consoleOf(t, s, "capsule?cid="+twin)
	b.sees("#head", "held", "stays so if you reject this one")
	b.click("#decisions", "Reject")
	b.sees("#toast", "The same rule stays enforced")
	testkit.Equal(t, "the statuses", []any{s.status(adopted), s.status(twin)}, "[enforced rejected]")
	testkit.Equal(t, "the decision", s.refundTwice("r", "B-1").Decision, rules.Deny)
}

func TestHeldCapsulesFollowARunThatIsMarkedElsewhere(t *testing.T) {
	inBrowser(t)
	s, cid := holding(t, 2, true)
	b := consoleOf(t, s, "capsule?cid="+cid)
	do(s, control.Mark, control.Marking{Ref: incident.Ref{Run: "parts-0"}, Outcome: event.Failed})
	b.sees("#hits .figures", "1 of 1\n", "1 of 13")
	b.sees("#hits article:last-of-type", "parts-0 failed")
	testkit.Equal(t, "its buttons", b.text("#hits article:last-of-type button"), "")

	b.click("#hits", "Mark run as failed")
	b.sees("#standing", "enforced")
	b.click("#toast", "Undo")
	b.sees("#standing", "held")
	testkit.Equal(t, "the outcome once that is undone", s.outcome("parts-1"), event.OK)

	// An agent's own word on its run queues no retest.
	s.refundTwice("live", "L-1")
	b.click("#decisions", "Retest")
	b.sees("#hits", "live unknown")
	s.act("run: live, op: end, outcome: failed")
	b.sees("#hits", "live failed", "Runs have been marked since")
}

func TestNothingIsSaidToBeAtTheGateWhileSuspended(t *testing.T) {
	inBrowser(t)
	s, cid := holding(t, 1, false)
	do(s, control.Suspend, control.Suspension{Suspended: true})
	b := consoleOf(t, s, "capsule?cid="+cid)
	b.click("#decisions", "Adopt")
	b.sees("#toast", "stops nothing while adopted rules are suspended")
	b.visit("inbox?status=enforced")
	b.sees("#suspended", "no capsule stops anything")
	b.visit("overview")
	b.sees("#protection", "No rule can stop anything")
}

func TestADraftThatIsDiscardedInAnotherTabStaysHere(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	cid := s.draft()
	b := consoleOf(t, s, "preview?cid="+cid)
	b.expectError("status of 409")
	b.click("#publish", "public")
	b.click("#publish", "Publish")
	other := b.secondTab()
	other.confirm("#decisions", "Discard")
	other.sees("#toast", "Discarded")
	b.sees("#standing", "rejected")
	b.click("#confirm", "Publish")
	b.sees("#toast", "nothing was done")

	_, err := control.Publish.Call(t.Context(), s.client, control.Ref{CID: cid})
	testkit.WantError(t, err, "has been discarded")
	testkit.Equal(t, "whether it has left", do(s, control.Standing, control.Ref{CID: cid}).Offered, false)
	b.visit("outbox?status=discarded")
	b.rows("#capsules", "Paid back twice")

	// Its file is another matter, as that is handed in anew. It can then be revoked.
	do(s, control.Publish, control.Ref{Envelope: do(s, control.ShowCapsule, control.Ref{CID: cid}).Envelope})
	b.visit("preview?cid=" + cid)
	b.sees("#head", "published", "Revoke")
}

func TestYourOwnCapsuleStaysInTheOutboxOnceAdoptedAndRevoked(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	cid := s.draft()
	do(s, control.Publish, control.Ref{CID: cid})
	do(s, control.Adopt, control.Adoption{CID: cid})
	b := consoleOf(t, s, "outbox?status=published")
	b.click("#capsules", "Paid back twice")
	b.sees("#standing", "enforced")
	b.confirm("#decisions", "Revoke")
	b.sees("#toast", "No peer is connected, so none has heard yet")
	b.sees("#standing", "revoked", "It was offered to public")

	b.visit("outbox?status=published")
	b.sees("#none", "No capsule of yours is published now")
	b.click("#tabs", "Retracted")
	b.rows("#capsules", "Paid back twice")
	b.fill("#violations input", "Paid back twice")
	b.click("#violations", "Draft a capsule")
	b.sees("#toast", "There already is this very capsule, and it is revoked")
	b.visit("inbox?status=revoked")
	b.sees("#none", "No capsule is revoked")
}

func TestADraftIsDownloadedSignedOffAndPublished(t *testing.T) {
	inBrowser(t)
	reviewer := capsule.NewKey()
	var config node.Config
	config.SignOff = []capsule.ID{reviewer.ID()}
	s := startSiteWith(t, config)
	cid, folder := s.draft(), t.TempDir()
	b := consoleOf(t, s, "preview?cid="+cid)
	testkit.Must(chromedp.CallBrowser(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder,
	}))
	b.click("#decisions", "Download")
	var downloaded *capsule.Sealed
	b.until("the file", func() bool {
		data, _ := os.ReadFile(filepath.Join(folder, cid[:16]+".capsule"))
		downloaded, _ = capsule.Open(data)
		return downloaded != nil
	})

	b.expectError("status of 4")
	b.click("#publish", "public")
	publish := func(envelope []byte) {
		file := filepath.Join(t.TempDir(), "signed.capsule")
		testkit.OK(os.WriteFile(file, envelope, 0o600))
		b.do(chromedp.SetUploadFiles(chromedp.CSS("[name=signed]"), []string{file}))
		b.confirm("#publish", "Publish")
	}
	publish([]byte("not a capsule"))
	b.sees("#publish .problem", "no signed capsule")
	publish(testkit.Variant(1, reviewer).Bytes)
	b.sees("#publish .problem", "another capsule")
	publish(downloaded.Bytes)
	b.sees("#publish .problem", "second signature")
	publish(testkit.Must(capsule.Cosign(downloaded, reviewer)).Envelope())
	b.sees("#standing", "published")
}

func TestSearchFindsByCaseByPartAndByCID(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	c := testkit.Capsule()
	c.Title = "Paid back twice"
	cid := s.receive(c, false)
	b := consoleOf(t, s, "search")
	for _, query := range [][2]string{{"q", "Refund"}, {"tool", "Refund"}, {"tool", "fund"}, {"q", "efun"}, {"q", cid}, {"q", cid[:16]}} {
		b.visit("search")
		b.typeInto("[name="+query[0]+"]", query[1]+kb.Enter)
		b.sees("#hits", "Paid back twice")
	}
	b.visit("search?tool=refunds-and-more")
	b.sees("#none", "Nothing matches")
}
