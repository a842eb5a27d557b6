package agentcmd

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func Allow(a *cli.App) *cobra.Command {
	var ns, remove string
	var list, force bool
	cmd := &cobra.Command{
		Use:   "allow (COMMAND | ID | --list | --remove ALLOWANCE)",
		Short: "Let one thing past the rules in one project, from now on",
		Long: `Takes a shell command, for the project that you are in, or the ID of a call that was held or
denied, for that call's project. Only what the rules objected to is allowed, and they stay
in force for all else. An agent cannot run this.`,
		Example: "  thymus allow 'docker compose down -v'\n  thymus allow 12\n  thymus allow --list",
		Args: func(cmd *cobra.Command, args []string) error {
			if list || remove != "" {
				return cobra.NoArgs(cmd, args)
			}
			return oneCommand(cmd, args)
		},
	}
	cmd.Flags().BoolVar(&list, "list", false, "list what is allowed, in every project")
	cmd.Flags().StringVar(&remove, "remove", "", "take back the `allowance` with this ID")
	cmd.Flags().BoolVar(&force, "force", false, "allow it even if a rule denies it outright")
	cmd.MarkFlagsMutuallyExclusive("list", "remove")
	cli.NamespaceFlag(cmd, &ns, "try the command on the rules of this `namespace`")
	return a.Command(cmd, func(words []string) error {
		switch {
		case list:
			return cli.List(a, control.Allowances, control.None{}, "Nothing has been allowed.", []any{"ID", "PROJECT", "RULE", "ALLOWS"},
				func(x statecore.Allowance) []any {
					return []any{x.ID, x.Project, x.Rule, term.Clip(string(x.Thing), 200)}
				})
		case remove != "":
			return cli.Show(a, control.Disallow, control.Fail, rulebook.AllowanceRef{ID: remove}, func(x statecore.Allowance) {
				a.Out.Line("No longer allowed in %s: %s", x.Project, x.Thing)
			})
		}
		return allow(a, words[0], rulebook.Request{Namespace: cmp.Or(ns, statecore.DefaultNamespace), Force: force})
	})
}

func allow(a *cli.App, what string, in rulebook.Request) error {
	// The rule thymus-switched-off denies the call, and this stops one that is hidden in a script.
	if hooks.StartedByAgent(xterm.IsTerminal(int(os.Stdin.Fd()))) {
		return errors.New("this was started by an agent, and only the user may allow something; run it in your own terminal")
	}
	if stopped, isID := ledger.ParseHitID(what); isID && !strings.Contains(what, " ") {
		in.Namespace, in.Seq = stopped.Namespace, stopped.Seq
	} else {
		call, err := callHere(a, what)
		if err != nil {
			return err
		}
		in.Event = &call
	}
	made, err := cli.Call(a, control.Allow, control.Fail, in)
	if err != nil {
		return err
	}
	a.Print(append([]statecore.Allowance{}, made...), func() {
		for _, x := range made {
			a.Out.Line("Allowed past %s, for work in %s: %s", x.Rule, x.Project, x.Thing)
			a.Out.Line("  To take it back: %s", a.Next("allow", "--remove", x.ID))
		}
		if len(made) == 0 {
			a.Out.Line("No rule objects to that by itself, so nothing was allowed. If a session was stopped, give its ID; see %s",
				a.Next("violations"))
		}
	})
	return cli.FindingUnless(len(made) > 0)
}
