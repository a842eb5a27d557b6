package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

func (a *app) check() *cobra.Command {
	var files []string
	var withStarter bool
	var ns string
	cmd := &cobra.Command{
		Use:   "check [--rules FILE | --starter] TRACE…",
		Short: "Show what rules would stop in recorded runs",
		Long: `Replays runs through the given rules, the starter rules, or else those that
this node enforces. Nothing is stored. Exits with 1 if there is a violation, or if
the rules were not really tried: no call was read, a rule could not be evaluated,
or one that is not built in names a tool or field that never occurs.`,
		Example: "  thymus check --rules refund-once.yaml runs.jsonl\n  thymus check --starter ~/.claude/projects",
		Args:    cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringArrayVar(&files, "rules", nil, "rule `file`; may be repeated")
	cmd.Flags().BoolVar(&withStarter, "starter", false, "use the built-in starter rules")
	cmd.Flags().StringVarP(&ns, "ns", "n", statecore.DefaultNamespace, "use the node's rules for this `namespace`")
	return a.command(cmd, func(traces []string) error {
		programs, err := loadRules(files, withStarter)
		if err == nil && len(files) == 0 && !withStarter {
			programs, err = a.enforced(ns)
		}
		if err != nil {
			return err
		}
		aliases, err := a.localAliases()
		if err != nil {
			return err
		}
		runs, err := a.readRuns(traces)
		if err != nil {
			return err
		}
		return a.checkRuns(rules.NewSet(aliases, programs...), runs)
	})
}

func (a *app) checkRuns(set *rules.Set, runs []event.Run) error {
	progress := term.StartProgress(a.notes.W, "replaying "+term.Count(len(runs), "run"))
	checked, err := harness.CheckEach(a.ctx, set, harness.Runs(runs))
	progress.Done()
	if err != nil {
		return err
	}
	survey := set.Without(isBuiltIn).Survey()
	survey.AddRuns(runs...)
	checked.Unseen = survey.Unseen()

	read := countOf(runs)
	a.print(checked, func() { a.printChecked(checked, read) })
	a.warnOfUnseen(checked.Unseen)
	blind := read.Empty() && !aboutMessages(set)
	if blind {
		a.notes.Line("warning: %s", noCalls)
	}
	if !blind && len(checked.Unseen)+len(checked.Errors) == 0 {
		return findingUnless(len(checked.Violations) == 0)
	}
	if !a.json {
		a.out.Line("That is not the whole picture, as the rules could not be tried in full.")
	}
	return errFinding
}

// isBuiltIn tells a starter rule, however it is tuned or worded. Most of what those guard against occurs in no run.
func isBuiltIn(p *rules.Program) bool {
	return starter.Has(p.Rule) || slices.ContainsFunc(starter.Rules(), func(own *rules.Program) bool {
		return own.Name == p.Name && own.Fingerprint() == p.Fingerprint()
	})
}

// aboutMessages reports whether all the rules look at what is said, and so need no calls.
func aboutMessages(set *rules.Set) bool {
	programs := set.Programs()
	return len(programs) > 0 && !slices.ContainsFunc(programs, func(p *rules.Program) bool {
		return len(p.Match.Role) == 0 && !slices.Equal(p.Match.Op, rules.Globs{string(event.Message)})
	})
}

// enforced returns the rules that the node's gate applies in a namespace.
func (a *app) enforced(ns string) (programs []*rules.Program, _ error) {
	installed, err := call(a, control.Rules, control.ReadAsEmpty, control.None{})
	if err != nil {
		return nil, err
	}
	for _, r := range installed {
		if r.Shadow || !r.AppliesIn(ns) {
			continue
		}
		p, err := rules.Compile(r.Rule)
		if err != nil {
			return nil, err
		}
		programs = append(programs, p.From(r.Origin))
	}
	if len(programs) == 0 {
		a.notes.Line("This node enforces no rules, so nothing can be found. Try --rules FILE or --starter.")
	}
	return programs, nil
}

// localAliases returns the node's aliases, and lets go of the store: what
// follows is work on files.
func (a *app) localAliases() ([]rules.Alias, error) {
	if dir, err := a.dir(); err != nil || !statecore.Exists(string(dir)) {
		return nil, a.release()
	}
	aliases, err := call(a, control.Aliases, control.Fail, control.None{})
	if err != nil {
		return nil, err
	}
	return aliases, a.release()
}

func (a *app) printChecked(c *harness.Checked, read repro.Count) {
	rows := [][]any{{"RUN", "OUTCOME", "EVENT", "ACTION", "RULE", ""}}
	for _, v := range slices.Concat(c.Violations, c.Errors) {
		note := v.Error
		if note == "" && v.FailedAnyway {
			note = "the call failed anyway"
		}
		rows = append(rows, []any{v.Run, v.Outcome, fmt.Sprint(v.Index, " ", v.Subject), v.Action, v.Rule, note})
	}
	if len(rows) > 1 {
		a.out.Table("", rows)
		a.out.Line("")
	}
	a.printRuleTotals(c.Rules)
	a.out.Line("Read %s.", read.Summary())
	a.out.Line("%s in %s.", term.Count(len(c.Violations), "violation"), term.Count(c.Runs, "run"))
	total := harness.Total(c.Violations)
	hit := map[event.Outcome]int{event.Failed: total.Failed, event.OK: total.OK, event.Unknown: total.Unknown}
	for _, outcome := range []event.Outcome{event.Failed, event.OK, event.Unknown} {
		if len(c.Violations) > 0 && c.Outcomes[outcome] > 0 {
			a.out.Line("  %-7s runs hit: %d of %d", outcome, hit[outcome], c.Outcomes[outcome])
		}
	}
	if total.FailedAnyway > 0 {
		a.out.Line("In %d of the violations, the tool refused the call anyway.", total.FailedAnyway)
	}
	if len(c.Errors) > 0 {
		a.out.Line("On %s, a rule could not be evaluated and did not block.", term.Count(len(c.Errors), "event"))
	}
}

// printRuleTotals shows, where there are several rules, those that have found something.
func (a *app) printRuleTotals(all []harness.RuleTotals) {
	rows := [][]any{{"RULE", "TOGETHER", "ALONE", "FAILED ANYWAY", "RUNS ALONE"}}
	for _, r := range all {
		if r.Alone.Violations+r.Together.Violations > 0 {
			runs := fmt.Sprintf("%d failed, %d ok, %d unknown", r.Alone.Failed, r.Alone.OK, r.Alone.Unknown)
			rows = append(rows, []any{r.Rule, r.Together.Violations, r.Alone.Violations, r.Alone.FailedAnyway, runs})
		}
	}
	if len(all) > 1 && len(rows) > 1 {
		a.out.Table("", rows)
		a.out.Line("")
	}
}
