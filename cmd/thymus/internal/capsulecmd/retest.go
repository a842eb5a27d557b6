package capsulecmd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/capsulecmd/junit"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/node"
)

// retestFlags choose what a capsule is retested against, in place of the node's own.
type retestFlags struct {
	history    []string
	localTests string
	timeout    time.Duration
}

func Retest(a *cli.App) *cobra.Command {
	var f retestFlags
	var suite retestSuite
	cmd := &cobra.Command{
		Use:   "retest (FILE | CID | DIR) [--history TRACE]…",
		Short: "Try capsules against this node's own history",
		Long: `Reruns the capsule's reproduction and regressions, then replays the history
under its repair. A stored capsule moves as the verdict says. With --history,
those runs are used instead and nothing is stored. A directory stands for all
the .capsule files under it. Needs no running node.
If one capsule names tools or fields that have other names in the node's history,
it proposes aliases, shows their backtest, and asks whether to add them.
Exits with 1 for any verdict but passed.`,
		Example: "  thymus retest capsules/ --history runs/ --local-tests 'npm test' --junit retest.xml",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case f.timeout < 0 || cmd.Flags().Changed("timeout") && f.timeout == 0:
				return errors.New("--timeout must be more than zero")
			case len(f.history) > 0:
				return cobra.MinimumNArgs(1)(cmd, args)
			case f.localTests != "" || f.timeout != 0:
				return errors.New("--local-tests and --timeout go with --history; " +
					"for the node's own history, set local_tests in its config.yaml")
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
	}
	cmd.Flags().StringArrayVar(&f.history, "history", nil, "`file` or directory of runs to retest against; more may follow it")
	cmd.Flags().StringVar(&f.localTests, "local-tests", "",
		"shell `command` that must pass against a scratch node with the repair enforced")
	cli.DurationFlag(cmd, &f.timeout, "timeout", 0, "how long that command may take for each capsule (default retest_budget, 1m)")
	cmd.Flags().StringVar(&suite.junit, "junit", "", "also write the results to this `file`, as JUnit XML")
	cmd.Flags().BoolVar(&suite.allowUntested, "allow-untested", false, "skip a capsule that the history cannot test, in place of failing")
	aliases := newMapper(a, cmd)
	cmd.MarkFlagsMutuallyExclusive("accept-aliases", "author", "history")
	return a.Command(cmd, func(args []string) error {
		f.history = append(f.history, args[1:]...)
		if err := suite.find(args[0]); err != nil {
			return err
		}
		retest, err := newRetester(a, f)
		if err != nil {
			return err
		}
		if len(f.history) == 0 && !suite.directory {
			suite.mapper = aliases
		} else if aliases.accept || aliases.author != "" {
			return errors.New("aliases are proposed for one capsule at a time")
		}
		return runSuite(a, &suite, retest)
	})
}

// A retester retests the capsule that an argument names.
type retester func(arg string) (control.Retested, error)

func newRetester(a *cli.App, f retestFlags) (retester, error) {
	if len(f.history) == 0 {
		return func(arg string) (control.Retested, error) {
			ref, err := capsuleRef(arg)
			if err != nil {
				return control.Retested{}, err
			}
			return cli.Call(a, control.Retest, missingFor(ref, control.ReadAsEmpty), ref)
		}, nil
	}
	options, err := retestOptions(a, f)
	return func(arg string) (r control.Retested, _ error) {
		envelope, err := envelope(a, arg)
		if err != nil {
			return r, err
		}
		if err := a.Release(); err != nil {
			return r, err
		}
		progress := a.Progress("retesting " + arg)
		defer progress.Done()
		r.Report, err = harness.Retest(a.Ctx, envelope, options)
		return r, err
	}, err
}

func retestOptions(a *cli.App, f retestFlags) (o harness.Options, _ error) {
	aliases, err := a.LocalAliases()
	if err != nil {
		return o, err
	}
	dir, _ := a.Dir() // a retest needs none
	config, err := settings.Load(string(dir), nil)
	if err != nil {
		return o, err
	}
	runs, err := a.ReadRuns(f.history)
	if err != nil {
		return o, err
	}
	read := cli.CountOf(runs)
	a.TellRead(read)
	return harness.Options{
		History: harness.Runs(runs), NoStandIn: read.Empty(), Aliases: aliases, MinEvents: config.MinEvents, Budget: config.RetestBudget,
		LocalTests: cmp.Or(f.localTests, config.LocalTests), LocalTestsLimit: f.timeout, ScratchNode: node.Scratch,
	}, nil
}

// advice says what a person can do about a verdict.
var advice = map[capsule.Verdict]string{
	capsule.NeedsReview: "'thymus review' goes through the hits of a stored capsule: mark the run as failed, or waive the hit.\n" +
		"To enforce the repair regardless, 'thymus adopt CID'.",
	capsule.Untested:   "Import more runs that use these tools, or map your names to the rule's with 'thymus alias add'.",
	capsule.Autoimmune: "Healthy work here depends on what this repair forbids.",
}

func printReport(a *cli.App, r control.Retested) {
	if r.CID != "" {
		a.Out.Line("%s\n%s\n", r.Title, r.CID)
	}
	var rows [][]any
	for _, stage := range r.Stages {
		rows = append(rows, []any{cli.Either(stage.OK, "ok", "FAIL"), stage.Name, stage.Detail})
	}
	a.Out.Table("  ", rows)
	if r.Tolerance != nil && len(r.Tolerance.Hits) > 0 {
		a.Out.Line("")
		cli.PrintHits(a, r.Tolerance, 20)
	}
	a.Out.Line("\n%s", verdictLine(r))
	a.Out.Block("", advice[r.Verdict])
}

func verdictLine(r control.Retested) string {
	if r.Status == "" {
		return fmt.Sprintf("Verdict: %s.", r.Verdict)
	}
	return fmt.Sprintf("Verdict: %s. Status: %s.", r.Verdict, r.Status)
}

// A retestSuite is the capsules of one retest: one alone, or a directory's.
type retestSuite struct {
	junit         string
	allowUntested bool

	capsules  []string
	directory bool
	// mapper is set for one capsule against the node's own history.
	mapper *mapper
}

// maxJUnit is the largest earlier report that is recognised as one.
const maxJUnit = 64 << 20

func (s *retestSuite) find(arg string) error {
	if earlier, _ := textfile.Read(s.junit, maxJUnit); userfile.HasContent(s.junit) && !bytes.Contains(earlier, []byte("<testsuites")) {
		return fmt.Errorf("%s exists and is no JUnit report, so it was left alone; remove it, or choose another --junit", s.junit)
	}
	info, _ := os.Stat(arg)
	s.directory = info != nil && info.IsDir()
	if !s.directory {
		s.capsules = []string{arg}
		return nil
	}
	err := fs.WalkDir(os.DirFS(arg), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".capsule") {
			s.capsules = append(s.capsules, filepath.Join(arg, path))
		}
		return err
	})
	// A mistyped path must not pass for a clean run.
	if err == nil && len(s.capsules) == 0 {
		return fmt.Errorf("there is no .capsule file under %s", arg)
	}
	return err
}

type RetestedFile struct {
	File string `json:"file"`
	control.Retested
}

func runSuite(a *cli.App, s *retestSuite, retest retester) error {
	var results []RetestedFile
	var cases []junit.Case
	rows := [][]any{{"CAPSULE", "VERDICT", "TITLE", ""}}
	counts := map[junit.Result]int{}
	for _, arg := range s.capsules {
		started := time.Now()
		r, err := retest(arg)
		if err != nil {
			return err
		}
		if s.mapper != nil {
			mapped, err := s.mapper.offer(arg, r)
			if err != nil {
				return err
			}
			a.Print(mapped, func() {})
			r = mapped.Retested
		}
		c := junit.Case{Name: arg, Report: r.Report, Took: time.Since(started), Optional: s.allowUntested && r.Verdict == capsule.Untested}
		results = append(results, RetestedFile{arg, r})
		cases = append(cases, c)
		rows = append(rows, []any{arg, r.Verdict, term.Clip(r.Title, 50), term.Clip(r.Reason(), 120)})
		counts[c.Result()]++
	}
	if s.directory {
		a.Print(results, func() {
			a.Out.Table("", rows)
			a.Out.Line("\n%d passed, %d failed, %d skipped", counts[junit.Passed], counts[junit.Failed], counts[junit.Skipped])
		})
	} else if s.mapper == nil {
		a.Print(results[0].Retested, func() { printReport(a, results[0].Retested) })
	}
	if s.junit != "" {
		if err := junit.WriteFile(s.junit, cases); err != nil {
			return err
		}
	}
	return cli.FindingUnless(counts[junit.Failed] == 0)
}
