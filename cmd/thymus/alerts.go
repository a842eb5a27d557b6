package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
)

func subscriptionFlags(cmd *cobra.Command, sub *alerts.Subscription) {
	cmd.Flags().Int64Var(&sub.After, "after", 0, "start after the alert with this `seq`")
	cmd.Flags().StringVar(&sub.Severity, "severity", "", "only this `severity` and above: "+strings.Join(alerts.Severities(), ", "))
	cmd.Flags().StringArrayVar(&sub.Kinds, "kind", nil, "only these `kinds`: "+strings.Join(alerts.Kinds(), ", "))
	cmd.Flags().StringArrayVar(&sub.Tools, "tool", nil, "only those about these `tools`, which may be globs")
}

func (a *app) alerts() *cobra.Command {
	var follow bool
	var sub alerts.Subscription
	cmd := &cobra.Command{
		Use:   "alerts",
		Short: "Show what was stopped, what waits, and what has become of capsules",
		Long:  "Prints the node's alerts, oldest first. With --json, each is one object on a line,\nand its seq is a cursor for --after.",
		Example: `  thymus alerts --follow --severity warning
  thymus alerts --kind violation,ask --tool 'refund*' --json`,
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new alerts, across restarts of the node")
	subscriptionFlags(cmd, &sub)
	cmd.AddCommand(a.alertsToken())
	return a.command(cmd, func([]string) error {
		if follow {
			dir, err := a.dir()
			if err != nil {
				return err
			}
			return control.Follow(a.ctx, dir, sub, a.printAlert)
		}
		if err := a.connect(control.ReadAsEmpty); err != nil {
			return err
		}
		first := sub.After
		err := a.client.EachAlert(a.ctx, &sub, a.printAlert)
		if err == nil && sub.After == first && !a.json {
			a.out.Line("No alerts.")
		}
		return err
	})
}

func (a *app) printAlert(alert alerts.Alert) error {
	a.print(alert, func() {
		what := alert.Kind
		if what == "capsule" {
			what = alert.Status
		}
		a.out.Line("%s  %-8s  %-10s  %s", localTime(alert.Time), alert.Severity, what, alert.Line())
	})
	return a.out.Err
}

func (a *app) alertsToken() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Print a token that can read alerts and nothing else",
		Long:  "Prints the token for subscribers over HTTP, gRPC and the clients. It changes\nwhen the operator's token does.",
	}
	return a.command(cmd, func([]string) error {
		dir, err := a.dir()
		if err != nil {
			return err
		}
		operator, err := dir.OperatorToken()
		if err != nil {
			return err
		}
		token := captoken.SubscriberToken(operator)
		a.print(subscriberToken{token}, func() { a.out.Line("%s", token) })
		return nil
	})
}
