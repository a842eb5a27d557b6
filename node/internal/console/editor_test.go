package console_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro/catalogue"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const capRule = "{name: cap, description: Too much is paid., match: {tool: pay}, params: {most: 10, least: 1}, " +
	"when: args.n > params.most || args.n < params.least}"

func (s *site) ruleNames() (names []string) {
	for _, r := range do(s, control.Rules, control.None{}) {
		names = append(names, r.Name)
	}
	return names
}

func (s *site) pay(n int) string {
	return s.act(fmt.Sprintf("op: call, tool: pay, args: {n: %d}", n)).Decision
}

func (b *browser) pressCtrlEnter() {
	b.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
}

func TestARenamedRuleTakesThePlaceOfTheOld(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.addRule(capRule)
	s.addRule("{name: taken, match: {tool: other}}")
	do(s, control.Tune, rulebook.Tuning{RuleRef: rulebook.RuleRef{Name: "cap"}, Values: map[string]any{"most": jsonv.Float(50)}})
	b := consoleOf(t, s, "editor?name=cap")
	b.expectError("status of 409")
	b.expectError("status of 404") // the old name's editor may follow the node once more
	b.edit("#source", "name: cap", "name: taken")
	b.click("#bench", "Save and enforce")
	b.sees("#bench .problem", "already a rule named")
	b.edit("#source", "name: taken", "name: ceiling")
	b.click("#bench", "Save and enforce")
	b.sees("#toast", "The rule cap has left the gate")
	b.sees("#rules", "ceiling tuned", "Too much is paid.")
	testkit.Equal(t, "the rules", s.ruleNames(), "[taken ceiling]")
	testkit.Equal(t, "by its tuning", []string{s.pay(50), s.pay(51)}, "[allow deny]")
}

func TestAnOldEditorKeepsItsDraftAndOverwritesNothing(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.addRule(capRule)
	b := consoleOf(t, s, "editor?name=cap")
	b.expectError("status of 409")
	b.edit("#source", "most: 10", "most: 20")
	b.click("#side", "Runs")
	b.sees("h1", "Runs")
	s.addRule("{name: cap, match: {tool: pay}, when: args.n > 5}")

	b.do(chromedp.Navigate(s.API+"/#/editor?name=cap"), chromedp.Reload())
	b.sees(".unsaved", "not saved")
	b.edit("#source", "most: 20", "most: 30")
	b.click("#bench", "Save and enforce")
	b.sees("#bench .problem", "has changed since you opened it")
	testkit.Equal(t, "by the newer rule", s.pay(6), rules.Deny)

	b.confirm("#bench", "Start over")
	b.edit("#source", "args.n > 5", "args.n > 7")
	b.click("#bench", "Save and enforce")
	b.sees("#rules", "cap")
	testkit.Equal(t, "once it is saved", s.pay(6), rules.Allow)
	b.visit("editor?name=cap")
	testkit.Equal(t, "word of a draft", b.text(".unsaved"), "")
}

func TestTuningAndEditingAParameterBothTakeEffect(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.addRule(capRule)
	b := consoleOf(t, s, "editor?name=cap")
	for _, tuned := range [][2]string{{"most", "777"}, {"least", "5"}} {
		b.fill(`.tuning [action*="param=`+tuned[0]+`"] input`, tuned[1])
		b.do(chromedp.KeyEvent(kb.Enter))
		b.sees("#toast", tuned[0]+" is now "+tuned[1])
	}
	b.sees(".tuning", "most tuned from 10")
	testkit.Equal(t, "as tuned", []string{s.pay(4), s.pay(777)}, "[deny allow]")

	b.edit("#source", "most: 10", "most: 100")
	b.click("#bench", "Save and enforce")
	b.sees("#rules", "cap")
	testkit.Equal(t, "as edited, with the other still tuned", []string{s.pay(4), s.pay(100), s.pay(101)}, "[deny allow deny]")

	// A file leaves the tuning in force, and says so.
	changed := testkit.Rule(capRule).Rule
	changed.Params["least"] = jsonv.Float(2)
	added := do(s, control.AddRules, rulebook.NewRules{Rules: []rules.Rule{changed}, Force: true})
	testkit.Equal(t, "the warning", added[0].Warnings, "[its parameter least stays tuned to 5; to end that: thymus rule tune cap --reset]")
	b.visit("editor?name=cap")
	b.confirm(".tuning", "Reset")
	b.lacks(".tuning", "tuned")
	testkit.Equal(t, "once it is reset", s.pay(4), rules.Allow)
}

func TestARuleIsBacktestedWhereItApplies(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.record(testkit.HealthyRefunds(12)...)
	do(s, control.Import, control.Batch{Namespace: "shop", Runs: testkit.HealthyRefunds(2)})
	rule := testkit.Rule(`{name: not-h7, match: {tool: refund}, when: args.id == "H7"}`).Rule
	added := do(s, control.AddRules, rulebook.NewRules{Rules: []rules.Rule{rule}, Namespaces: []string{"shop"}})
	testkit.Equal(t, "the command's backtest", added[0].Backtest.OK.Runs, 2)

	b := consoleOf(t, s, "editor?name=not-h7")
	b.click("#bench", "Backtest")
	b.sees("#backtests", "0 of 2")
	b.fill("[name=namespaces]", "shop, default")
	testkit.Equal(t, "the figures of what has been changed since", b.text("#backtests"), "")
	b.do(chromedp.Focus(chromedp.CSS("#source")))
	b.pressCtrlEnter()
	b.sees("#backtests", "1 of 14")
	b.click("#bench", "Save and enforce")
	b.sees("#toast", "not-h7 hits 1 of 14 healthy runs")
	b.sees("#rules", "in shop, default")
}

func TestTheEditorNumbersItsLines(t *testing.T) {
	inBrowser(t)
	b := consoleOf(t, startSite(t), "editor")
	b.becomePhone()
	b.fill("#source", "name: a\nmessage: a line that is much too long for a phone, and so wraps more than once\n\naction: deny")
	const lineHeights = `[...document.querySelectorAll(".numbered > div > div")].map(line => Math.round(line.offsetHeight / 20))`
	testkit.Equal(t, "the rows that each number stands for", b.eval(lineHeights), "1,3,1,1")
	const number = `getComputedStyle(document.querySelector(".numbered > div > div"), "::before").content`
	testkit.Equal(t, "the numbers", b.eval(number), "counter(line)")
	testkit.Equal(t, "text beyond the numbers", b.eval(`source.scrollHeight > source.clientHeight`), false)
}

func TestAnEditedProposalIsBacktestedBeforeItIsEnforced(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	s.record(append(testkit.HealthyRefunds(15), testkit.Run("ticket-9", event.OK, testkit.Refund("A7"), testkit.Refund("A7")))...)
	b := consoleOf(t, s, "run?run=ticket-9")
	b.expectError("status of 422")
	b.click("#events li:nth-child(2)", "This call was wrong")
	const first = ".candidates article:first-of-type"
	b.sees(first, "0 of 15")
	testkit.Equal(t, "the outcome, with nothing chosen yet", s.outcome("ticket-9"), event.OK)

	b.fill(first+" textarea", `{name: twice, match: {tool: refund}, when: calls("refund").size() >= 0}`)
	b.lacks(first, "0 of 15")
	b.lacks(first, "Enforce it")
	b.pressCtrlEnter()
	b.sees(first, "15 of 15")
	b.click(first, "Enforce it")
	b.sees(first+" .problem", "15 of the 15 healthy runs")

	b.edit(first+" textarea", ">= 0", "> 0")
	b.click(first, "Backtest")
	b.sees(first, "0 of 15")
	b.eval(`document.addEventListener("submit", e => window.pressed = e.submitter.textContent)`)
	b.do(chromedp.Focus(chromedp.CSS(first + " textarea")))
	b.pressCtrlEnter()
	testkit.Equal(t, "what Ctrl+Enter presses beside Enforce", b.eval("window.pressed"), "Backtest")
	testkit.Equal(t, "the rules so far", s.ruleNames(), "[]")
	b.until("the backtest", func() bool { return b.eval("acting.has(document.querySelector(%q))", first+" form") == "false" })
	b.click(first, "Enforce it")
	b.sees("#toast", "twice is at the gate")
	testkit.Equal(t, "the outcome", s.outcome("ticket-9"), event.Failed)
}

func TestRulesAreSearchedAndSortedByNoise(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	do(s, control.AddRules, rulebook.NewRules{Packs: []string{"git"}})
	s.addRule(capRule)
	s.addRule("{name: loud, match: {tool: pay}, action: watch}")
	s.pay(5)
	s.pay(50)
	b := consoleOf(t, s, "rules")
	b.typeInto("[name=q]", "PAY"+kb.Enter)
	b.rows("#rules", "cap", "loud")
	b.sees("#rules", "Too much is paid.")
	b.choose("order", "noise")
	b.click("#filters", "Show")
	b.rows("#rules", "loud", "cap")

	b.visit("rules?q=stash-dropped&source=" + url.QueryEscape("pack git"))
	entry, _ := catalogue.Find("git-stash-dropped")
	b.sees("#rules", "pack git", entry.Description)
	b.click("#rules", "git-stash-dropped")
	b.click("#head", "Rules")
	b.rows("#rules", "git-stash-dropped")
}

func TestACapsulesRuleIsTuned(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	c := testkit.Capsule()
	c.Failure.Rule = testkit.Rule(`{name: cap, match: {tool: pay}, params: {most: 10}, when: args.n > params.most}`).Rule
	c.Repair, c.Reproduction = []rules.Rule{c.Failure.Rule}, testkit.Events("op: call, tool: pay, args: {n: 11}")
	c.Regressions = [][]event.Event{testkit.Events("op: call, tool: pay, args: {n: 1}")}
	cid := s.receive(c, false)
	do(s, control.Adopt, control.Adoption{CID: cid})
	b := consoleOf(t, s, "rules")
	b.sees("#rules", c.Title)
	b.click("#rules", "cap")
	b.fill(".tuning input", "500")
	b.click(".tuning", "Set")
	b.sees("#toast", "most is now 500", "Retested")
	testkit.Equal(t, "as tuned", []string{s.pay(500), s.pay(501)}, "[allow deny]")
}

func TestTheCatalogueSaysWhatIsAtTheGate(t *testing.T) {
	inBrowser(t)
	s := startSite(t)
	b := consoleOf(t, s, "catalogue")
	const git = `[data-key="git"]`
	b.confirm(git, "Turn on")
	b.click(git, "git")
	b.click("#entries", "git-stash-dropped")
	b.sees("#standing", "It is at the gate.")
	do(s, control.DisableRule, rulebook.Switch{Name: "git-stash-dropped", Disabled: true})
	b.sees("#standing", "It is disabled here, and stops nothing.")
	s.addRule("{name: git-stash-dropped, match: {tool: stash}}")
	b.sees("#standing", "Another version of it is at the gate")
	do(s, control.RemoveRule, rulebook.RuleRef{Name: "git-stash-dropped"})
	b.sees("#standing", "It is not at the gate.")

	b.visit("catalogue")
	b.confirm(git, "Turn off")
	b.confirm(git, "Turn on")
	b.sees("#toast", "leaves out the 1 rule that you have removed")
}
