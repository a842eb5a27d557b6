package ledgercmd

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/bundle"
	"github.com/thymus-network/thymus/statecore/event"
)

func Bundle(a *cli.App) *cobra.Command {
	return cli.Group("bundle", "Carry a run as a State OS bundle, and examine one",
		bundleExport(a), bundleImport(a), bundleCheck(a), bundleIncident(a),
		bundleDiff(a), bundlePlan(a), bundleSuite(a), bundleContract(a))
}

// readBundle reads a file, gzipped or not, or standard input for "-".
func readBundle(path string) (*bundle.Bundle, error) {
	f, err := cli.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	b, err := parseBundle(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return b, nil
}

func parseBundle(f *os.File) (*bundle.Bundle, error) {
	r, err := textfile.Unzipped(f)
	if err != nil {
		return nil, err
	}
	data, err := textfile.Take(r, bundle.MaxSize)
	if err != nil {
		return nil, err
	}
	return bundle.Parse(data)
}

// onBundle completes a command whose one argument is a bundle.
func onBundle(a *cli.App, cmd *cobra.Command, do func(*bundle.Bundle) error) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	return a.Command(cmd, func(args []string) error {
		b, err := readBundle(args[0])
		if err != nil {
			return err
		}
		return do(b)
	})
}

func bundleExport(a *cli.App) *cobra.Command {
	var ns string
	var out userfile.Output
	var traces []string
	cmd := &cobra.Command{
		Use:   "export RUN",
		Short: "Write a run as a sealed bundle",
		Long:  "A bundle is not sanitized: it holds every value of the run. To share a failure\nwith others, build a capsule.",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().StringVarP(&ns, "ns", "n", "", "the run's `namespace`, if several have its name")
	cmd.Flags().StringArrayVar(&traces, "trace", nil, "take the run from this `file`, and not from the history")
	cli.OutFlag(cmd, &out, "write it to this `file` (default standard output)")
	cmd.MarkFlagsMutuallyExclusive("ns", "trace")
	return a.Command(cmd, func(args []string) (err error) {
		var b *bundle.Bundle
		if len(traces) > 0 {
			b, err = bundleOfTrace(a, args[0], traces)
		} else {
			b, err = cli.Call(a, control.ExportRun, control.Fail, incident.Ref{Namespace: ns, Run: args[0]})
		}
		if err != nil {
			return err
		}
		return a.WriteOut(out, func(w io.Writer) error {
			// The printer's JSON is safe in a terminal.
			printer := term.Printer{W: w}
			printer.JSON(b)
			return printer.Err
		})
	})
}

func bundleOfTrace(a *cli.App, name string, traces []string) (*bundle.Bundle, error) {
	runs, err := a.ReadRuns(traces)
	if err != nil {
		return nil, err
	}
	a.TellRead(cli.CountOf(runs))
	i := slices.IndexFunc(runs, func(r event.Run) bool { return r.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no run %.80q in %s; the first is %.80q", name, strings.Join(traces, ", "), runs[0].Name)
	}
	b, err := bundle.FromRun(runs[i], 0, time.Now())
	if err != nil {
		return nil, err
	}
	key, err := a.Key()
	if err != nil {
		return nil, err
	}
	return b.Seal(key.Signer())
}

func bundleImport(a *cli.App) *cobra.Command {
	var ns string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add a bundle's run to the history",
		Long: `Its messages and tool calls become a run, which can be learned from and become
a capsule. Twice is the same as once. A broken seal is refused.`,
	}
	cli.NamespaceFlag(cmd, &ns, "`namespace` to add it to")
	return onBundle(a, cmd, func(b *bundle.Bundle) error {
		run, err := b.Run()
		if _, broken := b.Signer(); broken != nil {
			a.Notes.Line("thymus: not imported: %v", broken)
			return cli.ErrFinding
		}
		if err != nil {
			return err
		}
		if run.Name == "" {
			return errors.New("the bundle's run has no id; thymus import names it after the file")
		}
		for _, fault := range b.Integrity().Errors {
			a.Notes.Line("warning: %s", fault)
		}
		batch := control.Batch{Namespace: ns, Runs: []event.Run{run}, Last: true}
		return cli.Show(a, control.Import, control.Create, batch, func(added statecore.Imported) {
			if added.Runs == 0 && added.Events == 0 {
				a.Out.Line("The run %s is already there.", run.Name)
			} else {
				a.Out.Line("Imported the run %s, %s.", run.Name, term.Count(added.Events, "event"))
			}
		})
	})
}

func bundleContract(a *cli.App) *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use: "contract [NAME]", Short: "Show which fields are the truth, derived, or needed for a restore",
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().StringVar(&file, "contracts", "", "a JSON `file` of contracts by name, which add to the built-in one or override it")
	return a.Command(cmd, func(args []string) error {
		contracts, err := readContracts(file)
		if err != nil {
			return err
		}
		name := strings.Join(args, "")
		c := contracts.Describe(name)
		a.Print(c, func() {
			if c == nil {
				a.Out.Line("There is no contract %.80q. The built-in one is state_bundle.", name)
				return
			}
			a.Out.Table("", [][]any{
				{"authoritative", strings.Join(c.Authoritative, ", ")},
				{"derived", strings.Join(c.Derived, ", ")},
				{"critical", strings.Join(c.RestorationCritical, ", ")},
			})
		})
		return cli.FindingUnless(c != nil)
	})
}

func readContracts(path string) (contracts bundle.Contracts, _ error) {
	if path == "" {
		return nil, nil
	}
	data, err := textfile.Read(path, 1<<20)
	if err != nil {
		return nil, err
	}
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if _, err = jsonv.Decode(data); err == nil {
		err = strict.Decode(&contracts)
	}
	if err != nil {
		return nil, fmt.Errorf("%s must map names to objects with authoritative, derived and restorationCritical: %w", path, err)
	}
	return contracts, nil
}

type CheckedBundle struct {
	Integrity   bundle.Integrity   `json:"integrity"`
	Consistency bundle.Consistency `json:"consistency"`
}

func bundleCheck(a *cli.App) *cobra.Command {
	var signedBy string
	cmd := &cobra.Command{Use: "check FILE", Short: "Check a bundle's integrity, seal and consistency"}
	cmd.Flags().StringVar(&signedBy, "signed-by", "", "also demand a seal by this `ID`")
	return onBundle(a, cmd, func(b *bundle.Bundle) error {
		integrity, consistency := b.Integrity(), b.Consistency()
		signer, broken := b.Signer()
		if signedBy != "" {
			id, err := capsule.ParseID(signedBy)
			if err != nil {
				return err
			}
			if signer != string(id) {
				integrity.Valid = false
				integrity.Errors = append(integrity.Errors, fmt.Sprintf("The bundle is not sealed by %s.", id))
			}
		}
		a.Print(CheckedBundle{integrity, consistency}, func() {
			printCheck(a, "integrity", integrity.Validation, integrity.Warnings)
			printCheck(a, "consistency", consistency.Validation, consistency.Warnings)
			if broken == nil {
				a.Out.Line("seal: %s", cmp.Or(signer, "none, so edits to the contents would not show"))
			}
		})
		return cli.FindingUnless(integrity.Valid && consistency.Valid)
	})
}

func printCheck(a *cli.App, name string, v bundle.Validation, warnings []string) {
	a.Out.Line("%s: %s", name, cli.Either(v.Valid, "valid", "NOT VALID"))
	for _, fault := range v.Errors {
		a.Out.Line("  error: %s", fault)
	}
	for _, warning := range warnings {
		a.Out.Line("  warning: %s", warning)
	}
}

// brief spells a JSON value on part of a line.
func brief(v any) string { return term.Clip(jsonv.Key(v), 100) }

func bundleIncident(a *cli.App) *cobra.Command {
	return onBundle(a, &cobra.Command{Use: "incident FILE", Short: "Reconstruct how a bundle's run ended"}, func(b *bundle.Bundle) error {
		in := b.Incident()
		a.Print(in, func() {
			a.Out.Line("run %s: %s", brief(in.RunID), brief(in.Status))
			printCheck(a, "integrity", in.Integrity.Validation, in.Integrity.Warnings)
			for _, step := range in.FailedSteps {
				get := func(key string) any { v, _ := jsonv.Get(step, key); return v }
				a.Out.Line("failed step %s", brief(get("id")))
				a.Out.Table("  ", [][]any{{"asked", brief(get("payload"))}, {"error", brief(get("error"))}})
			}
			a.Out.Line("next:")
			for _, advice := range in.Recommendations {
				a.Out.Line("  %s", advice)
			}
		})
		return cli.FindingUnless(in.Integrity.Valid)
	})
}

func bundleDiff(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "diff LEFT RIGHT", Short: "Show every value that differs between two bundles", Args: cobra.ExactArgs(2)}
	return a.Command(cmd, func(paths []string) (err error) {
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
		a.Print(d, func() {
			for _, c := range d.Changes {
				switch c.Kind {
				case "added":
					a.Out.Line("+ %s: %s", c.Path, brief(c.Right))
				case "removed":
					a.Out.Line("- %s: %s", c.Path, brief(c.Left))
				default:
					a.Out.Line("~ %s: %s → %s", c.Path, brief(c.Left), brief(c.Right))
				}
			}
			shown := cli.Either(d.ChangeCount > len(d.Changes), fmt.Sprint(", of which ", len(d.Changes), " are shown"), "")
			a.Out.Line("%s%s.", term.Count(d.ChangeCount, "change"), shown)
		})
		return nil
	})
}

func bundlePlan(a *cli.App) *cobra.Command {
	var source, target string
	cmd := &cobra.Command{Use: "plan FILE", Short: "List the steps to restore a bundle somewhere else"}
	cmd.Flags().StringVar(&source, "source", "unknown", "the `environment` that it comes from")
	cmd.Flags().StringVar(&target, "target", "unknown", "the `environment` that it goes to")
	return onBundle(a, cmd, func(b *bundle.Bundle) error {
		p := b.Plan(source, target)
		a.Print(p, func() {
			printCheck(a, "integrity", p.Integrity.Validation, p.Integrity.Warnings)
			printSteps(a, bundle.Scenario{TargetEnvironment: p.TargetEnvironment, ReadyToRestore: p.ReadyToRestore, Steps: p.Steps})
		})
		return cli.FindingUnless(p.ReadyToRestore)
	})
}

func bundleSuite(a *cli.App) *cobra.Command {
	var source string
	cmd := &cobra.Command{Use: "suite FILE", Short: "Plan a restore into a process, a queue worker and a service"}
	cmd.Flags().StringVar(&source, "source", "unknown", "the `environment` that it comes from")
	return onBundle(a, cmd, func(b *bundle.Bundle) error {
		s := b.Suite(source)
		ready := !slices.ContainsFunc(s.Scenarios, func(each bundle.Scenario) bool { return !each.ReadyToRestore })
		a.Print(s, func() {
			integrity := b.Integrity()
			printCheck(a, "integrity", integrity.Validation, integrity.Warnings)
			printCheck(a, "consistency", s.Consistency.Validation, s.Consistency.Warnings)
			for _, scenario := range s.Scenarios {
				printSteps(a, scenario)
			}
		})
		return cli.FindingUnless(ready)
	})
}

func printSteps(a *cli.App, s bundle.Scenario) {
	a.Out.Line("to %s: %s", s.TargetEnvironment, cli.Either(s.ReadyToRestore, "ready to restore", "NOT READY"))
	var rows [][]any
	for _, step := range s.Steps {
		rows = append(rows, []any{step.Status, step.Action + cli.Either(step.Required, "", " (optional)"), step.Reason})
	}
	a.Out.Table("  ", rows)
}
