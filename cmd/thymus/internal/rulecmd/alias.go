package rulecmd

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/rules"
)

func Alias(a *cli.App) *cobra.Command {
	return cli.Group("alias", "Say what this node calls the tools and arguments that rules name", aliasAdd(a), aliasList(a), aliasRemove(a))
}

// onAlias makes a command whose arguments spell an alias.
func onAlias(a *cli.App, verb, short string, do func(rules.Alias) error) *cobra.Command {
	var tool string
	cmd := &cobra.Command{
		Use: verb + " tool|arg NAME LOCAL", Short: short, Args: cobra.ExactArgs(3),
		Example: "  thymus alias " + verb + " tool refund issue_refund\n" +
			"  thymus alias " + verb + " arg id order_id --tool issue_refund\n" +
			"  thymus alias " + verb + " arg flights.flight_number legs.number",
	}
	cmd.Flags().StringVar(&tool, "tool", "", "narrow an argument's alias to this `tool`")
	return a.Command(cmd, func(args []string) error {
		return do(rules.Alias{Kind: rules.AliasKind(strings.ToLower(args[0])), Name: args[1], Local: args[2], Tool: tool})
	})
}

func aliasAdd(a *cli.App) *cobra.Command {
	return onAlias(a, "add", "Make rules about NAME apply to LOCAL", func(alias rules.Alias) error {
		return cli.Show(a, control.AddAlias, control.Create, alias, func(added control.AddedAlias) {
			if added.Warning != "" {
				a.Out.Line("Added the alias of %s, but nothing in the history has %s for it to apply to.", alias.Name, alias.Local)
				a.Notes.Line("warning: %s", added.Warning)
				return
			}
			a.Out.Line("Rules about %s now apply to %s. Untested capsules were retested; see thymus alerts.", alias.Name, alias.Local)
		})
	})
}

func aliasList(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "list", Short: "List this node's own aliases"}, func([]string) error {
		return cli.List(a, control.Aliases, control.None{}, "No aliases beyond the built-in ones.",
			[]any{"KIND", "IN RULES", "HERE", "OF TOOL"},
			func(x rules.Alias) []any { return []any{x.Kind, x.Name, x.Local, x.Tool} })
	})
}

func aliasRemove(a *cli.App) *cobra.Command {
	return onAlias(a, "remove", "Undo an alias", func(alias rules.Alias) error {
		return cli.Show(a, control.RemoveAlias, control.Fail, alias, func(rules.Alias) {
			a.Out.Line("Rules about %s no longer apply to %s.", alias.Name, alias.Local)
		})
	})
}
