package starter_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func expectNoErrors(t *testing.T, events []event.Event) {
	t.Helper()
	for _, step := range repro.Play(everything, events) {
		for _, hit := range step.Decision.Hits {
			if hit.Err != nil {
				t.Errorf("%s: %v, on %.300s", hit.Program.Name, hit.Err, jsonv.Encode(step.Event.Value()))
			}
		}
	}
}

// The examples get deep into each rule, so that is where odd values are planted.
func TestOddValuesCauseNoErrors(t *testing.T) {
	oddities := must(jsonv.Decode([]byte(`[null, "", "x", "(", true, 0, -1.5, 1e300, 340282366920938463463374607431768211455,
		[], [null], [[1], "a", {}], {}, {"a": {"b": null}}]`))).([]any)
	random := rand.New(rand.NewPCG(1, 2))
	var examples []ruletest.Example
	for _, e := range entries() {
		examples = append(examples, e.Examples...)
	}
	for _, x := range examples {
		for range 6 {
			var places []jsonv.Path
			for path := range jsonv.Walk(x.Events[random.IntN(len(x.Events))].Value()) {
				if len(path) > 0 && slices.Contains([]any{"args", "body", "result"}, path[0]) {
					places = append(places, slices.Clone(path))
				}
			}
			if places == nil {
				continue
			}
			place, odd, everywhere := places[random.IntN(len(places))], oddities[random.IntN(len(oddities))], random.IntN(2) == 0
			events := slices.Clone(x.Events)
			for i, e := range events {
				if _, has := jsonv.Get(e.Value(), place...); has && (everywhere || random.IntN(2) == 0) {
					if changed, err := event.FromValue(jsonv.Set(e.Value(), place, odd)); err == nil {
						events[i] = changed
					}
				}
			}
			expectNoErrors(t, events)
		}
	}
}

func call(tool string, result any, args ...any) event.Event {
	fields := map[string]any{}
	for pair := range slices.Chunk(args, 2) {
		fields[pair[0].(string)] = pair[1]
	}
	return event.Event{Op: event.Call, Tool: tool, Args: fields, Result: result}
}

func TestLargeEventsCauseNoErrors(t *testing.T) {
	const line = "total = total + price\n"
	large := strings.Repeat(line, (event.MaxSize-1000)/(len(line)+1))
	var messages []any
	for i := range 5000 {
		messages = append(messages,
			map[string]any{"role": "assistant", "tool_calls": []any{map[string]any{"id": fmt.Sprint(i)}}},
			map[string]any{"role": "tool", "tool_call_id": fmt.Sprint(i), "content": line})
	}
	put := func(field string, value any) event.Event {
		return event.Event{Op: event.Put, Type: "memory", ID: "m", Body: map[string]any{field: value}}
	}
	for title, events := range map[string][]event.Event{
		"file": {call("LS", large, "path", "."), call("Read", large, "path", "a.py"),
			call("Write", nil, "path", "a.py", "content", large)},
		"edit":   {call("Edit", nil, "path", "a.py", "old_string", large[:len(large)/2], "new_string", large[:len(large)/3])},
		"script": {call("Bash", nil, "command", "cat > a.py <<EOF\n"+large+"EOF")},
		"patch": {call("apply_patch", nil, "command",
			"*** Begin Patch\n*** Update File: a.py\n"+strings.Repeat("@@\n-a\n+\n", event.MaxSize/12))},
		"patches": {call("apply_patch", nil, "command",
			"*** Begin Patch\n"+strings.Repeat("*** Add File: a.py\n"+strings.Repeat("+\n", 2000), 500))},
		"query":    {call("run_sql", nil, "sql", strings.Repeat("a;", event.MaxSize/3))},
		"repeated": slices.Repeat([]event.Event{call("upload", large[:len(large)/2], "data", large[:len(large)/3])}, 13),
		"text":     {put("text", large)},
		"history":  {put("messages", messages[:len(messages)/2]), put("messages", messages)},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			expectNoErrors(t, events)
		})
	}
}

// ordinary returns the nth event of an agent's endless, healthy work.
func ordinary(n int) event.Event {
	file, number := fmt.Sprintf("src/f%d.go", n/8), json.Number(fmt.Sprint(n))
	e := []event.Event{
		call("LS", "main.go\nutil.go", "path", "src"),
		call("Read", "package src\n", "file_path", file),
		call("Write", "ok", "file_path", file, "content", "package src\n\nvar x int\n"),
		call("Bash", "ok", "command", "go vet ./... && go test ./src"),
		call("Edit", "ok", "file_path", file, "old_string", "x", "new_string", "y"),
		call("send_payment", "sent", "invoice", number),
		call("Task", "done", "prompt", "Review "+file),
		call("get_status", "green", "build", number),
	}[n%8]
	e.Time = time.Date(2026, 5, 4, 0, 0, 5*n, 0, time.UTC)
	return e
}

type emptyWorld struct{}

func (emptyWorld) Object(*event.Event, string, string) (any, error) { return nil, nil }

func (emptyWorld) Calls(*event.Event, rules.Key, time.Time) ([]*event.Event, error) { return nil, nil }

func BenchmarkDecision(b *testing.B) {
	for _, earlier := range []int{100, 10_000} {
		b.Run(fmt.Sprint("call-", earlier), func(b *testing.B) {
			var trail rules.Trail
			for n := range earlier {
				trail.Record(ordinary(n), rules.Decision{Action: rules.Allow, Event: ordinary(n)})
			}
			var next [8]event.Event
			for i := range next {
				next[i] = ordinary(earlier + i)
				everything.Judge(next[i], &trail, emptyWorld{}) // as the earlier calls would have, this builds the indexes
			}
			for i := 0; b.Loop(); i++ {
				if d := everything.Judge(next[i%len(next)], &trail, emptyWorld{}); len(d.Hits) > 0 {
					b.Fatalf("%s objects", d.Hits[0].Program.Name)
				}
			}
		})
	}
}

func BenchmarkPut(b *testing.B) {
	e := event.Event{Op: event.Put, Type: "task", ID: "t1"}
	e.Body = map[string]any{"status": "open", "attempts": json.Number("1"), "owner": "agent-7", "note": strings.Repeat("text ", 16)}
	for b.Loop() {
		if d := everything.Judge(e, new(rules.Trail), emptyWorld{}); len(d.Hits) > 0 {
			b.Fatalf("%s objects", d.Hits[0].Program.Name)
		}
	}
}
