package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A gate is the least that rules need around them.
type gate struct {
	set     *rules.Set
	trails  map[string]*rules.Trail
	objects map[string]any
	filed   map[rules.Key][]*event.Event
}

func newGate(aliases []rules.Alias, programs ...*rules.Program) *gate {
	return &gate{rules.NewSet(aliases, programs...), map[string]*rules.Trail{}, map[string]any{}, map[rules.Key][]*event.Event{}}
}

func (g *gate) Object(_ *event.Event, _, id string) (any, error) { return g.objects[id], nil }

func (g *gate) Calls(before *event.Event, key rules.Key, _ time.Time) ([]*event.Event, error) {
	return slices.DeleteFunc(slices.Clone(g.filed[key]), func(e *event.Event) bool { return e.Run == before.Run }), nil
}

func (g *gate) send(line string) rules.Decision {
	e := must(event.Parse([]byte(line)))
	if g.trails[e.Run] == nil {
		g.trails[e.Run] = new(rules.Trail)
	}
	d := g.set.Judge(e, g.trails[e.Run], g)
	if own := g.trails[e.Run].Record(e, d); !d.Action.Stops() && e.Op != event.Result {
		g.objects[e.ID] = own.Body
		for _, key := range g.set.Keys(own) {
			g.filed[key] = append(g.filed[key], own)
		}
	}
	return d
}

// expect sends lines of the form "action event".
func (g *gate) expect(t *testing.T, script string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		want, sent, _ := strings.Cut(strings.TrimSpace(line), " ")
		if d := g.send(sent); string(d.Action) != want {
			t.Errorf("%s\n got %s (%s), want %s", sent, d.Action, d.Message, want)
		}
	}
}

func TestPrecedence(t *testing.T) {
	programs := parse(t, `
- {name: watch, match: {tool: t}, action: watch}
- {name: patch, match: {tool: t}, when: args.n >= 1, patch: {op: drop, path: args.n}}
- {name: ask, match: {tool: t}, when: args.n >= 2, action: ask}
- {name: deny, match: {tool: t}, when: args.n >= 3}`)
	for n, want := range []rules.Action{rules.Allow, rules.Patch, rules.Ask, rules.Deny} {
		d := newGate(nil, programs...).send(fmt.Sprintf(`{"op":"call","tool":"t","args":{"n":%d}}`, n))
		if d.Action != want || len(d.Hits) != n+1 || n > 0 && d.Rule != string(want) {
			t.Errorf("n=%d: got %s by %q with %d hits, want %s", n, d.Action, d.Rule, len(d.Hits), want)
		}
	}
}

func TestOnlyARuleThatWatchesLetsAnErrorThrough(t *testing.T) {
	local := parse(t, `{name: r, match: {tool: t}, when: args.n > 1}`)[0]
	for p, want := range map[*rules.Program]rules.Action{
		local: rules.Deny, local.As(rules.Ask): rules.Ask, local.As(rules.Watch): rules.Allow,
		local.From(rules.Origin{Capsule: "cid"}): rules.Ask,
	} {
		d := newGate(nil, p).send(`{"op":"call","tool":"t","args":{"n":"two"}}`)
		if d.Action != want || len(d.Hits) != 1 || d.Hits[0].Err == nil {
			t.Errorf("%s from %q: got %+v, want %s and the error", p.Action, p.Capsule, d, want)
		}
	}
	newGate(nil, local).expect(t, `allow {"op":"call","tool":"t"}`)
}

func TestPatchOperations(t *testing.T) {
	for _, test := range []struct{ patch, sent, want string }{
		{`{op: parse, path: body.a}`, `{"a":"[1]"}`, `{"a":[1]}`},
		{`{op: cast, path: body.a.*, to: integer}`, `{"a":["7","x"]}`, `{"a":[7,"x"]}`},
		{`{op: cast, path: body.a, to: string}`, `{"a":7}`, `{"a":"7"}`},
		{`{op: drop, path: body.*.x}`, `{"a":{"x":1,"y":2}}`, `{"a":{"y":2}}`},
		{`{op: keep, path: body.*}`, `{"a":"","c":3}`, `{"a":1,"b":2,"c":3}`},
		{`{op: clamp, path: body.*, min: 0, max: params.most}`, `{"a":-1,"b":2,"c":99}`, `{"a":0,"b":2,"c":5}`},
	} {
		rule := fmt.Sprintf(`{name: r, match: {type: o}, params: {most: 5}, when: 'body == %s', patch: %s}`, test.sent, test.patch)
		g := newGate(nil, parse(t, rule)...)
		g.send(`{"op":"put","type":"o","id":"1","body":{"a":1,"b":2}}`)
		d := g.send(`{"op":"put","type":"o","id":"1","body":` + test.sent + `}`)
		if got := string(jsonv.Encode(d.Event.Body)); d.Action != rules.Patch || got != test.want {
			t.Errorf("%s: got %s %s, want %s", test.patch, d.Action, got, test.want)
		}
	}
}

func TestPatchesApplyOnce(t *testing.T) {
	g := newGate(nil, parse(t, `
- {name: text, match: {tool: t}, when: kind(args.a) == "string", patch: {op: parse, path: args.a}}
- {name: nine, match: {tool: t}, when: args.a == 9, action: ask}`)...)
	g.expect(t, `
		patch {"op":"call","tool":"t","args":{"a":"1"}}
		deny  {"op":"call","tool":"t","args":{"a":"\"1\""}}
		deny  {"op":"call","tool":"t","args":{"a":"not JSON"}}`)
	d := g.send(`{"op":"call","tool":"t","args":{"a":"9"}}`)
	if d.Action != rules.Ask || !jsonv.Equal(d.Event.Args, map[string]any{"a": "9"}) {
		t.Errorf("a mended event must pass the other rules, or stay as it was sent; got %+v", d)
	}
}

func TestRetries(t *testing.T) {
	newGate(nil, parse(t, `{name: once, match: {tool: t}, when: 'calls("t").size() > 0'}`)...).expect(t, `
		allow {"op":"call","tool":"t","call_id":"1"}
		allow {"op":"call","tool":"t","call_id":"1"}
		deny  {"op":"call","tool":"t","call_id":"1","args":{"other":true}}
		deny  {"op":"call","tool":"t","call_id":"2"}
		allow {"run":"b","op":"call","tool":"t","call_id":"1"}
		allow {"run":"b","op":"result","call_id":"1","result":"done"}
		deny  {"run":"b","op":"call","tool":"t","call_id":"1"}`)
}

func TestLateResults(t *testing.T) {
	const locked = `{name: r, match: {op: call}, when: 'event.result != null || calls("get").exists(c, c.result.locked)'}`
	newGate(nil, parse(t, locked)...).expect(t, `
		allow {"op":"call","tool":"get","call_id":"1"}
		allow {"op":"call","tool":"set","result":"never seen by its own rule"}
		allow {"op":"result","call_id":"1","result":{"locked":true}}
		deny  {"op":"call","tool":"set"}`)
}

func TestStoppedCallsAreNotHistory(t *testing.T) {
	newGate(nil, parse(t, `{name: r, match: {tool: t}, when: 'calls().sum(c, c.args.n) + args.n > 10'}`)...).expect(t, `
		allow {"op":"call","tool":"t","args":{"n":6}}
		deny  {"op":"call","tool":"t","args":{"n":6}}
		allow {"op":"call","tool":"t","args":{"n":4}}`)
}

func TestAliases(t *testing.T) {
	programs := parse(t, `
- {name: once, match: {tool: refund}, when: 'calls("refund", "id", args.id).size() > 0'}
- {name: env, match: {tool: write_file}, when: args.path == ".env"}`)
	newGate([]rules.Alias{
		{Kind: rules.ToolAlias, Name: "refund", Local: "pay_back"},
		{Kind: rules.ArgAlias, Name: "id", Local: "order", Tool: "pay_back"},
	}, programs...).expect(t, `
		allow {"op":"call","tool":"pay_back","args":{"order":1}}
		deny  {"op":"call","tool":"pay_back","args":{"order":1.0}}
		deny  {"op":"call","tool":"refund","args":{"id":1}}
		allow {"op":"call","tool":"refund","args":{"order":1}}
		deny  {"op":"call","tool":"Write","args":{"file_path":".env"}}
		deny  {"op":"call","tool":"mcp__files__write_file","args":{"path":".env"}}
		allow {"op":"call","tool":"Write","args":{"path":"a","file_path":".env"}}
		allow {"op":"call","tool":"mcp__shop__refund","args":{"id":1}}`)
}

func TestGlobs(t *testing.T) {
	newGate(nil, parse(t, `{name: r, match: {tool: [db/*, "v?"], type: "*_log"}}`)...).expect(t, `
		deny  {"op":"call","tool":"db/users/drop"}
		deny  {"op":"call","tool":"vé"}
		allow {"op":"call","tool":"v10"}
		allow {"op":"call","tool":"audit_log"}
		deny  {"op":"put","type":"audit_log","id":"1","body":{}}
		allow {"op":"delete","type":"audit_log","id":"1"}`)
}

func TestAcrossRuns(t *testing.T) {
	newGate(nil, parse(t, `{name: r, match: {tool: t}, when: 'across("t", "id", args.id, "1h").size() > 0'}`)...).expect(t, `
		allow {"run":"a","op":"call","tool":"t","args":{"id":1},"ts":"2026-01-01T09:00:00Z"}
		deny  {"run":"a","op":"call","tool":"t","args":{"id":1},"ts":"2026-01-01T09:01:00Z"}
		deny  {"run":"b","op":"call","tool":"t","args":{"id":1},"ts":"2026-01-01T09:59:00Z"}
		allow {"run":"b","op":"call","tool":"t","args":{"id":2},"ts":"2026-01-01T09:59:00Z"}
		allow {"run":"c","op":"call","tool":"t","args":{"id":1}}
		allow {"run":"d","op":"call","tool":"t","args":{"id":1},"ts":"2026-01-01T10:01:00Z"}`)
}

func TestIndexAgreesWithAScan(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	names := []string{"a", "ab", "b", "Bash", "shell", "user", "mcp__s__bash"}
	ops := []string{"call", "put", "delete", "message"}
	some := func(from []string) (picked rules.Globs) {
		for range random.IntN(3) {
			picked = append(picked, from[random.IntN(len(from))])
		}
		return picked
	}
	patterns := append([]string{"*", "a*", "?", "*sh"}, names...)
	var programs []*rules.Program
	for len(programs) < 200 {
		match := rules.Match{Op: some(append(ops, "*")), Tool: some(patterns), Type: some(patterns), Role: some(patterns)}
		if p, err := rules.Compile(rules.Rule{Name: fmt.Sprint(match), Match: match, Action: rules.Watch}); err == nil {
			programs = append(programs, p)
		}
	}
	g := newGate(nil, programs...)
	for _, op := range ops {
		for _, name := range names {
			e := event.Event{Op: event.Op(op), Tool: name, Type: name, Role: name}
			misses := func(p *rules.Program) bool { return !p.Explain(e, new(rules.Trail), g).Match }
			scanned := slices.DeleteFunc(slices.Clone(programs), misses)
			hits := g.set.Judge(e, new(rules.Trail), g).Hits
			if len(hits) == 0 || !slices.EqualFunc(hits, scanned, func(h rules.Hit, p *rules.Program) bool { return h.Program == p }) {
				t.Errorf("%s %s: the index finds %d rules and a scan %d", op, name, len(hits), len(scanned))
			}
		}
	}
}
