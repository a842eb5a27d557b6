package rulecmd

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

func Learn(a *cli.App) *cobra.Command {
	var out userfile.Output
	var policy string
	cmd := &cobra.Command{
		Use:   "learn [--author AUTHOR] [--policy FILE] [--out FILE] [TRACE…]",
		Short: "Propose rules from failed and healthy runs",
		Long: `Looks for rules that flag failed runs and spare healthy ones, in the given traces
or else in this node's history. It enforces nothing: read the file, then
'thymus rule add' it.

An author, which is a model, is sent the masked runs of two tasks in three, and its
rules are scored on the others. With no author it searches offline, and proposes
nothing that chance could explain. That works best for prompt injection.`,
		Example: "  thymus learn --out learned.yaml runs/\n  thymus learn --author claude-code --policy policy.md --out learned.yaml runs/",
		Args:    cobra.ArbitraryArgs,
	}
	flags := addAuthorFlags(cmd)
	cmd.Flags().StringVar(&policy, "policy", "", "a text `file` that tells the author what the agent may do")
	cli.OutFlag(cmd, &out, "write the rules to this `file`")
	return a.Command(cmd, func(traces []string) error {
		by, err := chosenAuthor(a, flags)
		if err != nil {
			return err
		}
		if err := checkRulesOut(out, by); err != nil {
			return err
		}
		var lesson *learn.Lesson
		switch {
		case flags.dryRun:
			return showStudyPrompt(a, traces, policy)
		case by != nil:
			lesson, err = authoredLesson(a, by, traces, policy)
		case policy != "":
			err = errors.New("only an author can read a policy; add --author")
		default:
			lesson, err = searchedLesson(a, traces)
		}
		if err != nil {
			return err
		}

		var proposals []learn.Proposal
		for _, f := range lesson.Rules {
			proposals = append(proposals, f.Proposal)
		}
		if err := saveRules(out, proposals); err != nil {
			return err
		}
		a.Print(lesson, func() { printLesson(a, lesson, out.Path) })
		return nil
	})
}

func searchedLesson(a *cli.App, traces []string) (*learn.Lesson, error) {
	if len(traces) == 0 {
		return cli.Call(a, control.Learn, control.Fail, control.None{})
	}
	runs, err := labelledRuns(a, traces)
	if err != nil {
		return nil, err
	}
	progress := a.Progress("learning from " + term.Count(len(runs), "run"))
	defer progress.Done()
	return learn.FromRuns(a.Ctx, runs, nil)
}

func labelledRuns(a *cli.App, traces []string) ([]event.Run, error) {
	progress := a.Progress("reading")
	defer progress.Done()
	var runs []event.Run
	events := 0
	var read repro.Count
	err := a.EachRun(traces, func(run event.Run) error {
		read.Add(run)
		if run.Outcome == event.Unknown {
			return nil
		}
		runs = append(runs, run)
		events += len(run.Events)
		if events > learn.MaxEvents {
			return learn.ErrTooMany
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	progress.Done()
	a.TellRead(read)
	return runs, nil
}

func printLesson(a *cli.App, l *learn.Lesson, out string) {
	switch {
	case len(l.Rules) == 0 && l.HeldOut != nil:
		a.Out.Line("No rules: %s.", l.Thin)
		return
	case len(l.Rules) == 0:
		a.Out.Line("No rules. The evidence is too thin: %s.", l.Thin)
		a.Out.Line("Only runs with an outcome count. Try a model, with --author, or 'thymus incident' for a single failure.")
		return
	}
	for i, f := range l.Rules {
		printProposal(a, fmt.Sprint(i+1, ". "), f.Proposal)
		a.Out.Line("   It flags %s; the failures are in %s.\n", f.Flagged.Of(l.Runs), term.Count(f.Tasks, "task"))
	}
	a.Out.Line("Together they flag %s.", l.Flagged.Of(l.Runs))
	if l.HeldOut != nil {
		a.Out.Line("In the tasks that the author was not shown, they flag %s.", l.CrossValidated.Of(*l.HeldOut))
	} else {
		a.Out.Line("With each run's task left out of the learning, %s.", l.CrossValidated.Of(l.Runs))
	}
	a.Out.Line("A rule that goes with failure need not be its cause, and a flagged run is not a repaired one.")
	if out == "" {
		a.Out.Line("Nothing was written; --out FILE saves the rules.")
	} else {
		a.Out.Line("Read %s, keep what makes sense, then: %s", out, a.Next("rule", "add", out))
	}
}

// A study is the prompt for some runs, and the way to grade an answer to it.
type study struct {
	prompt string
	grade  func(answer string) (author.Graded, error)
}

// newStudy is about some traces or, with none, about the node's history.
func newStudy(a *cli.App, traces []string, policyFile string) (study, error) {
	var policy string
	if policyFile != "" {
		text, err := textfile.Read(policyFile, author.MaxPolicy)
		if err != nil {
			return study{}, err
		}
		policy = string(text)
	}
	if len(traces) > 0 {
		return studyOfFiles(a, traces, policy)
	}
	brief, err := cli.Call(a, control.BriefStudy, control.Fail, incident.Round{Policy: policy})
	return study{brief.Prompt, func(answer string) (author.Graded, error) {
		return cli.Call(a, control.GradeStudy, control.Fail, incident.Round{Policy: policy, Answer: answer})
	}}, err
}

func studyOfFiles(a *cli.App, traces []string, policy string) (study, error) {
	aliases, err := a.LocalAliases()
	if err != nil {
		return study{}, err
	}
	runs, err := labelledRuns(a, traces)
	if err != nil {
		return study{}, err
	}
	s, err := author.NewStudy(runs, aliases, nil, mask.Throwaway())
	if err != nil {
		return study{}, err
	}
	return study{s.Prompt(policy), func(answer string) (author.Graded, error) {
		progress := a.Progress("testing the answer")
		defer progress.Done()
		return s.Grade(a.Ctx, answer, policy)
	}}, nil
}

func showStudyPrompt(a *cli.App, traces []string, policyFile string) error {
	s, err := newStudy(a, traces, policyFile)
	if err == nil {
		printPrompt(a, s.prompt)
	}
	return err
}

// authoredLesson takes the author's best answer, going by the tasks that it was shown.
func authoredLesson(a *cli.App, by *author.Author, traces []string, policyFile string) (*learn.Lesson, error) {
	s, err := newStudy(a, traces, policyFile)
	if err != nil {
		return nil, err
	}
	var best *author.Graded
	err = consult(a, by, s.prompt, func(answer string) (author.Review, error) {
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
	case a.Ctx.Err() == nil && best != nil && len(best.Lesson.Rules) > 0:
		a.Notes.Line("warning: %v; its earlier answer stands", err)
	default:
		return nil, err
	}
	return best.Lesson, nil
}
