package temporal_test

import (
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

func FuzzProperty(f *testing.F) {
	for _, seed := range []string{
		"always: A", "leads_to: {if: A, then: {eventually: B, within: 2m}}", "until: {hold: A, until: B}",
		"or: [{not: {eventually: C, within: 2 steps}}, {and: [{always: {field: body.s, one_of: [a, b]}}, B]}]",
		"forall: {type: task}, eventually: {field: body.s, required: true}",
	} {
		f.Add("{name: p, " + shorthand.Replace(seed) + "}")
	}
	f.Add("{name: p, match: {tool: refund}, property: {each: run, by: args.id, formula: {always: {field: args.id, eq: a}}}}")
	run := testkit.Run("r", event.OK,
		append(task("a b a c c b"), testkit.Refund("a"), "op: delete, type: task, id: t1", testkit.Refund("b"))...)
	for i := range run.Events {
		run.Events[i].Time = noon.Add(time.Duration(i) * time.Minute)
	}
	f.Fuzz(func(t *testing.T, file string) {
		programs, err := rules.ParseProperties("p.yaml", []byte(file))
		if err != nil {
			testkit.WantError(t, err, "p.yaml:")
			return
		}
		found := func(p *rules.Program) (reasons []string) {
			for _, reader := range rules.NewSet(nil, p).Properties() {
				for _, v := range testkit.Must(monitor.Play(t.Context(), reader, run)).Violations {
					reasons = append(reasons, v.Reason())
				}
			}
			return reasons
		}
		// This is how a property is stored, and how it travels in a capsule.
		for _, p := range programs {
			again := testkit.Must(rules.Parse("p.json", jsonv.Encode(testkit.Must(jsonv.From(p.Rule)))))[0]
			testkit.Equal(t, "its fingerprint", again.Fingerprint(), p.Fingerprint())
			testkit.Equal(t, "its violations", found(again), found(p))
		}
	})
}
