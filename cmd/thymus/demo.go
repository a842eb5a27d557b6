package main

import (
	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/demo"
)

func (a *app) consoleCommands() []*cobra.Command { return []*cobra.Command{a.demo()} }

func (a *app) demo() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "demo",
		Short: "Watch three real nodes go through the whole cycle",
		Long:  "Starts three nodes on loopback in a temporary directory, takes one failure\nthrough the whole cycle, and removes them again. Your own data is not touched.",
	}, func([]string) error {
		narration := a.out
		if a.json {
			narration = a.notes
		}
		outcome, err := demo.Run(a.ctx, narration)
		if err == nil {
			a.print(outcome, func() {})
		}
		return err
	})
}
