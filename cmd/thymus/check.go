package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/internal/ruletest"
	"github.com/thymus-network/thymus/internal/term"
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
		Use:     "check [--rules FILE | --starter] TRACE…",
		Short:   "Show what rules would stop in recorded runs",
		Long:    "Replays runs through the given rules, the starter rules, or else those that\nthis node enforces. Nothing is stored. Exits with 1 if there is a violation.",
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
		progress := term.StartProgress(a.notes.W, "replaying "+term.Count(len(runs), "run"))
		checked, err := harness.Check(a.ctx, rules.NewSet(aliases, programs...), runs)
		if progress.Done(); err != nil {
			return err
		}
		a.print(checked, func() { a.printChecked(checked) })
		return findingUnless(len(checked.Violations) == 0)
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

func (a *app) printChecked(c *harness.Checked) {
	rows, hit := [][]any{{"RUN", "OUTCOME", "EVENT", "ACTION", "RULE", ""}}, map[event.Outcome]map[string]bool{}
	for _, v := range slices.Concat(c.Violations, c.Errors) {
		rows = append(rows, []any{v.Run, v.Outcome, fmt.Sprint(v.Index, " ", v.Subject), v.Action, v.Rule, v.Error})
	}
	for _, v := range c.Violations {
		if hit[v.Outcome] == nil {
			hit[v.Outcome] = map[string]bool{}
		}
		hit[v.Outcome][v.Run] = true
	}
	if len(rows) > 1 {
		a.out.Table("", rows)
		a.out.Line("")
	}
	a.out.Line("%s in %s.", term.Count(len(c.Violations), "violation"), term.Count(c.Runs, "run"))
	for _, outcome := range []event.Outcome{event.Failed, event.OK, event.Unknown} {
		if len(c.Violations) > 0 && c.Outcomes[outcome] > 0 {
			a.out.Line("  %-7s runs hit: %d of %d", outcome, len(hit[outcome]), c.Outcomes[outcome])
		}
	}
	if len(c.Errors) > 0 {
		a.out.Line("On %s, a rule could not be evaluated and did not block.", term.Count(len(c.Errors), "event"))
	}
}

func (a *app) ruleTest() *cobra.Command {
	var withStarter bool
	cmd := &cobra.Command{
		Use:   "test (PATH… | --starter)",
		Short: "Try rules on their failing and healthy examples",
		Long: `Tests each rule file, or all those in a directory: NAME.yaml on the examples in
NAME.test.yaml. Needs no node. Exits with 1 if an example fails, or if a rule has none.`,
		Args: argsUnless(&withStarter),
	}
	cmd.Flags().BoolVar(&withStarter, "starter", false, "test the built-in starter rules")
	return a.command(cmd, func(paths []string) (err error) {
		var results []ruletest.Result
		if withStarter {
			results, err = ruletest.FS(starter.Files(), "starter")
		}
		for i := 0; i < len(paths) && err == nil; i++ {
			var more []ruletest.Result
			more, err = ruletest.Path(paths[i])
			results = append(results, more...)
		}
		if err != nil {
			return err
		}
		failed := slices.DeleteFunc(slices.Clone(results), func(r ruletest.Result) bool { return r.OK })
		a.print(testedRules{len(failed) == 0, results}, func() {
			for _, r := range failed {
				if r.Line == 0 {
					a.out.Line("%s: %s: %s", r.File, r.Rule, r.Problem)
				} else {
					a.out.Line("%s:%d: %s, %s: %s", r.File, r.Line, r.Rule, r.Example, r.Problem)
				}
			}
			a.out.Line("%d passed, %d failed", len(results)-len(failed), len(failed))
		})
		return findingUnless(len(failed) == 0)
	})
}
