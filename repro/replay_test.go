package repro_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func scenarioOf(t *testing.T, lines string) (events []event.Event) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		e, err := event.Parse([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	return events
}

func wantScenario(t *testing.T, got []event.Event, lines string) {
	t.Helper()
	text := func(events []event.Event) string {
		var b strings.Builder
		for _, e := range events {
			line, _ := e.MarshalJSON()
			fmt.Fprintf(&b, "%s\n", line)
		}
		return b.String()
	}
	want := text(scenarioOf(t, lines))
	if got := text(got); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

// ruleOn compiles a rule about calls of pay and writes of tasks.
func ruleOn(t *testing.T, when, action string) *rules.Program {
	t.Helper()
	programs, err := rules.Parse("rule.yaml",
		fmt.Appendf(nil, "{name: r, match: {tool: pay, type: task}, when: %q, action: %s}", when, action))
	if err != nil {
		t.Fatal(err)
	}
	return programs[0]
}

func indexesOf(steps []repro.Step) (indexes []int) {
	for _, s := range steps {
		indexes = append(indexes, s.Index)
	}
	return indexes
}

const clampTo10 = "patch, patch: [{op: clamp, path: args.n, max: 10}]"

func TestPlay(t *testing.T) {
	const threePayments = `{"op":"call","tool":"pay","args":{"n":8}}
		{"op":"call","tool":"pay","args":{"n":5}}
		{"op":"call","tool":"pay","args":{"n":2}}`
	for name, c := range map[string]struct {
		when, action, events string
		want                 []int
	}{
		"a stopped event is left out": {`calls().sum(c, c.args.n) + args.n > 10`, "deny", threePayments, []int{1}},
		"a watched event stays":       {`calls().sum(c, c.args.n) + args.n > 10`, "watch", threePayments, []int{1, 2}},
		"a patched event goes on as patched": {`args.n > 10 || calls().exists(c, c.args.n > 10)`, clampTo10, `
			{"op":"call","tool":"pay","args":{"n":50}}
			{"op":"call","tool":"pay","args":{"n":1}}`, []int{0}},
		"a result counts from when it came": {`calls("get").exists(c, c.status == "ok")`, "deny", `
			{"op":"call","tool":"get","call_id":"1"}
			{"op":"call","tool":"pay"}
			{"op":"result","call_id":"1","result":5}
			{"op":"call","tool":"pay"}`, []int{3}},
		"a retry is no second call, and a reused id is": {`calls("pay").size() > 0`, "deny", `
			{"op":"call","tool":"pay","call_id":"1"}
			{"op":"call","tool":"pay","call_id":"1"}
			{"op":"result","call_id":"1","result":5}
			{"op":"call","tool":"pay","call_id":"1"}`, []int{3}},
		"runs keep their own calls": {`calls("pay").size() > 0`, "deny", `
			{"op":"call","tool":"pay","run":"a"}
			{"op":"call","tool":"pay","run":"b"}
			{"op":"call","tool":"pay","run":"a"}`, []int{2}},
		"runs share objects until they are deleted": {`prev.done`, "deny", `
			{"op":"put","type":"task","id":"1","body":{"done":true},"run":"a"}
			{"op":"put","type":"task","id":"1","body":{},"run":"b"}
			{"op":"delete","type":"task","id":"1"}
			{"op":"put","type":"task","id":"1","body":{}}`, []int{1}},
	} {
		t.Run(name, func(t *testing.T) {
			set, events := rules.NewSet(nil, ruleOn(t, c.when, c.action)), scenarioOf(t, c.events)
			steps := repro.Play(set, events)
			if got := indexesOf(steps); !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
			if !reflect.DeepEqual(events, scenarioOf(t, c.events)) || !reflect.DeepEqual(steps, repro.Play(set, events)) {
				t.Error("a replay changed its input, or a second one differs")
			}
		})
	}
}

func TestWhatALiveGateStoppedNeverHappened(t *testing.T) {
	events := scenarioOf(t, strings.Repeat(`{"op":"call","tool":"pay"}`+"\n", 3))
	events[0].Gate.Stopped = true
	if got := indexesOf(repro.Play(rules.NewSet(nil, ruleOn(t, `calls().size() > 0`, "watch")), events)); !slices.Equal(got, []int{2}) {
		t.Errorf("got %v", got)
	}
}

func TestAStepCarriesItsLateResult(t *testing.T) {
	steps := repro.Play(rules.NewSet(nil, ruleOn(t, "true", "deny")), scenarioOf(t, `
		{"op":"call","tool":"pay","call_id":"1"}
		{"op":"result","call_id":"1","error":"declined"}`))
	if len(steps) != 1 || steps[0].Event.Error != "declined" {
		t.Errorf("got %+v", steps)
	}
}

func TestPassed(t *testing.T) {
	set := rules.NewSet(nil, ruleOn(t, `args.n > 10`, clampTo10), ruleOn(t, `args.n < 0`, "deny"))
	passed, err := repro.Passed(t.Context(), set, scenarioOf(t, `
		{"op":"call","tool":"pay","args":{"n":-1},"call_id":"1"}
		{"op":"result","call_id":"1","result":"paid"}
		{"op":"result","call_id":"unknown","result":"stray"}
		{"op":"call","tool":"pay","args":{"n":50}}`))
	if err != nil {
		t.Fatal(err)
	}
	wantScenario(t, passed, `{"op":"result","call_id":"unknown","result":"stray"}
		{"op":"call","tool":"pay","args":{"n":10}}`)
}

func TestReplayAcrossRuns(t *testing.T) {
	paidAt := func(name, namespace, at string) event.Run {
		return event.Run{Name: name, Namespace: namespace, Events: scenarioOf(t,
			`{"op":"call","tool":"pay","args":{"id":7},"ts":"2026-03-02T`+at+`:00Z","run":"`+name+`"}`)}
	}
	runs := []event.Run{
		paidAt("second", "", "09:30"), paidAt("first", "", "09:00"), paidAt("elsewhere", "other", "09:40"),
		paidAt("much later", "", "15:00"), paidAt("same instant", "", "15:00"),
	}
	r := &repro.Replayer{Rules: rules.NewSet(nil, ruleOn(t, `across("pay", "id", args.id, "1h").size() > 0`, "deny"))}
	for _, run := range runs {
		r.Remember(run)
	}
	var hit []string
	for _, run := range runs {
		if steps, _ := r.Replay(t.Context(), run); len(steps) > 0 {
			hit = append(hit, run.Name)
		}
	}
	if want := []string{"second", "same instant"}; !slices.Equal(hit, want) {
		t.Errorf("got %q, want %q", hit, want)
	}
	wantScenario(t, r.Isolate(runs[0], 0), `
		{"op":"call","tool":"pay","args":{"id":7},"ts":"2026-03-02T09:00:00Z","run":"first"}
		{"op":"call","tool":"pay","args":{"id":7},"ts":"2026-03-02T09:30:00Z","run":"second"}`)
}

func TestReplayStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r := &repro.Replayer{Rules: rules.NewSet(nil)}
	if _, err := r.Replay(ctx, event.Run{Events: scenarioOf(t, `{"op":"call","tool":"pay"}`)}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
