package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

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

func (a *app) bundle() *cobra.Command {
	return group("bundle", "Carry a run as a State OS bundle, and examine one",
		a.bundleExport(), a.bundleImport(), a.bundleCheck(), a.bundleIncident(), a.bundleDiff(), a.bundlePlan(), a.bundleSuite(), a.bundleContract())
}

// readBundle reads a file, gzipped or not, or standard input for "-".
func readBundle(path string) (_ *bundle.Bundle, err error) {
	f := os.Stdin
	if path != "-" {
		if f, err = os.Open(path); err != nil {
			return nil, err
		}
		defer f.Close()
	}
	var b *bundle.Bundle
	r, err := textfile.Unzipped(f)
	if err == nil {
		var data []byte
		if data, err = textfile.Take(r, bundle.MaxSize); err == nil {
			b, err = bundle.Parse(data)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return b, nil
}

// onBundle completes a command whose one argument is a bundle.
func (a *app) onBundle(cmd *cobra.Command, do func(*bundle.Bundle) error) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	return a.command(cmd, func(args []string) error {
		b, err := readBundle(args[0])
		if err != nil {
			return err
		}
		return do(b)
	})
}

func (a *app) bundleExport() *cobra.Command {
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
	outFlag(cmd, &out, "write it to this `file` (default standard output)")
	cmd.MarkFlagsMutuallyExclusive("ns", "trace")
	return a.command(cmd, func(args []string) (err error) {
		var b *bundle.Bundle
		if len(traces) > 0 {
			b, err = a.bundleOfTrace(args[0], traces)
		} else {
			b, err = call(a, control.ExportRun, control.Fail, incident.Ref{Namespace: ns, Run: args[0]})
		}
		if err != nil {
			return err
		}
		return a.writeOut(out, func(w io.Writer) error {
			// The printer's JSON is safe in a terminal.
			printer := term.Printer{W: w}
			printer.JSON(b)
			return printer.Err
		})
	})
}

func (a *app) bundleOfTrace(name string, traces []string) (*bundle.Bundle, error) {
	runs, err := a.readRuns(traces)
	if err != nil {
		return nil, err
	}
	a.tellRead(countOf(runs))
	i := slices.IndexFunc(runs, func(r event.Run) bool { return r.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no run %.80q in %s; the first is %.80q", name, strings.Join(traces, ", "), runs[0].Name)
	}
	b, err := bundle.FromRun(runs[i], 0, time.Now())
	if err != nil {
		return nil, err
	}
	key, err := a.key()
	if err != nil {
		return nil, err
	}
	return b.Seal(key.Signer())
}

func (a *app) bundleImport() *cobra.Command {
	var ns string
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add a bundle's run to the history",
		Long:  "Its messages and tool calls become a run, which can be learned from and become\na capsule. Twice is the same as once. A broken seal is refused.",
	}
	cmd.Flags().StringVarP(&ns, "ns", "n", statecore.DefaultNamespace, "`namespace` to add it to")
	return a.onBundle(cmd, func(b *bundle.Bundle) error {
		run, err := b.Run()
		if _, broken := b.Signer(); broken != nil {
			a.notes.Line("thymus: not imported: %v", broken)
			return errFinding
		}
		if err != nil {
			return err
		}
		if run.Name == "" {
			return errors.New("the bundle's run has no id; thymus import names it after the file")
		}
		for _, fault := range b.Integrity().Errors {
			a.notes.Line("warning: %s", fault)
		}
		batch := control.Batch{Namespace: ns, Runs: []event.Run{run}, Last: true}
		return show(a, control.Import, control.Create, batch, func(added statecore.Imported) {
			if added.Runs == 0 && added.Events == 0 {
				a.out.Line("The run %s is already there.", run.Name)
			} else {
				a.out.Line("Imported the run %s, %s.", run.Name, term.Count(added.Events, "event"))
			}
		})
	})
}

func (a *app) bundleContract() *cobra.Command {
	var file string
	cmd := &cobra.Command{Use: "contract [NAME]", Short: "Show which fields are the truth, derived, or needed for a restore", Args: cobra.MaximumNArgs(1)}
	cmd.Flags().StringVar(&file, "contracts", "", "a JSON `file` of contracts by name, which add to the built-in one or override it")
	return a.command(cmd, func(args []string) error {
		contracts, err := readContracts(file)
		if err != nil {
			return err
		}
		name := strings.Join(args, "")
		c := contracts.Describe(name)
		a.print(c, func() {
			if c == nil {
				a.out.Line("There is no contract %.80q. The built-in one is state_bundle.", name)
				return
			}
			a.out.Table("", [][]any{
				{"authoritative", strings.Join(c.Authoritative, ", ")},
				{"derived", strings.Join(c.Derived, ", ")},
				{"critical", strings.Join(c.RestorationCritical, ", ")},
			})
		})
		return findingUnless(c != nil)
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
