package nodecmd

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/webhook"
)

func subscriptionFlags(cmd *cobra.Command, sub *alerts.Subscription) {
	cmd.Flags().Int64Var(&sub.After, "after", 0, "start after the alert with this `seq`")
	cmd.Flags().StringVar(&sub.Severity, "severity", "", "only this `severity` and above: "+strings.Join(alerts.Severities(), ", "))
	cmd.Flags().StringArrayVar(&sub.Kinds, "kind", nil, "only these `kinds`: "+strings.Join(alerts.Kinds(), ", "))
	cmd.Flags().StringArrayVar(&sub.Tools, "tool", nil, "only those about these `tools`, which may be globs")
}

func Alerts(a *cli.App) *cobra.Command {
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
	cmd.AddCommand(alertsToken(a))
	return a.Command(cmd, func([]string) error {
		visit := func(alert alerts.Alert) error { return printAlert(a, alert) }
		if follow {
			return control.Follow(a.Ctx, func() (*control.Client, error) { return a.NewClient(control.Create) }, sub, visit)
		}
		if err := a.Connect(control.ReadAsEmpty); err != nil {
			return err
		}
		first := sub.After
		err := a.Client.EachAlert(a.Ctx, &sub, visit)
		if err == nil && sub.After == first && !a.JSON {
			a.Out.Line("No alerts.")
		}
		return err
	})
}

func printAlert(a *cli.App, alert alerts.Alert) error {
	a.Print(alert, func() {
		what := alert.Kind
		if what == "capsule" {
			what = alert.Status
		}
		a.Out.Line("%s  %-8s  %-10s  %s", cli.LocalTime(alert.Time), alert.Severity, what, alert.Line())
		if alert.Link != "" {
			a.Out.Line("  %s", alert.Link)
		}
	})
	return a.Out.Err
}

func alertsToken(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Print a token that can read alerts and nothing else",
		Long:  "Prints the token for subscribers over HTTP, gRPC and the clients. It changes\nwhen the operator's token does.",
	}
	return a.Command(cmd, func([]string) error { return a.PrintToken(captoken.SubscriberToken) })
}

func Webhook(a *cli.App) *cobra.Command {
	return cli.Group("webhook", "Send alerts to Slack or to a URL of your own",
		webhookAdd(a), webhookList(a), webhookTest(a), webhookRemove(a))
}

func webhookAdd(a *cli.App) *cobra.Command {
	var r webhook.Request
	cmd := &cobra.Command{
		Use:   "add NAME URL",
		Short: "Send alerts to a URL from now on",
		Long: "A running node sends each new alert to the URL, in order, and tries until it is taken.\n" +
			"Give - for the URL to read it from standard input, and keep it out of the shell's history.",
		Example: "  thymus webhook add pager - --severity warning < url.txt",
		Args:    cobra.ExactArgs(2),
	}
	cmd.Flags().StringVar(&r.Format, "format", "", "generic or slack (default slack for Slack's own URLs, else generic)")
	subscriptionFlags(cmd, &r.Subscription)
	return a.Command(cmd, func(args []string) error {
		r.Name, r.URL = args[0], args[1]
		r.Replay = cmd.Flags().Changed("after")
		if r.URL == "-" {
			text, err := textfile.Take(os.Stdin, 2*webhook.MaxURL)
			if err != nil {
				return err
			}
			r.URL = string(text)
		}
		return cli.Show(a, control.AddWebhook, control.Create, r, func(added control.AddedWebhook) {
			a.Out.Line("Added the webhook %s. Try it with: %s", added.Name, a.Next("webhook", "test", added.Name))
			if added.Secret != "" {
				a.Out.Line("Its requests are signed with this secret, which is not shown again: %s", added.Secret)
			}
			if !added.Running {
				a.Out.Line("Alerts are kept for it until a node runs: %s", a.Next("node"))
			}
		})
	})
}

func webhookList(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show each webhook's backlog, and exit with 1 if one is failing"}
	return a.Command(cmd, func([]string) error {
		all, err := cli.Call(a, control.Webhooks, control.ReadAsEmpty, control.None{})
		if err != nil {
			return err
		}
		header := []any{"NAME", "FORMAT", "HOST", "ALERTS", "WAITING", "STATE"}
		cli.PrintList(a, all, "No webhooks. Add one with: thymus webhook add NAME URL", header, func(s webhook.Status) []any {
			return []any{s.Name, s.Format, s.Host, describeFilter(s), s.Waiting, describeDelivery(s)}
		})
		return cli.FindingUnless(!slices.ContainsFunc(all, func(s webhook.Status) bool { return s.Error != "" }))
	})
}

func describeFilter(s webhook.Status) string {
	parts := slices.Clone(s.Kinds)
	if s.Severity != "" {
		parts = append(parts, s.Severity+" and above")
	}
	for _, tool := range s.Tools {
		parts = append(parts, "tool "+tool)
	}
	return cmp.Or(strings.Join(parts, ", "), "all")
}

func describeDelivery(s webhook.Status) string {
	switch {
	case s.Failures > 0:
		return fmt.Sprintf("failing since %s: %s", cli.LocalTime(s.FailingSince), s.Error)
	case s.Error != "":
		return s.Error
	case s.Delivered.IsZero():
		return "nothing sent yet"
	}
	return "last sent " + cli.LocalTime(s.Delivered)
}

func webhookTest(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "test NAME", Short: "Send a test message, and exit with 1 if it is not taken", Args: cobra.ExactArgs(1)}
	return a.Command(cmd, func(args []string) error {
		files, err := a.Files()
		if err != nil {
			return err
		}
		target, err := cli.Call(a, control.FindWebhook, control.Fail, control.WebhookName{Name: args[0]})
		if err != nil {
			return err
		}
		// Agents must not wait for the store while a receiver does not answer.
		if err := a.Release(); err != nil {
			return err
		}
		result := webhook.Test(a.Ctx, files, target.Node, target.Hook)
		a.Print(result, func() { a.Out.Line("%s: %s", target.Hook.Name, cmp.Or(result.Error, "the test message was taken")) })
		return cli.FindingUnless(result.OK)
	})
}

func webhookRemove(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Stop sending to a webhook, and forget its URL", Args: cobra.ExactArgs(1)}
	return a.Command(cmd, func(args []string) error {
		return cli.Show(a, control.RemoveWebhook, control.Fail, control.WebhookName{Name: args[0]}, func(s webhook.Status) {
			a.Out.Line("Removed the webhook %s.", s.Name)
			if s.Waiting > 0 {
				a.Out.Line("It had not been sent %s. To send them elsewhere, add a webhook with --after %d.",
					term.Count(s.Waiting, "alert"), s.After)
			}
		})
	})
}
