package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/internal/datadir"
	"github.com/thymus-network/thymus/internal/term"
)

func (a *app) retest() *cobra.Command {
	var history []string
	cmd := &cobra.Command{
		Use:   "retest (FILE | CID) [--history TRACE]…",
		Short: "Try a capsule against this node's own history",
		Long: `Reruns the capsule's reproduction and regressions, then replays the history
under its repair. A stored capsule moves as the verdict says. With --history,
those runs are used instead and nothing is stored. Needs no running node.
Exits with 1 for any verdict but passed.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(history) > 0 {
				return cobra.MinimumNArgs(1)(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
	}
	cmd.Flags().StringArrayVar(&history, "history", nil, "`file` or directory of runs to retest against; more may follow it")
	return a.command(cmd, func(args []string) error {
		r, err := a.retested(args[0], append(history, args[1:]...))
		if err != nil {
			return err
		}
		a.print(r, func() { a.printReport(r) })
		return findingUnless(r.Verdict == capsule.Passed)
	})
}

func (a *app) retested(arg string, history []string) (r control.Retested, err error) {
	if len(history) == 0 {
		ref, err := capsuleRef(arg)
		if err != nil {
			return r, err
		}
		return call(a, control.Retest, missingFor(ref, control.ReadAsEmpty), ref)
	}
	envelope, err := a.envelope(arg)
	if err != nil {
		return r, err
	}
	aliases, err := a.localAliases()
	if err != nil {
		return r, err
	}
	var config datadir.Config
	if dir, noHome := a.dir(); noHome == nil {
		if config, err = dir.Config(); err != nil {
			return r, err
		}
	}
	runs, err := a.readRuns(history)
	if err != nil {
		return r, err
	}
	progress := term.StartProgress(a.notes.W, "retesting against "+term.Count(len(runs), "run"))
	defer progress.Done()
	r.Report, err = harness.Retest(a.ctx, envelope, config.Options(harness.Runs(runs), aliases))
	return r, err
}

// advice says what a person can do about a verdict.
var advice = map[capsule.Verdict]string{
	capsule.NeedsReview: "Look at each hit with 'thymus runs RUN'. If the run was wrong after all, 'thymus mark RUN failed'\nand retest. To enforce the repair regardless, 'thymus adopt CID'.",
	capsule.Untested:    "Import more runs that use these tools, or map your names to the rule's with 'thymus alias add'.",
	capsule.Autoimmune:  "Healthy work here depends on what this repair forbids.",
}

func (a *app) printReport(r control.Retested) {
	if r.CID != "" {
		a.out.Line("%s\n%s\n", r.Title, r.CID)
	}
	var rows [][]any
	for _, stage := range r.Stages {
		mark := "FAIL"
		if stage.OK {
			mark = "ok"
		}
		rows = append(rows, []any{mark, stage.Name, stage.Detail})
	}
	a.out.Table("  ", rows)
	if r.Tolerance != nil && len(r.Tolerance.Hits) > 0 {
		a.out.Line("")
		a.printHits(r.Tolerance, 20)
	}
	if r.Status == "" {
		a.out.Line("\nVerdict: %s.", r.Verdict)
	} else {
		a.out.Line("\nVerdict: %s. Status: %s.", r.Verdict, r.Status)
	}
	a.out.Block("", advice[r.Verdict])
}

func (a *app) printHits(t *capsule.Tolerance, most int) {
	var rows [][]any
	for _, h := range t.Hits[:min(len(t.Hits), most)] {
		rows = append(rows, []any{qualified(h.Namespace, h.Run), h.Outcome, fmt.Sprint("event ", h.Index, ", ", h.Subject), h.Note})
	}
	a.out.Table("  ", rows)
	if more := len(t.Hits) + t.MoreHits - len(rows); more > 0 {
		a.out.Line("  and %d more; see --json", more)
	}
}

func backtestSummary(t *capsule.Tolerance) string {
	var parts []string
	for _, side := range []struct {
		name string
		capsule.Tally
	}{{"failed", t.Failed}, {"ok", t.OK}, {"unlabelled", t.Unknown}} {
		if side.Runs > 0 {
			parts = append(parts, fmt.Sprintf("%d of %s", side.Hit, term.Count(side.Runs, side.name+" run")))
		}
	}
	if len(parts) == 0 {
		return "Nothing in the history is in its scope."
	}
	return "So far it would have hit " + strings.Join(parts, ", ") + " in its scope."
}
