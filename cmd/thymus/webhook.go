package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/webhook"
)

func (a *app) webhook() *cobra.Command {
	return group("webhook", "Send alerts to Slack or to a URL of your own", a.webhookAdd(), a.webhookList(), a.webhookTest(), a.webhookRemove())
}

func (a *app) webhookAdd() *cobra.Command {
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
	return a.command(cmd, func(args []string) error {
		r.Name, r.URL, r.Replay = args[0], args[1], cmd.Flags().Changed("after")
		if r.URL == "-" {
			text, err := textfile.Take(os.Stdin, 2*webhook.MaxURL)
			if err != nil {
				return err
			}
			r.URL = string(text)
		}
		return show(a, control.AddWebhook, control.Create, r, func(added control.AddedWebhook) {
			a.out.Line("Added the webhook %s. Try it with: %s", added.Name, a.next("webhook", "test", added.Name))
			if added.Secret != "" {
				a.out.Line("Its requests are signed with this secret, which is not shown again: %s", added.Secret)
			}
			if !added.Running {
				a.out.Line("Alerts are kept for it until a node runs: %s", a.next("node"))
			}
		})
	})
}

func (a *app) webhookList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show each webhook's backlog, and exit with 1 if one is failing"}
	return a.command(cmd, func([]string) error {
		all, err := call(a, control.Webhooks, control.ReadAsEmpty, control.None{})
		if err != nil {
			return err
		}
		a.print(all, func() {
			rows := [][]any{{"NAME", "FORMAT", "HOST", "ALERTS", "WAITING", "STATE"}}
			for _, s := range all {
				rows = append(rows, []any{s.Name, s.Format, s.Host, describeFilter(s), s.Waiting, describeDelivery(s)})
			}
			if len(all) == 0 {
				a.out.Line("No webhooks. Add one with: thymus webhook add NAME URL")
			} else {
				a.out.Table("", rows)
			}
		})
		if slices.ContainsFunc(all, func(s webhook.Status) bool { return s.Error != "" }) {
			return errFinding
		}
		return nil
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
		return fmt.Sprintf("failing since %s: %s", localTime(s.FailingSince), s.Error)
	case s.Error != "":
		return s.Error
	case s.Delivered.IsZero():
		return "nothing sent yet"
	}
	return "last sent " + localTime(s.Delivered)
}

func (a *app) webhookTest() *cobra.Command {
	cmd := &cobra.Command{Use: "test NAME", Short: "Send a test message, and exit with 1 if it is not taken", Args: cobra.ExactArgs(1)}
	return a.command(cmd, func(args []string) error {
		target, err := call(a, control.FindWebhook, control.Fail, control.WebhookName{Name: args[0]})
		if err != nil {
			return err
		}
		dir, _ := a.dir() // connecting has found it
		// Agents must not wait for the store while a receiver does not answer.
		if err := a.release(); err != nil {
			return err
		}
		result := webhook.Test(a.ctx, dir, target.Node, target.Hook)
		a.print(result, func() { a.out.Line("%s: %s", target.Hook.Name, cmp.Or(result.Error, "the test message was taken")) })
		if !result.OK {
			return errFinding
		}
		return nil
	})
}

func (a *app) webhookRemove() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Stop sending to a webhook, and forget its URL", Args: cobra.ExactArgs(1)}
	return a.command(cmd, func(args []string) error {
		return show(a, control.RemoveWebhook, control.Fail, control.WebhookName{Name: args[0]}, func(s webhook.Status) {
			a.out.Line("Removed the webhook %s.", s.Name)
			if s.Waiting > 0 {
				a.out.Line("It was owed %s. To send them elsewhere, add a webhook with --after %d.", term.Count(s.Waiting, "alert"), s.After)
			}
		})
	})
}
