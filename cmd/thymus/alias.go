package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (a *app) alias() *cobra.Command {
	change := func(verb, short, done string, op control.Op[rules.Alias, rules.Alias], missing control.IfMissing) *cobra.Command {
		var tool string
		cmd := &cobra.Command{
			Use: verb + " tool|arg NAME LOCAL", Short: short, Args: cobra.ExactArgs(3),
			Example: "  thymus alias " + verb + " tool refund issue_refund\n  thymus alias " + verb + " arg id order_id --tool issue_refund",
		}
		cmd.Flags().StringVar(&tool, "tool", "", "narrow an argument's alias to this `tool`")
		return a.command(cmd, func(args []string) error {
			alias := rules.Alias{Kind: rules.AliasKind(strings.ToLower(args[0])), Name: args[1], Local: args[2], Tool: tool}
			return show(a, op, missing, alias, func(rules.Alias) { a.out.Line(done, alias.Name, alias.Local) })
		})
	}
	return group("alias", "Say what this node calls the tools and arguments that rules name",
		change("add", "Make rules about NAME apply to LOCAL", "Rules about %s now apply to %s. Untested capsules were retested; see thymus alerts.", control.AddAlias, control.Create),
		a.command(&cobra.Command{Use: "list", Short: "List this node's own aliases"}, func([]string) error {
			return list(a, control.Aliases, "No aliases beyond the built-in ones.", []any{"KIND", "IN RULES", "HERE", "OF TOOL"},
				func(x rules.Alias) []any { return []any{x.Kind, x.Name, x.Local, x.Tool} })
		}),
		change("remove", "Undo an alias", "Rules about %s no longer apply to %s.", control.RemoveAlias, control.Fail))
}
