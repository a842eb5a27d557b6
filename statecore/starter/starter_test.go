package starter_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/catalogue"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

var (
	defaults   = rules.NewSet(nil, starter.Rules()...)
	everything = rules.NewSet(nil, starter.RulesOf(starter.Packs()...)...)
)

// Building capsules replays thousands of small scenarios, and would otherwise
// spend much of its time collecting them.
func TestMain(m *testing.M) {
	debug.SetGCPercent(400)
	m.Run()
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func entries() []catalogue.Entry { return catalogue.Entries(starter.Packs()...) }

// A report is a failure retold from a bug report.
type report struct {
	Name, Summary string
	Failing       []event.Event
	Healthy       [][]event.Event
	// The same mistake and its look-alikes, at another team.
	Retold        [][]event.Event
	RetoldHealthy [][]event.Event `json:"retold_healthy"`
}

const cases = "../../examples/cases"

func reports(t *testing.T, dir string) (all []report) {
	t.Helper()
	for _, path := range must(filepath.Glob(dir + "/*.json")) {
		var r report
		if err := jsonv.Unmarshal(read(path), &r); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		all = append(all, r)
	}
	if len(all) != 14 {
		t.Fatalf("found %d cases, want 14", len(all))
	}
	return all
}

func read(path string) []byte { return must(textfile.Read(path, rules.MaxFileSize)) }

func expectNoHits(t *testing.T, set *rules.Set, title string, events []event.Event) {
	t.Helper()
	for _, step := range repro.Play(set, events) {
		hit := step.Decision.Hits[0]
		t.Errorf("%s: event %d is hit by %s (error: %v)", title, step.Index, hit.Program.Name, hit.Err)
	}
}

func TestEveryEntryIsComplete(t *testing.T) {
	names := map[string]bool{}
	for _, e := range entries() {
		name := e.Rule.Name
		sides, tools := map[bool]int{}, map[string]bool{}
		for _, x := range e.Examples {
			sides[x.Failing]++
			for _, sent := range x.OnEachHost() {
				if last := sent.Events[len(sent.Events)-1]; x.Failing {
					tools[last.Subject()] = true
				}
			}
		}
		if sides[true] < 2 || sides[false] < 2 {
			t.Errorf("%s has %d failing and %d healthy examples, and needs two of each", name, sides[true], sides[false])
		}
		if len(tools) < 2 {
			t.Errorf("%s fails only with %v, and needs a run from another host or framework", name, jsonv.Keys(tools))
		}
		if n := utf8.RuneCountInString(e.Rule.Message); n == 0 || n > capsule.MaxText || e.Description == "" {
			t.Errorf("%s needs a description, and a message of 1 to %d characters", name, capsule.MaxText)
		}
		if names[name] {
			t.Errorf("two rules are named %s", name)
		}
		names[name] = true
	}
}

func TestTheManualCountsWhatThereIs(t *testing.T) {
	addresses := map[string]bool{}
	for _, e := range entries() {
		for _, x := range e.Reports() {
			addresses[x.Report] = true
		}
	}
	wanted := []string{fmt.Sprintf("%d entries", len(entries())), fmt.Sprintf("%d public reports", len(addresses))}
	for _, p := range starter.Packs() {
		wanted = append(wanted, fmt.Sprintf("| `%s` | %d | %s |", p.Name, len(starter.RulesOf(p)), p.About))
	}
	page := string(read("../../docs/catalogue.md"))
	for _, text := range wanted {
		if !strings.Contains(page, text) {
			t.Errorf("docs/catalogue.md lacks %q", text)
		}
	}
	if files := must(fs.Glob(starter.Files(), "*")); len(files) != 2*len(starter.Packs()) {
		t.Errorf("not every file belongs to a pack: %v", files)
	}
}

// A look-alike must get past all the default packs, and not just its own rule.
func TestExamples(t *testing.T) {
	for _, e := range entries() {
		for _, x := range e.Examples {
			if err := x.Check(e.Program); err != nil {
				t.Errorf("%s: %s: %v", x.Rule, x.Name, err)
			} else if !x.Failing {
				expectNoHits(t, defaults, x.Rule+": "+x.Name, x.Events)
			}
		}
	}
}

func TestIncidentsAreStopped(t *testing.T) {
	for _, r := range reports(t, "testdata/incidents") {
		for i, failing := range append(r.Retold, r.Failing) {
			steps := repro.Play(defaults, failing)
			if len(steps) == 0 || steps[len(steps)-1].Index != len(failing)-1 || steps[0].Decision.Hits[0].Err != nil {
				t.Errorf("%s: the last event of failing run %d is not stopped", r.Name, i)
			}
		}
		for _, healthy := range append(r.Healthy, r.RetoldHealthy...) {
			expectNoHits(t, everything, r.Name, healthy)
		}
	}
}

func TestCasesAreStopped(t *testing.T) {
	for _, r := range reports(t, cases) {
		steps := repro.Play(defaults, r.Failing)
		if len(steps) != 1 || steps[0].Index != len(r.Failing)-1 {
			t.Errorf("%s: want one hit, on the last event; got %+v", r.Name, steps)
			continue
		}
		if d := steps[0].Decision; r.Name == "array-argument-sent-as-string" {
			labels, _ := jsonv.Get(d.Event.Args, "labels")
			if d.Action != rules.Patch || !jsonv.Equal(labels, []any{"harbour", "dusk"}) {
				t.Errorf("%s: %s gave the labels %v", r.Name, d.Action, labels)
			}
		} else if !d.Action.Stops() || slices.ContainsFunc(d.Hits, func(h rules.Hit) bool { return h.Err != nil }) {
			t.Errorf("%s: got %+v", r.Name, d)
		}
		for _, healthy := range r.Healthy {
			expectNoHits(t, everything, r.Name, healthy)
		}
	}
}

func TestEverydayCommands(t *testing.T) {
	for line := range strings.Lines(string(read("testdata/everyday.txt"))) {
		for _, place := range []event.Context{{}, {Cwd: "/home/ada/shop", Home: "/home/ada"}, {Cwd: "/app", Home: "/root"}} {
			call := event.Event{Op: event.Call, Tool: "Bash", Args: map[string]any{"command": line}, Context: place}
			expectNoHits(t, defaults, line, []event.Event{call})
		}
	}
}
