package main

import (
	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/demo"
)

func (a *app) demo() *cobra.Command {
	var ui bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch three real nodes go through the whole cycle",
		Long:  "Starts three nodes on loopback in a temporary directory, takes one failure\nthrough the whole cycle, and removes them again. Your own data is not touched.",
	}
	cmd.Flags().BoolVar(&ui, "ui", false, "leave the nodes up until Ctrl-C, with a link to each console")
	return a.command(cmd, func([]string) error {
		narration := a.out
		if a.json {
			narration = a.notes
		}
		if ui {
			_, err := demo.Run(a.ctx, narration, a.explore)
			return err
		}
		outcome, err := demo.Run(a.ctx, narration, nil)
		if err == nil {
			a.print(outcome, func() {})
		}
		return err
	})
}

// explore keeps the demo's nodes up until a signal comes.
func (a *app) explore(outcome demo.Outcome) {
	a.print(outcome, func() {
		if openBrowser(outcome.Start.URL) {
			a.out.Line("\nB's console is opening in your browser.")
		}
		a.out.Line("\nCtrl-C stops the nodes and removes them.")
	})
	<-a.ctx.Done()
}
