package rulecmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore"
)

func ruleHistory(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "history NAME", Short: "List a local rule's versions, the oldest first",
		Long: "With --json, each comes whole.", Args: cobra.ExactArgs(1),
	}
	return a.Command(cmd, func(args []string) error {
		header := []any{"VERSION", "TIME", "CHANGE", "ACTION", "MATCH", "WHEN"}
		return cli.List(a, control.RuleHistory, rulebook.RuleRef{Name: args[0]}, "", header, func(v statecore.RuleVersion) []any {
			row := []any{v.Version, cli.LocalTime(v.Time), v.Change + cli.Either(v.Restores > 0, fmt.Sprint(" ", v.Restores), "")}
			if v.Rule == nil {
				return row
			}
			when := strings.Join(strings.Fields(v.Rule.When), " ")
			return append(row, cli.DescribeAction(v.Rule.Rule), term.Clip(cli.DescribeMatch(v.Rule.Match), 40), term.Clip(when, 80))
		})
	})
}

func ruleRollback(a *cli.App) *cobra.Command {
	var in rulebook.Rollback
	cmd := &cobra.Command{
		Use:   "rollback NAME",
		Short: "Enforce the version of a local rule that came before",
		Long:  "Another rollback goes further back. It also brings back a rule that was removed.",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().IntVar(&in.To, "to", 0, "go back to this `version`, as 'thymus rule history' numbers them")
	return a.Command(cmd, func(args []string) error {
		in.Name = args[0]
		return cli.Show(a, control.RollBackRule, control.Fail, in, func(v statecore.RuleVersion) {
			a.Out.Line("%s is enforced as it was in version %d, of %s.", in.Name, v.Version, cli.LocalTime(v.Time))
		})
	})
}

func ruleDisable(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "disable NAME", Short: "Put a local rule in shadow, where it counts and stops nothing"}
	return ruleSwitch(a, cmd, true, "%s is in shadow, and stops nothing.")
}

func ruleEnable(a *cli.App) *cobra.Command {
	return ruleSwitch(a, &cobra.Command{Use: "enable NAME", Short: "Enforce a disabled rule again"}, false, "%s is enforced.")
}

func ruleSwitch(a *cli.App, cmd *cobra.Command, disabled bool, done string) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	return a.Command(cmd, func(args []string) error {
		return cli.Show(a, control.DisableRule, control.Fail, rulebook.Switch{Name: args[0], Disabled: disabled}, func(s rulebook.Switch) {
			a.Out.Line(done, s.Name)
		})
	})
}
