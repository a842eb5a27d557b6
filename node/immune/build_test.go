package immune_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var builderKey = capsule.NewKey()

func parseRule(t testing.TB, text string) *rules.Program {
	t.Helper()
	programs, err := rules.Parse("rule.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return programs[0]
}

func denyRule(t testing.TB, match, when string) *rules.Program {
	t.Helper()
	return parseRule(t, fmt.Sprintf("{name: rule, action: deny, match: %s, when: %q}", match, when))
}

func mustBuild(t testing.TB, r immune.Recipe) *immune.Built {
	t.Helper()
	built, err := immune.Build(t.Context(), r, builderKey)
	if err != nil {
		t.Fatal(err)
	}
	return built
}

// scenarios prints the reproduction and then each regression, one event a line.
func scenarios(built *immune.Built) string {
	var blocks []string
	for _, scenario := range append([][]event.Event{built.Capsule.Reproduction}, built.Capsule.Regressions...) {
		var lines strings.Builder
		for _, e := range scenario {
			line, _ := e.MarshalJSON()
			fmt.Fprintf(&lines, "%s\n", line)
		}
		blocks = append(blocks, lines.String())
	}
	return strings.Join(blocks, "\n")
}

// recorded makes a run of events in the native format, one a line.
func recorded(t testing.TB, outcome event.Outcome, lines string) event.Run {
	t.Helper()
	run := event.Run{Name: string(outcome) + "-run", Outcome: outcome}
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		e, err := event.Parse([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		run.Events = append(run.Events, e)
	}
	return run
}

func payment(args string) string { return `{"op":"call","tool":"pay","args":` + args + "}\n" }

// paying is a recipe for a rule about one failed payment.
func paying(t testing.TB, when, args string) immune.Recipe {
	return immune.Recipe{Failure: denyRule(t, "{tool: pay}", when), History: harness.Runs{recorded(t, event.Failed, payment(args))}}
}

func TestBuildRefusals(t *testing.T) {
	titled := paying(t, `args.amount > 100`, `{"amount":500,"to":"Ingrid"}`)
	titled.Title = "Ingrid was overpaid"
	changed := paying(t, `args.amount > 900`, `{"amount":500}`)
	changed.Violation = &changed.History.(harness.Runs)[0]
	useless := paying(t, `args.amount > 100`, `{"amount":500}`)
	useless.Repair = []*rules.Program{denyRule(t, "{tool: pay}", `args.amount < 0`)}

	for name, c := range map[string]struct {
		recipe       immune.Recipe
		want, secret string
	}{
		"a forced number": {paying(t, `args.pin * 7 == 338219`, `{"pin":48317}`), "event 0, args.pin: no made-up value", "48317"},
		"a number hemmed in": {paying(t, `args.pin > 48316 && args.pin < 48318 && args.pin % 1 == 0`, `{"pin":48317}`), "args.pin",
			"48317"},
		"a forced text": {paying(t,
			`args.word.replace("l", "") == "heo" && args.word.substring(2, 4) == "l" + "l" && size(args.word) == 5`, `{"word":"hello"}`),
			"args.word", "hello"},
		"one kind of secret": {paying(t, `secrets(args).exists(s, s.kind == "github-pat")`,
			`{"env":"ghp_`+"R8dK2mQ7xW4nB9vT3cL6hJ1sF5gY0pZaEuNi"+`"}`), "event 0, args.*", "R8dK2m"},
		"under a private key": {paying(t, `args.exists(k, args[k] * 7 == 338219)`, `{"ingrid":48317}`), "event 0, args.*", "ingrid"},
		"a name in the title": {titled, "title", "Ingrid"},
		"no failure":          {paying(t, `args.amount > 900`, `{"amount":500}`), "matches no event", "500"},
		"a changed rule":      {changed, "does not match that event", "500"},
		"no look-alike":       {paying(t, `true`, `{"amount":500}`), "no healthy look-alike", "500"},
		"always true": {paying(t, `!has(args.amount) || has(args.amount) || args == null || true`, `{"amount":500}`),
			"no healthy look-alike", "500"},
		"a useless repair": {useless, "repair-failed", "500"},
	} {
		t.Run(name, func(t *testing.T) {
			built, err := immune.Build(t.Context(), c.recipe, builderKey)
			if !errors.Is(err, immune.ErrRefused) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), c.secret) {
				t.Errorf("got %v, want a refusal with %q and without %q", err, c.want, c.secret)
			}
			if built != nil {
				t.Errorf("the refused capsule was returned:\n%s", scenarios(built))
			}
		})
	}
}

func TestBuildFromAViolation(t *testing.T) {
	violation := recorded(t, event.Unknown, payment(`{"order":"A7","note":"first"}`)+payment(`{"order":"B2"}`)+payment(`{"order":"A7"}`))
	r := immune.Recipe{
		Failure:   denyRule(t, "{tool: pay}", `calls("pay").exists(c, c.args.order == args.order)`).As(rules.Watch),
		Violation: &violation,
		History:   harness.Runs{recorded(t, event.OK, payment(`{"order":"C3"}`)+payment(`{"order":"D4"}`))},
	}
	built := mustBuild(t, r)
	paid := func(order string) string { return `{"args":{"order":"` + order + `"},"op":"call","tool":"pay"}` + "\n" }
	want := paid("anon1") + paid("anon1") + "\n" + paid("anon1") + paid("anon2")
	if got := scenarios(built); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if want := (immune.Provenance{Run: violation.Name, EventsBefore: 3, EventsAfter: 2}); built.Provenance != want {
		t.Errorf("got %+v, want %+v", built.Provenance, want)
	}
	if action := built.Capsule.Repair[0].Action; action != rules.Deny {
		t.Errorf("the repair's action is %s", action)
	}
	if !bytes.Equal(mustBuild(t, r).Bytes, built.Bytes) {
		t.Error("a second build differs")
	}
}

func TestBuildStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := immune.Build(ctx, paying(t, `args.amount > 100`, `{"amount":500}`), builderKey); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// numbered joins n items, each made of its position.
func numbered(n int, format, between string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, 70000+i)
	}
	return strings.Join(items, between)
}

func TestBuildFromHugeEvents(t *testing.T) {
	half := numbered(1<<19/len("word70000 "), "word%d", " ")
	text := `{"text":"` + half + " DROP TABLE " + half + `"}`
	list := `{"items":[` + numbered(10_000, `{"id":"item%[1]d","cents":%[1]d}`, ",") + "]}"
	for _, c := range []struct{ when, args, refusal string }{
		{`args.text.contains("DROP TABLE")`, text, ""},
		{`args.text.contains("word" + "70001 ") && args.text.endsWith("122427") && args.text.matches("DROP\\s+TABLE")`, text, ""},
		{`size(args.text) > 100000`, text, ""},
		{`size(args.text) > 1000000`, text, "args.text"},
		{`args.items.exists(i, i.cents == 75000)`, list, ""},
		{`size(args.items) > 5000`, list, ""},
		{`args.items.sum(i, i.cents) > 500000000`, list, ""},
	} {
		t.Run(c.when, func(t *testing.T) {
			built, err := immune.Build(t.Context(), paying(t, c.when, c.args), builderKey)
			switch {
			case c.refusal != "":
				if !errors.Is(err, immune.ErrRefused) || !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("got %v, want a refusal that names %s", err, c.refusal)
				}
			case err != nil:
				t.Error(err)
			case strings.Contains(scenarios(built), "7123"):
				t.Error("the capsule holds part of the original")
			}
		})
	}
}

func BenchmarkBuild(b *testing.B) {
	rule := denyRule(b, "{tool: pay}", `calls("get").exists(c, c.args.order == args.order && c.result.total < args.amount)`)
	for _, events := range []int{100, 1000} {
		lookUps := numbered(events-1,
			`{"op":"call","tool":"get","args":{"order":"order-%[1]d"},"result":{"total":%[1]d,"buyer":"b%[1]d@example.org"}}`, "\n")
		run := func(outcome event.Outcome, amount int) event.Run {
			return recorded(b, outcome, lookUps+"\n"+payment(fmt.Sprintf(`{"order":"order-%d","amount":%d}`, 70000+events/3, amount)))
		}
		r := immune.Recipe{Failure: rule, History: harness.Runs{run(event.Failed, 99999), run(event.OK, 55)}}
		b.Run(fmt.Sprint(events, " events"), func(b *testing.B) {
			for b.Loop() {
				mustBuild(b, r)
			}
		})
	}
}
