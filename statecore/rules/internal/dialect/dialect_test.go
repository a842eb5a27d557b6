package dialect_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

// fixedPast is one run's earlier events.
type fixedPast []*event.Event

func (p fixedPast) Events() dialect.Events { return dialect.Loaded(p) }

func (fixedPast) Load(...*event.Event) {}

func (fixedPast) LoadResult(*event.Event) {}

func (p fixedPast) UserMessages() dialect.Events {
	var said dialect.Loaded
	for _, e := range p {
		if e.Role == "user" {
			said = append(said, e)
		}
	}
	return said
}

func (p fixedPast) Calls(l dialect.Lookup) dialect.Events {
	var calls dialect.Loaded
	for _, e := range p {
		value, has := jsonv.Get(e.Args, l.Arg)
		wanted := l.Arg == "" || l.Lacking && !has || !l.Lacking && has && jsonv.Equal(value, l.Value)
		if e.Op == event.Call && alias.MatchAny(l.Tools, e.Tool) && wanted {
			calls = append(calls, e)
		}
	}
	return calls
}

func (fixedPast) Across(dialect.Lookup, time.Time) ([]*event.Event, error) {
	return nil, errors.New("the store is down")
}

func (fixedPast) Object(typ, id string) (any, error) {
	if typ == "task" && id == "7" {
		return map[string]any{"status": "done"}, nil
	}
	return nil, nil
}

func input(t testing.TB) dialect.Input {
	t.Helper()
	var events fixedPast
	for line := range strings.Lines(`{"op":"message","role":"user","text":"Pay $1,200.50 to GB29-X for order a7, please"}
		{"op":"call","tool":"get","args":{"id":"A7"},"result":{"status":"shipped","cents":5},"ts":"2026-03-02T08:00:00Z"}
		{"op":"call","tool":"get","args":{"id":"B1"},"error":"not found","ts":"2026-03-02T08:59:10Z"}
		{"op":"call","tool":"list","result":"- to: CH93\n  amount: 10.0\n","ts":"2026-03-02T08:59:20Z"}
		{"op":"call","tool":"pay","args":{"cents":7},"error":"Request timed out","ts":"2026-03-02T08:59:30Z"}
		{"op":"call","tool":"Bash","ts":"2026-03-02T09:00:00Z","context":{"cwd":"/srv/app","home":"/home/kim"},"args":{` +
		`"id":"A7","n":3,"f":3.0,"none":null,"big":340282366920938463463374607431768211455,` +
		`"big2":340282366920938463463374607431768211454,"m":{"b":1,"a":[1,{"c":""}]},"file_path":"../x","cmd":"cd /tmp && rm -rf a"}}`) {
		e, err := event.Parse([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, &e)
	}
	last := len(events) - 1
	return dialect.Input{Event: events[last], Past: events[:last]}
}

func eval(t *testing.T, when string) dialect.Result {
	t.Helper()
	c, err := dialect.Compile(dialect.Source{When: when})
	if err != nil {
		t.Fatalf("%s: %v", when, err)
	}
	plain, traced := c.Eval(input(t)), c.Trace(input(t))
	if plain.Match != traced.Match || plain.Absent != traced.Absent || (plain.Err == nil) != (traced.Err == nil) {
		t.Errorf("%s: tracing changes the answer from %+v to %+v", when, plain, traced)
	}
	return plain
}

func TestTruths(t *testing.T) {
	for _, when := range []string{
		// Numbers go by value.
		`args.n == args.f && args.n == 3.0 && args.f in [3] && [args.n] == [3.0] && size(args.m) == 2.0`,
		`args.n * 1.5 == 4.5 && args.n / 2 == args.f / 2 && args.f % 2 == 1 && -args.n < 0.5`,
		`args.big != args.big2 && args.big > args.big2 && args.big > 1e38 && string(args.big).endsWith("455")`,
		`9007199254740993 > 9007199254740992.0 && 9007199254740993 - 1 == 9007199254740992`,
		`9223372036854775807 + 1 > 0 && string(args.f) == "3" && abs(-2) == 2 && min(1, 2.5) == 1 && max("a", "b") == "b"`,
		`args.big - args.big2 == 1 && args.big2 + 1 == args.big && args.big % 100 == 55 && -args.big < -args.big2 && ` +
			`args.big / 5 * 5 == args.big`,
		`int(750 / 100) * 100 == 700 && (9223372036854775807 + 2) % 10 == 9`,
		`kind(args.n) == "number" && kind(args.none) == "null" && type(args.id) == string && type(args.m) == map && type(args.m.a) == list`,
		`int("42") == 42 && double("1.5") == 1.5 && int(2.9) == 2`,
		// Maps iterate in key order.
		`args.m.map(k, k) == ["a", "b"] && {"z": 1, "y": 2, "x": 3}.map(k, k).join() == "xyz"`,
		// An absent field that does not decide the answer.
		`args.missing == 1 || args.n == 3`,
		`!(args.missing == 1 && args.n == 4)`,
		`!has(args.missing) && has(args.none) && args.?missing.orValue(1) == 1 && "id" in args`,
		`calls("get").exists(c, c.result.status == "shipped")`,
		`calls().filter(c, c.result.status == "shipped").size() == 1`,
		// History.
		`calls().size() == 4 && history().size() == 5 && calls(["get", "p*"]).size() == 3`,
		`calls().map(c, c.status) == ["ok", "error", "ok", "error"]`,
		`calls()[0].error == null && calls()[0].error == "" && !has(calls()[0].error) && has(calls()[1].error) && calls()[1].error != null`,
		`!calls()[0].error.contains("x") && calls()[1].result == null && event.result == null && event.status == "pending"`,
		`calls().latest(c, c.tool == "get").args.id == "B1" && calls().latest(c, c.tool == "none") == null`,
		`calls().since(c, c.tool == "get").map(c, c.tool) == ["list", "pay"] && calls().since(c, false).size() == 4`,
		`calls().streak(c, c.tool != "get") == 2 && calls().count(c, c.status == "error") == 2`,
		`calls().sum(c, c.args.cents) == 7 && [1, 2.5].sum(x, x * 2) == 7`,
		`calls().within("1m").size() == 3 && calls().within(duration("1d")).size() == 4 && calls().within(30).size() == 1`,
		`calls().map(c, c.uncertain, c.tool) == ["pay"] && calls().last(1)[0].tool == "pay" && calls().last(9).size() == 4`,
		`[[1], [2, 3]].flatten().reverse().slice(0, 2) == [3, 2] && [1] + [2] == [1, 2] && [1, 2].exists_one(x, x > 1)`,
		`object("task", 7).status == "done" && object("task", "8") == null && prev == null && body == null`,
		// Where a value came from.
		`said(args.id) && said(1200.5) && said("gb29-x") && !said("GB2") && !said(200) && !said("")`,
		`occurs("shipped", calls()[0].result) && occurs("CH93", calls()[2].result) && occurs(10, calls()[2].result) && ` +
			`!occurs("CH9", calls()[2].result)`,
		`parse(calls()[2].result)[0].to == "CH93" && parse("plain words") == null && parse(args.m).b == 1`,
		// Data.
		`walk(args.m).map(f, f.path) == ["a", "a[0]", "a[1]", "a[1].c", "b"]`,
		`blank({"a": [], "b": " "}) && !blank(0) && same({"a": 1, "t": 2}, {"a": 1.0}, ["t"]) && !same({"a": 1}, {"a": 2}, ["t"])`,
		`mistyped(args, {"properties": {"n": {"type": "string"}, "f": {"type": "integer"}}}).map(m, m.path) == ["n"] && schema() == null`,
		`secrets(args) == [] && secrets({"k": "thymus-sample-secret-0000"})[0].path == "k"`,
		// Values of any shape.
		`text({"b": ["y", 1], "a": "x"}) == "x\ny" && text(args.none) == "" && text("héllo", 2) == "h" && ` +
			`text(["ab", "cd", "ef"], 4) == "ab\nc"`,
		`pick(args, ["none", "nope", "n"]) == 3 && pick({"startedAt": 1}, ["started_at"]) == 1 && ` +
			`pick(args, ["path"]) == "../x" && pick([1], ["a"]) == null`,
		`lists({"a": {"b": [[1]]}, "c": 1}).map(l, [l.path, l.value]) == [["a.b", [[1]]]] && lists([1])[0].path == "" && lists("x") == []`,
		`try(timestamp(args.id)) == null && try(args.missing) == null && try(args.n) == 3 && shell(7) == [] && shell([{}]) == []`,
		`sql("DELETE/* where */FROM a.\"B c\" -- where\n;; Update t set x='it''s; where'") == ["delete from a.\"b_c\"", ` +
			`"update t set x = ''"]`,
		// Text and time.
		`"a-b".split("-")[1].upperAscii() == "B" && "x1y22".find("[0-9]+") == ["1", "22"] && " a ".trim().matches("^a$") && ` +
			`"ab".replace("a", "c") == "cb"`,
		`now - timestamp("2026-03-02 08:00") == duration("1h") && now > timestamp(1700000000) && duration("1s") * 60 == duration(60)`,
		`now.getHours() == 9 && now.getHours("Asia/Tokyo") == 18 && duration("2h").getMinutes() == 120`,
		// Shell, paths and aliases.
		`shell(args.command).exists(c, c.name == "rm" && "-r" in c.flags && c.paths == ["/tmp/a"]) && shell(["ls", "-l"])[0].name == "ls"`,
		`resolve(args.path) == "/srv/x" && !args.path.under(cwd) && "~/a".under(home) && basename(args.path) == "x" && ` +
			`dirname("/a/b") == "/a"`,
		`event.tool == "shell" && event.context.cwd == "/srv/app"`,
		`cel.bind(x, args.n + 1, x == 4)`,
	} {
		if got := eval(t, when); !got.Match {
			t.Errorf("%s\n\tgave %+v", when, got)
		}
	}
}

func TestAbsentFieldIsNoMatch(t *testing.T) {
	for _, when := range []string{
		`args.missing != 1`, `!(args.missing == 1)`, `prev.status != "x"`, `args.none > 1`, `args.none.size() == 0`,
		`args.id.inner == 1`, `args.m.a.inner == 1`, `args.m.a[5] == 1`, `args.none.all(x, true)`, `args.none`,
		`calls().latest(c, false).args.id == 1`,
		`calls("get").filter(c, c.args.id == args.missing).size() == 0`,
		`calls("get").streak(c, c.args.id == args.missing) == 0`,
		`calls("get").since(c, c.args.id == args.missing).size() >= 0`,
		`!calls("get").exists(c, c.args.id == args.missing)`,
		`!said(args.missing)`, `history()[0].ts < now`,
	} {
		if got := eval(t, when); !got.Absent || got.Match || got.Err != nil {
			t.Errorf("%s gave %+v, want absent", when, got)
		}
	}
}

func TestEvaluationErrors(t *testing.T) {
	doubled := func(seed, step string) string { return "[" + seed + "]" + strings.Repeat(".map(x, "+step+")", 40) }
	for when, want := range map[string]string{
		doubled(`3`, "x * x") + `[0] > 0`:                 "at most 100 digits",
		doubled(`1`, "{x: x}") + `.size() == 0`:           "keys must be strings",
		`args.id > 1`:                                     "> does not apply to string and number",
		`args.n / 0 == 1`:                                 "division by zero",
		`args.id.exists(x, true)`:                         "no elements",
		`args.n`:                                          "not true or false",
		`args.id.matches(args.id + "(")`:                  "missing closing",
		`calls().streak(c, c.tool > 1) > 0`:               "does not apply",
		`now.getHours("Local") == 1`:                      "differs between nodes",
		`across("pay", "id", 1, "1h").size() > 0 || true`: "the store is down",
		`timestamp(args.id) < now`:                        "is not a time",

		doubled(`"ab"`, "x + x") + `.size() == 0 || true`:                         "costs more",
		`try(` + doubled(`"ab"`, "x + x") + `) == null`:                           "costs more",
		doubled(`dyn([1])`, "x + x") + `.size() == 0`:                             "costs more",
		doubled(`dyn(1)`, "dyn([x, x])") + `.exists(x, x == x)`:                   "costs more",
		doubled(`dyn(1)`, "dyn([x, x])") + `.exists(x, blank(x))`:                 "costs more",
		doubled(`"ab"`, `x.replace("", x)`) + `.size() == 0`:                      "costs more",
		strings.Repeat(`[0,1,2,3,4,5,6,7,8,9].all(x, `, 9) + `true` + `)))))))))`: "costs more",
	} {
		if got := eval(t, when); got.Err == nil || !strings.Contains(got.Err.Error(), want) {
			t.Errorf("%.80s gave %+v, want the error %q", when, got, want)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for when, want := range map[string]string{
		`arg.id == 1`:                      "undeclared reference to 'arg'",
		`calls().exists(c, c.arg.id == 1)`: "undefined field 'arg'",
		`calls("x").size > 1`:              "does not support field selection",
		`args.id.frobnicate()`:             "no function frobnicate",
		`"%s".format([1]) == ""`:           "no function format",
		`args.id ==`:                       "Syntax error",
		`size(args)`:                       "not true or false",
		`args.id.matches("(")`:             "missing closing",
		`args.id.matches("(a{99}){10}(b{999}){1}(c{999})(d{999})(e{999})(f{999})")`: "too large",
		`calls().within("soon").size() > 1`:                                         "not a duration",
		`params.limit > 1`:                                                          "no default",
		`across(event.tool, "id", 1, "1h") == []`:                                   "written out",
		strings.Repeat("(", 500) + "true" + strings.Repeat(")", 500):                "recursion",
		strings.Repeat("true && ", 2000) + "true":                                   "longer than",
	} {
		if _, err := dialect.Compile(dialect.Source{When: when}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s gave %v, want the error %q", when, err, want)
		}
	}
}

func TestExchanges(t *testing.T) {
	messages := strings.NewReplacer(
		"SAY", `{"role": "user", "content": "hi"}`,
		"CALL", `{"role": "assistant", "tool_calls": [{"id": "a"}]}`,
		"OTHER", `{"role": "assistant", "content": [{"type": "tool_use", "id": "b"}]}`,
		"RESULT", `{"role": "tool", "tool_call_id": "a"}`,
		"ITEM", `{"type": "function_call", "id": "fc", "call_id": "a"}`,
		"OUTPUT", `{"type": "function_call_output", "call_id": "a"}`,
	)
	for conversation, want := range map[string]string{
		"CALL, RESULT, SAY, CALL, RESULT": "answered answered",
		"CALL, OTHER, RESULT":             "answered waiting",
		"CALL, OTHER, RESULT, CALL":       "answered abandoned waiting",
		"CALL, SAY":                       "abandoned",
		"CALL, SAY, RESULT":               "late",
		"ITEM, SAY, OUTPUT":               "answered",
		"RESULT, SAY":                     "orphaned",
		"CALL, RESULT, RESULT":            "answered repeated",
		"OUTPUT, 1, null":                 "",
	} {
		when := `exchanges({"m": [` + messages.Replace(conversation) + `]}).map(x, x.state).join(" ") == "` + want + `"`
		if got := eval(t, when); !got.Match {
			t.Errorf("%s is not %q: %+v", conversation, want, got)
		}
	}
}

func TestLet(t *testing.T) {
	c, err := dialect.Compile(dialect.Source{
		When: `twice == 6 || unused`,
		Let:  map[string]string{"twice": "z + z", "z": "args.n", "unused": "args.n / 0 == 1"},
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := c.Eval(input(t)); !got.Match {
		t.Errorf("got %+v", got)
	}
	_, err = dialect.Compile(dialect.Source{When: "a", Let: map[string]string{"a": "b", "b": "a"}})
	if err == nil || !strings.Contains(err.Error(), "in terms of itself") {
		t.Errorf("a cycle gave %v", err)
	}
}

// Unguarded, checking these types takes minutes.
func TestDeepTypesCompile(t *testing.T) {
	src := dialect.Source{When: "a31 != null", Let: map[string]string{"a0": "1"}}
	for i := 1; i < dialect.MaxLets; i++ {
		src.Let[fmt.Sprint("a", i)] = fmt.Sprint(strings.Repeat("args.map(x,[[", 12), "a", i-1, strings.Repeat("]])", 12))
	}
	if _, err := dialect.Compile(src); err != nil {
		t.Error(err)
	}
	for _, wrap := range []string{"args.map(y,", "args.map(y,true,", "type("} {
		when := "args" + strings.Repeat(".map(x,"+strings.Repeat(wrap, 19)+"x"+strings.Repeat(")", 20), 22) + " != null"
		if _, err := dialect.Compile(dialect.Source{When: when}); err != nil {
			t.Error(err)
		}
	}
	src.Let["more"] = "1"
	if _, err := dialect.Compile(src); err == nil || !strings.Contains(err.Error(), "more than 32") {
		t.Errorf("one name too many gave %v", err)
	}
}

func TestNormalKeepsStringsWhole(t *testing.T) {
	src := dialect.Source{When: "a == 'x // y' // it's\n && b == r'\\ ' + \"\\\" z\"", Let: map[string]string{"b": " 2", "a": "'\"' "}}
	want := `a='"';b=2;a=="x // y"&&b==r'\ '+"\" z"`
	if got := src.Normal(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzCondition(f *testing.F) {
	for _, seed := range []string{`args.n > 1`, `calls().since(c, c.args.id == args.id).within("1m") == []`, `{"a": [1]}.?a.hasValue()`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, when string) {
		c, err := dialect.Compile(dialect.Source{When: when})
		if err != nil {
			return
		}
		// cel-go turns a panic into an error.
		if got := c.Trace(input(t)); got.Err != nil && strings.Contains(got.Err.Error(), "internal error") {
			t.Errorf("%s: %v", when, got.Err)
		}
	})
}
