package harness

import (
	"context"
	"slices"
	"time"

	"github.com/thymus-network/thymus/repro/everyday"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// surveyBudget keeps a long history from delaying a rule that comes before its first call.
const surveyBudget = 5 * time.Second

// A subjectLister knows which tools, types and roles its events have, without reading them. statecore.View is one.
type subjectLister interface {
	Subjects() (map[event.Op][]string, error)
}

// Unseen returns what rules name and a node's history lacks. Everyday work stands in
// for a history that has no call yet. Of a history that is too long to go through
// in time, it returns only the likely slips.
func Unseen(ctx context.Context, set *rules.Set, history History) ([]rules.Unseen, error) {
	survey := set.Survey()
	if source, ok := history.(subjectLister); ok && !survey.Done() {
		subjects, err := source.Subjects()
		if err != nil {
			return nil, err
		}
		// These stand for the events outside the runs that the rules look at.
		for op, names := range subjects {
			for _, name := range names {
				survey.AddSubject(op, name)
			}
		}
		if len(subjects[event.Call]) == 0 {
			addEveryday(survey, set)
		}
	}

	deadline := time.Now().Add(surveyBudget)
	for run, err := range history.History(set) {
		switch {
		case err != nil:
			return nil, err
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case survey.Done():
			return nil, nil
		case time.Now().After(deadline):
			return slices.DeleteFunc(survey.Unseen(), func(u rules.Unseen) bool { return u.Kind == "field" && u.Near == "" }), nil
		}
		survey.AddRuns(run)
	}
	return survey.Unseen(), nil
}

// addEveryday reads the sessions only if the rules look at them.
func addEveryday(survey rules.Survey, set *rules.Set) {
	for subject := range everyday.Subjects() {
		survey.AddSubject(subject.Op, subject.Name)
	}
	if everydayScope(set).Events > 0 {
		survey.AddRuns(everyday.Runs()...)
	}
}
