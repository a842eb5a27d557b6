package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func (a *app) ruleReport() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "report",
		Short: "Show what each rule has stopped, which never fire, and which are overridden",
		Long: `Accounts for the rules at the gate, by what they did to live events since
they were added, or last edited or tuned. A rule is often overridden
if people have approved what it held at least 3 times, and more often than not.`,
	}, func([]string) error {
		return show(a, control.Performances, control.ReadAsEmpty, control.None{}, a.printPerformances)
	})
}

func (a *app) printPerformances(all []ledger.Performance) {
	fired := [][]any{{"RULE", "FROM", "ACTION", "HITS", "RUNS", "FAILED", "OK", "APPROVED", "ERRORS", "LAST", "SINCE"}}
	var overridden, silent [][]any
	for _, p := range slices.SortedStableFunc(slices.Values(all), func(p, q ledger.Performance) int { return cmp.Compare(q.Hits, p.Hits) }) {
		action, approved, last := string(p.Action), "", ""
		if p.Shadow {
			action += " (shadow)"
		}
		if answered := p.Approved + p.Declined; answered > 0 {
			approved = fmt.Sprint(p.Approved, " of ", answered)
		}
		if p.Hits > 0 {
			last = localTime(p.Last)
		}
		if p.Hits+p.Errors == 0 {
			silent = append(silent, []any{p.Rule, source(p.Capsule), action, "since " + localTime(p.Since)})
			continue
		}
		failed, ok := p.Runs[event.Failed], p.Runs[event.OK]
		fired = append(fired, []any{p.Rule, source(p.Capsule), action, p.Hits, failed + ok + p.Runs[event.Unknown], failed, ok, approved, p.Errors, last, localTime(p.Since)})
		if p.Overridden {
			overridden = append(overridden, []any{p.Rule, source(p.Capsule), approved + " approved"})
		}
	}
	switch {
	case len(all) == 0:
		a.out.Line("No rules. Try thymus rule add --starter.")
	case len(fired) == 1:
		a.out.Line("No rule has fired.")
	default:
		a.out.Table("", fired)
	}
	if len(overridden) > 0 {
		a.out.Line("\nOften overridden; tune, narrow or remove %s:", term.Count(len(overridden), "rule"))
		a.out.Table("  ", overridden)
	}
	if len(silent) > 0 {
		a.out.Line("\nNever fired:")
		a.out.Table("  ", silent)
	}
}
