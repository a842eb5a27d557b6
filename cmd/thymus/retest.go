package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/term"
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

func (a *app) retest() *cobra.Command {
	var f retestFlags
	var suite retestSuite
	cmd := &cobra.Command{
		Use:   "retest (FILE | CID | DIR) [--history TRACE]…",
		Short: "Try capsules against this node's own history",
		Long: `Reruns the capsule's reproduction and regressions, then replays the history
under its repair. A stored capsule moves as the verdict says. With --history,
those runs are used instead and nothing is stored. A directory stands for all
the .capsule files under it. Needs no running node.
Exits with 1 for any verdict but passed.`,
		Example: "  thymus retest capsules/ --history runs/ --local-tests 'npm test' --junit retest.xml",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case f.timeout < 0 || cmd.Flags().Changed("timeout") && f.timeout == 0:
				return errors.New("--timeout must be more than zero")
			case len(f.history) > 0:
				return cobra.MinimumNArgs(1)(cmd, args)
			case f.localTests != "" || f.timeout != 0:
				return errors.New("--local-tests and --timeout go with --history; for the node's own history, set local_tests in its config.yaml")
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
	}
	cmd.Flags().StringArrayVar(&f.history, "history", nil, "`file` or directory of runs to retest against; more may follow it")
	cmd.Flags().StringVar(&f.localTests, "local-tests", "", "shell `command` that must pass against a scratch node with the repair enforced")
	durationFlag(cmd, &f.timeout, "timeout", 0, "how long that command may take for each capsule (default retest_budget, 1m)")
	cmd.Flags().StringVar(&suite.junit, "junit", "", "also write the results to this `file`, as JUnit XML")
	cmd.Flags().BoolVar(&suite.allowUntested, "allow-untested", false, "skip a capsule that the history cannot test, in place of failing")
	return a.command(cmd, func(args []string) error {
		f.history = append(f.history, args[1:]...)
		if err := suite.find(args[0]); err != nil {
			return err
		}
		retest, err := a.retester(f)
		if err != nil {
			return err
		}
		return a.runSuite(&suite, retest)
	})
}

// A retester retests the capsule that an argument names.
type retester func(arg string) (control.Retested, error)

func (a *app) retester(f retestFlags) (retester, error) {
	if len(f.history) == 0 {
		return func(arg string) (control.Retested, error) {
			ref, err := capsuleRef(arg)
			if err != nil {
				return control.Retested{}, err
			}
			return call(a, control.Retest, missingFor(ref, control.ReadAsEmpty), ref)
		}, nil
	}
	options, err := a.retestOptions(f)
	return func(arg string) (r control.Retested, _ error) {
		envelope, err := a.envelope(arg)
		if err = cmp.Or(err, a.release()); err != nil {
			return r, err
		}
		progress := term.StartProgress(a.notes.W, "retesting "+arg)
		defer progress.Done()
		r.Report, err = harness.Retest(a.ctx, envelope, options)
		return r, err
	}, err
}

func (a *app) retestOptions(f retestFlags) (o harness.Options, _ error) {
	aliases, err := a.localAliases()
	if err != nil {
		return o, err
	}
	dir, _ := a.dir() // a retest needs none
	config, err := settings.Load(string(dir), nil)
	if err != nil {
		return o, err
	}
	runs, err := a.readRuns(f.history)
	if err != nil {
		return o, err
	}
	read := countOf(runs)
	a.tellRead(read)
	return harness.Options{
		History: harness.Runs(runs), NoStandIn: read.Empty(), Aliases: aliases, MinEvents: config.MinEvents, Budget: config.RetestBudget,
		LocalTests: cmp.Or(f.localTests, config.LocalTests), LocalTestsLimit: f.timeout, ScratchNode: node.Scratch,
	}, nil
}

// advice says what a person can do about a verdict.
var advice = map[capsule.Verdict]string{
	capsule.NeedsReview: "'thymus review' goes through the hits of a stored capsule: mark the run as failed, or waive the hit.\nTo enforce the repair regardless, 'thymus adopt CID'.",
	capsule.Untested:    "Import more runs that use these tools, or map your names to the rule's with 'thymus alias add'.",
	capsule.Autoimmune:  "Healthy work here depends on what this repair forbids.",
}

func (a *app) printReport(r control.Retested) {
	if r.CID != "" {
		a.out.Line("%s\n%s\n", r.Title, r.CID)
	}
	var rows [][]any
	for _, stage := range r.Stages {
		mark := "FAIL"
		if stage.OK {
			mark = "ok"
		}
		rows = append(rows, []any{mark, stage.Name, stage.Detail})
	}
	a.out.Table("  ", rows)
	if r.Tolerance != nil && len(r.Tolerance.Hits) > 0 {
		a.out.Line("")
		a.printHits(r.Tolerance, 20)
	}
	if r.Status == "" {
		a.out.Line("\nVerdict: %s.", r.Verdict)
	} else {
		a.out.Line("\nVerdict: %s. Status: %s.", r.Verdict, r.Status)
	}
	a.out.Block("", advice[r.Verdict])
}

func (a *app) printHits(t *capsule.Tolerance, most int) {
	var rows [][]any
	for _, h := range t.Hits[:min(len(t.Hits), most)] {
		rows = append(rows, []any{qualified(h.Namespace, h.Run), h.Outcome, fmt.Sprint("event ", h.Index, ", ", h.Subject), h.Note})
	}
	a.out.Table("  ", rows)
	if more := len(t.Hits) + t.MoreHits - len(rows); more > 0 {
		a.out.Line("  and %d more; see --json", more)
	}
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
		return fmt.Sprintf("It spares %d everyday calls, but cannot read %d that come as an argv array, and so would be in their way; shell() reads both.", e.Events-e.Unread, e.Unread)
	case e.Hit == 0:
		return fmt.Sprintf("It spares all %d everyday calls in its scope.", e.Events)
	}
	return fmt.Sprintf("It hits %d of the %d everyday calls in its scope, such as %s", e.EventsHit, e.Events, e.Examples[0])
}
