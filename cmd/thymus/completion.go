package main

import (
	"io"

	"github.com/spf13/cobra"
)

func (a *app) completion() *cobra.Command {
	shell := func(name, setup string, write func(*cobra.Command, io.Writer) error) *cobra.Command {
		cmd := &cobra.Command{Use: name, Short: "Print the script for " + name, Example: "  " + setup}
		return a.command(cmd, func([]string) error { return write(cmd.Root(), a.out.Exact()) })
	}
	return group("completion", "Have a shell complete commands and flags",
		shell("bash", "echo 'source <(thymus completion bash)' >> ~/.bashrc",
			func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) }),
		shell("zsh", "echo 'autoload -U compinit; compinit; source <(thymus completion zsh)' >> ~/.zshrc", (*cobra.Command).GenZshCompletion),
		shell("fish", "echo 'thymus completion fish | source' >> ~/.config/fish/config.fish",
			func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) }),
		shell("powershell", "Add-Content $PROFILE 'thymus completion powershell | Out-String | Invoke-Expression'",
			(*cobra.Command).GenPowerShellCompletionWithDesc))
}
