package agentcmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/feedcmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/fleetcmd"
	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/protection"
)

func Status(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "status",
		Short: "Say whether your agents are protected right now",
		Long: `Looks at each coding agent's settings, for the user and for the project in this
directory, and at the agents that have used the gate in the last day. Exits with 1
unless each is protected. Where there is no coding agent, a node must be running.`,
	}, func([]string) error {
		s, err := look(a)
		if err != nil {
			return err
		}
		a.Print(s, func() {
			printProtection(a, s)
			a.Out.Line("")
			printStore(a, s)
		})
		if err := a.Ctx.Err(); err != nil {
			return err
		}
		return cli.FindingUnless(s.OK)
	})
}

func look(a *cli.App) (setup.Status, error) {
	if a.Node != "" {
		return setup.LookRemote(a.Ctx, a.Node, "."), nil
	}
	dir, err := a.Dir()
	if err != nil {
		return setup.Status{}, err
	}
	return setup.Look(a.Ctx, dir, "."), nil
}

func printProtection(a *cli.App, s setup.Status) {
	a.Out.Line("%s.", s.Verdict.Summary)
	for _, gap := range s.Verdict.Gaps {
		a.Out.Line("%s", gap.Problem)
		if gap.Fix != "" {
			a.Out.Line("  → %s", gap.Fix)
		}
	}
	switch {
	case len(s.Agents) > 0:
	case s.Verdict.Level == protection.Idle && s.Enforced == 0:
		a.Out.Line("It has no rule to stop anything, so their calls would only be recorded.")
	case !s.Node.Running && a.Node == "":
		a.Out.Line("No coding agent was found. To name one: thymus hook install claude-code")
	}
	for _, agent := range s.Agents {
		lastCall := cli.LocalTime(agent.LastCall)
		switch {
		case !agent.Protected:
		case agent.LastCall.IsZero():
			a.Out.Line("%s is protected from its next session on, and fails %s.", agent.Title, agent.Fail)
		case agent.LastFailure != "":
			a.Out.Line("%s is protected, and fails %s. Its hook last failed at %s; see thymus doctor.", agent.Title, agent.Fail, lastCall)
		default:
			a.Out.Line("%s is protected, and fails %s. Its last call was judged at %s.", agent.Title, agent.Fail, lastCall)
		}
	}
}

func printStore(a *cli.App, s setup.Status) {
	if u := s.Unchecked; u.Calls > 0 {
		a.Out.Line("%s went unchecked or unrecorded, the last at %s.\n", term.Count(int(u.Calls), "call"), cli.LocalTime(u.Last))
	}
	place := cmp.Or(a.Node, string(s.Data))
	if s.Trouble != "" {
		a.Out.Table("", [][]any{{"data", place}})
		return
	}
	node := "not running; a hook starts one"
	if s.Node.OnDemand != 0 {
		node = setup.DescribeOnDemand(s.Node)
	}
	if s.Node.Running {
		node = s.Node.API + ", " + term.Count(s.Node.Peers, "peer")
	}
	rows := [][]any{{"data", place}, {"node", node}, {"rules", fmt.Sprintf("%d enforced, %d in shadow", s.Enforced, s.Shadow)}}
	if s.Outdated > 0 {
		rows = append(
			rows,
			[]any{"outdated", term.Count(s.Outdated, "starter rule") + "; to upgrade: " + a.Next("rule", "add", "--starter")},
		)
	}
	if s.Monitors > 0 {
		rows = append(rows, []any{"monitors", s.Monitors})
	}
	if s.Waiting > 0 {
		rows = append(rows, []any{"waiting", term.Count(s.Waiting, "event") + "; see thymus pending"})
	}
	if s.Proposals > 0 {
		rows = append(rows, []any{"proposed", term.Count(s.Proposals, "rule") + "; see thymus incident"})
	}
	for _, m := range s.Fleets {
		rows = append(rows, []any{"fleet", fleetcmd.Describe(m.Name, *m.Fleet)})
	}
	for _, f := range s.Feeds {
		rows = append(rows, []any{"feed", feedcmd.Describe(f)})
	}
	a.Out.Table("", rows)
}

func Doctor(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "doctor",
		Short: "Check the data, rules, hooks and node, and say what to mend",
		Long: `Goes further than status: it verifies the ledger, replays two dangerous calls through
your rules, and says who can reach the node. Exits with 1 if there is a problem.`,
	}, func([]string) error {
		dir, err := a.Dir()
		if err != nil {
			return err
		}
		progress := a.Progress("checking")
		s := setup.Look(a.Ctx, dir, ".")
		d := setup.Diagnose(a.Ctx, s)
		progress.Done()
		a.Print(d, func() {
			var rows [][]any
			for _, f := range d.Findings {
				level := string(f.Level)
				if f.Level == setup.Problem {
					level = strings.ToUpper(level)
				}
				rows = append(rows, []any{level, f.Check, f.Text})
				if f.Remedy != "" {
					rows = append(rows, []any{"", "", "→ " + f.Remedy})
				}
			}
			a.Out.Table("", rows)
			a.Out.Line("\n%s.", s.Verdict.Summary)
		})
		if err := a.Ctx.Err(); err != nil {
			return err
		}
		return cli.FindingUnless(d.OK)
	})
}
