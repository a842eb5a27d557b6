package incident

import (
	"context"
	"slices"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// contrastEvents is how much of the history an incident is contrasted with.
const contrastEvents = 20_000

type Report struct {
	Ref
	// Proposed names the proposals that an author has just written for it.
	Proposed []string `json:"proposed,omitempty"`
	// Remember keeps the candidates, for a later choice by number or name.
	Remember bool `json:"remember,omitempty"`
	// KeepOutcome leaves the run's outcome as it is, until a rule is enforced for it.
	KeepOutcome bool `json:"keep_outcome,omitempty"`
}

// Report marks an event's run as failed, and offers rules against the event: the
// proposals that r names, and then those that a search finds with no model.
func (w *Workflow) Report(ctx context.Context, r Report) (Diagnosis, error) {
	var in learn.Incident
	candidates, err := statecore.Read(ctx, w.Store, func(v statecore.View) (_ []Candidate, err error) {
		if in, err = locate(v, r.Ref); err != nil {
			return nil, err
		}
		return candidatesFor(ctx, v, in, r.Proposed)
	})
	if err != nil {
		return Diagnosis{}, err
	}
	found := Diagnosis{Place: placeOf(in), Event: in.Run.Events[in.Index], Candidates: candidates}
	if in.Run.Outcome != event.Failed && !r.KeepOutcome {
		if err := w.Store.Mark(ctx, found.Namespace, found.Run, event.Failed); err != nil {
			return found, err
		}
		if err := w.Reconsider(ctx); err != nil {
			return found, err
		}
	}
	if r.Remember {
		err = w.remember(ctx, found)
	}
	return found, err
}

func candidatesFor(ctx context.Context, v statecore.View, in learn.Incident, proposed []string) ([]Candidate, error) {
	var candidates []Candidate
	for _, name := range proposed {
		p, err := waiting(v, name)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, p.Candidate)
	}
	history, err := recentAlike(v, in)
	if err != nil {
		return nil, err
	}
	offered, err := learn.FromIncident(ctx, in, history, v)
	if err != nil {
		return nil, err
	}
	for _, c := range offered {
		if slices.Contains(proposed, c.Rule.Name) {
			continue
		}
		tried, err := trial(ctx, v, in, c.Rule)
		if err != nil {
			return nil, err
		}
		// The search has seen only the latest runs, of only this tool.
		if backtest := tried.Backtest; backtest.OK.Hit == 0 && backtest.Errors == 0 && harness.Harm(backtest) == "" {
			candidates = append(candidates, Candidate{Candidate: c, Trial: tried})
		}
	}
	return candidates, nil
}

// trial tries a rule for an incident on the node's whole history.
func trial(ctx context.Context, v statecore.View, in learn.Incident, r rules.Rule) (harness.Trial, error) {
	p, err := rules.Compile(r)
	if err != nil {
		return harness.Trial{}, invalid("rule %.80q: %w", r.Name, err)
	}
	aliases, err := v.Aliases()
	if err != nil {
		return harness.Trial{}, err
	}
	trials, err := harness.Try(ctx, aliases, []*rules.Program{p}, withIncident{v, in})
	if err != nil {
		return harness.Trial{}, err
	}
	return trials[0], nil
}

// recentAlike returns the latest other runs that use the incident's tool or type.
func recentAlike(history harness.History, in learn.Incident) ([]event.Run, error) {
	scope, err := rules.Compile(rules.Rule{Name: "scope", Match: in.Match(), Action: rules.Watch})
	if err != nil {
		return nil, err
	}
	var runs []event.Run
	events := 0
	for run, err := range history.History(rules.NewSet(nil, scope)) {
		if err != nil {
			return nil, err
		}
		if isRunOf(in, run) {
			continue
		}
		runs = append(runs, run)
		events += len(run.Events)
		for events > contrastEvents && len(runs) > 1 {
			events -= len(runs[0].Events)
			runs = runs[1:]
		}
	}
	return runs, nil
}

func isRunOf(in learn.Incident, run event.Run) bool {
	return run.Name == in.Run.Name && run.Namespace == in.Run.Namespace
}

func Learn(ctx context.Context, v statecore.View) (*learn.Lesson, error) {
	runs, err := labelledRuns(v)
	if err != nil {
		return nil, err
	}
	return learn.FromRuns(ctx, runs, v)
}

func labelledRuns(v statecore.View) ([]event.Run, error) {
	listed, err := v.Ledger().Runs()
	if err != nil {
		return nil, err
	}
	var runs []event.Run
	events := 0
	for _, r := range listed {
		if r.Outcome == event.Unknown {
			continue
		}
		events += r.Events
		if events > learn.MaxEvents {
			return nil, invalid("%w", learn.ErrTooMany)
		}
		run, err := v.Run(r.Namespace, r.Name)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

type Round struct {
	Policy string `json:"policy,omitempty"`
	Answer string `json:"answer,omitempty"`
}

type Prompt struct {
	Prompt string `json:"prompt"`
}

// BriefStudy writes the prompt that asks an author for rules from the labelled runs.
func (w *Workflow) BriefStudy(ctx context.Context, r Round) (Prompt, error) {
	return statecore.Read(ctx, w.Store, func(v statecore.View) (Prompt, error) {
		study, err := w.study(v)
		if err != nil {
			return Prompt{}, err
		}
		return Prompt{study.Prompt(r.Policy)}, nil
	})
}

func (w *Workflow) GradeStudy(ctx context.Context, r Round) (author.Graded, error) {
	return statecore.Read(ctx, w.Store, func(v statecore.View) (author.Graded, error) {
		study, err := w.study(v)
		if err != nil {
			return author.Graded{}, err
		}
		return study.Grade(ctx, r.Answer, r.Policy)
	})
}

func (w *Workflow) study(v statecore.View) (*author.Study, error) {
	runs, err := labelledRuns(v)
	if err != nil {
		return nil, err
	}
	aliases, err := v.Aliases()
	if err != nil {
		return nil, err
	}
	study, err := author.NewStudy(runs, aliases, v, w.Masker)
	if err != nil {
		return nil, invalid("%w", err)
	}
	return study, nil
}
