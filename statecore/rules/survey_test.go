package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

var surveyed = []string{
	`op: message, role: user, text: hello`,
	`op: call, tool: get_order, call_id: a, args: {id: A7}`,
	`op: result, call_id: a, result: {status: paid, items: [{price: 3}]}`,
	`op: call, tool: refund, args: {id: A7, cents: 5, cc: x, lines: [{sku: s}]}, result: done`,
	`op: call, tool: Bash, args: {cmd: ls}, result: done`,
	`op: put, type: task, id: t, body: {status: open, steps: [{done: true}]}, tags: {team: a}`,
}

func TestSurveyNamesWhatNeverOccurred(t *testing.T) {
	const refund = "match: {tool: refund}\nwhen: "
	for _, c := range []struct{ rule, want string }{
		{refund + `args.cents > 1 && args.lines[0].sku == "s"`, ""},
		{refund + `args.centz > 1`, "the field args.centz never occurred in refund; did you mean args.cents?"},
		{refund + `event.args["cnets"] > 1`, "the field args.cnets never occurred in refund; did you mean args.cents?"},
		{refund + `args.amount > 1`, "the field args.amount never occurred in refund"},
		{refund + `args.status == "paid"`, "the field args.status never occurred in refund"},
		{refund + `args.lines.exists(l, l.skus == "s")`,
			"the field args.lines.skus never occurred in refund; did you mean args.lines.sku?"},
		{refund + `args.linez[0].sku == "s"`, "the field args.linez.sku never occurred in refund; did you mean args.lines.sku?"},
		{"match: {tool: refnd}\nwhen: args.cents > 1", "the tool refnd never occurred; did you mean refund?"},
		{"match: {tool: wire}", "the tool wire never occurred"},
		{"match: {tool: shel}", "the tool shel never occurred; did you mean shell?"},
		{"match: {tool: shell}\nwhen: args.command == 'x'", ""},
		{"match: {tool: shell}\nwhen: args.comand == 'x'", "the field args.comand never occurred in shell; did you mean args.command?"},
		{"match: {role: usr}", "the role usr never occurred; did you mean user?"},
		{"match: {op: delete}", ""},

		// One of several names is enough, and a field may be allowed for, unless it looks like a slip.
		{"match: {tool: [refund, mcp_*_refund, wire]}", ""},
		{"match: {tool: [refund, get_ordr]}", "the tool get_ordr never occurred; did you mean get_order?"},
		{refund + `has(args.force) && args.force.now || args.?bcc.orValue("") != "" || has(args.a.b)`, ""},
		{refund + `has(args.centz) && args.centz > 1`, "the field args.centz never occurred in refund; did you mean args.cents?"},

		// Earlier events, by way of lists and named parts.
		{refund + `calls("get_order", "id", args.id).exists(c, c.result.items.sum(i, i.price) > 1)`, ""},
		{refund + `size(calls("get_ordr")) == 0`, "the tool get_ordr never occurred; did you mean get_order?"},
		{refund + `size(calls("get_order", "ID", args.id)) == 0`, "the field args.ID never occurred in get_order; did you mean args.id?"},
		{refund + `history().exists(e, e.tool == "get_ordr")`, "the tool get_ordr never occurred; did you mean get_order?"},
		{
			refund + "order.staus == 'x'\nlet: {order: 'calls(\"get_order\").latest(c, c.status == \"ok\").result'}",
			"the field result.staus never occurred in get_order; did you mean result.status?",
		},
		{refund + `object("task", "t").staus == "x"`, "the field body.staus never occurred in task; did you mean body.status?"},

		// Writes, invariants and patches.
		{"match: {op: delete, type: tsak}", "the type tsak never occurred"},
		{"match: {type: task}\nwhen: prev.staus != body.status", "the field body.staus never occurred in task; did you mean body.status?"},
		{"match: {type: task}\ninvariant: {field: body.steps.0.done, type: boolean}", ""},
		{"match: {type: task}\ninvariant: {field: tags.taem, eq: a}",
			"the field tags.taem never occurred in task; did you mean tags.team?"},
		{refund + "args.cents > 1\npatch: {op: clamp, path: args.cent, max: 1}",
			"the field args.cent never occurred in refund; did you mean args.cents?"},

		// Properties.
		{"forall: {type: task}\nalways: {field: body.steps.0.done, eq: true}", ""},
		{"forall: {type: task}\nalways: {when: 'body.status == \"open\" || body.ownr == 1'}", "the field body.ownr never occurred in task"},
		{"forall: {each: run, by: args.idd}\nalways: {not: {tool: refund}}", "the field args.idd never occurred; did you mean args.id?"},
		{"forall: {each: run}\nalways: {not: {tool: refnd}}", "the tool refnd never occurred; did you mean refund?"},
		{"forall: {each: run}\nalways: {not: {op: result, tool: get_order, field: result.status, eq: lost}}", ""},
	} {
		survey := rules.NewSet(nil, testkit.Rule("name: r\n"+c.rule)).Survey()
		survey.AddRuns(testkit.Run("run", "ok", surveyed...))
		var said []string
		for _, u := range survey.Unseen() {
			said = append(said, u.String())
		}
		testkit.Equal(t, c.rule, strings.Join(said, "\n"), c.want)
	}
}

// A condition that chooses between values again and again has very many paths.
func TestSurveyOfIntricateRulesIsBounded(t *testing.T) {
	var rule strings.Builder
	rule.WriteString("name: r\nmatch: {tool: refund}\nwhen: v30 == 1\nlet:\n  v0: args\n")
	for i := range 30 {
		fmt.Fprintf(&rule, "  v%d: 'args.cents > 1 ? v%d.a : v%[2]d.b'\n", i+1, i)
	}
	survey := rules.NewSet(nil, append(starter.Rules(), testkit.Rule(rule.String()))...).Survey()
	survey.AddRuns(testkit.Run("run", "ok", surveyed...))
	if n := len(survey.Unseen()); n == 0 || n > 1000 {
		t.Errorf("got %d unseen names", n)
	}
}
