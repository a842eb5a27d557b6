package agentcmd

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
)

func Pending(a *cli.App) *cobra.Command {
	var answered bool
	cmd := &cobra.Command{
		Use:   "pending",
		Short: "List the events that wait for a person",
		Long: `An event that a rule has held with ask is denied if nobody answers in 15 minutes.
Long events are cut short here; --json has them whole.`,
	}
	cmd.Flags().BoolVar(&answered, "answered", false, "list the latest 100 that wait no longer, with their answers")
	return a.Command(cmd, func([]string) error {
		if answered {
			return listAnswers(a)
		}
		header := []any{"ID", "RULE", "RUN", "EXPIRES", "EVENT"}
		return cli.List(a, control.Pending, control.None{}, "Nothing is waiting.", header, func(q statecore.Question) []any {
			return []any{questionID(q.Namespace, q.Seq), q.Rule, q.Event.Run, cli.LocalTime(q.Expires), describeHeld(q)}
		})
	})
}

func listAnswers(a *cli.App) error {
	header := []any{"ID", "RULE", "ANSWER", "BY", "WHEN", "NOTE", "EVENT"}
	return cli.List(a, control.Answered, control.None{}, "Nothing has been answered.", header, func(q statecore.AnsweredQuestion) []any {
		id := questionID(q.Namespace, q.Seq)
		return []any{id, q.Rule, q.Fate, q.By, cli.LocalTime(q.Time), term.Clip(q.Note, 80), describeHeld(q.Question)}
	})
}

func describeHeld(q statecore.Question) string {
	e := q.Event
	e.Run, e.Time, e.CallID = "", time.Time{}, ""
	return term.Clip(e.Describe(), 200)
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

func Approve(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "approve ID",
		Short: "Let a held event go ahead",
		Long:  "The event is judged afresh by all but the rules that asked. Exits with 1 if it is stopped after all.",
		Args:  cobra.ExactArgs(1),
	}, func(args []string) error {
		reply, err := replyTo(args[0])
		if err != nil {
			return err
		}
		answer, err := cli.Call(a, control.Approve, control.Fail, reply)
		if err != nil {
			return err
		}
		a.Print(answer, func() {
			if answer.Action.Stops() {
				a.Out.Line("Things have changed since it was held, and the decision is now %s: %s", answer.Action, answer.Message)
			} else {
				a.Out.Line("Approved %s.", args[0])
			}
		})
		return cli.FindingUnless(!answer.Action.Stops())
	})
}

func Deny(a *cli.App) *cobra.Command {
	var message string
	cmd := &cobra.Command{Use: "deny ID", Short: "Refuse a held event", Args: cobra.ExactArgs(1)}
	cmd.Flags().StringVarP(&message, "message", "m", "", "`text` for the agent (default the rule's message)")
	return a.Command(cmd, func(args []string) error {
		reply, err := replyTo(args[0])
		if err != nil {
			return err
		}
		reply.Message = message
		return cli.Show(a, control.Decline, control.Fail, reply, func(control.Decision) { a.Out.Line("Denied %s.", args[0]) })
	})
}
