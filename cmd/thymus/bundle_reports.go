package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore/bundle"
)

func (a *app) bundleCheck() *cobra.Command {
	var signedBy string
	cmd := &cobra.Command{Use: "check FILE", Short: "Check a bundle's integrity, seal and consistency"}
	cmd.Flags().StringVar(&signedBy, "signed-by", "", "also demand a seal by this `ID`")
	return a.onBundle(cmd, func(b *bundle.Bundle) error {
		integrity, consistency := b.Integrity(), b.Consistency()
		signer, broken := b.Signer()
		if signedBy != "" {
			id, err := capsule.ParseID(signedBy)
			if err != nil {
				return err
			}
			if signer != string(id) {
				integrity.Valid, integrity.Errors = false, append(integrity.Errors, fmt.Sprintf("The bundle is not sealed by %s.", id))
			}
		}
		a.print(checkedBundle{integrity, consistency}, func() {
			a.printCheck("integrity", integrity.Validation, integrity.Warnings)
			a.printCheck("consistency", consistency.Validation, consistency.Warnings)
			if broken == nil {
				a.out.Line("seal: %s", cmp.Or(signer, "none, so edits to the contents would not show"))
			}
		})
		return findingUnless(integrity.Valid && consistency.Valid)
	})
}

func (a *app) printCheck(name string, v bundle.Validation, warnings []string) {
	a.out.Line("%s: %s", name, either(v.Valid, "valid", "NOT VALID"))
	for _, fault := range v.Errors {
		a.out.Line("  error: %s", fault)
	}
	for _, warning := range warnings {
		a.out.Line("  warning: %s", warning)
	}
}

func either(which bool, yes, no string) string {
	if which {
		return yes
	}
	return no
}

// brief spells a JSON value on part of a line.
func brief(v any) string { return term.Clip(jsonv.Key(v), 100) }

func (a *app) bundleIncident() *cobra.Command {
	return a.onBundle(&cobra.Command{Use: "incident FILE", Short: "Reconstruct how a bundle's run ended"}, func(b *bundle.Bundle) error {
		in := b.Incident()
		a.print(in, func() {
			a.out.Line("run %s: %s", brief(in.RunID), brief(in.Status))
			a.printCheck("integrity", in.Integrity.Validation, in.Integrity.Warnings)
			for _, step := range in.FailedSteps {
				get := func(key string) any { v, _ := jsonv.Get(step, key); return v }
				a.out.Line("failed step %s", brief(get("id")))
				a.out.Table("  ", [][]any{{"asked", brief(get("payload"))}, {"error", brief(get("error"))}})
			}
			a.out.Line("next:")
			for _, advice := range in.Recommendations {
				a.out.Line("  %s", advice)
			}
		})
		return findingUnless(in.Integrity.Valid)
	})
}

func (a *app) bundleDiff() *cobra.Command {
	cmd := &cobra.Command{Use: "diff LEFT RIGHT", Short: "Show every value that differs between two bundles", Args: cobra.ExactArgs(2)}
	return a.command(cmd, func(paths []string) (err error) {
		var sides [2]*bundle.Bundle
		for i, path := range paths {
			if sides[i], err = readBundle(path); err != nil {
				return err
			}
			if v := sides[i].Validate(); !v.Valid {
				return fmt.Errorf("%s: %s", path, v.Errors[0])
			}
		}
		d := bundle.Diff(sides[0], sides[1])
		a.print(d, func() {
			for _, c := range d.Changes {
				switch c.Kind {
				case "added":
					a.out.Line("+ %s: %s", c.Path, brief(c.Right))
				case "removed":
					a.out.Line("- %s: %s", c.Path, brief(c.Left))
				default:
					a.out.Line("~ %s: %s → %s", c.Path, brief(c.Left), brief(c.Right))
				}
			}
			a.out.Line("%s%s.", term.Count(d.ChangeCount, "change"), either(d.ChangeCount > len(d.Changes), fmt.Sprint(", of which ", len(d.Changes), " are shown"), ""))
		})
		return nil
	})
}

func (a *app) bundlePlan() *cobra.Command {
	var source, target string
	cmd := &cobra.Command{Use: "plan FILE", Short: "List the steps to restore a bundle somewhere else"}
	cmd.Flags().StringVar(&source, "source", "unknown", "the `environment` that it comes from")
	cmd.Flags().StringVar(&target, "target", "unknown", "the `environment` that it goes to")
	return a.onBundle(cmd, func(b *bundle.Bundle) error {
		p := b.Plan(source, target)
		a.print(p, func() {
			a.printCheck("integrity", p.Integrity.Validation, p.Integrity.Warnings)
			a.printSteps(bundle.Scenario{TargetEnvironment: p.TargetEnvironment, ReadyToRestore: p.ReadyToRestore, Steps: p.Steps})
		})
		return findingUnless(p.ReadyToRestore)
	})
}

func (a *app) bundleSuite() *cobra.Command {
	var source string
	cmd := &cobra.Command{Use: "suite FILE", Short: "Plan a restore into a process, a queue worker and a service"}
	cmd.Flags().StringVar(&source, "source", "unknown", "the `environment` that it comes from")
	return a.onBundle(cmd, func(b *bundle.Bundle) error {
		s, ready := b.Suite(source), true
		for _, scenario := range s.Scenarios {
			ready = ready && scenario.ReadyToRestore
		}
		a.print(s, func() {
			integrity := b.Integrity()
			a.printCheck("integrity", integrity.Validation, integrity.Warnings)
			a.printCheck("consistency", s.Consistency.Validation, s.Consistency.Warnings)
			for _, scenario := range s.Scenarios {
				a.printSteps(scenario)
			}
		})
		return findingUnless(ready)
	})
}

func (a *app) printSteps(s bundle.Scenario) {
	a.out.Line("to %s: %s", s.TargetEnvironment, either(s.ReadyToRestore, "ready to restore", "NOT READY"))
	var rows [][]any
	for _, step := range s.Steps {
		rows = append(rows, []any{step.Status, step.Action + either(step.Required, "", " (optional)"), step.Reason})
	}
	a.out.Table("  ", rows)
}
