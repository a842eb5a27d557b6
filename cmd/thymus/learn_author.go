package main

import (
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// A study is the prompt for some runs, and the way to grade an answer to it.
type study struct {
	prompt string
	grade  func(answer string) (author.Graded, error)
}

// study is about some traces or, with none, about the node's history.
func (a *app) study(traces []string, policyFile string) (study, error) {
	var policy string
	if policyFile != "" {
		text, err := textfile.Read(policyFile, author.MaxPolicy)
		if err != nil {
			return study{}, err
		}
		policy = string(text)
	}
	if len(traces) > 0 {
		return a.studyOfFiles(traces, policy)
	}
	brief, err := call(a, control.BriefStudy, control.Fail, incident.Round{Policy: policy})
	return study{brief.Prompt, func(answer string) (author.Graded, error) {
		return call(a, control.GradeStudy, control.Fail, incident.Round{Policy: policy, Answer: answer})
	}}, err
}

func (a *app) studyOfFiles(traces []string, policy string) (study, error) {
	aliases, err := a.localAliases()
	if err != nil {
		return study{}, err
	}
	runs, err := a.labelledRuns(traces)
	if err != nil {
		return study{}, err
	}
	s, err := author.NewStudy(runs, aliases, nil, mask.Throwaway())
	if err != nil {
		return study{}, err
	}
	return study{s.Prompt(policy), func(answer string) (author.Graded, error) {
		progress := term.StartProgress(a.notes.W, "testing the answer")
		defer progress.Done()
		return s.Grade(a.ctx, answer, policy)
	}}, nil
}

func (a *app) showStudyPrompt(traces []string, policyFile string) error {
	s, err := a.study(traces, policyFile)
	if err == nil {
		a.printPrompt(s.prompt)
	}
	return err
}

// authoredLesson takes the author's best answer, going by the tasks that it was shown.
func (a *app) authoredLesson(by *author.Author, traces []string, policyFile string) (*learn.Lesson, error) {
	s, err := a.study(traces, policyFile)
	if err != nil {
		return nil, err
	}
	var best *author.Graded
	err = a.consult(by, s.prompt, func(answer string) (author.Review, error) {
		graded, err := s.grade(answer)
		if err != nil {
			return author.Review{}, err
		}
		// The first answer is written blind, so the author sees its scores at least once.
		graded.Done = graded.Done && best != nil
		if best == nil || graded.Beats(*best) {
			best = &graded
		}
		return graded.Review, nil
	})
	switch {
	case err == nil:
	case a.ctx.Err() == nil && best != nil && len(best.Lesson.Rules) > 0:
		a.notes.Line("warning: %v; its earlier answer stands", err)
	default:
		return nil, err
	}
	return best.Lesson, nil
}
