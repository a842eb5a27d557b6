package rulecmd

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/rulecmd/labels"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
)

type LabelledRuns struct {
	statecore.Labelled
	// Unrated counts the records that had no outcome, or no run.
	Unrated int `json:"unrated"`
}

func Outcomes(a *cli.App) *cobra.Command {
	var ns string
	var okFrom float64
	sheet := new(labels.Sheet)
	cmd := &cobra.Command{
		Use:   "outcomes FILE…",
		Short: "Set the outcomes of many runs, from ratings or evaluations",
		Long: `Reads CSV, JSON Lines or Langfuse's exported scores, and - for standard input.
An outcome from a file overrules the agent's, but not one that you gave with
thymus mark. Twice is the same as once. Exits with 1 if a run is not in the history.`,
		Example: `  thymus outcomes ratings.csv --ok-from 4
  thymus outcomes scores.json --score user-feedback`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	flags.StringVarP(&ns, "ns", "n", "", "the runs' `namespace`, if several have their names")
	flags.StringVar(&sheet.RunColumn, "run-column", "", "the column or key that has the run's `name`")
	flags.StringVar(&sheet.OutcomeColumn, "outcome-column", "", "the `name` of the column or key that has the outcome")
	flags.StringVar(&sheet.Score, "score", "", "the `name` of the Langfuse score to take")
	flags.Float64Var(&okFrom, "ok-from", 0, "the least `number` that is ok (without it, numbers must be 0 or 1)")
	return a.Command(cmd, func(paths []string) error {
		if math.IsNaN(okFrom) {
			return errors.New("--ok-from must be a number")
		}
		if flags.Changed("ok-from") {
			sheet.OKFrom = &okFrom
		}
		for _, path := range paths {
			if err := readLabels(sheet, path); err != nil {
				return err
			}
		}
		all, err := sheet.Labels()
		if err != nil {
			return err
		}
		total := LabelledRuns{Unrated: sheet.Unrated}
		for batch := range slices.Chunk(all, statecore.MaxLabels) {
			done, err := cli.Call(a, control.Label, control.Fail, control.Labels{Namespace: ns, Labels: batch})
			if err != nil {
				return err
			}
			total.Changed += done.Changed
			total.Unchanged += done.Unchanged
			total.Kept += done.Kept
			total.Missing = append(total.Missing, done.Missing...)
		}
		a.Print(total, func() { printLabelled(a, total) })
		return cli.FindingUnless(len(total.Missing) == 0)
	})
}

func readLabels(sheet *labels.Sheet, path string) (err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return err
		}
		defer file.Close()
	}
	if err := sheet.Read(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func printLabelled(a *cli.App, l LabelledRuns) {
	a.Out.Line("Set the outcome of %s.", term.Count(l.Changed, "run"))
	if l.Unchanged > 0 {
		a.Out.Line("Already so: %s.", term.Count(l.Unchanged, "run"))
	}
	if l.Kept > 0 {
		a.Out.Line("Kept as a person has marked them: %s.", term.Count(l.Kept, "run"))
	}
	if l.Unrated > 0 {
		a.Out.Line("With no run or no outcome: %s.", term.Count(l.Unrated, "record"))
	}
	if len(l.Missing) > 0 {
		a.Out.Line("Not in the history: %s (%s).", term.Count(len(l.Missing), "run"), term.Clip(strings.Join(l.Missing, ", "), 200))
	}
}

func Unjudged(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "unjudged",
		Short: "List what ran during an outage, and would have been stopped",
		Long: `A client that gets no answer keeps its events, and delivers them later. These are
the latest 1,000 of them that a rule would have denied, held or mended.`,
	}, func([]string) error {
		header := []any{"ID", "TIME", "RULE", "WOULD", "RUN", "EVENT"}
		empty := "No rule objects to anything that clients have delivered late."
		return cli.List(a, control.Unjudged, control.None{}, empty, header, func(u control.UnjudgedEvent) []any {
			run := cli.Qualified(u.Namespace, u.Event.Run)
			return []any{u.Violation, cli.LocalTime(u.Event.Time), u.Rule, u.Action, run, term.Clip(u.Event.DescribeAction(), 200)}
		})
	})
}
