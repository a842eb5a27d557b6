package ledgercmd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal"
)

// propertyFlags are AgentState's, and export.
type propertyFlags struct {
	files                          []string
	dir, export                    string
	output                         userfile.Output
	failOnViolation, failOnWarning bool
}

func (f *propertyFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.files, "property", "p", nil,
		"check the temporal property in this `file` in place of the hashes; may be repeated")
	cmd.Flags().StringVarP(&f.dir, "dir", "d", "", "AgentState's name for --data `directory`, with --property")
	cmd.Flags().StringVar(&f.export, "export", "", "check properties in this `file` from 'thymus audit export', or - for standard input")
	cli.OutFlag(cmd, &f.output, "write the properties' report to this `file` (default standard output)")
	cmd.Flags().StringVar(&f.output.Path, "output", "", "AgentState's name for --out `file`")
	cmd.Flags().BoolVar(&f.failOnViolation, "fail-on-violation", false, "exit with 1 unless every property passes")
	cmd.Flags().BoolVar(&f.failOnWarning, "fail-on-warning", false, "exit with 1 unless every property passes with no warning")
}

func (f *propertyFlags) given(cmd *cobra.Command) bool {
	named := slices.ContainsFunc([]string{"dir", "export", "out", "output"}, cmd.Flags().Changed)
	return named || len(f.files) > 0 || f.failOnViolation || f.failOnWarning
}

func (f *propertyFlags) validate(cmd *cobra.Command, key string) error {
	switch flags := cmd.Flags(); {
	case len(f.files) == 0:
		return errors.New("there is no property to check; give --property FILE")
	case flags.Changed("checkpoint") || key != "" && f.export == "":
		return errors.New("--checkpoint and --signed-by are for the check of the hashes, which is thymus verify without --property")
	case flags.Changed("dir") && f.dir == "" || flags.Changed("export") && f.export == "":
		return errors.New("--dir or --export is empty")
	case f.export != "" && f.dir != "":
		return errors.New("give either --dir or --export")
	}
	return nil
}

func verifyProperties(a *cli.App, f propertyFlags, ns, key string) error {
	in, properties, err := readProperties(f.files)
	if err != nil {
		a.Notes.Block("", "thymus: "+err.Error())
		return cli.ErrFinding // AgentState's code for this
	}
	var report *temporal.Report
	in.Namespace = ns
	a.Data = cmp.Or(f.dir, a.Data)
	if f.export != "" {
		report, err = verifyInExport(a, f.export, key, ns, properties)
	} else {
		report, err = verifyInLedger(a, in)
	}
	if err != nil {
		return err
	}
	if ns != "" {
		report.Namespace = &ns
	}
	if err := deliverReport(a, report, f.output); err != nil {
		return err
	}
	// Such a property would look like one that is obeyed, so it fails as one that cannot be read does.
	misspelt := slices.ContainsFunc(report.Results, func(r *temporal.Result) bool { return len(r.Unseen) > 0 && len(r.Violations) == 0 })
	if misspelt || f.failOnViolation && report.Failed > 0 || f.failOnWarning && !report.OK {
		return cli.ErrFinding
	}
	return nil
}

func readProperties(paths []string) (in control.PropertyCheck, _ []*rules.Program, _ error) {
	for _, path := range paths {
		text, err := textfile.Read(path, rules.MaxFileSize)
		if err != nil {
			return in, nil, err
		}
		in.Files = append(in.Files, control.PropertyFile{Name: path, Text: string(text)})
	}
	properties, err := in.Properties()
	return in, properties, err
}

func verifyInLedger(a *cli.App, in control.PropertyCheck) (*temporal.Report, error) {
	report, err := cli.Call(a, control.VerifyProperties, control.Fail, in)
	if errors.Is(err, statecore.ErrNoStore) {
		return nil, fmt.Errorf("%w. A directory of AgentState's must first go through thymus migrate", err)
	}
	if err != nil {
		return nil, err
	}
	dir, err := a.Dir()
	report.Source = string(dir)
	return report, err
}

func verifyInExport(a *cli.App, path, key, ns string, properties []*rules.Program) (_ *temporal.Report, err error) {
	export := new(audit.Export)
	if key != "" {
		if export.Signer, err = capsule.ParseID(key); err != nil {
			return nil, err
		}
	}
	file, err := cli.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	export.Reader = file
	report, err := temporal.Verify(a.Ctx, rules.NewSet(nil, properties...), export.Happenings(ns), func() time.Time { return export.Made })
	if err != nil {
		return nil, fmt.Errorf("%s: %s", path, err.Error()) // unwrapped, as it is no finding
	}
	report.Source = path
	return report, nil
}

// isPropertyReport recognises an earlier run's, which AgentState's users expect to be replaced.
func isPropertyReport(file []byte) bool {
	var report struct {
		Checked *int `json:"properties_checked"`
	}
	return json.Unmarshal(file, &report) == nil && report.Checked != nil
}

// deliverReport gives the report as JSON, as AgentState does, and a summary on stderr.
func deliverReport(a *cli.App, report *temporal.Report, output userfile.Output) error {
	output.Superseded = isPropertyReport
	if cli.IsStandardOutput(output) {
		a.Out.JSON(report)
	} else if text, err := jsonv.Marshal(report); err != nil {
		return err
	} else if err := output.Write(disk.Private, disk.Bytes(append(text, '\n'))); err != nil {
		return err
	}
	for _, r := range report.Results {
		if !a.JSON {
			printResult(a, r)
		}
		for _, warning := range r.Warnings {
			a.Notes.Line("warning: %s: %s", r.Property, warning)
		}
	}
	return nil
}

func printResult(a *cli.App, r *temporal.Result) {
	const shown = 3
	verdict := cli.Either(r.Passed, "ok", "FAIL")
	counts := []string{term.Count(r.Steps, "step")}
	if r.Inconclusive {
		verdict = "INCONCLUSIVE"
		counts = append(counts, "no violation, but it may not have been put to the test")
	}
	if len(r.Violations) > 0 {
		counts = append(counts, term.Count(len(r.Violations)+r.More, "violation"))
	}
	if r.Waiting > 0 {
		counts = append(counts, term.Count(r.Waiting, "deadline")+" still to come")
	}
	a.Notes.Line("%-4s  %s: %s", verdict, r.Property, strings.Join(counts, ", "))
	for _, v := range r.Violations[:min(len(r.Violations), shown)] {
		a.Notes.Line("  %s: %s", cli.Qualified(v.Namespace, v.Object), v.Reason)
		for _, step := range v.Steps {
			step.Event.Run, step.Event.CallID = "", ""
			a.Notes.Line("  %6d  %s", step.Seq, term.Clip(step.Event.Describe(), 160))
		}
	}
}
