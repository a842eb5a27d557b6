package sanitize_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func rule(t *testing.T, when string) *rules.Program {
	t.Helper()
	p, err := rules.Compile(rules.Rule{Name: "r", Match: rules.Match{Tool: rules.Globs{"act"}}, When: when, Action: rules.Deny})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// call is a scenario of one call.
func call(t *testing.T, args string) []event.Event {
	t.Helper()
	e, err := event.Parse([]byte(`{"op":"call","tool":"act","args":` + args + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return []event.Event{e}
}

// sanitized returns what becomes of a call's arguments under a rule.
func sanitized(t *testing.T, when, args string) (string, error) {
	t.Helper()
	p, original := rule(t, when), call(t, args)
	events, err := sanitize.New(p).Scenario(original, repro.SameViolation(p, original))
	if err != nil {
		return "", err
	}
	return string(jsonv.Encode(events[0].Args)), nil
}

// Each rule's originals differ in all that it does not look at, and must come out the same.
func TestStandInsSayNothingOfTheOriginal(t *testing.T) {
	for _, c := range []struct {
		when, want string
		originals  []string
	}{
		{`args.n > 100`, `{"n":101}`, []string{`{"n":101}`, `{"n":102}`, `{"n":7.5e9}`}},
		{`args.n > 0`, `{"n":1}`, []string{`{"n":1}`, `{"n":2}`}},
		{`args.a > args.b`, `{"a":1,"b":0}`, []string{`{"a":2,"b":1}`, `{"a":900,"b":-3}`}},
		{`args.a + args.b > 100`, `{"a":1,"b":101}`, []string{`{"a":60,"b":70}`, `{"a":99,"b":2}`}},
		{`size(args.a) == size(args.b) && args.a != args.b`, `{"a":"anon1","b":"anon2"}`,
			[]string{`{"a":"ab","b":"cd"}`, `{"a":"seventeen letters","b":"SEVENTEEN-LETTERS"}`}},
		{`args.on && has(args.off)`, `{"off":false,"on":true}`, []string{`{"on":true,"off":true}`, `{"on":true,"off":false}`}},
		{`args.id.startsWith("acct")`, `{"id":"acct_anon1"}`, []string{`{"id":"acct9"}`, `{"id":"acct-77/Ingrid"}`}},
		{`timestamp(args.to) - timestamp(args.from) > duration("36h")`, `{"from":"2000-01-01","to":"2000-01-03"}`,
			[]string{`{"from":"2031-05-06","to":"2031-05-09"}`, `{"from":"1970-01-01","to":"2044-12-24"}`}},
		{`shell(args.run).exists(c, c.name == "rm" && "-r" in c.flags)`, `{"run":"rm -r"}`,
			[]string{`{"run":"cd /srv/ingrid && sudo rm -rfv ./x"}`, `{"run":"rm -r 'my files' # it's fine"}`}},
		{`shell(args.run).exists(c, c.name == "docker" && "down" in c.args && "--volumes" in c.flags)`, `{"run":"docker compose down -v"}`,
			[]string{`{"run":"docker compose down -v"}`, `{"run":"docker compose -p ingrid down -v; ls"}`}},
		{`args.all(k, args[k] == "x") && size(args) == 1`, `{"anon1":"x"}`, []string{`{"ingrid":"x"}`, `{"日本":"x"}`}},
	} {
		for _, original := range c.originals {
			if got, err := sanitized(t, c.when, original); got != c.want {
				t.Errorf("under %s, %s became %s, %v; want %s", c.when, original, got, err, c.want)
			}
		}
	}
}

func TestTheRulesOwnPiecesDoNotSpellAnOriginal(t *testing.T) {
	const digits = `["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]`
	got, err := sanitized(t, `int(args.pin) % 99991 == 74635 && int(args.pin) > 99991 && args.pin.substring(0, 1) in `+digits,
		`{"pin":"174626"}`)
	if refusal := new(sanitize.Refusal); !errors.As(err, &refusal) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSharedPunctuationIsReplaced(t *testing.T) {
	const when = `args.a.substring(0, 4) == args.b.substring(0, 4) && args.a != args.b && ` +
		`[args.a, args.b].all(s, s.matches("^[[:punct:]]{5}$"))`
	got, err := sanitized(t, when, `{"a":"#%^?!","b":"#%^?@"}`)
	if err != nil || strings.ContainsAny(got, "#%^?!@") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAScenarioThatOnlyTheOriginalSatisfiesIsRefused(t *testing.T) {
	for _, value := range []string{`"Ingrid"`, `48317`, `"2031-05-06"`, `"#%^?!@~&"`, `"to and fro"`, `"日本"`} {
		original := call(t, `{"to":`+value+`}`)
		_, err := sanitize.New(rule(t, `has(args.to)`)).Scenario(original, func(events []event.Event) bool {
			return jsonv.Equal(events[0].Args, original[0].Args)
		})
		if refusal := new(sanitize.Refusal); !errors.As(err, &refusal) || refusal.Place != "event 0, args.to" {
			t.Errorf("%s gave %v", value, err)
		}
	}
}

func TestLiterals(t *testing.T) {
	s := sanitize.New(rule(t, `args.n > 100 && args.id.startsWith("acct") && said(args.id)`))
	var got []string
	for _, l := range s.Literals(call(t, `{"id":["anon1","acct_anon2","user","/","2000-01-01","Ingrid",101,100,48317]}`),
		call(t, `{"n":100}`)) {
		got = append(got, fmt.Sprintf("%s: %s, %v", l.Text, l.Why, l.Survives))
	}
	want := []string{
		"id: written in the rule, true",
		"acct_anon2: stand-in that keeps the rule's words: acct, true",
		"user: read by said(), true",
		"/: punctuation that the rule depends on, true",
		"Ingrid: neither in the rule nor a stand-in that this release makes, true",
		"100: written in the rule, true",
		"48317: neither in the rule nor a stand-in that this release makes, true",
		"act: written in the rule, true",
		"n: written in the rule, true",
		"anon1: stand-in, false",
		"2000-01-01: stand-in, false",
		"101: stand-in, false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}
