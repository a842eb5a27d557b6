package agentcmd

import (
	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/operator/control"
)

func Approver(a *cli.App) *cobra.Command {
	return cli.Group("approver", "Name the people who may answer held events", approverAdd(a), approverList(a), approverRemove(a))
}

func approverAdd(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "add NAME",
		Short: "Print a token that can answer held events, and nothing else",
		Long: `The token is shown this once. It works on the page that an ask's alert links to,
and with pending, approve and deny against a remote node. The ledger records
each answer under this name.`,
		Example: "  thymus approver add dana@example.com",
		Args:    cobra.ExactArgs(1),
	}, func(args []string) error {
		return cli.Show(a, control.AddApprover, control.Create, control.ApproverName{Name: args[0]}, func(added control.Approver) {
			a.Out.Line("%s", added.Token)
		})
	})
}

func approverList(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "list", Short: "List the approvers"}, func([]string) error {
		return cli.List(a, control.Approvers, control.None{}, "There are no approvers, so only the operator can answer.",
			[]any{"NAME", "ADDED"}, func(p control.Approver) []any { return []any{p.Name, cli.LocalTime(p.Added)} })
	})
}

func approverRemove(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "End an approver's token, at once", Args: cobra.ExactArgs(1)}
	return a.Command(cmd, func(args []string) error {
		return cli.Show(a, control.RemoveApprover, control.Fail, control.ApproverName{Name: args[0]}, func(n control.ApproverName) {
			a.Out.Line("Removed %s.", n.Name)
		})
	})
}
