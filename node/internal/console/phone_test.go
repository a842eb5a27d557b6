package console_test

import (
	"testing"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
)

// checkFit fails if the page on screen is wider than a phone, is cut off at its side, or has a control that is too low for a finger.
// A link within a sentence is exempt.
func (b *browser) checkFit(page string) {
	b.t.Helper()
	const faults = `[...document.querySelectorAll("#app :is(button, .button, select, summary, nav a, .row, .back, " +
			"input:not([type=checkbox], [type=radio]), label:has([type=checkbox], [type=radio]))")]
		.filter(e => e.checkVisibility() && !e.matches(".skip"))
		.filter(e => e.getBoundingClientRect().height < 44 || !e.closest("#side") && e.getBoundingClientRect().right > 375 - 14)
		.map(e => e.outerHTML.slice(0, 120)).join("\n")`
	testkit.Equal(b.t, "controls that are too small or cut off in "+page, b.eval(faults), "")
	testkit.Equal(b.t, "the width of "+page, b.eval("document.documentElement.scrollWidth"), 375)
}

func TestEveryPageCanBeUsedOnAPhone(t *testing.T) {
	inBrowser(t)
	s, held := holding(t, 1, false)
	draft := s.draft()
	do(s, control.AddRules, rulebook.NewRules{Packs: []string{"git"}})
	s.addRule(capRule)
	s.addRule("{name: ask-first, match: {tool: deploy}, action: ask}")
	s.act("run: r, op: put, type: order, id: A7, body: {}")
	s.act("run: r, op: call, tool: deploy")
	do(s, control.Approve, control.Reply{Seq: do(s, control.Pending, control.None{})[0].Seq})
	s.act("run: r, op: call, tool: deploy, args: {to: prod}")
	taken := do(s, control.TakeSnapshot, control.NewSnapshot{})

	b := consoleOf(t, s, "overview")
	b.becomePhone()
	for _, page := range []string{
		"overview", "answers", "outbox", "preview?cid=" + draft, "incidents", "alerts", "runs", "run?run=r", "rules", "editor?name=cap",
		"catalogue", "pack?name=git", "entry?name=git-stash-dropped", "search?q=refund", "objects", "object?id=A7", "chains", "snapshots",
		"snapshot?id=" + taken.ID, "approvals", "inbox", "capsule?cid=" + held,
	} {
		b.visit(page)
		b.checkFit(page)
	}
	const box = "document.querySelector(%q).getBoundingClientRect()"
	b.sees("#by", "stranger")
	testkit.Equal(t, "whether the signer is just above Adopt",
		b.eval("(gap => gap > 0 && gap < 100)("+box+".top - "+box+".bottom)", "#decisions .primary", "#by"), true)
	b.visit("inbox")
	b.sees("#capsules", "stranger")
	b.visit("approvals")
	testkit.Equal(t, "the gap from Deny to Approve", b.eval(box+".left - "+box+".right", ".answer .primary", ".answer .danger"), 24)
}
