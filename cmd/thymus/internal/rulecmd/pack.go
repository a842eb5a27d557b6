package rulecmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/repro/catalogue"
	"github.com/thymus-network/thymus/statecore/starter"
)

func Pack(a *cli.App) *cobra.Command {
	return cli.Group("pack", "Browse the built-in catalogue of failures, and turn its packs on and off",
		packList(a), packShow(a), packAdd(a), packRemove(a))
}

func packList(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the packs, and how many of their rules are at the gate"}
	return a.Command(cmd, func([]string) error {
		return cli.List(a, control.Packs, control.None{}, "", []any{"PACK", "STATE", "RULES", "ABOUT"}, func(p rulebook.PackStatus) []any {
			return []any{p.Name, p.State(), fmt.Sprintf("%d of %d", p.Enforced, p.Rules), p.About}
		})
	})
}

func packShow(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:     "show (PACK | RULE)",
		Short:   "Show what a pack catches, or one entry with its rule, examples and reports",
		Example: "  thymus pack show git\n  thymus pack show git-stash-dropped",
		Args:    cobra.ExactArgs(1),
	}, func(args []string) error {
		if entry, found := catalogue.Find(args[0]); found {
			a.Print([]catalogue.Entry{entry}, func() { printEntry(a, entry) })
			return nil
		}
		packs, err := starter.Named(args[0])
		if err != nil {
			return err
		}
		entries := catalogue.Entries(packs...)
		a.Print(entries, func() {
			rows := [][]any{{"RULE", "ACTION", "REPORTS", "CATCHES"}}
			for _, e := range entries {
				rows = append(rows, []any{e.Rule.Name, e.Rule.Action, len(e.Reports()), e.Description})
			}
			a.Out.Table("", rows)
		})
		return nil
	})
}

func printEntry(a *cli.App, e catalogue.Entry) {
	a.Out.Line("%s, in the pack %s\n", e.Rule.Name, e.Pack)
	a.Out.Line("%s", e.Description)
	for _, failing := range []bool{true, false} {
		a.Out.Line("\n%s", cli.Either(failing, "It catches:", "It lets through:"))
		for _, x := range e.Examples {
			if x.Failing == failing {
				a.Out.Line("  %s%s", x.Name, cli.Either(x.Report != "", ": "+x.Report, ""))
			}
		}
	}
	a.Out.Line("")
	a.Out.Block("", yamlv.Encode(e.Rule, term.Safe))
}

func packAdd(a *cli.App) *cobra.Command {
	var in rulebook.NewRules
	cmd := &cobra.Command{
		Use:   "add (PACK… | all)",
		Short: "Turn packs on, and show what they would have stopped so far",
		Long:  "Later releases update them by themselves. A rule that you have removed or edited stays so.",
		Args:  cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringArrayVarP(&in.Namespaces, "ns", "n", nil, "apply them in this `namespace` alone; may be repeated")
	return a.Command(cmd, func(names []string) error {
		if _, err := starter.Named(names...); err != nil {
			return err
		}
		in.Packs = names
		return cli.Show(a, control.AddRules, control.Create, in, func(added []rulebook.AddedRule) { printAdded(a, in, added) })
	})
}

func packRemove(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "remove (PACK… | all)",
		Short: "Turn packs off",
		Long:  "They stay off until you add them again, and then have your tuning back.",
		Args:  cobra.MinimumNArgs(1),
	}, func(names []string) error {
		return cli.Show(a, control.RemovePacks, control.Fail, rulebook.PackNames{Packs: names}, func(off []rulebook.PackStatus) {
			for _, p := range off {
				a.Out.Line("Turned off %s.", p.Name)
				if p.Enforced > 0 {
					a.Out.Line("  Still at the gate: %s that you have edited.", term.Count(p.Enforced, "rule"))
				}
			}
		})
	})
}
