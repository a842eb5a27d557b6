package main

import (
	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/internal/term"
	"github.com/thymus-network/thymus/registry"
)

func (a *app) alertCommands() []*cobra.Command { return []*cobra.Command{a.alerts()} }

func (a *app) alerts() *cobra.Command {
	var follow bool
	var after int64
	cmd := &cobra.Command{
		Use:   "alerts",
		Short: "Show what has become of capsules here",
		Long:  "Prints an alert for each change of a capsule's status, and for news of keys and\nlimits, oldest first. With --json, each is one object on a line.",
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new alerts, across restarts of the node")
	cmd.Flags().Int64Var(&after, "after", 0, "start after the alert with this `seq`")
	return a.command(cmd, func([]string) error {
		if follow {
			dir, err := a.dir()
			if err != nil {
				return err
			}
			return control.Follow(a.ctx, dir, after, a.printAlert)
		}
		if err := a.connect(control.ReadAsEmpty); err != nil {
			return err
		}
		last, err := a.client.EachAlert(a.ctx, after, a.printAlert)
		if err == nil && last == after && !a.json {
			a.out.Line("No alerts.")
		}
		return err
	})
}

func (a *app) printAlert(alert registry.Alert) error {
	a.print(alert, func() {
		if alert.CID == "" {
			a.out.Line("%s  %-10s  %s", localTime(alert.Time), alert.Kind, alert.Message)
			return
		}
		what := alert.Kind
		if what == "capsule" {
			what = string(alert.Status)
		}
		a.out.Line("%s  %-10s  %s  %s: %s", localTime(alert.Time), what, shortCID(alert.CID), term.Clip(alert.Title, 60), alert.Message)
	})
	return a.out.Err
}
