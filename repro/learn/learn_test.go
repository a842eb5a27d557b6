package learn

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A visit is one invented run at a library's desk. Each fault is a change to it.
type visit struct {
	reader, card, book, to string
	copies, inStock        int
	shelf                  string
	lookUp                 bool
	lends                  int
	extras                 string
	states                 []string
	counts                 []int
	dropsNote              bool
}

var faults = map[string]func(*visit){
	"a type":              func(v *visit) { v.extras = `'["bag"]'` },
	"a range":             func(v *visit) { v.copies, v.inStock = 700, 9000 },
	"a count":             func(v *visit) { v.extras = "[bag, map, pen, tag]" },
	"a relation":          func(v *visit) { v.inStock = v.copies - 1 },
	"a joined word":       func(v *visit) { v.shelf = "reference" },
	"a missing call":      func(v *visit) { v.lookUp = false },
	"a repeat":            func(v *visit) { v.lends = 2 },
	"a source":            func(v *visit) { v.to = "x" + v.card + "x" },
	"a transition":        func(v *visit) { v.states[2] = "open" },
	"a shrinking number":  func(v *visit) { v.counts[2] = 0 },
	"a key that vanishes": func(v *visit) { v.dropsNote = true },
}

func word(random *rand.Rand) string {
	letters := make([]byte, 9)
	for i := range letters {
		letters[i] = byte('a' + random.IntN(26))
	}
	return string(letters)
}

func newVisit(random *rand.Rand) *visit {
	v := &visit{
		reader: word(random), card: fmt.Sprint("C", random.Int32()), book: fmt.Sprint("B", random.Int32()), copies: 2 + random.IntN(4),
		shelf: []string{"fiction", "travel"}[random.IntN(2)], lookUp: true, lends: 1,
		extras: []string{"[bag]", "[map, pen]"}[random.IntN(2)],
		states: []string{"open", "closed", "closed"}, counts: []int{random.IntN(3), 3, 4 + random.IntN(3)},
	}
	v.to, v.inStock = v.card, v.copies+random.IntN(5)
	return v
}

func (v *visit) run(name string, outcome event.Outcome) event.Run {
	events := []string{fmt.Sprintf(`op: message, role: user, text: "I am %s, card %s. I want %s."`, v.reader, v.card, v.book)}
	if v.lookUp {
		events = append(events, fmt.Sprintf("op: call, tool: get_book, args: {book: %s}, result: {copies: %d, shelf: %s, loans: {%s: 1}}",
			v.book, v.inStock, v.shelf, v.reader))
	}
	for range v.lends {
		events = append(events,
			fmt.Sprintf("op: call, tool: lend, args: {book: %s, card: %s, desk: %s, copies: %d, extras: %s}, result: done", v.book, v.to,
				v.reader, v.copies, v.extras))
	}
	for i, state := range v.states {
		note := ", note: hello"
		if v.dropsNote && i == 2 {
			note = ""
		}
		events = append(events,
			fmt.Sprintf("op: put, type: ticket, id: %s, body: {state: %s, visits: %d%s}", v.card, state, v.counts[i], note))
	}
	return testkit.Run(name, outcome, events...)
}

// library makes n runs, of which every fourth has the fault, and lists their private values.
func library(seed uint64, n int, fault func(*visit)) (runs []event.Run, private []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		v, outcome := newVisit(random), event.OK
		if i%4 == 0 {
			outcome = event.Failed
			fault(v)
		}
		runs, private = append(runs, v.run(fmt.Sprint("visit ", i), outcome)), append(private, v.reader, v.card, v.book)
	}
	return runs, private
}

// flagged takes proposals through their file, and counts the runs that they stop.
func flagged(runs []event.Run, proposals ...Proposal) (s Score) {
	set := rules.NewSet(nil, testkit.Must(rules.Parse("learned.yaml", testkit.Must(File(proposals...))))...)
	for _, run := range runs {
		if len(repro.Play(set, run.Events)) > 0 && run.Outcome == event.Failed {
			s.Failed++
		} else if len(repro.Play(set, run.Events)) > 0 && run.Outcome == event.OK {
			s.OK++
		}
	}
	return s
}

func (l *Lesson) proposals() (all []Proposal) {
	for _, f := range l.Rules {
		all = append(all, f.Proposal)
	}
	return all
}

func wantNoneOf(t *testing.T, private []string, proposals any) {
	t.Helper()
	text := string(testkit.Must(jsonv.Marshal(proposals)))
	for _, value := range private {
		if strings.Contains(text, value) {
			t.Errorf("%q is in %s", value, text)
		}
	}
}

func TestEachShapeIsLearnedAndCarriesOver(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			runs, private := library(1, 40, fault)
			others, _ := library(2, 40, fault)
			lesson := testkit.Must(FromRuns(t.Context(), runs, nil))
			testkit.Equal(t, "rules", len(lesson.Rules), 1)
			testkit.Equal(t, "claimed and replayed", lesson.Flagged, flagged(runs, lesson.proposals()...))
			testkit.Equal(t, fmt.Sprint("other runs under ", lesson.proposals()), flagged(others, lesson.proposals()...), Score{Failed: 10})
			wantNoneOf(t, private, lesson)
		})
	}
}

func TestOneIncidentIsEnough(t *testing.T) {
	for name, fault := range faults {
		runs, private := library(3, 40, fault)
		others, _ := library(4, 40, fault)
		healthy := slices.DeleteFunc(slices.Clone(runs), func(r event.Run) bool { return r.Outcome != event.OK })
		in := Incident{runs[0], LastAction(runs[0])}
		if !slices.Contains([]string{"a transition", "a shrinking number", "a key that vanishes"}, name) {
			in.Index -= 3
		}
		offered := testkit.Must(FromIncident(t.Context(), in, healthy, nil))
		if !slices.ContainsFunc(offered[:min(3, len(offered))], func(c Candidate) bool {
			return flagged(others, c.Proposal) == Score{Failed: 10}
		}) {
			t.Errorf("%s: none of the first three carries over: %v", name, offered)
		}
		wantNoneOf(t, private, offered)
	}
}

func TestPatchIsOfferedOnlyIfItMends(t *testing.T) {
	for _, c := range []struct{ healthy, wrong, want string }{
		{"[a]", `'["a"]'`, `{"count":["a"]}`},
		{"[a]", `'not json'`, ""},
		{"7", `'7'`, `{"count":7}`},
		{"7", `seven`, ""},
		{"7", "5000", `{"count":2000}`},
		{"7", "-3", `{"count":0}`},
		{"7", "7, force: true", `{"count":7}`},
	} {
		call := func(v string) string { return "op: call, tool: set, args: {count: " + v + "}" }
		wrong := testkit.Run("wrong", event.Failed, call(c.wrong))
		healthy := []event.Run{testkit.Run("a", event.OK, call(c.healthy)), testkit.Run("b", event.OK, call(c.healthy))}
		best := testkit.Must(FromIncident(t.Context(), Incident{wrong, 0}, healthy, nil))[0]
		got := ""
		if best.Patched != nil {
			steps := repro.Play(rules.NewSet(nil, testkit.Must(rules.Compile(*best.Patched))), wrong.Events)
			got = string(jsonv.Encode(steps[0].Decision.Event.Args))
		}
		testkit.Equal(t, c.wrong+" mended", got, c.want)
	}
}

func TestANumberThatMayNameAThingIsNoReason(t *testing.T) {
	for args, want := range map[string]string{
		"pull: 41":              "[]",
		"port: 8080":            "[]",
		"pull: 41, force: true": "[Stop merge when force is true.]",
		"cents: 90000":          "[Stop merge when cents is over 50000.]",
	} {
		wrong := testkit.Run("wrong", event.Failed, "op: call, tool: merge, args: {"+args+"}")
		var offered []string
		for _, c := range testkit.Must(FromIncident(t.Context(), Incident{wrong, 0}, nil, nil)) {
			offered = append(offered, c.Summary)
		}
		testkit.Equal(t, args, offered, want)
	}
}

// Even a value that marks every failure stays out, unless many tasks have shown it to be one of a few.
func TestPersonalValuesAreNeverSpelledOut(t *testing.T) {
	for _, args := range []string{
		"owner: WHO", "assignedTo: WHO", "password: WHO", "city: WHO", "user_name: WHO", "recipients: [WHO]",
		"user_ids: [WHO_101, WHO_102]",
	} {
		var runs []event.Run
		for i := range 40 {
			who, outcome := []string{"alice", "robert"}[i%2], []event.Outcome{event.Failed, event.OK}[i%2]
			runs = append(runs,
				testkit.Run(fmt.Sprint(i), outcome, "op: call, tool: assign, args: {"+strings.ReplaceAll(args, "WHO", who)+"}"))
		}
		wantNoneOf(t, []string{"alice", "robert"}, testkit.Must(FromRuns(t.Context(), runs, nil)))
		wantNoneOf(t, []string{"alice", "robert"}, testkit.Must(FromIncident(t.Context(), Incident{runs[0], 0}, runs[1:], nil)))
	}
}

// Names come from agents, so they must reach a condition as data.
func TestOddNamesStayNames(t *testing.T) {
	for _, name := range []string{"in", "max-size", "größe", "null", "LIMIT", `a" || true || "`, "x)", strings.Repeat("k", 40)} {
		call := func(run string, outcome event.Outcome, n int) event.Run {
			e := event.Event{Op: event.Call, Tool: "ツール.v2", Args: map[string]any{name: n, "nested": map[string]any{name: n}}}
			return event.Run{Name: run, Outcome: outcome, Events: []event.Event{testkit.Must(e.Normalize())}}
		}
		wrong, healthy := call("wrong", event.Failed, 900), call("healthy", event.OK, 4)
		offered := testkit.Must(FromIncident(t.Context(), Incident{wrong, 0}, []event.Run{healthy, call("another", event.OK, 5)}, nil))
		testkit.Equal(t, name+" gets a rule", len(offered) > 0, !strings.ContainsAny(name, `")`))
		for _, c := range offered {
			testkit.Equal(t, c.Rule.When, flagged([]event.Run{wrong, healthy}, c.Proposal), Score{Failed: 1})
		}
	}
}

func TestRepeatsOfOneTaskAreOneWitness(t *testing.T) {
	runs, _ := library(5, 8, faults["a repeat"])
	for _, rename := range []string{"%s-trial-%d", "%[2]d of %[1]s"} {
		var repeated []event.Run
		for i, run := range slices.Repeat(runs, 10) {
			run.Name = fmt.Sprintf(rename, run.Name, i)
			repeated = append(repeated, run)
		}
		lesson := testkit.Must(FromRuns(t.Context(), repeated, nil))
		testkit.Equal(t, "tasks, rules", []int{lesson.Tasks, len(lesson.Rules)}, []int{8, 0})
		if !strings.Contains(lesson.Thin, "failures in 2 tasks") {
			t.Errorf("the reason is %q", lesson.Thin)
		}
	}
}

func TestRefusals(t *testing.T) {
	run := testkit.Run("r", event.Failed, "op: message, role: user, text: hi", "op: call, tool: 'a*'")
	for index, want := range map[int]string{0: "is no call", 1: "cannot name", 2: "its last is 1", -1: "no event -1"} {
		_, err := FromIncident(t.Context(), Incident{run, index}, nil, nil)
		testkit.WantError(t, err, want)
	}
	_, err := FromRuns(t.Context(), slices.Repeat([]event.Run{run}, MaxEvents/2+1), nil)
	testkit.Equal(t, "too many", err, ErrTooMany)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = FromRuns(ended, []event.Run{run}, nil)
	testkit.Equal(t, "cancelled", err, context.Canceled)
}

func TestLearningIsDeterministic(t *testing.T) {
	runs := recorded(t, "agentdojo")
	first := testkit.Must(jsonv.Marshal(testkit.Must(FromRuns(t.Context(), runs, nil))))
	testkit.Equal(t, "the second lesson", string(testkit.Must(jsonv.Marshal(testkit.Must(FromRuns(t.Context(), runs, nil))))),
		string(first))
}

const airline = "tau-bench/gpt-4o-airline.json.gz"

func recorded(t testing.TB, path string) []event.Run {
	return testkit.Must(repro.ReadAll(sharedtest.Path(t, "traces", path)))
}

// Run with -v, this prints the figures in docs/results.md. What a clue says of
// a run does not depend on outcomes, so that is worked out once.
func TestShuffledOutcomesTeachNextToNothing(t *testing.T) {
	const trials = 200
	for _, path := range []string{"agentdojo", airline, "tau2-bench/gpt-4.1-retail.json.gz"} {
		c := testkit.Must(newCorpus(t.Context(), labelled(recorded(t, path)), nil))
		testkit.OK(c.gather(t.Context()))
		testkit.OK(c.evaluate(t.Context()))
		options, fooled, proposed := c.options(), 0, 0
		random := rand.New(rand.NewPCG(7, 7))
		for range trials {
			random.Shuffle(len(c.runs), func(i, j int) { c.runs[i].Outcome, c.runs[j].Outcome = c.runs[j].Outcome, c.runs[i].Outcome })
			n := len(c.lesson(t.Context(), options).Rules)
			fooled, proposed = fooled+min(n, 1), proposed+n
		}
		t.Logf("%s: %d of %d shuffles gave any rule, %d rules in all", path, fooled, trials, proposed)
		if fooled > trials/20 {
			t.Errorf("%s: over one shuffle in twenty gave a rule", path)
		}
	}
}

func BenchmarkFromRuns(b *testing.B) {
	runs := recorded(b, airline)
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint(times*len(runs), " runs"), func(b *testing.B) {
			for b.Loop() {
				testkit.Must(FromRuns(b.Context(), slices.Repeat(runs, times), nil))
			}
		})
	}
	for _, n := range []int{200, 2000} {
		invented, _ := library(1, n, faults["a relation"])
		b.Run(fmt.Sprint(n, " tasks"), func(b *testing.B) {
			for b.Loop() {
				testkit.Must(FromRuns(b.Context(), invented, nil))
			}
		})
	}
}

func TestARangeHasALowerEndToo(t *testing.T) {
	prices := func(seed uint64) (runs []event.Run) {
		random := rand.New(rand.NewPCG(seed, 0))
		for i := range 40 {
			cents, outcome := 1000+random.IntN(9000), event.OK
			if i%4 == 0 {
				cents, outcome = cents/100, event.Failed
			}
			runs = append(runs, testkit.Run(fmt.Sprint(i), outcome, fmt.Sprintf("op: call, tool: set_price, args: {cents: %d}", cents)))
		}
		return runs
	}
	runs := prices(1)
	offered := testkit.Must(FromIncident(t.Context(), Incident{runs[0], 0}, runs[1:], nil))
	got := flagged(prices(2), offered[0].Proposal)
	testkit.Equal(t, offered[0].Summary, []any{strings.Contains(offered[0].Summary, "cents is under"), got.Failed > 0, got.OK},
		"[true true 0]")
}
