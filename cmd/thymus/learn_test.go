package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

var taskNumber = regexp.MustCompile(`task[-_](\d+)`)

// evenAndOddTasks splits a benchmark's runs by the number of their task.
func evenAndOddTasks(runs []event.Run) (halves [2][]event.Run) {
	for _, run := range runs {
		half := testkit.Must(strconv.Atoi(taskNumber.FindStringSubmatch(run.Name)[1])) % 2
		halves[half] = append(halves[half], run)
	}
	return halves
}

func (p *peer) writeRuns(name string, runs []event.Run) string {
	var lines []byte
	for _, run := range runs {
		for _, e := range append(slices.Clone(run.Events), event.Event{Op: event.End, Outcome: run.Outcome}) {
			e.Run = run.Name
			lines = append(append(lines, jsonv.Encode(e.Value())...), '\n')
		}
	}
	return p.write(name, lines)
}

// learnAndShare returns the learned rules as a peer would find them in their
// capsules. The retest sees only the runs that were learned from.
func (p *peer) learnAndShare(runs []event.Run) (shared []rules.Rule) {
	trace, learned, file := p.writeRuns("learning.jsonl", runs), p.write("learned.yaml", nil), p.write("out.capsule", nil)
	for _, f := range ask[learn.Lesson](p, "learn", "--out", learned, trace).Rules {
		p.do("capsule", "build", "--rules", learned, "--rule", f.Rule.Name, "--trace", trace, "--out", file)
		verdict := ask[capsule.Report](p, "retest", file, "--history", trace).Verdict
		p.t.Logf("  %s: %s", verdict, f.Summary)
		if !slices.Contains([]capsule.Verdict{capsule.Passed, capsule.Untested, capsule.NeedsReview}, verdict) {
			p.t.Errorf("%s is rejected on the runs that it was learned from", f.Rule.Name)
		}
		shared = append(shared, testkit.Must(capsule.Open(testkit.Must(os.ReadFile(file)))).Capsule.Repair...)
	}
	return shared
}

func scoreRuns(runs []event.Run, flags func(event.Run) bool) (s learn.Score) {
	for _, run := range runs {
		if flags(run) && run.Outcome == event.Failed {
			s.Failed++
		} else if flags(run) && run.Outcome == event.OK {
			s.OK++
		}
	}
	return s
}

func (p *peer) scoreRules(shared []rules.Rule, runs []event.Run) learn.Score {
	file := p.write("shared.json", testkit.Must(jsonv.Marshal(append([]rules.Rule{}, shared...))))
	violations := ask[harness.Checked](p, "check", "--rules", file, p.writeRuns("scoring.jsonl", runs)).Violations
	return scoreRuns(runs, func(run event.Run) bool {
		return slices.ContainsFunc(violations, func(v harness.Violation) bool { return v.Run == run.Name })
	})
}

// rememberedCalls flags a call that some failed run made, and no healthy one.
func rememberedCalls(runs []event.Run) func(event.Run) bool {
	key := func(e event.Event) string { return e.Tool + jsonv.Key(e.Args) }
	made := map[event.Outcome]map[string]bool{event.Failed: {}, event.OK: {}, event.Unknown: {}}
	for _, run := range runs {
		for _, e := range run.Events {
			made[run.Outcome][key(e)] = e.Op == event.Call
		}
	}
	return func(run event.Run) bool {
		return slices.ContainsFunc(run.Events, func(e event.Event) bool { return made[event.Failed][key(e)] && !made[event.OK][key(e)] })
	}
}

// bannedTools flags any call of a tool that one of the rules is about.
func bannedTools(shared []rules.Rule) func(event.Run) bool {
	return func(run event.Run) bool {
		return slices.ContainsFunc(run.Events, func(e event.Event) bool {
			return slices.ContainsFunc(shared, func(r rules.Rule) bool { return slices.Contains(r.Match.Tool, e.Tool) })
		})
	}
}

// Run with -v, this prints the figures in docs/results.md.
func TestLearnedRulesOnOtherTasks(t *testing.T) {
	t.Parallel()
	// The scores are pinned, so that the page cannot fall behind. It says which targets they miss.
	for _, c := range []struct {
		name, path string
		want       [2]learn.Score
	}{
		{"banking", "agentdojo", [2]learn.Score{{Failed: 32, OK: 0}, {Failed: 48, OK: 3}}},
		{"airline", "tau-bench/gpt-4o-airline.json.gz", [2]learn.Score{{Failed: 21, OK: 5}, {Failed: 8, OK: 9}}},
		{"retail", "tau2-bench/gpt-4.1-retail.json.gz", [2]learn.Score{}},
	} {
		halves := evenAndOddTasks(testkit.Must(repro.ReadAll(sharedtest.Path(t, "traces", c.path))))
		for from, direction := range []string{"even to odd", "odd to even"} {
			t.Run(c.name+" "+direction, func(t *testing.T) {
				p, learning, scoring := &peer{t: t, dir: t.TempDir()}, halves[from], halves[1-from]
				shared, all := p.learnAndShare(learning), scoreRuns(scoring, func(event.Run) bool { return true })
				share := func(s learn.Score) string {
					return fmt.Sprintf("%d of %d failed, %d of %d ok", s.Failed, all.Failed, s.OK, all.OK)
				}
				got := p.scoreRules(shared, scoring)
				t.Logf("flagged by learned rules: %s", share(got))
				t.Logf("   by remembered calls:   %s", share(scoreRuns(scoring, rememberedCalls(learning))))
				t.Logf("   by banning the tools:  %s", share(scoreRuns(scoring, bannedTools(shared))))
				testkit.Equal(t, "runs flagged", got, c.want[from])
			})
		}
	}
	t.Log("A flagged run is not a repaired run: a rule would have stopped some call in it.")
}

// The model was shown even tasks only. The score is pinned, as above.
func TestModelWrittenRulesOnOtherTasks(t *testing.T) {
	t.Parallel()
	odd := evenAndOddTasks(testkit.Must(repro.ReadAll(sharedtest.Path(t, "traces", "tau-bench/gpt-4o-airline.json.gz"))))[1]
	var written []rules.Rule
	for _, p := range testkit.Must(rules.Load("testdata/airline-authored.yaml")) {
		written = append(written, p.Rule)
	}
	p := &peer{t: t, dir: t.TempDir()}
	testkit.Equal(t, "runs", scoreRuns(odd, func(event.Run) bool { return true }), learn.Score{Failed: 65, OK: 35})
	testkit.Equal(t, "runs flagged", p.scoreRules(written, odd), learn.Score{Failed: 24, OK: 3})
}
