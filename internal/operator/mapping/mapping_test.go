package mapping_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/operator/mapping"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func renamed(runs []event.Run, rename func(string) string) (all harness.Runs) {
	var walk func(any) any
	walk = func(v any) any {
		switch v := v.(type) {
		case map[string]any:
			fields := map[string]any{}
			for key, member := range v {
				fields[rename(key)] = walk(member)
			}
			return fields
		case []any:
			items := make([]any, len(v))
			for i, item := range v {
				items[i] = walk(item)
			}
			return items
		}
		return v
	}
	for _, run := range runs {
		run.Events = slices.Clone(run.Events)
		for i := range run.Events {
			if e := &run.Events[i]; e.Op == event.Call {
				e.Tool, e.Args, e.Result = rename(e.Tool), walk(e.Args), walk(e.Result)
			}
		}
		all = append(all, run)
	}
	return all
}

var otherWords = strings.NewReplacer(
	"update", "change", "reservation", "booking", "flights", "legs", "flight_number", "number", "get", "fetch", "details", "info",
	"book_", "create_", "payment_methods", "tenders", "payment_id", "instrument", "_id", "_ref", "cabin", "fare_class",
	"origin", "from", "destination", "to", "date", "day", "search", "find", "direct", "nonstop", "onestop", "connecting", "flight", "trip")

func camelCase(name string) string {
	words := strings.Split(name, "_")
	for i := 1; i < len(words); i++ {
		if words[i] != "" {
			words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
		}
	}
	return strings.Join(words, "")
}

// scrambled leaves no word of a name.
func scrambled(name string) string {
	return strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return r
		}
		return 'a' + (r-'a'+13)%26
	}, name)
}

var styles = map[string]func(string) string{"camelCase": camelCase, "other-words": otherWords.Replace, "scrambled": scrambled}

func hitsOf(t *capsule.Tolerance) (places []string) {
	for _, h := range t.Hits {
		places = append(places, fmt.Sprint(h.Run, ":", h.Index))
	}
	return places
}

func airline(t testing.TB) (ours, theirs []event.Run, build func(rule string) *capsule.Sealed) {
	runs := testkit.Must(repro.ReadAll(sharedtest.Path(t, "traces", "tau-bench", "gpt-4o-airline.json.gz")))
	theirs, ours = runs[:len(runs)/2], runs[len(runs)/2:]
	return ours, theirs, func(rule string) *capsule.Sealed {
		file := "../../../examples/airline/" + rule + ".yaml"
		p := testkit.Must(rules.Parse(file, testkit.Must(os.ReadFile(file))))[0]
		return testkit.Must(immune.Build(t.Context(), immune.Recipe{Failure: p, History: harness.Runs(theirs)}, capsule.NewKey())).Sealed
	}
}

// A mapping is right if the capsule then hits the very events that it hits in the runs as they were.
func TestAirlineCapsulesReachAPartnerWithOtherNames(t *testing.T) {
	ours, _, build := airline(t)
	for _, rule := range []string{"one-certificate", "basic-economy", "same-route"} {
		sealed := build(rule)
		want := testkit.Must(harness.Retest(t.Context(), sealed.Bytes, harness.Options{History: harness.Runs(ours)}))
		if len(want.Tolerance.Hits) == 0 {
			t.Fatalf("%s hits nothing, so any mapping would pass", rule)
		}
		same := testkit.Must(mapping.Subject{Sealed: sealed, Options: harness.Options{History: harness.Runs(ours)}}.Search(t.Context()))
		testkit.Equal(t, "aliases for the same names", len(same.Aliases), 0)

		for style, rename := range styles {
			t.Run(rule+"/"+style, func(t *testing.T) {
				p := testkit.Must(
					mapping.Subject{Sealed: sealed, Options: harness.Options{History: renamed(ours, rename)}}.Search(t.Context()),
				)
				if len(p.Aliases) == 0 {
					t.Fatal("no proposal")
				}
				testkit.Equal(t, "verdict and hits", []any{p.Verdict, hitsOf(p.Backtest)}, []any{want.Verdict, hitsOf(want.Tolerance)})
				for _, a := range p.Aliases {
					steps := strings.Split(a.Name, ".")
					for i := range steps {
						steps[i] = rename(steps[i])
					}
					testkit.Equal(t, "the alias of "+a.Name, a.Local, strings.Join(steps, "."))
				}
			})
		}
	}
}

func TestNothingIsProposedForToolsThatTheNodeLacks(t *testing.T) {
	_, _, build := airline(t)
	for _, rule := range []string{"one-certificate", "basic-economy", "same-route"} {
		subject := mapping.Subject{Sealed: build(rule), Options: harness.Options{History: harness.Runs(testkit.HealthyRefunds(12))}}
		testkit.Equal(t, rule, testkit.Must(subject.Search(t.Context())).Aliases, "[]")
	}
}

func TestAnAuthorSeesNamesAloneAndIsTested(t *testing.T) {
	ours, _, build := airline(t)
	subject := mapping.Subject{Sealed: build("one-certificate"), Options: harness.Options{History: renamed(ours, otherWords.Replace)}}
	prompt := testkit.Must(subject.Prompt(t.Context()))
	if !strings.Contains(prompt, `"create_booking" args.tenders.instrument string`) || regexp.MustCompile(`\d{3}|@`).MatchString(prompt) {
		t.Errorf("the prompt lacks a field, or has a value:\n%s", prompt)
	}
	p := testkit.Must(
		subject.Prove(t.Context(), "As in [1]:\n```json\n"+`[{"kind": "tool", "name": "book_reservation", "local": "create_booking"},
		{"kind": "arg", "name": "payment_methods.payment_id", "local": "tenders.instrument"}]`+"\n```"),
	)
	testkit.Equal(t, "by, unseen and any hit", []any{p.By, len(p.Unseen), p.Backtest.Failed.Hit > 0}, []any{"author", 0, true})
	for answer, want := range map[string]string{
		"I cannot tell.": "no JSON list",
		`[{"kind": "tool", "name": "shell", "local": "create_booking"}]`: "does not name",
		`[{"kind": "tool", "name": "book_reservation", "local": "*"}]`:   "exact names",
	} {
		_, err := subject.Prove(t.Context(), answer)
		testkit.WantError(t, err, want)
	}
}
