package rulecmd

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

func Check(a *cli.App) *cobra.Command {
	var files, packs []string
	var withStarter bool
	var ns string
	cmd := &cobra.Command{
		Use:   "check [--rules FILE | --starter | --pack NAME] TRACE…",
		Short: "Show what rules would stop in recorded runs",
		Long: `Replays runs through the given rules, packs of the catalogue, or else those that
this node enforces. Nothing is stored. Exits with 1 if there is a violation, or if
the rules were not really tried: no call was read, a log hides some, a rule could not
be evaluated, or one that is not built in names a tool or field that never occurs.`,
		Example: "  thymus check --rules refund-once.yaml runs.jsonl\n  thymus check --starter ~/.claude/projects",
		Args:    cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringArrayVar(&files, "rules", nil, "rule `file`; may be repeated")
	cmd.Flags().BoolVar(&withStarter, "starter", false, "use the starter rules, which are the catalogue's default packs")
	cmd.Flags().StringSliceVar(&packs, "pack", nil, "use the catalogue's pack of this `name`, or all; may be repeated")
	cli.NamespaceFlag(cmd, &ns, "use the node's rules for this `namespace`")
	return a.Command(cmd, func(traces []string) error {
		programs, err := cli.LoadRules(files, withStarter, packs...)
		if err == nil && len(files)+len(packs) == 0 && !withStarter {
			programs, err = enforced(a, ns)
		}
		if err != nil {
			return err
		}
		aliases, err := a.LocalAliases()
		if err != nil {
			return err
		}
		runs, err := a.ReadRuns(traces)
		if err != nil {
			return err
		}
		return checkRuns(a, rules.NewSet(aliases, programs...), runs)
	})
}

func checkRuns(a *cli.App, set *rules.Set, runs []event.Run) error {
	progress := a.Progress("replaying " + term.Count(len(runs), "run"))
	checked, err := harness.CheckEach(a.Ctx, set, harness.Runs(runs))
	progress.Done()
	if err != nil {
		return err
	}
	survey := set.Without(isBuiltIn).Survey()
	survey.AddRuns(runs...)
	checked.Unseen = survey.Unseen()

	read := cli.CountOf(runs)
	a.Print(checked, func() { printChecked(a, checked, read) })
	cli.WarnOfUnseen(a, checked.Unseen)
	blind := read.Empty() && !aboutMessages(set)
	if blind {
		a.Notes.Line("warning: %s", cli.NoCalls)
	}
	a.WarnOfUnread(read)
	if !blind && read.Unread+len(checked.Unseen)+len(checked.Errors) == 0 {
		return cli.FindingUnless(len(checked.Violations) == 0)
	}
	if !a.JSON {
		a.Out.Line("That is not the whole picture, as the rules could not be tried in full.")
	}
	return cli.ErrFinding
}

// isBuiltIn tells a rule of the catalogue, however it is tuned or worded. Most of what those guard against occurs in no run.
func isBuiltIn(p *rules.Program) bool {
	own, _ := starter.Find(p.Name)
	return starter.Has(p.Rule) || own != nil && own.Fingerprint() == p.Fingerprint()
}

// aboutMessages reports whether all the rules look at what is said, and so need no calls.
func aboutMessages(set *rules.Set) bool {
	programs := set.Programs()
	return len(programs) > 0 && !slices.ContainsFunc(programs, func(p *rules.Program) bool {
		return len(p.Match.Role) == 0 && !slices.Equal(p.Match.Op, rules.Globs{string(event.Message)})
	})
}

// enforced returns the rules that the node's gate applies in a namespace.
func enforced(a *cli.App, ns string) (programs []*rules.Program, _ error) {
	installed, err := cli.Call(a, control.Rules, control.ReadAsEmpty, control.None{})
	if err != nil {
		return nil, err
	}
	for _, r := range installed {
		if r.Shadow || !r.AppliesIn(ns) {
			continue
		}
		p, err := rules.Compile(r.Rule)
		if err != nil {
			return nil, err
		}
		programs = append(programs, p.From(r.Origin))
	}
	if len(programs) == 0 {
		a.Notes.Line("This node enforces no rules, so nothing can be found. Try --rules FILE or --starter.")
	}
	return programs, nil
}

func printChecked(a *cli.App, c *harness.Checked, read repro.Count) {
	rows := [][]any{{"RUN", "OUTCOME", "EVENT", "ACTION", "RULE", ""}}
	for _, v := range slices.Concat(c.Violations, c.Errors) {
		note := v.Error
		if note == "" && v.FailedAnyway {
			note = "the call failed anyway"
		}
		rows = append(rows, []any{v.Run, v.Outcome, fmt.Sprint(v.Index, " ", v.Subject), v.Action, v.Rule, note})
	}
	if len(rows) > 1 {
		a.Out.Table("", rows)
		a.Out.Line("")
	}
	printRuleTotals(a, c.Rules)
	a.Out.Line("Read %s.", read.Summary())
	a.Out.Line("%s in %s.", term.Count(len(c.Violations), "violation"), term.Count(c.Runs, "run"))
	total := harness.Total(c.Violations)
	hit := map[event.Outcome]int{event.Failed: total.Failed, event.OK: total.OK, event.Unknown: total.Unknown}
	for _, outcome := range []event.Outcome{event.Failed, event.OK, event.Unknown} {
		if len(c.Violations) > 0 && c.Outcomes[outcome] > 0 {
			a.Out.Line("  %-7s runs hit: %d of %d", outcome, hit[outcome], c.Outcomes[outcome])
		}
	}
	if total.FailedAnyway > 0 {
		a.Out.Line("In %d of the violations, the tool refused the call anyway.", total.FailedAnyway)
	}
	if len(c.Errors) > 0 {
		a.Out.Line("On %s, a rule could not be evaluated and did not block.", term.Count(len(c.Errors), "event"))
	}
}

// printRuleTotals shows, where there are several rules, those that have found something.
func printRuleTotals(a *cli.App, all []harness.RuleTotals) {
	rows := [][]any{{"RULE", "TOGETHER", "ALONE", "FAILED ANYWAY", "RUNS ALONE"}}
	for _, r := range all {
		if r.Alone.Violations+r.Together.Violations > 0 {
			runs := fmt.Sprintf("%d failed, %d ok, %d unknown", r.Alone.Failed, r.Alone.OK, r.Alone.Unknown)
			rows = append(rows, []any{r.Rule, r.Together.Violations, r.Alone.Violations, r.Alone.FailedAnyway, runs})
		}
	}
	if len(all) > 1 && len(rows) > 1 {
		a.Out.Table("", rows)
		a.Out.Line("")
	}
}
