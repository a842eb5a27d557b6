package temporal_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

func set(file string) *rules.Set {
	return rules.NewSet(nil, testkit.Must(rules.ParseProperties("property.yaml", []byte(file)))...)
}

// verify checks a formula on live events that come a minute apart, as it stands a minute after the last.
func verify(formula string, each ...string) *temporal.Result {
	source := func(yield func(*event.Happening, error) bool) {
		for i, e := range testkit.Events(each...) {
			e.Time, e.Gate = noon.Add(time.Duration(i)*time.Minute), event.GateRecord{Seq: int64(i + 1), Live: true}
			yield(&event.Happening{Namespace: "default", Arrived: e.Time, Event: e}, nil)
		}
	}
	asOf := func() time.Time { return noon.Add(time.Duration(len(each)) * time.Minute) }
	return testkit.Must(temporal.Verify(context.Background(), set("{name: p, "+formula+"}"), source, asOf)).Results[0]
}

// task returns one version of a task for each status.
func task(statuses string) (puts []string) {
	for status := range strings.FieldsSeq(statuses) {
		puts = append(puts, "op: put, type: task, id: t1, body: {s: "+status+"}")
	}
	return puts
}

var shorthand = strings.NewReplacer("A", "{field: body.s, eq: a}", "B", "{field: body.s, eq: b}", "C", "{field: body.s, eq: c}")

func TestViolationsPointWhereAgentStatesDo(t *testing.T) {
	for _, c := range []struct{ formula, trace, want string }{
		{"always: A", "a a b c", `3 {"s":"b"} [3]`},
		{"field: body.s, eq: a", "a b", `2 {"s":"b"} [2]`},
		{"eventually: C", "a b", `2 {"final_body":{"s":"b"}} [2]`},
		{"leads_to: {if: A, then: {eventually: B}}", "a b c a a c", `4 {"antecedent_body":{"s":"a"}} [4 6]`},
		{"until: {hold: A, until: B}", "a c b", `2 {"body":{"s":"c"}} [2]`},
		{"until: {hold: A, until: B}", "a a", `2 {"final_body":{"s":"a"}} [2]`},
		{"not: {eventually: C}", "a b c a", `1 {} [1 3]`},
		{"and: [{eventually: A}, {eventually: C}]", "a b", `2 {"final_body":{"s":"b"}} [2]`},
		{"or: [{eventually: C}, {always: A}]", "a b", `2 {"final_body":{"s":"b"}} [1 2]`},
		{"leads_to: {if: A, then: {always: {not: C}}}", "c b a b b c b", `3 {"antecedent_body":{"s":"a"}} [3 6]`},
		{"leads_to: {if: A, then: {eventually: B, within: 2 steps}}", "c a a c b", `2 {"antecedent_body":{"s":"a"}} [2 4]`},
		{"leads_to: {if: A, then: {eventually: B, within: 2m}}", "a c c b", `1 {"antecedent_body":{"s":"a"}} [1 4]`},
	} {
		found := verify(shorthand.Replace(c.formula), task(c.trace)...).Violations
		if len(found) != 1 {
			t.Errorf("%s on %s: %d violations", c.formula, c.trace, len(found))
			continue
		}
		var steps []int64
		for _, step := range found[0].Steps {
			steps = append(steps, step.Seq)
		}
		shown := jsonv.Encode(jsonv.Delete(found[0].Counterexample, jsonv.Path{"reason"}))
		testkit.Equal(t, c.formula, fmt.Sprint(found[0].Seq, " ", string(shown), " ", steps), c.want)
	}
}

func TestDeadlineStillToComeIsNoViolation(t *testing.T) {
	formula := shorthand.Replace("leads_to: {if: A, then: {eventually: B, within: 2m}}")
	if r := verify(formula, task("a c")...); !r.Passed || r.Waiting != 1 {
		t.Errorf("at the deadline: %+v", r)
	}
	if r := verify(formula, task("a c c")...); r.Passed || r.Waiting != 0 {
		t.Errorf("past it: %+v", r)
	}
}

// AgentState's checker passes each of these, or fails it for an absent field.
func TestNothingPassesByDefault(t *testing.T) {
	for _, c := range []struct {
		formula string
		events  []string
		passed  bool
		warning string
	}{
		{"always: A", nil, false, "nothing was checked"},
		{"forall: {type: tsak}, always: A", task("a"), false, "nothing was checked"},
		{"forall: {ns: elsewhere}, always: A", task("a"), false, "nothing was checked"},
		{"always: {eventually: B}", task("a b a"), false, ""},
		{"eventually: {always: B}", task("b a"), false, ""},
		{"eventually: {field: body.z, eq: a}", task("a"), false, "body.z never occurred"},
		{"always: {not: {field: body.z, eq: a}}", task("a"), false, "body.z never occurred"},
		{"leads_to: {if: C, then: {eventually: B}}", task("a b"), true, "was never true"},
		{"leads_to: {if: {and: [A, {next: C}]}, then: B}", task("a b"), true, "was never true"},
		{"always: {leads_to: {if: {eventually: C}, then: B}}", task("a b"), true, "was never true"},
		{"leads_to: {if: {or: [A, C]}, then: {eventually: B}}", task("a b"), true, ""},
		{"leads_to: {if: {not: C}, then: {eventually: B}}", task("a b"), true, ""},
		{"always: {not: C}", task("a b"), true, ""},
		{"always: {field: body.s, gte: 0}", task("a"), false, ""},
		{"always: {field: body.s, regex: '^b+$'}", task("bb a"), false, ""},
		{"always: {field: body.s, regex: '^b+$'}", task("7"), false, ""},
		{"always: {not: {when: 'int(body.s) > 3'}}", task("a"), false, "is it spelt right"},
	} {
		r := verify(shorthand.Replace(c.formula), c.events...)
		warned := strings.Join(r.Warnings, "\n")
		warnedRightly := strings.Contains(warned, c.warning) && (c.warning != "" || warned == "")
		inconclusive := len(r.Violations) == 0 && r.Steps > 0 && warned != ""
		if r.Passed != c.passed || !warnedRightly || r.Inconclusive != inconclusive {
			t.Errorf("%s: %+v", c.formula, r)
		}
	}
}

func TestAWrongClockIsNoCleanPass(t *testing.T) {
	for back, inconclusive := range map[time.Duration]bool{0: false, time.Minute: false, 2 * time.Hour: true, 500 * 24 * time.Hour: true} {
		source := func(yield func(*event.Happening, error) bool) {
			for i, e := range testkit.Events(task("running done")...) {
				e.Time, e.Gate.Seq = noon.Add(-time.Duration(i)*back), int64(i+1)
				yield(&event.Happening{Event: e}, nil)
			}
		}
		r := testkit.Must(temporal.Verify(t.Context(), set(taskFinishes), source, time.Now))
		testkit.Equal(t, fmt.Sprint("passed, and ok, going back ", back), []bool{r.Results[0].Passed, r.OK}, []bool{true, !inconclusive})
	}
}

func TestMalformedPropertiesAreRefused(t *testing.T) {
	for formula, cause := range map[string]string{
		"kind: safety":                                 "has no formula",
		"alway: A":                                     `"alway" is neither an operator`,
		"always: {eventual: A}":                        `"eventual" is neither an operator`,
		"always: {field: body.s, equals: a}":           `"equals" is neither`,
		"always: {field: body.s}":                      "says nothing of the field",
		"always: {field: status, eq: a}":               "must be like body.",
		"always: {eq: a}":                              "needs a field",
		"always: {}":                                   "a predicate or one of",
		"always: true":                                 "a predicate or one of",
		"always: A, eventually: B":                     "cannot stand beside",
		"leads_to: {if: A}":                            "exactly the keys if and then",
		"leads_to: {if: A, then: B, within: 5m}":       "exactly the keys if and then",
		"leads_to: {if: A, then: B}, within: 5m":       "within goes beside",
		"until: {hold: A, till: B}":                    "exactly the keys hold and until",
		"and: []":                                      "at least one",
		"or: A":                                        "at least one",
		"eventually: A, within: 300":                   `"3 steps"`,
		"eventually: A, within: 0s":                    "above zero",
		"forall: {typ: task}, always: A":               "typ: is not one of",
		"forall: {each: task}, always: A":              "each is object or run",
		"forall: {by: order}, always: A":               "must be like args.order",
		"forall: {type: task}, always: {tool: x}":      "could never be true",
		"always: {tool: x, field: result.ok, eq: 1}":   "add op: result",
		"always: {tool: x, when: 'size(calls()) < 3'}": "sees one event",
		"always: {when: 'prev == null'}":               "sees one event",
		"always: {field: body.s, regex: '('}":          "missing closing",
		"match: {tool: x}, when: 'true'":               "is a rule",
		strings.Repeat("not: {", 13) + "always: A" + strings.Repeat("}", 13): "nested 12 deep",
		"or: [" + strings.Repeat("A, ", 300) + "A]":                          "at most 32",
	} {
		_, err := rules.ParseProperties("p.yaml", []byte("{name: p, "+shorthand.Replace(formula)+"}"))
		testkit.WantError(t, err, "p.yaml", cause)
	}
}

func TestPropertiesOfCalls(t *testing.T) {
	const released = `forall: {by: args.seat}, leads_to: {if: {tool: hold}, ` +
		`then: {eventually: {op: result, tool: book, when: 'event.status == "ok"'}}}`
	call := func(run, tool, seat, rest string) string {
		return fmt.Sprintf("op: call, run: %s, tool: %s, args: {seat: %s}, %s", run, tool, seat, rest)
	}
	r := verify(released,
		call("now", "hold", "1", ""), call("now", "book", "1.0", "result: ok"),
		call("late", "hold", "1", ""), call("late", "book", "1", "call_id: x"), "op: result, run: late, call_id: x, result: ok",
		call("refused", "hold", "1", ""), call("refused", "book", "1", "error: full"),
		call("other-seat", "hold", "1", ""), call("other-seat", "book", "2", "result: ok"),
		call("unanswered", "hold", "1", ""), call("unanswered", "book", "1", "call_id: x"),
		call("ended", "hold", "1", ""), "op: end, run: ended", call("ended", "book", "1", "result: ok"),
	)
	var runs []string
	for _, v := range r.Violations {
		runs = append(runs, v.Object)
	}
	testkit.Equal(t, "the runs in violation", runs, []string{"refused", "other-seat", "unanswered", "ended"})
}

func TestTooManyOpenDemandsIsNoPass(t *testing.T) {
	// Each start owes a b by one deadline or no c up to the same, so none implies another.
	formula := "leads_to: {if: A, then: {or: [{eventually: B, within: 500 steps}, {always: {not: C}, within: 500 steps}]}}"
	r := verify(shorthand.Replace(formula), task(strings.Repeat("a ", 200))...)
	if r.Passed || !strings.Contains(r.Violations[0].Reason, "more than 128 different demands") {
		t.Errorf("%+v", r)
	}
}

func TestTooManySlicesIsNoPass(t *testing.T) {
	for n, passed := range map[int]bool{1000: true, 1001: false} {
		var calls []string
		for i := range n {
			calls = append(calls, fmt.Sprintf("op: call, run: r, tool: pay, args: {id: %d}", i))
		}
		r := verify("forall: {by: args.id}, leads_to: {if: {tool: pay}, then: {not: {next: {eventually: {tool: pay}}}}}", calls...)
		testkit.Equal(t, fmt.Sprint("passed with ", n), r.Passed, passed)
	}
}

const taskFinishes = `{name: p, leads_to: {if: {field: body.s, eq: running}, then: {eventually: {field: body.s, eq: done}, within: 1h}}}`

// tasks yields n puts of ever new tasks, a thousand of them running at a time, and calls sample now and then.
func tasks(n int, sample func()) temporal.Source {
	bodies := []any{object{"s": "running"}, object{"s": "done"}}
	return func(yield func(*event.Happening, error) bool) {
		for i := range n {
			e := event.Event{Op: event.Put, Type: "task", ID: fmt.Sprint(i/2000, "-", i%1000), Body: bodies[i/1000%2],
				Time: noon.Add(time.Duration(i) * time.Second)}
			e.Gate = (event.GateRecord{Seq: int64(i + 1), Live: true})
			if i%(n/10) == 999 {
				sample()
			}
			yield(&event.Happening{Event: e, Arrived: e.Time}, nil)
		}
	}
}

func TestFinishedTracesAreForgotten(t *testing.T) {
	c := monitor.New(set(taskFinishes).Properties()[0], func(v monitor.Violation) { t.Errorf("%+v", v) })
	testkit.OK(monitor.Feed(t.Context(), tasks(40_000, func() {
		testkit.Equal(t, "held before the thousandth starts", c.Held(), 999)
	}), c))
	testkit.Equal(t, "held at the end", c.Held(), 0)
	testkit.Equal(t, "steps", c.Steps, int64(40_000))
}

// BenchmarkVerify shows that memory does not follow the number of entries, and that time does.
func BenchmarkVerify(b *testing.B) {
	for _, n := range []int{20_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var peak uint64
			for b.Loop() {
				report := testkit.Must(temporal.Verify(b.Context(), set(taskFinishes), tasks(n, func() {
					var m runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&m)
					peak = max(peak, m.HeapAlloc)
				}), time.Now))
				testkit.Equal(b, "steps that passed", report.Results[0].Steps*int64(report.Passed), int64(n))
			}
			b.ReportMetric(float64(peak)/(1<<20), "live-MiB")
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(n*b.N), "ns/entry")
		})
	}
}
