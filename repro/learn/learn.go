// Package learn proposes rules from recorded runs. [FromRuns] looks for what
// sets failed runs apart from healthy ones, and [FromIncident] for what is
// wrong with one event.
//
// Both search the same general shapes, offline and deterministically, and have
// the rule evaluator say where each holds. A proposed rule names tools, fields
// and the words of enumerations, and has round numbers for limits.
package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const MaxEvents = 500_000

var ErrTooMany = errors.New("there are more than 500,000 events to learn from; choose fewer runs")

type Score struct {
	Failed int `json:"failed"`
	OK     int `json:"ok"`
}

func (s Score) Of(all Score) string {
	return fmt.Sprintf("%d of %s and %d of %s", s.Failed, term.Count(all.Failed, "failed run"), s.OK, term.Count(all.OK, "ok run"))
}

type Proposal struct {
	Rule    rules.Rule `json:"rule"`
	Summary string     `json:"summary"`
	// Caution says what the runs could not show.
	Caution string `json:"caution,omitempty"`
	// By is [BySearch] or [ByAuthor].
	By string `json:"by"`
}

// Who has written a rule: this package, or a model.
const (
	BySearch = "search"
	ByAuthor = "author"
)

type Finding struct {
	Proposal
	Flagged Score `json:"flagged"`
	// Tasks counts those of the failed runs that it flags.
	Tasks int `json:"tasks"`
}

// A Lesson is what some runs teach.
type Lesson struct {
	Runs  Score     `json:"runs"`
	Tasks int       `json:"tasks"`
	Rules []Finding `json:"rules"`
	// Flagged is for all the rules together, on the runs that they were fitted to.
	Flagged Score `json:"flagged"`
	// CrossValidated is the better guide: each run was judged by rules chosen
	// without the outcomes of its task.
	CrossValidated Score `json:"cross_validated"`
	// HeldOut is set if an author wrote the rules. It counts the runs that the author
	// was not shown, which CrossValidated is then about, and which Runs leaves out.
	HeldOut *Score `json:"held_out,omitempty"`
	// Thin says why there are no rules.
	Thin string `json:"thin,omitempty"`
}

// FromRuns proposes rules that flag failed runs and spare healthy ones, or none
// if chance could explain them. Runs of unknown outcome are passed over.
// Objects is needed for runs that went through a live gate, and may be nil.
func FromRuns(ctx context.Context, runs []event.Run, objects repro.Objects) (*Lesson, error) {
	c, err := newCorpus(ctx, labelled(runs), objects)
	if err != nil {
		return nil, err
	}
	if err := c.gather(ctx); err != nil {
		return nil, err
	}
	if err := c.evaluate(ctx); err != nil {
		return nil, err
	}
	return c.lesson(ctx, c.options()), ctx.Err()
}

func labelled(runs []event.Run) []event.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r event.Run) bool { return r.Outcome != event.OK && r.Outcome != event.Failed })
}

// lesson is the one step that looks at outcomes.
func (c *corpus) lesson(ctx context.Context, options []*option) *Lesson {
	l := c.labels()
	lesson := &Lesson{Runs: Score{l.failed.count(), l.ok.count()}, Rules: []Finding{}}
	if len(c.task) > 0 {
		lesson.Tasks = slices.Max(c.task) + 1
	}
	if failing, _ := c.countTasks(l.failed, l.failed); failing < minTasks || lesson.Runs.OK == 0 {
		lesson.Thin = fmt.Sprintf("it takes failed runs of %d different tasks and some healthy runs; these have failures in %s, and %s",
			minTasks, term.Count(failing, "task"), term.Count(lesson.Runs.OK, "healthy run"))
		if failing < minTasks && lesson.Runs.Failed >= minTasks {
			lesson.Thin += " (runs are one task if the user said the same in them, " +
				"or began with the same identifier, or if they are named as attempts)"
		}
		return lesson
	}
	chosen := c.choose(ctx, options, l)
	if len(chosen) == 0 {
		lesson.Thin = "no rule sets the failed runs apart better than chance would"
		return lesson
	}
	held := c.crossValidate(ctx, options, l)
	lesson.CrossValidated = held
	switch {
	case held.Failed == 0:
		lesson.Thin = "the rules that fit some of these tasks catch no failure in the others"
	case held.Failed*lesson.Runs.OK < minHeldOutLift*held.OK*lesson.Runs.Failed:
		lesson.Thin = "the rules that fit some of these tasks flag healthy runs in the others"
	default:
		lesson.add(c, chosen, l)
	}
	return lesson
}

// minHeldOutLift is minLift for tasks that were left out.
const minHeldOutLift = 2

// add takes in the chosen rules. One that the evidence leaves in doubt asks a
// person, where the others deny.
func (lesson *Lesson) add(c *corpus, chosen []*option, l labels) {
	spared := l.unflaggedBy(chosen)
	lesson.Flagged = Score{lesson.Runs.Failed - spared.failed.count(), lesson.Runs.OK - spared.ok.count()}
	taken := names{}
	for _, o := range chosen {
		f := Finding{Proposal: o.propose(o.inScope.common(l.ok)), Flagged: l.score(o.flagged)}
		f.Tasks, _ = c.countTasks(o.flagged, l.failed)
		if f.Caution == "" && 3*lesson.CrossValidated.Failed < 2*lesson.Flagged.Failed {
			f.Caution = "The evidence is thin: cross-validation bears out under two thirds of what these rules catch."
		}
		if f.Caution != "" {
			f.Rule.Action, f.Summary = rules.Ask, o.summary("Ask a person about")
		}
		f.Rule.Name = taken.unique(f.Rule.Name)
		lesson.Rules = append(lesson.Rules, f)
	}
}

// minHealthy is how many healthy runs in scope make a rule tried.
const minHealthy = 3

// propose describes a draft that has so many healthy runs in its scope.
func (d draft) propose(healthy int) Proposal {
	return Proposal{Rule: d.rule(), Summary: d.summary("Stop"), Caution: ThinEvidence(healthy), By: BySearch}
}

// ThinEvidence is the caution for a rule with so many healthy runs in its scope. It is empty if they are enough.
func ThinEvidence(healthy int) string {
	if healthy >= minHealthy {
		return ""
	}
	return fmt.Sprintf("The evidence is thin: with %s in its scope, little shows that it spares good work.",
		term.Count(healthy, "healthy run"))
}
