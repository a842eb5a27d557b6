package fleetcmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
)

func Rollout(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Show the rules that are being rolled out in stages, and what they would have stopped",
		Long:  "A rollout starts in shadow, with --staged to 'thymus rule add', 'thymus publish' or 'thymus fleet promote'.",
	}
	cmd.AddCommand(advance(a),
		onRollout(a, control.HaltRollout, &cobra.Command{Use: "halt NAME", Short: "Put a rollout back in shadow on every member"}),
		onRollout(a, control.CancelRollout, &cobra.Command{Use: "cancel NAME", Short: "End a rollout, and revoke or drop its rules"}))
	return a.Command(cmd, func([]string) error {
		return cli.Show(a, control.Rollouts, control.ReadAsEmpty, control.None{}, func(all []fleet.Rollout) {
			if len(all) == 0 {
				a.Out.Line("No rollout is under way.")
			}
			for _, r := range all {
				printStage(a, r)
				printEvidence(a, r)
			}
		})
	})
}

// SuggestNextStep follows the start of a rollout.
func SuggestNextStep(a *cli.App) {
	a.Out.Line("It is in shadow, and stops nothing yet. To see what it would have stopped: %s", a.Next("rollout"))
}

func refFlag(cmd *cobra.Command, ref *fleet.RolloutRef) {
	cmd.Args = cobra.ExactArgs(1)
	cmd.Flags().
		StringVar(&ref.Network, "network", "", "the `network`, or "+fleet.Local+" for a local rule, if several rollouts have the name")
}

func onRollout(a *cli.App, op control.Op[fleet.RolloutRef, fleet.Rollout], cmd *cobra.Command) *cobra.Command {
	var ref fleet.RolloutRef
	refFlag(cmd, &ref)
	return a.Command(cmd, func(args []string) error {
		ref.Name = args[0]
		return cli.Show(a, op, control.Fail, ref, func(r fleet.Rollout) { printStage(a, r) })
	})
}

func advance(a *cli.App) *cobra.Command {
	var step fleet.Step
	cmd := &cobra.Command{
		Use:   "advance NAME (--members NAME,… | --share PERCENT | --all)",
		Short: "Show what a rollout would have stopped so far, and enforce it on more members",
		Long: `At a terminal, it asks before the step. It refuses one, with exit code 1, if the
rollout is halted or hits over a quarter of the ordinary runs in its scope.`,
		Example: "  thymus rollout advance refund-once --share 10",
	}
	refFlag(cmd, &step.RolloutRef)
	cmd.Flags().StringSliceVar(&step.Members, "members", nil, "also enforce it on the members with these `names`")
	cmd.Flags().IntVar(&step.Share, "share", 0, "enforce it on this `percent` of the members")
	cmd.Flags().BoolVar(&step.All, "all", false, "enforce it everywhere, which ends the rollout")
	cmd.Flags().BoolVar(&step.Force, "force", false, "go on although it is halted, or hits much ordinary work")
	cmd.MarkFlagsOneRequired("members", "share", "all")
	person := cli.NewDialogue(a, cmd)
	return a.Command(cmd, func(args []string) error {
		step.Name = args[0]
		before, err := cli.Call(a, control.ShowRollout, control.Fail, step.RolloutRef)
		if err != nil {
			return err
		}
		if !a.JSON {
			printEvidence(a, before)
		}
		if person.Possible() {
			if yes, err := person.Agrees("Go on?"); !yes {
				return err
			}
		}
		return cli.Show(a, control.AdvanceRollout, control.Fail, step, func(r fleet.Rollout) { printStage(a, r) })
	})
}

func printStage(a *cli.App, r fleet.Rollout) {
	some := term.Clip(strings.Join(r.Members, ", "), 200)
	stage := map[string]string{
		"shadow":    "in shadow",
		"some":      fmt.Sprintf("enforced on %d of %s: %s", len(r.Members), term.Count(r.Of, "member"), some),
		"halted":    "halted and in shadow, as " + r.Halted,
		"all":       cli.Either(r.Network == "", "enforced", "enforced on all members"),
		"cancelled": "cancelled",
	}[r.Stage]
	a.Out.Line("%s (%s) is %s.", r.Name, cmp.Or(r.Network, "local"), stage)
}

func printEvidence(a *cli.App, r fleet.Rollout) {
	rows := [][]any{{"RULE", "WOULD HAVE STOPPED", "RECENT RUNS HIT"}}
	if r.Network != "" {
		rows[0] = append(rows[0], "STOPPED", "EARLIER RUNS HIT", "REPORTED BY", "REFUSED BY")
	}
	for _, rule := range r.Rules {
		row := []any{term.Clip(rule.Title, 60), rule.WouldStop, fmt.Sprint(rule.RunsHit, " of ", rule.Runs)}
		if r.Network != "" {
			past := fmt.Sprint(rule.PastRuns, cli.Either(rule.PastRuns > 0, "+", ""))
			row = append(row, rule.Stopped, past, fmt.Sprint(rule.Members, " of ", r.Of), rule.Refusing)
		}
		rows = append(rows, row)
	}
	a.Out.Table("  ", rows)
}
