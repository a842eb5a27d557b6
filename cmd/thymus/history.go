package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

// qualified names a run outside the default namespace together with it.
func qualified(ns, run string) string {
	if ns == "" || ns == statecore.DefaultNamespace {
		return run
	}
	return run + " (" + ns + ")"
}

func (a *app) importRuns() *cobra.Command {
	var ns string
	cmd := &cobra.Command{
		Use:   "import FILE…",
		Short: "Add recorded runs to the history",
		Long: `Adds recorded runs to the history that capsules are retested against. It reads
files, gzipped or not, directories, and - for standard input: in the native
format, agents' transcripts, message lists, OpenTelemetry spans, tau-bench,
tau2-bench, AgentDojo, mini-swe-agent or State OS bundles. Twice is the same as once.`,
		Example: `  thymus import runs.jsonl
  thymus import ~/.claude/projects`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVarP(&ns, "ns", "n", statecore.DefaultNamespace, "`namespace` to add them to")
	return a.command(cmd, func(paths []string) error {
		progress := term.StartProgress(a.notes.W, "importing")
		defer progress.Done()
		var read repro.Count
		importer := control.Importer{Namespace: ns}
		err := a.eachRun(paths, func(run event.Run) error {
			if err := a.connect(control.Create); err != nil {
				return err
			}
			read.Add(run)
			progress.Set("imported %s", term.Count(importer.Total.Runs, "run"))
			return importer.Add(a.ctx, a.client, run)
		})
		if err == nil && a.client != nil {
			err = importer.Finish(a.ctx, a.client)
		}
		total := importer.Total
		progress.Done()
		if err != nil && total.Runs > 0 {
			return fmt.Errorf("%w\n%s came in before that; importing again will add only the rest", err, term.Count(total.Runs, "run"))
		}
		if err != nil {
			return err
		}
		a.tellRead(read)
		a.print(importedRuns{total, read.Calls}, func() {
			a.out.Line("Imported %s, %s.", term.Count(total.Runs, "run"), term.Count(total.Events, "event"))
			if total.Known > 0 {
				a.out.Line("Already there: %s.", term.Count(total.Known, "run"))
			}
		})
		return nil
	})
}

func (a *app) runs() *cobra.Command {
	var ns string
	cmd := &cobra.Command{Use: "runs [RUN]", Short: "List the history, or show one run's events", Args: cobra.MaximumNArgs(1)}
	cmd.Flags().StringVarP(&ns, "ns", "n", "", "look in this `namespace` alone")
	return a.command(cmd, func(args []string) error {
		if len(args) == 0 {
			return a.listRuns(ns)
		}
		return show(a, control.ShowRun, control.Fail, incident.Ref{Namespace: ns, Run: args[0]}, func(run control.RunDetail) {
			a.out.Line("%s: %s", qualified(run.Namespace, run.Name), run.Outcome)
			for i, e := range run.Events {
				a.printEvent(i, slices.Contains(run.Stopped, i), e)
			}
		})
	})
}

func (a *app) listRuns(ns string) error {
	runs, err := call(a, control.Runs, control.ReadAsEmpty, control.None{})
	if err != nil {
		return err
	}
	empty := "No runs yet. Put an agent behind the gate, or use thymus import."
	if ns != "" {
		runs, empty = slices.DeleteFunc(runs, func(r ledger.RunInfo) bool { return r.Namespace != ns }), "No runs in namespace "+ns+"."
	}
	printList(a, runs, empty, []any{"RUN", "OUTCOME", "EVENTS", "RECORDED"}, func(r ledger.RunInfo) []any {
		return []any{qualified(r.Namespace, r.Name), r.Outcome, r.Events, localTime(r.Recorded)}
	})
	return nil
}

// gist is what an event did, on one line. --json has where, when and by whom.
func gist(e event.Event) string {
	e.Run, e.Time, e.CallID, e.Agent, e.Context = "", time.Time{}, "", "", event.Context{}
	return term.Clip(e.Describe(), 200)
}

func (a *app) printEvent(index int, wrong bool, e event.Event) {
	a.out.Line("%4d %s %s", index, either(wrong, "✗", " "), gist(e))
}

func (a *app) mark() *cobra.Command {
	var ns string
	cmd := &cobra.Command{
		Use:     "mark RUN ok|failed|unknown",
		Short:   "Set or correct a run's outcome",
		Long:    "A repair that hits a failed run has evidence for it; one that hits any other\nneeds review. After relabelling, retest the capsules that are held.\nYour mark stands, whatever the agent or an imported file says afterwards.",
		Example: "  thymus mark checkout-81 failed",
		Args:    cobra.ExactArgs(2),
	}
	cmd.Flags().StringVarP(&ns, "ns", "n", "", "the run's `namespace`, if several have its name")
	return a.command(cmd, func(args []string) error {
		outcome, err := event.ParseOutcome(args[1])
		if err != nil {
			return err
		}
		marking := control.Marking{Ref: incident.Ref{Namespace: ns, Run: args[0]}, Outcome: outcome}
		return show(a, control.Mark, control.Fail, marking, func(m control.Marking) { a.out.Line("Marked %s as %s.", m.Run, m.Outcome) })
	})
}

func (a *app) violations() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "violations",
		Short: "Show what rules and monitors have stopped or flagged, by rule",
		Long:  "The ID is the rule's latest violation; 'thymus capsule build' takes it.",
	}, func([]string) error {
		return list(a, control.Violations, "No violations.", []any{"ID", "RULE", "FROM", "ACTION", "COUNT", "RUNS", "LAST", "ERRORS"},
			func(g ledger.ViolationGroup) []any {
				action, errors := describeActions(g), ""
				if g.Shadow {
					action += " (shadow)"
				}
				if g.Errors > 0 {
					errors = fmt.Sprint(g.Errors, ": ", term.Clip(g.LastError, 80))
				}
				return []any{g.ID, g.Rule, source(g.Capsule), action, g.Count, g.Runs, localTime(g.Last), errors}
			})
	})
}

// describeActions does not credit all of a group's violations to its latest action.
func describeActions(g ledger.ViolationGroup) string {
	if len(g.Actions) < 2 {
		return string(g.Action)
	}
	var counts []string
	for _, action := range slices.Sorted(maps.Keys(g.Actions)) {
		counts = append(counts, fmt.Sprint(g.Actions[action], " ", action))
	}
	return strings.Join(counts, ", ")
}

func findingUnless(fine bool) error {
	if fine {
		return nil
	}
	return errFinding
}
