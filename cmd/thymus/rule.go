package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

func (a *app) rule() *cobra.Command {
	return group("rule", "Add, list, show, tune, test and remove rules", a.ruleAdd(), a.ruleList(), a.ruleShow(), a.ruleTune(), a.ruleTest(), a.ruleRemove())
}

// loadRules reads rule files, and the starter rules if they are wanted.
func loadRules(paths []string, withStarter bool) (programs []*rules.Program, _ error) {
	if withStarter {
		programs = append(programs, starter.Rules()...)
	}
	for _, path := range paths {
		loaded, err := rules.Load(path)
		if err != nil {
			return nil, err
		}
		programs = append(programs, loaded...)
	}
	seen := map[string]bool{}
	for _, p := range programs {
		if seen[p.Name] {
			return nil, fmt.Errorf("two of these rules are named %q; rename one", p.Name)
		}
		seen[p.Name] = true
	}
	return programs, nil
}

func rulesOf(programs []*rules.Program) (plain []rules.Rule) {
	for _, p := range programs {
		plain = append(plain, p.Rule)
	}
	return plain
}

func (a *app) ruleAdd() *cobra.Command {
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
	cmd.Flags().BoolVar(&in.Starter, "starter", false, "add or upgrade the built-in starter rules, but for those that you have removed or edited")
	cmd.Flags().StringArrayVar(&in.Restore, "restore", nil, "put back the starter rule of this `name`, as it comes; may be repeated")
	cmd.Flags().BoolVar(&in.Force, "force", false, "add a rule even if it would stop most healthy or everyday runs")
	cmd.Flags().StringArrayVarP(&in.Namespaces, "ns", "n", nil, "apply them in this `namespace` alone; may be repeated")
	return a.command(cmd, func(paths []string) error {
		programs, err := loadRules(paths, false)
		if err != nil {
			return err
		}
		in.Rules, in.Only = rulesOf(programs), map[string]string{}
		for _, p := range programs {
			if ns := p.Labels.Namespace; ns != "" {
				in.Only[p.Name] = ns
			}
		}
		a.warnOfPatience(programs)

		added, err := call(a, control.AddRules, control.Create, in)
		if err != nil {
			return err
		}
		a.print(added, func() { a.printAdded(in, added) })
		for _, r := range added {
			for _, warning := range r.Warnings {
				a.notes.Line("warning: %s: %s", r.Name, warning)
			}
		}
		return nil
	})
}

// printAdded only counts the starter rules of which there is nothing to say.
func (a *app) printAdded(in rulebook.NewRules, added []rulebook.AddedRule) {
	quiet := 0
	left := map[rulebook.Left][]string{}
	for _, r := range added {
		given := slices.IndexFunc(in.Rules, func(own rules.Rule) bool { return own.Name == r.Name })
		switch {
		case r.Left != "":
			left[r.Left] = append(left[r.Left], r.Name)
		case given >= 0:
			a.printBacktest(r, describeAction(in.Rules[given]))
		case r.Replaced || r.Partial || len(r.Backtest.Hits) > 0 || slices.Contains(in.Restore, r.Name):
			a.printBacktest(r, string(r.Action))
		default:
			quiet++
		}
	}
	if quiet > 0 {
		a.out.Line("Added %s that would have hit nothing so far.", term.Count(quiet, "starter rule"))
	}
	if current := left[rulebook.LeftCurrent]; len(current) > 0 {
		a.out.Line("Up to date: %s.", term.Count(len(current), "starter rule"))
	}
	for _, why := range []rulebook.Left{rulebook.LeftEdited, rulebook.LeftRemoved} {
		if names := left[why]; len(names) > 0 {
			a.out.Line("Left alone, as you have %s them: %s.", why, strings.Join(names, ", "))
			a.out.Line("  To put one back: %s", a.next("rule", "add", "--restore", names[0]))
		}
	}
}

func (a *app) printBacktest(r rulebook.AddedRule, action string) {
	a.out.Line("%s %s (%s). %s", either(r.Replaced, "Replaced", "Added"), r.Name, action, backtestSummary(r.Backtest))
	if r.Partial {
		a.out.Line("  That is for the part of the history that there was time for.")
	}
	a.printHits(r.Backtest, 5)
	if everyday := r.Backtest.Everyday; everyday.Hit+everyday.Unread > 0 {
		a.out.Line("  %s", everydaySummary(everyday))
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

func (a *app) ruleList() *cobra.Command {
	return a.command(&cobra.Command{Use: "list", Short: "List the rules at the gate, local and adopted"}, func([]string) error {
		return list(a, control.Rules, "No rules. Try thymus rule add --starter.", []any{"NAME", "ACTION", "FROM", "MATCH", "PARAMS"},
			func(r statecore.Installed) []any {
				action, match := describeAction(r.Rule), describeMatch(r.Match)
				if r.Shadow {
					action += " (shadow)"
				}
				if len(r.Namespaces) > 0 {
					match += " in " + strings.Join(r.Namespaces, ", ")
				}
				return []any{r.Name, action, source(r.Capsule), term.Clip(match, 50), term.Clip(describeParams(r.Params), 60)}
			})
	})
}

func (a *app) ruleShow() *cobra.Command {
	var from string
	cmd := &cobra.Command{Use: "show NAME", Short: "Print a rule as it is in force, tuned values included", Args: cobra.ExactArgs(1)}
	cmd.Flags().StringVar(&from, "capsule", "", "the `CID` of the capsule that has the rule, if several rules have the name")
	return a.command(cmd, func(args []string) error {
		all, err := call(a, control.Rules, control.ReadAsEmpty, control.None{})
		if err != nil {
			return err
		}
		named := slices.DeleteFunc(all, func(r statecore.Installed) bool { return r.Name != args[0] || !strings.HasPrefix(r.Capsule, from) })
		if local := slices.IndexFunc(named, func(r statecore.Installed) bool { return r.Capsule == "" }); local >= 0 {
			named = named[local : local+1]
		}
		switch len(named) {
		case 0:
			return fmt.Errorf("there is no such rule as %.80q; see: %s", args[0], a.next("rule", "list"))
		case 1:
			a.print(named[0], func() { a.out.Block("", yamlv.Encode(named[0].Rule, term.Safe)) })
			return nil
		}
		return fmt.Errorf("%d capsules have a rule %.80q; name one with --capsule", len(named), args[0])
	})
}

func source(cid string) string {
	if cid == "" {
		return "local"
	}
	return shortCID(cid)
}

func describeAction(r rules.Rule) string {
	if r.Property != nil {
		return "monitor"
	}
	return string(r.Action)
}

func describeMatch(m rules.Match) string {
	var parts []string
	for _, names := range []rules.Globs{m.Op, m.Tool, m.Type, m.Role} {
		if len(names) > 0 {
			parts = append(parts, strings.Join(names, ","))
		}
	}
	return strings.Join(parts, " ")
}

func describeParams(params map[string]any) string {
	var pairs []string
	for _, name := range jsonv.Keys(params) {
		pairs = append(pairs, name+"="+string(jsonv.Encode(params[name])))
	}
	return strings.Join(pairs, " ")
}

func (a *app) ruleRemove() *cobra.Command {
	return a.command(&cobra.Command{Use: "remove NAME", Short: "Remove a local rule", Args: cobra.ExactArgs(1)}, func(args []string) error {
		return show(a, control.RemoveRule, control.Fail, rulebook.RuleRef{Name: args[0]}, func(r rulebook.RuleRef) { a.out.Line("Removed %s.", r.Name) })
	})
}

func (a *app) ruleTune() *cobra.Command {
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
	return a.command(cmd, func(args []string) error {
		t.Name = args[0]
		if reset == (len(args) > 1) {
			return errors.New("give either PARAM=VALUE or --reset")
		}
		for _, pair := range args[1:] {
			name, text, ok := strings.Cut(pair, "=")
			if !ok {
				return fmt.Errorf("%q is not PARAM=VALUE", pair)
			}
			var notJSON error
			t.Values[name], notJSON = jsonv.Decode([]byte(text))
			if notJSON != nil {
				t.Values[name] = text
			}
		}
		return show(a, control.Tune, control.Fail, t, func(t rulebook.Tuning) {
			a.out.Line("%s now has %s", t.Name, describeParams(t.Values))
			if e := t.Retested; e != nil {
				a.out.Line("With that, its capsule's verdict is %s, and it is %s.", e.Verdict, e.Status)
			}
		})
	})
}
