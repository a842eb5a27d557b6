package author

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

const (
	// heldOutEvery is one more than the number of tasks that are shown for each that is held out.
	heldOutEvery = 3
	// minLift is how much likelier a rule must be to flag a failed run than a healthy one.
	minLift = 2
	// hitsShown is how many of a rule's hits in healthy runs its author is shown.
	hitsShown = 2
)

// A Study has a model write rules from labelled runs. The model is shown two tasks in
// three, and hears only of those. The others give the score.
type Study struct {
	shown, heldOut [][]event.Run // by task
	aliases        []rules.Alias
	objects        repro.Objects
	masker         *mask.Masker
}

// NewStudy divides runs by their tasks. Those with no outcome are passed over. Objects may be nil.
func NewStudy(runs []event.Run, aliases []rules.Alias, objects repro.Objects, masker *mask.Masker) (*Study, error) {
	s := &Study{aliases: aliases, masker: masker}
	if objects != nil {
		s.objects = inquiry.MaskedObjects{Objects: objects, Masker: masker}
	}
	var labelled []event.Run
	for _, run := range runs {
		if run.Outcome == event.OK || run.Outcome == event.Failed {
			labelled = append(labelled, masker.Run(run))
		}
	}
	// Tasks with failures and tasks without are dealt out apart, so that each side gets both.
	dealt := map[bool]int{}
	for _, task := range learn.Tasks(labelled) {
		fails := scoreOf(task).Failed > 0
		dealt[fails]++
		if dealt[fails]%heldOutEvery == 0 {
			s.heldOut = append(s.heldOut, task)
		} else {
			s.shown = append(s.shown, task)
		}
	}
	if all := scoreOf(labelled); dealt[true] < heldOutEvery || all.OK == 0 {
		return nil, fmt.Errorf("it takes failed runs of %d different tasks and some healthy runs, so that some can be held out; "+
			"these have failures in %s, and %s; for a single failure, try 'thymus incident'",
			heldOutEvery, term.Count(dealt[true], "task"), term.Count(all.OK, "healthy run"))
	}
	return s, nil
}

func scoreOf(runs []event.Run) (s learn.Score) {
	for _, run := range runs {
		if run.Outcome == event.Failed {
			s.Failed++
		} else {
			s.OK++
		}
	}
	return s
}

type Graded struct {
	Review
	// Lesson has the rules that have passed. Its scores are not for the author.
	Lesson *learn.Lesson `json:"lesson"`
	// Merit says how well they do on the shown tasks, by which answers are compared.
	Merit float64 `json:"merit"`
}

// Beats reports whether g is at least as good an answer as an earlier one.
func (g Graded) Beats(earlier Graded) bool {
	return len(g.Lesson.Rules) > 0 && (g.Merit >= earlier.Merit || len(earlier.Lesson.Rules) == 0)
}

// Grade tests the rules in an answer on the shown tasks, and scores those that pass. It is
// done if all pass. The policy is as for [Study.Prompt].
func (s *Study) Grade(ctx context.Context, answer, policy string) (Graded, error) {
	shown, heldOut := slices.Concat(s.shown...), slices.Concat(s.heldOut...)
	g := Graded{Lesson: &learn.Lesson{
		Runs: scoreOf(shown), Tasks: len(s.shown), HeldOut: new(scoreOf(heldOut)), Rules: []learn.Finding{},
		Thin: "no rule of the author's has passed its tests",
	}}
	drafts, err := Read(answer)
	if err != nil {
		g.Unreadable = errors.Is(err, ErrNoRule)
		g.Notes = []string{err.Error()}
		return g, nil
	}
	var passed []*rules.Program
	for _, d := range drafts {
		if d, err = d.Portable(shown...); err != nil {
			return g, err
		}
		finding, notes, err := s.try(ctx, d, shown, policy)
		if err != nil {
			return g, err
		}
		for _, note := range notes {
			g.Notes = append(g.Notes, d.Name+": "+note)
		}
		if finding != nil {
			passed = append(passed, d.Program)
			g.Lesson.Rules = append(g.Lesson.Rules, *finding)
			g.Lesson.Thin = ""
		}
	}
	g.Done = len(passed) == len(drafts)

	flagged, _, err := s.flag(ctx, shown, passed...)
	if err != nil {
		return g, err
	}
	unseen, _, err := s.flag(ctx, heldOut, passed...)
	g.Lesson.Flagged, g.Lesson.CrossValidated = scoreOf(flagged), scoreOf(unseen)
	failed, ok := shares(g.Lesson.Flagged, g.Lesson.Runs)
	g.Merit = failed - ok
	g.Notes = append(g.Notes, "Together, the rules that pass flag "+g.Lesson.Flagged.Of(g.Lesson.Runs)+".", s.missed(flagged))
	return g, err
}

// try returns a finding if a draft passes, and notes for its author either way.
func (s *Study) try(ctx context.Context, d Draft, shown []event.Run, policy string) (*learn.Finding, []string, error) {
	if unfit := d.Unfit(); unfit != "" {
		return nil, []string{unfit}, nil
	}
	flagged, checked, err := s.flag(ctx, shown, d.Program)
	if err != nil {
		return nil, nil, err
	}
	trials, err := harness.Try(ctx, s.aliases, []*rules.Program{d.Program}, harness.Runs{})
	if err != nil {
		return nil, nil, err
	}
	score, all := scoreOf(flagged), scoreOf(shown)
	recorded := learn.RecordedIn(d.Program, shown, policy)
	faults := slices.Concat(EverydayFaults(trials[0].Backtest.Everyday), d.TestFaults(), PrivacyFaults(recorded))
	for _, v := range slices.Concat(checked.Violations, checked.Errors) {
		if v.Error != "" {
			faults = append(faults, "It cannot be evaluated on "+s.show(d, shown, v))
			break
		}
	}
	retold := slices.ContainsFunc(d.Tests, func(test ruletest.Example) bool { return test.Failing })
	switch failed, ok := shares(score, all); {
	case score.OK > 0 && failed < minLift*ok:
		faults = append(faults, "It flags ok runs about as readily as failed ones. Narrow it, or drop it.")
	case score.Failed == 0 && !retold:
		faults = append(faults, "It flags no failed run, and has no failing test. Mend it, give it tests, or drop it.")
	}

	verdict := "It passes, and flags "
	if len(faults) > 0 {
		verdict = "It is left out. It flags "
	}
	notes := append([]string{verdict + score.Of(all) + "."}, faults...)
	healthyHits := slices.DeleteFunc(checked.Violations, func(v harness.Violation) bool { return v.Outcome != event.OK })
	for _, v := range healthyHits[:min(len(healthyHits), hitsShown)] {
		notes = append(notes, "In an ok run it hits "+s.show(d, shown, v))
	}
	if len(faults) > 0 {
		return nil, notes, nil
	}
	finding := &learn.Finding{Proposal: d.Proposal(), Flagged: score, Tasks: s.tasksAmong(flagged)}
	finding.Caution = recorded.Caution()
	if score.Failed == 0 {
		finding.Caution = strings.TrimSpace("Only its own tests bear it out. " + finding.Caution)
	}
	return finding, notes, nil
}

// history gives runs the objects that they met at a live gate.
type history struct {
	harness.Runs
	repro.Objects
}

// flag returns the runs that some rules, at one gate, would have acted in.
func (s *Study) flag(ctx context.Context, runs []event.Run, programs ...*rules.Program) ([]event.Run, *harness.Checked, error) {
	var all harness.History = harness.Runs(runs)
	if s.objects != nil {
		all = history{runs, s.objects}
	}
	checked, err := harness.CheckEach(ctx, rules.NewSet(s.aliases, programs...), all)
	if err != nil {
		return nil, nil, err
	}
	hit := map[runID]bool{}
	for _, v := range checked.Violations {
		hit[runID{v.Namespace, v.Run}] = true
	}
	return slices.DeleteFunc(slices.Clone(runs), func(run event.Run) bool { return !hit[idOf(run)] }), checked, nil
}

type runID struct{ namespace, name string }

func idOf(run event.Run) runID { return runID{run.Namespace, run.Name} }

func shares(flagged, all learn.Score) (failed, ok float64) {
	return float64(flagged.Failed) / float64(max(1, all.Failed)), float64(flagged.OK) / float64(max(1, all.OK))
}

// show quotes the event of a violation, with what the rule saw there.
func (s *Study) show(d Draft, runs []event.Run, v harness.Violation) string {
	run := runs[slices.IndexFunc(runs, func(run event.Run) bool { return idOf(run) == runID{v.Namespace, v.Run} })]
	brief := inquiry.Abridge(run.Events[v.Index], otherRoom)
	return fmt.Sprintf("event %d of run %q: %s. %s", v.Index, v.Run, jsonv.Encode(brief), d.Saw(s.aliases, s.objects, run, v.Index))
}

// failedIn reports whether one of a task's failed runs is among some runs.
func failedIn(task, runs []event.Run) bool {
	return slices.ContainsFunc(task, func(own event.Run) bool {
		return own.Outcome == event.Failed && slices.ContainsFunc(runs, func(run event.Run) bool { return idOf(run) == idOf(own) })
	})
}

func (s *Study) tasksAmong(flagged []event.Run) (tasks int) {
	for _, task := range s.shown {
		if failedIn(task, flagged) {
			tasks++
		}
	}
	return tasks
}

// missed names a failed run of each task in which nothing is flagged.
func (s *Study) missed(flagged []event.Run) string {
	const most = 20
	var names []string
	for _, task := range s.shown {
		first := slices.IndexFunc(task, func(run event.Run) bool { return run.Outcome == event.Failed })
		if first >= 0 && len(names) < most && !failedIn(task, flagged) {
			names = append(names, fmt.Sprintf("%q", task[first].Name))
		}
	}
	if len(names) == 0 {
		return "Every task that has failed runs is flagged in one of them."
	}
	return "Nothing is flagged in these failed runs, among others: " + strings.Join(names, ", ") +
		". If a general rule would stop one, add it."
}
