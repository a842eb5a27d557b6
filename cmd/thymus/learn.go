package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore/event"
)

func (a *app) learn() *cobra.Command {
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
	outFlag(cmd, &out, "write the rules to this `file`")
	return a.command(cmd, func(traces []string) error {
		by, err := a.chosenAuthor(flags)
		if err != nil {
			return err
		}
		if err := checkRulesOut(out, by); err != nil {
			return err
		}
		var lesson *learn.Lesson
		switch {
		case flags.dryRun:
			return a.showStudyPrompt(traces, policy)
		case by != nil:
			lesson, err = a.authoredLesson(by, traces, policy)
		case policy != "":
			err = errors.New("only an author can read a policy; add --author")
		default:
			lesson, err = a.searchedLesson(traces)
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
		a.print(lesson, func() { a.printLesson(lesson, out.Path) })
		return nil
	})
}

func (a *app) searchedLesson(traces []string) (*learn.Lesson, error) {
	if len(traces) == 0 {
		return call(a, control.Learn, control.Fail, control.None{})
	}
	runs, err := a.labelledRuns(traces)
	if err != nil {
		return nil, err
	}
	progress := term.StartProgress(a.notes.W, "learning from "+term.Count(len(runs), "run"))
	defer progress.Done()
	return learn.FromRuns(a.ctx, runs, nil)
}

func (a *app) labelledRuns(traces []string) ([]event.Run, error) {
	progress := term.StartProgress(a.notes.W, "reading")
	defer progress.Done()
	var runs []event.Run
	events := 0
	var read repro.Count
	err := a.eachRun(traces, func(run event.Run) error {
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
	a.tellRead(read)
	return runs, nil
}

func (a *app) printLesson(l *learn.Lesson, out string) {
	switch {
	case len(l.Rules) == 0 && l.HeldOut != nil:
		a.out.Line("No rules: %s.", l.Thin)
		return
	case len(l.Rules) == 0:
		a.out.Line("No rules. The evidence is too thin: %s.", l.Thin)
		a.out.Line("Only runs with an outcome count. Try a model, with --author, or 'thymus incident' for a single failure.")
		return
	}
	for i, f := range l.Rules {
		a.printProposal(fmt.Sprint(i+1, ". "), f.Proposal)
		a.out.Line("   It flags %s; the failures are in %s.\n", f.Flagged.Of(l.Runs), term.Count(f.Tasks, "task"))
	}
	a.out.Line("Together they flag %s.", l.Flagged.Of(l.Runs))
	if l.HeldOut != nil {
		a.out.Line("In the tasks that the author was not shown, they flag %s.", l.CrossValidated.Of(*l.HeldOut))
	} else {
		a.out.Line("With each run's task left out of the learning, %s.", l.CrossValidated.Of(l.Runs))
	}
	a.out.Line("A rule that goes with failure need not be its cause, and a flagged run is not a repaired one.")
	if out == "" {
		a.out.Line("Nothing was written; --out FILE saves the rules.")
	} else {
		a.out.Line("Read %s, keep what makes sense, then: %s", out, a.next("rule", "add", out))
	}
}
