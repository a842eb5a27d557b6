package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/starter"
)

func (a *app) ruleTest() *cobra.Command {
	var withStarter, installed bool
	cmd := &cobra.Command{
		Use:   "test (PATH… | --starter | --installed)",
		Short: "Try rules on their failing and healthy examples",
		Long: `Tests each rule file, or all those in a directory: NAME.yaml on the examples in
NAME.test.yaml. Needs no node. Exits with 1 if an example fails, or if a rule has none.`,
		Args: argsUnless(&withStarter, &installed),
	}
	cmd.Flags().BoolVar(&withStarter, "starter", false, "test the built-in starter rules")
	cmd.Flags().BoolVar(&installed, "installed", false, "test this node's rules on the tests that their authors wrote")
	cmd.MarkFlagsMutuallyExclusive("starter", "installed")
	return a.command(cmd, func(paths []string) (err error) {
		var results []ruletest.Result
		if withStarter {
			results, err = ruletest.FS(starter.Files(), "starter")
		} else if installed {
			results, err = a.testInstalled()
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
				switch {
				case r.File == "":
					a.out.Line("%s, %s: %s", r.Rule, r.Example, r.Problem)
				case r.Line == 0:
					a.out.Line("%s: %s: %s", r.File, r.Rule, r.Problem)
				default:
					a.out.Line("%s:%d: %s, %s: %s", r.File, r.Line, r.Rule, r.Example, r.Problem)
				}
			}
			a.out.Line("%d passed, %d failed", len(results)-len(failed), len(failed))
		})
		return findingUnless(len(failed) == 0)
	})
}

func (a *app) testInstalled() ([]ruletest.Result, error) {
	results, err := call(a, control.TestRules, control.Fail, control.None{})
	if len(results) == 0 && err == nil {
		err = errors.New("no rule of this node came with tests; those from an author or an agent do")
	}
	return results, err
}
