package starter_test

import (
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
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

var pack = rules.NewSet(nil, starter.Rules()...)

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

func examples() (all []ruletest.Example) {
	for _, name := range must(fs.Glob(starter.Files(), "*.test.yaml")) {
		all = append(all, must(ruletest.ParseExamples(name, must(fs.ReadFile(starter.Files(), name))))...)
	}
	return all
}

func ruleNamed(t *testing.T, name string) *rules.Program {
	t.Helper()
	for _, p := range starter.Rules() {
		if p.Name == name {
			return p
		}
	}
	t.Fatalf("there is no rule %q", name)
	return nil
}

// A report is a failure retold from a bug report.
type report struct {
	Name, Summary string
	Failing       []event.Event
	Healthy       [][]event.Event
}

func reports(t *testing.T) (all []report) {
	t.Helper()
	for _, path := range must(filepath.Glob("../../examples/cases/*.json")) {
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

func expectNoHits(t *testing.T, title string, events []event.Event) {
	t.Helper()
	for _, step := range repro.Play(pack, events) {
		hit := step.Decision.Hits[0]
		t.Errorf("%s: event %d is hit by %s (error: %v)", title, step.Index, hit.Program.Name, hit.Err)
	}
}

func TestEveryRuleIsComplete(t *testing.T) {
	all, page := examples(), string(read("../../docs/starter-rules.md"))
	names := map[string]bool{}
	for _, p := range starter.Rules() {
		sides := map[bool]int{}
		for _, x := range all {
			if x.Rule == p.Name {
				sides[x.Failing]++
			}
		}
		if sides[true] < 2 || sides[false] < 2 {
			t.Errorf("%s has %d failing and %d healthy examples, and needs two of each", p.Name, sides[true], sides[false])
		}
		if n := utf8.RuneCountInString(p.Message); n == 0 || n > capsule.MaxText {
			t.Errorf("%s has a message of %d characters", p.Name, n)
		}
		if !strings.Contains(page, "| `"+p.Name+"` | "+string(p.Action)+" |") {
			t.Errorf("docs/starter-rules.md does not list %s as %s", p.Name, p.Action)
		}
		if names[p.Name] {
			t.Errorf("two rules are named %s", p.Name)
		}
		names[p.Name] = true
	}
	if len(names) < 25 {
		t.Errorf("the pack has only %d rules", len(names))
	}
}

func TestExamples(t *testing.T) {
	for _, x := range examples() {
		if err := x.Check(ruleNamed(t, x.Rule)); err != nil {
			t.Errorf("%s: %s: %v", x.Rule, x.Name, err)
		} else if !x.Failing {
			expectNoHits(t, x.Rule+": "+x.Name, x.Events)
		}
	}
}

func TestCasesAreStopped(t *testing.T) {
	for _, r := range reports(t) {
		steps := repro.Play(pack, r.Failing)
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
			expectNoHits(t, r.Name, healthy)
		}
	}
}

func TestEverydayCommands(t *testing.T) {
	for line := range strings.Lines(string(read("testdata/everyday.txt"))) {
		for _, place := range []event.Context{{}, {Cwd: "/home/ada/shop", Home: "/home/ada"}, {Cwd: "/app", Home: "/root"}} {
			expectNoHits(t, line, []event.Event{{Op: event.Call, Tool: "Bash", Args: map[string]any{"command": line}, Context: place}})
		}
	}
}
