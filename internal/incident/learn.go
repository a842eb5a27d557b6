package incident

import (
	"context"

	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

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

// A Round is one exchange with an author about the node's labelled runs.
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
