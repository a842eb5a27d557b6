package rules_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Judging looks a join up in an index, and explaining reads every call.
func TestIndexedJoinsAnswerAsAScanDoes(t *testing.T) {
	var programs []*rules.Program
	for _, when := range []string{
		`calls("a").exists(c, c.args.id == args.id)`,
		`!calls(["a", "b"]).exists(c, c.args.n > 1 && args.id == c.args.id)`,
		`!calls("a").exists(c, c.args.id == args.id || c.args.n == 2)`,
		`calls("*").filter(c, c.args.id == args.n).size() == 1`,
		`calls("a").count(c, c.args.id == c.args.n) == 0`,
		`calls("a").exists_one(c, c.args.id == args.id)`,
		`calls("a").all(c, c.args.id == args.id)`,
		`calls("a").exists(c, calls("b").exists(d, d.args.id == c.args.id))`,
	} {
		programs = append(programs, testkit.Rule(fmt.Sprintf("{name: x, match: {op: call}, action: watch, when: %q}", when)))
	}
	call := rapid.Custom(func(t *rapid.T) string {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "choice") }
		return "op: call, tool: " + pick("a", "b") + ", args: {" +
			pick("id: 1, ", "id: 1.0, ", "id: 2, ", "id: '1', ", "id: 0.5, ", "id: null, ", "id: [1], ", "") +
			pick("n: 1", "n: 2", "n: x", "") + "}"
	})
	property.Check(t, func(t *rapid.T) {
		events := testkit.Events(rapid.SliceOfN(call, 1, 6).Draw(t, "calls")...)
		for _, p := range programs {
			var indexed rules.Explanation
			for _, step := range repro.Play(rules.NewSet(nil, p), events) {
				if hit := step.Decision.Hits[0]; step.Index == len(events)-1 {
					indexed.Match, indexed.Err = hit.Err == nil, hit.Err
				}
			}
			if scanned := repro.Explain(p, events); indexed.Match != scanned.Match || (indexed.Err == nil) != (scanned.Err == nil) {
				t.Fatalf("%s: indexed %+v, scanned %+v", p.When, indexed, scanned)
			}
		}
	})
}

func BenchmarkRefundOnce(b *testing.B) {
	set := rules.NewSet(nil, testkit.Rule(testkit.RefundOnce))
	for _, calls := range []int{1000, 10_000} {
		var run []event.Event
		for i := range calls {
			run = append(run, testkit.Event(testkit.Refund(fmt.Sprint("A", i))))
		}
		b.Run(fmt.Sprint(calls, " calls"), func(b *testing.B) {
			for b.Loop() {
				repro.Play(set, run)
			}
		})
	}
}
