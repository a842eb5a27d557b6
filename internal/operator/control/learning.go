package control

import (
	"context"

	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

// The operations that find rules in many runs, and account for rules.
var (
	Learn        = define("learn", (*Service).learn)
	BriefStudy   = define("learn/brief", inStudy(briefStudy))
	GradeStudy   = define("learn/grade", inStudy(gradeStudy))
	Performances = define("rules/report", reading(statecore.View.Performances))
)

func (s *Service) learn(ctx context.Context, _ None) (*learn.Lesson, error) {
	return statecore.Read(ctx, s.Store, func(v statecore.View) (*learn.Lesson, error) {
		runs, err := labelledRuns(v)
		if err != nil {
			return nil, err
		}
		return learn.FromRuns(ctx, runs, v)
	})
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
			return nil, httpx.BadRequest(learn.ErrTooMany)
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

// A Prompt is what an author is first asked.
type Prompt struct {
	Prompt string `json:"prompt"`
}

func inStudy[Out any](do func(context.Context, *author.Study, Round) (Out, error)) func(*Service, context.Context, Round) (Out, error) {
	return func(s *Service, ctx context.Context, r Round) (Out, error) {
		return statecore.Read(ctx, s.Store, func(v statecore.View) (out Out, _ error) {
			study, err := s.study(v)
			if err != nil {
				return out, err
			}
			return do(ctx, study, r)
		})
	}
}

func (s *Service) study(v statecore.View) (*author.Study, error) {
	runs, err := labelledRuns(v)
	if err != nil {
		return nil, err
	}
	aliases, err := v.Aliases()
	if err != nil {
		return nil, err
	}
	masker, err := s.masker()
	if err != nil {
		return nil, err
	}
	study, err := author.NewStudy(runs, aliases, v, masker)
	if err != nil {
		return nil, httpx.BadRequest(err)
	}
	return study, nil
}

func briefStudy(_ context.Context, study *author.Study, r Round) (Prompt, error) {
	return Prompt{study.Prompt(r.Policy)}, nil
}

func gradeStudy(ctx context.Context, study *author.Study, r Round) (author.Graded, error) {
	return study.Grade(ctx, r.Answer, r.Policy)
}
