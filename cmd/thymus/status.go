package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/setup"
	"github.com/thymus-network/thymus/internal/base/term"
)

func (a *app) status() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "status",
		Short: "Say whether your agents are protected right now",
		Long:  "Looks at each coding agent's settings, for the user and for the project in this\ndirectory. Exits with 1 unless there is an agent, and each is protected.",
	}, func([]string) error {
		dir, err := a.dir()
		if err != nil {
			return err
		}
		s := setup.Look(a.ctx, dir, ".")
		a.print(s, func() {
			a.printProtection(s)
			a.out.Line("")
			a.printStore(s)
		})
		return cmp.Or(a.ctx.Err(), findingUnless(s.Protected))
	})
}

func (a *app) printProtection(s setup.Status) {
	if len(s.Agents) == 0 {
		a.out.Line("No agent is hooked, and none was found. To name one: thymus hook install claude-code")
		if s.Node.Running {
			a.out.Line("Agents that call the node's API need no hook, and are not listed here; see thymus runs.")
		}
	}
	for _, agent := range s.Agents {
		switch {
		case !agent.Protected:
			a.out.Line("%s is NOT protected: %s.", agent.Title, agent.Problem)
			if agent.Fix != "" {
				a.out.Line("  → %s", agent.Fix)
			}
		case agent.LastCall.IsZero():
			a.out.Line("%s is protected from its next session on, and fails %s.", agent.Title, agent.Fail)
		case agent.LastFailure != "":
			a.out.Line("%s is protected, and fails %s. Its hook last failed at %s; see thymus doctor.", agent.Title, agent.Fail, localTime(agent.LastCall))
		default:
			a.out.Line("%s is protected, and fails %s. Its last call was judged at %s.", agent.Title, agent.Fail, localTime(agent.LastCall))
		}
	}
}

func (a *app) printStore(s setup.Status) {
	if u := s.Unchecked; u.Calls > 0 {
		a.out.Line("%s went unchecked or unrecorded, the last at %s.\n", term.Count(int(u.Calls), "call"), localTime(u.Last))
	}
	if s.Trouble != "" {
		a.out.Line("%s: %s", s.Data, s.Trouble)
		return
	}
	node := "not running; hooks open the store themselves"
	if s.Node.Running {
		node = s.Node.API + ", " + term.Count(s.Node.Peers, "peer")
	}
	rows := [][]any{{"data", s.Data}, {"node", node}, {"rules", fmt.Sprintf("%d enforced, %d in shadow", s.Enforced, s.Shadow)}}
	if s.Monitors > 0 {
		rows = append(rows, []any{"monitors", s.Monitors})
	}
	if s.Waiting > 0 {
		rows = append(rows, []any{"waiting", term.Count(s.Waiting, "event") + "; see thymus pending"})
	}
	if s.Proposals > 0 {
		rows = append(rows, []any{"proposed", term.Count(s.Proposals, "rule") + "; see thymus incident"})
	}
	a.out.Table("", rows)
}

func (a *app) doctor() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "doctor",
		Short: "Check the data, rules, hooks and node, and say what to mend",
		Long:  "Goes further than status: it verifies the ledger, replays two dangerous calls through\nyour rules, and says who can reach the node. Exits with 1 if there is a problem.",
	}, func([]string) error {
		dir, err := a.dir()
		if err != nil {
			return err
		}
		progress := term.StartProgress(a.notes.W, "checking")
		s := setup.Look(a.ctx, dir, ".")
		d := setup.Diagnose(a.ctx, s)
		progress.Done()
		a.print(d, func() {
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
			a.out.Table("", rows)
			switch {
			case d.Protected:
				a.out.Line("\nYour agents are protected.")
			case len(s.Agents) == 0:
				a.out.Line("\nNo coding agent is hooked. Agents that call the node's API need no hook.")
			default:
				a.out.Line("\nYour agents are NOT all protected.")
			}
		})
		return cmp.Or(a.ctx.Err(), findingUnless(d.OK))
	})
}
