package ruletest_test

import (
	"slices"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro/ruletest"
)

const aliasedExamples = `
rule: &r refund-once
failing:
  - {name: *r, events: &twice [&refund {op: call, tool: refund, args: {id: a}}, *refund]}
  - *twice
healthy: [*refund]`

func TestExamplesMayShareTheirParts(t *testing.T) {
	var got []any
	for _, x := range testkit.Must(ruletest.ParseExamples("x.yaml", []byte(aliasedExamples))) {
		got = append(got, x.Name, len(x.Events))
	}
	testkit.Equal(t, "examples", got, "[refund-once 2 failing 2 2 healthy 1 1]")
}

func FuzzParseExamples(f *testing.F) {
	f.Add([]byte(aliasedExamples))
	f.Add([]byte(`{"failing": [[{"op": "put", "type": "t", "id": 1, "body": 2, "ts": "2 Jan 2026"}]], "healthy": [{"op": "end"}]}`))
	rule := testkit.Rule(testkit.RefundOnce)
	f.Fuzz(func(t *testing.T, data []byte) {
		examples, err := ruletest.ParseExamples("x.yaml", data)
		if err != nil {
			testkit.WantError(t, err, "x.yaml:")
			return
		}
		for _, x := range examples {
			other := x
			other.Failing = !x.Failing
			if x.Check(rule) == nil && other.Check(rule) == nil {
				t.Errorf("%+v is both failing and healthy", x)
			}
		}
		if !examples[0].Failing || !slices.ContainsFunc(examples, func(x ruletest.Example) bool { return !x.Failing }) {
			t.Error("a side is missing")
		}
	})
}
