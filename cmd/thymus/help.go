package main

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
)

// everyday are the commands that most people need, in the order in which they meet them.
var everyday = []string{
	"init", "status", "doctor", "demo", "ui", "explain", "allow", "violations", "rule", "check", "incident", "publish", "join", "node",
}

// addHelp has the program's own help list only the everyday commands, and "help all" every one.
func addHelp(a *cli.App, root *cobra.Command) {
	fullHelp := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd == root {
			printFrontPage(a, root)
		} else {
			fullHelp(cmd, args)
		}
	})
	// Cobra's own command would exit with 0 for a command that does not exist.
	root.SetHelpCommand(&cobra.Command{
		Use: "help [all | COMMAND…]", Short: "Show a command's help, or list all commands",
		RunE: func(_ *cobra.Command, args []string) error {
			if slices.Equal(args, []string{"all"}) {
				fullHelp(root, nil)
				return nil
			}
			cmd, rest, err := root.Find(args)
			if err != nil {
				return err
			}
			if len(rest) > 0 && cmd.HasSubCommands() {
				return cli.ChooseOne(cmd, rest)
			}
			cmd.InitDefaultHelpFlag()
			return cmd.Help()
		},
	})
}

func printFrontPage(a *cli.App, root *cobra.Command) {
	var rows [][]any
	for _, name := range everyday {
		cmd, _, _ := root.Find([]string{name})
		rows = append(rows, []any{cmd.Name(), cmd.Short})
	}
	a.Out.Block("", root.Long)
	a.Out.Line("\nUsage: thymus COMMAND [--data DIR] [--json]\n")
	a.Out.Table("  ", rows)
	a.Out.Line("\nTo list all commands: thymus help all\nTo explain one: thymus COMMAND --help")
}

func completion(a *cli.App) *cobra.Command {
	shell := func(name, setup string, write func(*cobra.Command, io.Writer) error) *cobra.Command {
		cmd := &cobra.Command{Use: name, Short: "Print the script for " + name, Example: "  " + setup}
		return a.Command(cmd, func([]string) error { return write(cmd.Root(), a.Out.Exact()) })
	}
	return cli.Group("completion", "Have a shell complete commands and flags",
		shell("bash", "echo 'source <(thymus completion bash)' >> ~/.bashrc",
			func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) }),
		shell("zsh", "echo 'autoload -U compinit; compinit; source <(thymus completion zsh)' >> ~/.zshrc",
			(*cobra.Command).GenZshCompletion),
		shell("fish", "echo 'thymus completion fish | source' >> ~/.config/fish/config.fish",
			func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) }),
		shell("powershell", "Add-Content $PROFILE 'thymus completion powershell | Out-String | Invoke-Expression'",
			(*cobra.Command).GenPowerShellCompletionWithDesc))
}
