package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/internal/disk"
	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/internal/term"
	"github.com/thymus-network/thymus/internal/userfile"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (a *app) learn() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "learn [--out FILE] [TRACE…]",
		Short: "Propose rules from failed and healthy runs",
		Long: `Looks for short rules that flag failed runs and spare healthy ones, in the given
traces or else in this node's history. It proposes none where chance could explain
them. It works offline and enforces nothing: read the file, then 'thymus rule add' it.`,
		Example: "  thymus learn --out learned.yaml runs/",
		Args:    cobra.ArbitraryArgs,
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "write the rules to this `file`")
	return a.command(cmd, func(traces []string) error {
		if err := mayWriteRules(out); err != nil {
			return err
		}
		lesson, err := a.lesson(traces)
		if err != nil {
			return err
		}
		var proposals []learn.Proposal
		for _, f := range lesson.Rules {
			proposals = append(proposals, f.Proposal)
		}
		if err := writeRules(out, proposals); err != nil {
			return err
		}
		a.print(lesson, func() { a.printLesson(lesson, out) })
		return nil
	})
}

func (a *app) lesson(traces []string) (*learn.Lesson, error) {
	if len(traces) == 0 {
		return call(a, control.Learn, control.Fail, control.None{})
	}
	progress := term.StartProgress(a.notes.W, "reading")
	defer progress.Done()
	var runs []event.Run
	events := 0
	err := a.eachRun(traces, func(run event.Run) error {
		if run.Outcome == event.Unknown {
			return nil
		} else if runs, events = append(runs, run), events+len(run.Events); events > learn.MaxEvents {
			return learn.ErrTooMany
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	progress.Set("learning from %s", term.Count(len(runs), "run"))
	return learn.FromRuns(a.ctx, runs, nil)
}

// mayWriteRules keeps a slip such as --out *.jsonl from replacing a trace.
func mayWriteRules(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil //nolint:nilerr // there is nothing to lose, and writing will name any fault
	}
	if _, err := rules.Load(path); err != nil {
		return errors.New(path + " exists and is no rule file, so it was left alone; remove it, or choose another --out")
	}
	return nil
}

func writeRules(path string, proposals []learn.Proposal) error {
	text, err := learn.File(proposals...)
	if path == "" || err != nil {
		return err
	}
	return userfile.Write(path, disk.Shared, disk.Bytes(text))
}

func (a *app) printLesson(l *learn.Lesson, out string) {
	share := func(s learn.Score) string {
		return fmt.Sprintf("%d of %s and %d of %s", s.Failed, term.Count(l.Runs.Failed, "failed run"), s.OK, term.Count(l.Runs.OK, "ok run"))
	}
	if len(l.Rules) == 0 {
		a.out.Line("No rules. The evidence is too thin: %s.", l.Thin)
		a.out.Line("Only runs with an outcome count. For a single failure, try 'thymus incident'.")
		return
	}
	for i, f := range l.Rules {
		a.printProposal(i, f.Proposal)
		a.out.Line("   It flags %s; the failures are in %d tasks.\n", share(f.Flagged), f.Tasks)
	}
	a.out.Line("Together they flag %s.", share(l.Flagged))
	a.out.Line("With each run's task left out of the learning, %s.", share(l.CrossValidated))
	a.out.Line("A rule that goes with failure need not be its cause, and a flagged run is not a repaired one.")
	if out == "" {
		a.out.Line("Nothing was written; --out FILE saves the rules.")
	} else {
		a.out.Line("Read %s, keep what makes sense, then: %s", out, a.next("rule", "add", out))
	}
}

func (a *app) printProposal(i int, p learn.Proposal) {
	a.out.Line("%d. %s", i+1, p.Summary)
	a.printCondition("     ", p.Rule)
	if p.Caution != "" {
		a.out.Line("   %s", p.Caution)
	}
}

func (a *app) printCondition(indent string, r rules.Rule) {
	for _, name := range jsonv.Keys(r.Let) {
		a.out.Block(indent, "let "+name+": "+r.Let[name])
	}
	a.out.Block(indent, "when: "+cmp.Or(r.When, "its match and any invariant apply"))
	if len(r.Params) > 0 {
		a.out.Block(indent, "params: "+describeParams(r.Params))
	}
}
