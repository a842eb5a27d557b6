// Package rulecmd has the commands for rules and the history that they are tried on, and those that propose rules.
package rulecmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/fleetcmd"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

func Rule(a *cli.App) *cobra.Command {
	return cli.Group("rule", "Add, list, show, tune, test, roll back and remove rules",
		ruleAdd(a), ruleList(a), ruleShow(a), ruleTune(a), ruleTest(a),
		ruleHistory(a), ruleRollback(a), ruleDisable(a), ruleEnable(a), ruleRemove(a))
}

func ruleAdd(a *cli.App) *cobra.Command {
	var in rulebook.NewRules
	cmd := &cobra.Command{
		Use:   "add (FILE… | --starter | --restore NAME)",
		Short: "Enforce local rules, and show what they would have stopped so far",
		Long: `A rule file is YAML or JSON: one rule, or a list. A rule replaces a local one of the same name.
A temporal property is installed as a monitor, which raises alerts and stops nothing.
A rule that would stop most healthy or everyday runs in its scope is refused, with exit code 1.
One that names a tool or field which has never occurred here is added, with a warning.`,
		Example: `  thymus rule add --starter
  thymus rule add refund-once.yaml --ns shop`,
		Args: func(cmd *cobra.Command, paths []string) error {
			return argsUnless(&in.Starter, new(len(in.Restore) > 0))(cmd, paths)
		},
	}
	cmd.Flags().BoolVar(&in.Starter, "starter", false,
		"add or upgrade the built-in starter rules, but for those that you have removed or edited")
	cmd.Flags().StringArrayVar(&in.Restore, "restore", nil, "put back the starter rule of this `name`, as it comes; may be repeated")
	cmd.Flags().BoolVar(&in.Staged, "staged", false, "start in shadow, beside any earlier version, and go on with 'thymus rollout'")
	cmd.Flags().BoolVar(&in.Force, "force", false, "add a rule even if it would stop most healthy or everyday runs")
	cmd.Flags().StringArrayVarP(&in.Namespaces, "ns", "n", nil, "apply them in this `namespace` alone; may be repeated")
	return a.Command(cmd, func(paths []string) error {
		programs, err := cli.LoadRules(paths, false)
		if err != nil {
			return err
		}
		in = in.With(programs)
		cli.WarnOfPatience(a, programs)

		added, err := cli.Call(a, control.AddRules, control.Create, in)
		if err != nil {
			return err
		}
		a.Print(added, func() { printAdded(a, in, added) })
		for _, r := range added {
			for _, warning := range r.Warnings {
				a.Notes.Line("warning: %s: %s", r.Name, warning)
			}
		}
		return nil
	})
}

// printAdded only counts the starter rules of which there is nothing to say.
func printAdded(a *cli.App, in rulebook.NewRules, added []rulebook.AddedRule) {
	quiet := 0
	left := map[rulebook.Left][]string{}
	for _, r := range added {
		given := slices.IndexFunc(in.Rules, func(own rules.Rule) bool { return own.Name == r.Name })
		switch {
		case r.Left != "":
			left[r.Left] = append(left[r.Left], r.Name)
		case given >= 0:
			printBacktest(a, r, cli.DescribeAction(in.Rules[given])+cli.Either(in.Staged, ", staged", ""))
		case r.Replaced || r.Partial || len(r.Backtest.Hits) > 0 || slices.Contains(in.Restore, r.Name):
			printBacktest(a, r, string(r.Action))
		default:
			quiet++
		}
	}
	if in.Staged {
		fleetcmd.SuggestNextStep(a)
	}
	if quiet > 0 {
		a.Out.Line("Added %s that would have hit nothing so far.", term.Count(quiet, "starter rule"))
	}
	if current := left[rulebook.LeftCurrent]; len(current) > 0 {
		a.Out.Line("Up to date: %s.", term.Count(len(current), "starter rule"))
	}
	for _, why := range []rulebook.Left{rulebook.LeftEdited, rulebook.LeftRemoved} {
		if names := left[why]; len(names) > 0 {
			a.Out.Line("Left alone, as you have %s them: %s.", why, strings.Join(names, ", "))
			a.Out.Line("  To put one back: %s", a.Next("rule", "add", "--restore", names[0]))
		}
	}
}

func printBacktest(a *cli.App, r rulebook.AddedRule, action string) {
	a.Out.Line("%s %s (%s). %s", cli.Either(r.Replaced, "Replaced", "Added"), r.Name, action, backtestSummary(r.Backtest))
	if r.Partial {
		a.Out.Line("  That is for the part of the history that there was time for.")
	}
	cli.PrintHits(a, r.Backtest, 5)
	if everyday := r.Backtest.Everyday; everyday.Hit+everyday.Unread > 0 {
		a.Out.Line("  %s", everydaySummary(everyday))
	}
}

// argsUnless asks for an argument unless a flag stands in for them.
func argsUnless(flags ...*bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if slices.ContainsFunc(flags, func(flag *bool) bool { return *flag }) {
			return nil
		}
		return cobra.MinimumNArgs(1)(cmd, args)
	}
}

func ruleList(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "list", Short: "List the rules at the gate, local and adopted"}, func([]string) error {
		return cli.List(a, control.Rules, control.None{}, "No rules. Try thymus rule add --starter.",
			[]any{"NAME", "ACTION", "FROM", "MATCH", "PARAMS"},
			func(r statecore.Installed) []any {
				action := cli.DescribeAction(r.Rule) + cli.Either(r.Shadow, " (shadow)", "")
				match := cli.DescribeMatch(r.Match)
				if len(r.Namespaces) > 0 {
					match += " in " + strings.Join(r.Namespaces, ", ")
				}
				return []any{r.Name, action, cli.Source(r.Capsule), term.Clip(match, 50), term.Clip(cli.DescribeParams(r.Params), 60)}
			})
	})
}

func ruleShow(a *cli.App) *cobra.Command {
	var from string
	cmd := &cobra.Command{Use: "show NAME", Short: "Print a rule as it is in force, tuned values included", Args: cobra.ExactArgs(1)}
	cmd.Flags().StringVar(&from, "capsule", "", "the `CID` of the capsule that has the rule, if several rules have the name")
	return a.Command(cmd, func(args []string) error {
		all, err := cli.Call(a, control.Rules, control.ReadAsEmpty, control.None{})
		if err != nil {
			return err
		}
		named := slices.DeleteFunc(all, func(r statecore.Installed) bool {
			return r.Name != args[0] || !strings.HasPrefix(r.Capsule, from)
		})
		if local := slices.IndexFunc(named, func(r statecore.Installed) bool { return r.Capsule == "" }); local >= 0 {
			named = named[local : local+1]
		}
		switch len(named) {
		case 0:
			return fmt.Errorf("there is no such rule as %.80q; see: %s", args[0], a.Next("rule", "list"))
		case 1:
			a.Print(named[0], func() { a.Out.Block("", yamlv.Encode(named[0].Rule, term.Safe)) })
			return nil
		}
		return fmt.Errorf("%d capsules have a rule %.80q; name one with --capsule", len(named), args[0])
	})
}

func ruleRemove(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "remove NAME", Short: "Remove a local rule", Args: cobra.ExactArgs(1)}, func(args []string) error {
		return cli.Show(a, control.RemoveRule, control.Fail, rulebook.RuleRef{Name: args[0]}, func(r rulebook.RuleRef) {
			a.Out.Line("Removed %s.", r.Name)
		})
	})
}

func ruleTune(a *cli.App) *cobra.Command {
	var reset bool
	t := rulebook.Tuning{Values: map[string]any{}}
	cmd := &cobra.Command{
		Use:     "tune NAME (PARAM=VALUE… | --reset)",
		Short:   "Set a rule's parameters for this node",
		Long:    "A value is JSON, or else text. Tuning a capsule's rule retests the capsule; its CID does not change.",
		Example: "  thymus rule tune refund-limit limit=500 window=12h",
		Args:    cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&t.Capsule, "capsule", "", "the `CID` of the capsule that has the rule, if it is not at the gate")
	cmd.Flags().BoolVar(&t.Force, "force", false, "set them even if the rule would then stop most healthy or everyday runs")
	cmd.Flags().BoolVar(&reset, "reset", false, "go back to the rule's defaults")
	return a.Command(cmd, func(args []string) error {
		t.Name = args[0]
		if reset == (len(args) > 1) {
			return errors.New("give either PARAM=VALUE or --reset")
		}
		for _, pair := range args[1:] {
			name, text, ok := strings.Cut(pair, "=")
			if !ok {
				return fmt.Errorf("%q is not PARAM=VALUE", pair)
			}
			t.Values[name] = rulebook.ParseValue(text)
		}
		return cli.Show(a, control.Tune, control.Fail, t, func(t rulebook.Tuning) {
			a.Out.Line("%s now has %s", t.Name, cli.DescribeParams(t.Values))
			if e := t.Retested; e != nil {
				a.Out.Line("With that, its capsule's verdict is %s, and it is %s.", e.Verdict, e.Status)
			}
		})
	})
}

type TestedRules struct {
	OK      bool              `json:"ok"`
	Results []ruletest.Result `json:"results"`
}

func ruleTest(a *cli.App) *cobra.Command {
	var withStarter, installed bool
	cmd := &cobra.Command{
		Use:   "test (PATH… | --starter | --installed)",
		Short: "Try rules on their failing and healthy examples",
		Long: `Tests each rule file, or all those in a directory: NAME.yaml on the examples in
NAME.test.yaml. Needs no node. Exits with 1 if an example fails, or if a rule has none.`,
		Args: argsUnless(&withStarter, &installed),
	}
	cmd.Flags().BoolVar(&withStarter, "starter", false, "test the built-in catalogue")
	cmd.Flags().BoolVar(&installed, "installed", false, "test this node's rules on the tests that their authors wrote")
	cmd.MarkFlagsMutuallyExclusive("starter", "installed")
	return a.Command(cmd, func(paths []string) error {
		entries, err := ruletest.Load(paths...)
		if err != nil {
			return err
		}
		var results []ruletest.Result
		if withStarter {
			var builtIn []ruletest.Entry
			builtIn, err = ruletest.LoadFS(starter.Files(), "starter")
			results = ruletest.Test(builtIn)
		} else if installed {
			results, err = testInstalled(a)
		}
		if err != nil {
			return err
		}
		results = append(results, ruletest.Test(entries)...)
		failed := slices.DeleteFunc(slices.Clone(results), func(r ruletest.Result) bool { return r.OK })
		a.Print(TestedRules{len(failed) == 0, results}, func() {
			for _, r := range failed {
				switch {
				case r.File == "":
					a.Out.Line("%s, %s: %s", r.Rule, r.Example, r.Problem)
				case r.Line == 0:
					a.Out.Line("%s: %s: %s", r.File, r.Rule, r.Problem)
				default:
					a.Out.Line("%s:%d: %s, %s: %s", r.File, r.Line, r.Rule, r.Example, r.Problem)
				}
			}
			a.Out.Line("%d passed, %d failed", len(results)-len(failed), len(failed))
		})
		return cli.FindingUnless(len(failed) == 0)
	})
}

func testInstalled(a *cli.App) ([]ruletest.Result, error) {
	results, err := cli.Call(a, control.TestRules, control.Fail, control.None{})
	if len(results) == 0 && err == nil {
		err = errors.New("no rule of this node came with tests; those from an author or an agent do")
	}
	return results, err
}

func backtestSummary(t *capsule.Tolerance) string {
	var parts []string
	for _, side := range []struct {
		name string
		capsule.Tally
	}{{"failed", t.Failed}, {"ok", t.OK}, {"unlabelled", t.Unknown}} {
		if side.Runs > 0 {
			parts = append(parts, fmt.Sprintf("%d of %s", side.Hit, term.Count(side.Runs, side.name+" run")))
		}
	}
	if len(parts) == 0 {
		return "Nothing in the history is in its scope."
	}
	summary := "So far it would have hit " + strings.Join(parts, ", ") + " in its scope."
	if t.Errors > 0 {
		summary += " It could not be evaluated on " + term.Count(t.Errors, "event") + "."
	}
	return summary
}

// everydaySummary is empty for a rule that is not about coding agents' tools.
func everydaySummary(e *capsule.Everyday) string {
	switch {
	case e == nil || e.Events == 0:
		return ""
	case e.Hit == 0 && e.Unread > 0:
		return fmt.Sprintf("It spares %d everyday calls, but cannot read %d that come as an argv array, and so would be in their way; "+
			"commands() reads both.", e.Events-e.Unread, e.Unread)
	case e.Hit == 0:
		return fmt.Sprintf("It spares all %d everyday calls in its scope.", e.Events)
	}
	return fmt.Sprintf("It hits %d of the %d everyday calls in its scope, such as %s", e.EventsHit, e.Events, e.Examples[0])
}
