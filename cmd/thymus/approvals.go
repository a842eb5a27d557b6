package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
)

func (a *app) pending() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "pending",
		Short: "List the events that wait for a person",
		Long:  "An event that a rule has held with ask is denied if nobody answers in 15 minutes.\nLong events are cut short here; --json has them whole.",
	}, func([]string) error {
		return list(a, control.Pending, "Nothing is waiting.", []any{"ID", "RULE", "RUN", "EXPIRES", "EVENT"}, func(q statecore.Question) []any {
			e := q.Event
			e.Run, e.Time, e.CallID = "", time.Time{}, ""
			return []any{questionID(q.Namespace, q.Seq), q.Rule, q.Event.Run, localTime(q.Expires), term.Clip(e.Describe(), 200)}
		})
	})
}

// questionID is the gate's id, after its namespace unless that is the default.
func questionID(ns string, seq int64) string {
	if ns == statecore.DefaultNamespace {
		return fmt.Sprint(seq)
	}
	return fmt.Sprint(ns, "/", seq)
}

func replyTo(id string) (r control.Reply, err error) {
	slash := strings.LastIndex(id, "/")
	if r.Seq, err = strconv.ParseInt(id[slash+1:], 10, 64); err != nil {
		return r, fmt.Errorf("%q is not an ID that thymus pending shows", id)
	}
	r.Namespace = id[:max(slash, 0)]
	return r, nil
}

func (a *app) approve() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "approve ID",
		Short: "Let a held event go ahead",
		Long:  "The event is judged afresh by all but the rules that asked. Exits with 1 if it is stopped after all.",
		Args:  cobra.ExactArgs(1),
	}, func(args []string) error {
		reply, err := replyTo(args[0])
		if err != nil {
			return err
		}
		answer, err := call(a, control.Approve, control.Fail, reply)
		if err != nil {
			return err
		}
		a.print(answer, func() {
			if answer.Action.Stops() {
				a.out.Line("Things have changed since it was held, and the decision is now %s: %s", answer.Action, answer.Message)
			} else {
				a.out.Line("Approved %s.", args[0])
			}
		})
		return findingUnless(!answer.Action.Stops())
	})
}

func (a *app) deny() *cobra.Command {
	var message string
	cmd := &cobra.Command{Use: "deny ID", Short: "Refuse a held event", Args: cobra.ExactArgs(1)}
	cmd.Flags().StringVarP(&message, "message", "m", "", "`text` for the agent (default the rule's message)")
	return a.command(cmd, func(args []string) error {
		reply, err := replyTo(args[0])
		reply.Message = message
		if err != nil {
			return err
		}
		return show(a, control.Decline, control.Fail, reply, func(control.Decision) { a.out.Line("Denied %s.", args[0]) })
	})
}

func (a *app) auditReads() *cobra.Command {
	var sw control.Switch
	cmd := &cobra.Command{
		Use: "reads on|off", Short: "Record a namespace's reads and queries in its chain too",
		Args: cobra.ExactArgs(1), ValidArgs: []string{"on", "off"},
	}
	cmd.Flags().StringVarP(&sw.Namespace, "ns", "n", statecore.DefaultNamespace, "the `namespace`")
	return a.command(cmd, func(args []string) error {
		sw.On = strings.EqualFold(args[0], "on")
		if !sw.On && !strings.EqualFold(args[0], "off") {
			return fmt.Errorf("%.40q is not on or off", args[0])
		}
		return show(a, control.AuditReads, control.Create, sw, func(control.Switch) { a.out.Line("Auditing of reads in %s is %s.", sw.Namespace, args[0]) })
	})
}
