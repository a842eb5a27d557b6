package rulecmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

type ImportedRuns struct {
	statecore.Imported
	// Calls counts those that were read, whether or not they were known.
	Calls int `json:"calls"`
}

func Import(a *cli.App) *cobra.Command {
	var ns string
	cmd := &cobra.Command{
		Use:   "import FILE…",
		Short: "Add recorded runs to the history",
		Long: `Adds recorded runs to the history that capsules are retested against. It reads
files, gzipped or not, directories, and - for standard input: native events,
the logs of Claude Code, Codex, Gemini CLI, Copilot CLI, Cursor, OpenHands,
SWE-agent and mini-swe-agent, ATIF, message lists, OpenTelemetry spans, Langfuse
exports, tau-bench, tau2-bench, AgentDojo or State OS bundles. Twice is the same as once.`,
		Example: `  thymus import runs.jsonl
  thymus import ~/.claude/projects`,
		Args: cobra.MinimumNArgs(1),
	}
	cli.NamespaceFlag(cmd, &ns, "`namespace` to add them to")
	return a.Command(cmd, func(paths []string) error {
		progress := a.Progress("importing")
		defer progress.Done()
		var read repro.Count
		importer := control.Importer{Namespace: ns}
		err := a.EachRun(paths, func(run event.Run) error {
			if err := a.Connect(control.Create); err != nil {
				return err
			}
			read.Add(run)
			progress.Set("imported %s", term.Count(importer.Total.Runs, "run"))
			return importer.Add(a.Ctx, a.Client, run)
		})
		if err == nil && a.Client != nil {
			err = importer.Finish(a.Ctx, a.Client)
		}
		total := importer.Total
		progress.Done()
		if err != nil && total.Runs > 0 {
			return fmt.Errorf("%w\n%s came in before that; importing again will add only the rest", err, term.Count(total.Runs, "run"))
		}
		if err != nil {
			return err
		}
		a.TellRead(read)
		a.Print(ImportedRuns{total, read.Calls}, func() {
			a.Out.Line("Imported %s, %s.", term.Count(total.Runs, "run"), term.Count(total.Events, "event"))
			if total.Known > 0 {
				a.Out.Line("Already there: %s.", term.Count(total.Known, "run"))
			}
		})
		return nil
	})
}

func Runs(a *cli.App) *cobra.Command {
	var ns string
	cmd := &cobra.Command{Use: "runs [RUN]", Short: "List the history, or show one run's events", Args: cobra.MaximumNArgs(1)}
	cmd.Flags().StringVarP(&ns, "ns", "n", "", "look in this `namespace` alone")
	return a.Command(cmd, func(args []string) error {
		if len(args) == 0 {
			return listRuns(a, ns)
		}
		return cli.Show(a, control.ShowRun, control.Fail, incident.Ref{Namespace: ns, Run: args[0]}, func(run control.RunDetail) {
			printRun(a, run)
		})
	})
}

func printRun(a *cli.App, run control.RunDetail) {
	a.Out.Line("%s: %s", cli.Qualified(run.Namespace, run.Name), run.Outcome)
	about := [][]any{{"agent", run.Agent}, {"project", run.Project}, {"prompt", run.Prompt}}
	a.Out.Table("  ", slices.DeleteFunc(about, func(row []any) bool { return row[1] == "" }))
	for i, e := range run.Events {
		cli.PrintEvent(a, i, slices.Contains(run.Stopped, i), e)
	}
	if len(run.Unjudged) > 0 {
		a.Out.Line("Delivered after an outage, and not judged in time: %s.", strings.Trim(fmt.Sprint(run.Unjudged), "[]"))
	}
}

func listRuns(a *cli.App, ns string) error {
	runs, err := cli.Call(a, control.Runs, control.ReadAsEmpty, control.None{})
	if err != nil {
		return err
	}
	empty := "No runs yet. Put an agent behind the gate, or use thymus import."
	if ns != "" {
		runs = slices.DeleteFunc(runs, func(r control.ListedRun) bool { return r.Namespace != ns })
		empty = "No runs in namespace " + ns + "."
	}
	header := []any{"RUN", "OUTCOME", "EVENTS", "RECORDED", "AGENT", "PROJECT", "PROMPT"}
	cli.PrintList(a, runs, empty, header, func(r control.ListedRun) []any {
		return []any{
			cli.Qualified(r.Namespace, r.Name), r.Outcome, r.Events, cli.LocalTime(r.Recorded),
			term.Clip(r.Host(), 20), term.Clip(r.Folder(), 24), term.Clip(r.Prompt, 60),
		}
	})
	return nil
}

func Mark(a *cli.App) *cobra.Command {
	var ns string
	cmd := &cobra.Command{
		Use:   "mark RUN ok|failed|unknown",
		Short: "Set or correct a run's outcome",
		Long: `A repair that hits a failed run has evidence for it; one that hits any other
needs review. After relabelling, retest the capsules that are held.
Your mark stands, whatever the agent or an imported file says afterwards.`,
		Example: "  thymus mark checkout-81 failed",
		Args:    cobra.ExactArgs(2),
	}
	cmd.Flags().StringVarP(&ns, "ns", "n", "", "the run's `namespace`, if several have its name")
	return a.Command(cmd, func(args []string) error {
		outcome, err := event.ParseOutcome(args[1])
		if err != nil {
			return err
		}
		marking := control.Marking{Ref: incident.Ref{Namespace: ns, Run: args[0]}, Outcome: outcome}
		return cli.Show(a, control.Mark, control.Fail, marking, func(m control.Marking) {
			a.Out.Line("Marked %s as %s.", m.Run, m.Outcome)
		})
	})
}
