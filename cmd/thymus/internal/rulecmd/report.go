package rulecmd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func Violations(a *cli.App) *cobra.Command {
	var query rulebook.HitQuery
	cmd := &cobra.Command{
		Use:   "violations [NAME]",
		Short: "Show what rules and monitors have stopped or flagged, by rule",
		Long: `With a rule's name, it lists that rule's latest hits. Otherwise the ID is each
rule's latest violation. 'thymus capsule build' takes an ID.`,
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().IntVar(&query.Limit, "limit", rulebook.DefaultHits, "with a name, list at most this `number` of hits")
	return a.Command(cmd, func(args []string) error {
		if len(args) == 0 {
			return listViolations(a)
		}
		query.Name = args[0]
		header := []any{"ID", "TIME", "FROM", "ACTION", "RUN", "EVENT"}
		return cli.List(a, control.RuleHits, query, "It has hit nothing.", header, func(h rulebook.Hit) []any {
			action := string(h.Action) + cli.Either(h.Shadow, " (shadow)", "")
			return []any{
				h.ID,
				cli.LocalTime(h.Time),
				cli.Source(h.Capsule),
				action,
				cli.Qualified(h.Namespace, h.Run),
				term.Clip(h.Event, 100),
			}
		})
	})
}

func listViolations(a *cli.App) error {
	if err := a.Connect(control.ReadAsEmpty); err != nil {
		return err
	}
	// A hub's own gate is seldom where anything happens.
	onMembers := 0
	if view, err := cli.Call(a, control.Fleet, control.ReadAsEmpty, fleet.Ref{}); err == nil {
		for _, m := range view.Members {
			onMembers += m.Stopped
		}
	}
	err := cli.List(a, control.Violations, control.None{}, cli.Either(onMembers > 0, "No violations on this node.", "No violations."),
		[]any{"ID", "RULE", "FROM", "ACTION", "COUNT", "RUNS", "LAST", "ERRORS"},
		func(g ledger.ViolationGroup) []any {
			action := describeActions(g) + cli.Either(g.Shadow, " (shadow)", "")
			var errors string
			if g.Errors > 0 {
				errors = fmt.Sprint(g.Errors, ": ", term.Clip(g.LastError, 80))
			}
			return []any{g.ID, g.Rule, cli.Source(g.Capsule), action, g.Count, g.Runs, cli.LocalTime(g.Last), errors}
		})
	if err == nil && onMembers > 0 {
		a.Tell("Its members have stopped %s; see: %s", term.Count(onMembers, "event"), a.Next("fleet"))
	}
	return err
}

// describeActions does not credit all of a group's violations to its latest action.
func describeActions(g ledger.ViolationGroup) string {
	if len(g.Actions) < 2 {
		return string(g.Action)
	}
	var counts []string
	for _, action := range slices.Sorted(maps.Keys(g.Actions)) {
		counts = append(counts, fmt.Sprint(g.Actions[action], " ", action))
	}
	return strings.Join(counts, ", ")
}

func Report(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "report",
		Short: "Show what each rule has stopped, which never fire, and which are overridden",
		Long: `Accounts for the rules at the gate, by what they did to live events since
they were added, or last edited or tuned. A rule is often overridden
if people have approved what it held at least 3 times, and more often than not.`,
	}, func([]string) error {
		return cli.Show(a, control.Performances, control.ReadAsEmpty, control.None{}, func(all []ledger.Performance) {
			printPerformances(a, all)
		})
	})
}

func printPerformances(a *cli.App, all []ledger.Performance) {
	fired := [][]any{{"RULE", "FROM", "ACTION", "HITS", "RUNS", "FAILED", "OK", "APPROVED", "ERRORS", "LAST", "SINCE"}}
	var overridden, silent [][]any
	slices.SortStableFunc(all, func(p, q ledger.Performance) int { return cmp.Compare(q.Hits, p.Hits) })
	for _, p := range all {
		from := cli.Source(p.Capsule)
		action := string(p.Action) + cli.Either(p.Shadow, " (shadow)", "")
		since := cli.LocalTime(p.Since)
		var approved string
		if answered := p.Approved + p.Declined; answered > 0 {
			approved = fmt.Sprint(p.Approved, " of ", answered)
		}
		if p.Hits+p.Errors == 0 {
			silent = append(silent, []any{p.Rule, from, action, "since " + since})
			continue
		}
		failed, ok := p.Runs[event.Failed], p.Runs[event.OK]
		runs := failed + ok + p.Runs[event.Unknown]
		last := cli.Either(p.Hits > 0, cli.LocalTime(p.Last), "")
		fired = append(fired, []any{p.Rule, from, action, p.Hits, runs, failed, ok, approved, p.Errors, last, since})
		if p.Overridden {
			overridden = append(overridden, []any{p.Rule, from, approved + " approved"})
		}
	}
	switch {
	case len(all) == 0:
		a.Out.Line("No rules. Try thymus rule add --starter.")
	case len(fired) == 1:
		a.Out.Line("No rule has fired.")
	default:
		a.Out.Table("", fired)
	}
	if len(overridden) > 0 {
		a.Out.Line("\nOften overridden; tune, narrow or remove %s:", term.Count(len(overridden), "rule"))
		a.Out.Table("  ", overridden)
	}
	if len(silent) > 0 {
		a.Out.Line("\nNever fired:")
		a.Out.Table("  ", silent)
	}
}
