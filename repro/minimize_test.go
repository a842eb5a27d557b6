package repro_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

func TestMinimizeKeepsTheSameViolation(t *testing.T) {
	for name, c := range map[string]struct{ when, events, want string }{
		"it does not slide to another reason": {`!has(args.reason) || args.n > 10`,
			`{"op":"call","tool":"pay","args":{"n":50,"reason":"late","note":"x"},"result":"ok","agent":"a"}`,
			`{"op":"call","tool":"pay","args":{"n":50,"reason":"late"}}`},
		"a join": {`calls("get").exists(c, c.args.id == args.id && c.result.items.exists(i, i.gone))`, `
			{"op":"message","role":"user","text":"hello","run":"r"}
			{"op":"call","tool":"get","args":{"id":1},"result":{"items":[{"gone":true}]},"run":"r"}
			{"op":"call","tool":"get","args":{"id":2},"result":{"items":[{"gone":false},{"gone":true,"n":1}]},"run":"r"}
			{"op":"call","tool":"pay","args":{"id":2,"n":3},"run":"r"}`, `
			{"op":"call","tool":"get","args":{"id":2},"result":{"items":[{"gone":true}]}}
			{"op":"call","tool":"pay","args":{"id":2}}`},
		"whole arguments shrink together": {`args.n > 0 && calls().exists(c, c.args == args)`,
			strings.Repeat(`{"op":"call","tool":"pay","args":{"n":1,"to":["a","b"]}}`+"\n", 3),
			strings.Repeat(`{"op":"call","tool":"pay","args":{"n":1}}`+"\n", 2)},
	} {
		t.Run(name, func(t *testing.T) {
			events := scenarioOf(t, c.events)
			wantScenario(t, repro.Minimize(events, repro.SameViolation(ruleOn(t, c.when, "deny"), events)), c.want)
			if !reflect.DeepEqual(events, scenarioOf(t, c.events)) {
				t.Error("the input was changed")
			}
		})
	}
}

func TestMinimizeKeepsANearMissNear(t *testing.T) {
	p := ruleOn(t, `calls("get").exists(c, c.args.id == args.id && c.result.gone)`, "deny")
	events := scenarioOf(t, `{"op":"call","tool":"get","args":{"id":1},"result":{"gone":true}}
		{"op":"call","tool":"get","args":{"id":2},"result":{"gone":false,"n":1}}
		{"op":"call","tool":"pay","args":{"id":2}}`)
	wantScenario(t, repro.Minimize(events, repro.SameNearMiss(p, events)), `
		{"op":"call","tool":"get","args":{"id":2},"result":{"gone":false}}
		{"op":"call","tool":"pay","args":{"id":2}}`)
}

func TestNothingMoreCanBeRemoved(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 5))
	for range 100 {
		var lines strings.Builder
		for range 1 + random.IntN(8) {
			fmt.Fprintf(&lines, `{"op":"call","tool":"t","args":{"a":%d,"b":[%d,{"c":%d}]},"result":[%d]}`+"\n",
				random.IntN(50), random.IntN(50), random.IntN(50), random.IntN(50))
		}
		events, modulus := scenarioOf(t, lines.String()), int64(2+random.IntN(40))
		remainder := func(events []event.Event) (sum int64) {
			for _, e := range events {
				for _, v := range jsonv.Walk(e.Value()) {
					if n, ok := v.(json.Number); ok {
						whole, _ := n.Int64()
						sum += whole
					}
				}
			}
			return sum % modulus
		}
		holds := func(smaller []event.Event) bool { return remainder(smaller) == remainder(events) }

		got := repro.Minimize(events, holds)
		if !holds(got) {
			t.Fatalf("the property was lost from\n%s", &lines)
		}
		for i, e := range got {
			if i < len(got)-1 && holds(slices.Concat(got[:i], got[i+1:])) {
				t.Fatalf("event %d is needless in %+v", i, got)
			}
			for path := range jsonv.Walk(e.Value()) {
				smaller, err := event.FromValue(jsonv.Delete(e.Value(), path))
				if len(path) > 0 && err == nil && holds(slices.Concat(got[:i], []event.Event{smaller}, got[i+1:])) {
					t.Fatalf("%s of event %d is needless in %+v", path, i, got)
				}
			}
		}
	}
}
