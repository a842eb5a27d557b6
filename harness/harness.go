// Package harness retests a capsule: one capsule and one history in, one report
// out. Every replay runs in scratch state, and nothing is written.
//
// Start with [Retest]. [Check] and [Backtest] try rules that are in no capsule yet.
package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/child"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	DefaultMinEvents = 10
	DefaultBudget    = time.Minute
)

// Options are the local side of a retest. The zero value has an empty history.
type Options struct {
	History History
	// Opened, if set, is what [capsule.Open] has made of the same bytes, and saves doing that again.
	Opened *capsule.Sealed
	// Aliases and Tune adapt the repair to this node, for the tolerance stage.
	Aliases []rules.Alias
	Tune    func(cid string, r rules.Rule) (rules.Rule, error)
	// Waived, if set, tells the hits that the operator has let pass.
	Waived func(cid string, h capsule.Hit) (bool, error)
	// MinEvents is how many events in scope make a test.
	MinEvents int
	// NoStandIn keeps everyday work from making up for a history that has fewer.
	NoStandIn bool
	// Budget bounds the replays.
	Budget time.Duration
	// LocalTests is the operator's own command, for the system's shell.
	LocalTests string
	// LocalTestsLimit bounds the command. It defaults to Budget.
	LocalTestsLimit time.Duration
	// ScratchNode, if set, gives the command a node to run its agents against.
	ScratchNode ScratchNode
}

// A History is a node's runs. statecore.View is one, and so is [Runs].
type History interface {
	// History yields at least the runs that set looks at, and may be called again.
	History(set *rules.Set) iter.Seq2[event.Run, error]
}

type Runs []event.Run

func (runs Runs) History(*rules.Set) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		for _, run := range runs {
			if !yield(run, nil) {
				return
			}
		}
	}
}

type retest struct {
	Options
	sealed *capsule.Sealed
	repair *rules.Set
	report *capsule.Report
}

// A finding is how a stage ended. No verdict means that it passed.
type finding struct {
	verdict capsule.Verdict
	detail  string
}

func pass(format string, args ...any) (finding, error) { return fail("", format, args...) }

func fail(verdict capsule.Verdict, format string, args ...any) (finding, error) {
	return finding{verdict, fmt.Sprintf(format, args...)}, nil
}

// Retest takes a capsule through the stages, and stops at the first that fails.
// A bad capsule is a verdict; an error means that the retest could not be done.
func Retest(ctx context.Context, data []byte, o Options) (*capsule.Report, error) {
	return runStages(ctx, data, o, "local-tests")
}

// SelfTest is [Retest] up to the last stage that comes out the same on every node.
func SelfTest(ctx context.Context, data []byte) (*capsule.Report, error) {
	return runStages(ctx, data, Options{}, "regressions")
}

func runStages(ctx context.Context, data []byte, o Options, last string) (*capsule.Report, error) {
	o.MinEvents = cmp.Or(o.MinEvents, DefaultMinEvents)
	o.Budget = cmp.Or(o.Budget, DefaultBudget)
	o.LocalTestsLimit = cmp.Or(o.LocalTestsLimit, o.Budget)
	if o.History == nil {
		o.History = Runs{}
	}
	t := &retest{Options: o, report: &capsule.Report{Version: capsule.Version, Verdict: capsule.Passed}}
	replays, cancel := context.WithTimeoutCause(ctx, o.Budget, errBudget)
	defer cancel()
	for _, stage := range []struct {
		name string
		run  func() (finding, error)
	}{
		{"verify", func() (finding, error) { return t.verify(data) }},
		{"reproduce", func() (finding, error) { return t.reproduce(replays) }},
		{"repair", func() (finding, error) { return t.repaired(replays) }},
		{"regressions", func() (finding, error) { return t.regressions(replays) }},
		{"tolerance", func() (finding, error) { return t.tolerance(replays) }},
		{"local-tests", func() (finding, error) { return t.localTests(ctx) }},
	} {
		found, err := stage.run()
		if errors.Is(err, errBudget) {
			found, err = fail(capsule.NeedsReview, "the replay took longer than its budget of %s", o.Budget)
		}
		if err != nil {
			return nil, fmt.Errorf("retest, at stage %s: %w", stage.name, err)
		}
		t.report.Stages = append(t.report.Stages, capsule.Stage{Name: stage.name, OK: found.verdict == "", Detail: found.detail})
		if found.verdict != "" {
			t.report.Verdict = found.verdict
		}
		if found.verdict != "" || stage.name == last {
			break
		}
	}
	return t.report, nil
}

var errBudget = errors.New("budget spent")

func (t *retest) verify(data []byte) (_ finding, err error) {
	t.sealed = t.Opened
	if t.sealed == nil || t.sealed.Programs.Failure == nil || !bytes.Equal(t.sealed.Bytes, data) {
		t.sealed, err = capsule.Open(data)
	}
	if t.sealed != nil {
		t.report.CID, t.report.Title = t.sealed.CID, t.sealed.Capsule.Title
	}
	switch {
	case errors.Is(err, capsule.ErrUnsupported):
		return fail(capsule.Unsupported, "%v", err)
	case err != nil:
		return fail(capsule.Invalid, "%v", err)
	}
	t.repair = rules.NewSet(nil, t.adopted(t.sealed.Programs.Repair)...)
	return pass("signed by %s", t.sealed.Capsule.Publisher)
}

// adopted marks programs as a peer's, which is how they would run at the gate.
func (t *retest) adopted(programs []*rules.Program) []*rules.Program {
	programs = slices.Clone(programs)
	for i, p := range programs {
		programs[i] = p.From(rules.Origin{Capsule: t.sealed.CID, Signer: string(t.sealed.Capsule.Publisher)})
	}
	return programs
}

// failureIn returns the first step at which the failure occurs, or cannot be evaluated.
func (t *retest) failureIn(ctx context.Context, scenario []event.Event) (*repro.Step, error) {
	return firstObjection(ctx, rules.NewSet(nil, t.sealed.Programs.Failure.As(rules.Watch)), scenario)
}

func firstObjection(ctx context.Context, set *rules.Set, scenario []event.Event) (*repro.Step, error) {
	steps, err := (&examiner{Replayer: &repro.Replayer{Rules: set}}).objections(ctx, event.Run{Events: scenario})
	if len(steps) == 0 {
		return nil, err
	}
	return &steps[0], err
}

func (t *retest) reproduce(ctx context.Context) (finding, error) {
	step, err := t.failureIn(ctx, t.sealed.Capsule.Reproduction)
	switch {
	case err != nil:
		return finding{}, err
	case step == nil:
		return fail(capsule.NotReproduced, "the failure does not occur in the reproduction")
	case step.Decision.Hits[0].Err != nil:
		return fail(capsule.NotReproduced, "event %d could not be evaluated: %v", step.Index, step.Decision.Hits[0].Err)
	}
	return pass("it fails at event %d, %s %s", step.Index, step.Event.Op, step.Event.Subject())
}

func (t *retest) detected(ctx context.Context) (finding, error) {
	step, err := firstObjection(ctx, t.repair, t.sealed.Capsule.Reproduction)
	if err != nil {
		return finding{}, err
	}
	if step == nil || step.Decision.Hits[0].Err != nil {
		return fail(capsule.RepairFailed, "it is a detector, and its monitor does not notice the failure")
	}
	return pass("it is a detector: its monitor notices the failure, and does not prevent it")
}

func (t *retest) repaired(ctx context.Context) (finding, error) {
	if t.sealed.Capsule.Detector {
		return t.detected(ctx)
	}
	// The gate holds what a rule cannot be evaluated on, but that is no repair.
	step, err := firstObjection(ctx, t.repair, t.sealed.Capsule.Reproduction)
	if err != nil {
		return finding{}, err
	}
	if step != nil && !slices.ContainsFunc(step.Decision.Hits, func(h rules.Hit) bool { return h.Err == nil }) {
		return fail(capsule.RepairFailed, "the repair could not be evaluated on event %d: %v", step.Index, step.Decision.Hits[0].Err)
	}
	passed, err := repro.Passed(ctx, t.repair, t.sealed.Capsule.Reproduction)
	if err != nil {
		return finding{}, err
	}
	step, err = t.failureIn(ctx, passed)
	if err != nil {
		return finding{}, err
	}
	if step != nil {
		return fail(capsule.RepairFailed, "with the repair, it still fails at %s %s", step.Event.Op, step.Event.Subject())
	}
	return pass("with the repair, the failure is gone")
}

func (t *retest) regressions(ctx context.Context) (finding, error) {
	inScope := func(e event.Event) bool { return t.repair.InScope(e.Op, e.Subject()) }
	healthy := t.sealed.Capsule.Regressions
	if !slices.ContainsFunc(slices.Concat(healthy...), inScope) {
		return fail(capsule.RegressionFailed, "no healthy run has an event inside the repair's match, so they show nothing")
	}
	for i, scenario := range healthy {
		step, err := firstObjection(ctx, t.repair, scenario)
		if err != nil {
			return finding{}, err
		}
		if step != nil {
			return fail(capsule.RegressionFailed, "rule %q objects to event %d of healthy run %d",
				step.Decision.Hits[0].Program.Name, step.Index, i)
		}
	}
	return pass("%s untouched", term.Count(len(healthy), "healthy look-alike"))
}

// A ScratchNode starts a node on an empty directory, with no peers and these rules enforced.
type ScratchNode func(ctx context.Context, dir string, _ []*rules.Program, _ []rules.Alias) (url string, _ io.Closer, _ error)

// localTests runs the operator's command. A capsule is a stranger's text, so it
// reaches the command in files and never on its command line.
func (t *retest) localTests(ctx context.Context) (_ finding, err error) {
	if t.LocalTests == "" {
		return pass("no command is set")
	}
	dir, err := os.MkdirTemp("", "thymus-retest-")
	if err != nil {
		return finding{}, err
	}
	defer os.RemoveAll(dir)
	set, err := t.localRepair()
	if err != nil {
		return finding{}, err
	}
	capsuleFile, rulesFile := filepath.Join(dir, "candidate.capsule"), filepath.Join(dir, "repair.json")
	repair, err := json.Marshal(t.sealed.Capsule.Repair)
	if err != nil {
		return finding{}, err
	}
	if err := os.WriteFile(capsuleFile, t.sealed.Bytes, 0o600); err != nil {
		return finding{}, err
	}
	if err := os.WriteFile(rulesFile, repair, 0o600); err != nil {
		return finding{}, err
	}
	env := []string{"THYMUS_CID=" + t.sealed.CID, "THYMUS_CAPSULE=" + capsuleFile, "THYMUS_RULES=" + rulesFile}
	if t.ScratchNode != nil {
		data := filepath.Join(dir, "node")
		url, node, startErr := t.ScratchNode(ctx, data, set.Programs(), t.Aliases)
		if startErr != nil {
			return finding{}, fmt.Errorf("starting a scratch node: %w", startErr)
		}
		defer func() { err = errors.Join(err, node.Close()) }()
		env = append(env, "THYMUS_URL="+url, "THYMUS_DATA="+data)
	}
	return t.command(ctx, env)
}

func (t *retest) command(ctx context.Context, env []string) (finding, error) {
	limited, cancel := context.WithTimeout(ctx, t.LocalTestsLimit)
	defer cancel()
	words := child.ShellWords(t.LocalTests)
	cmd := exec.CommandContext(limited, words[0], words[1:]...)
	var output child.Tail
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Env = append(os.Environ(), env...)

	var exited *exec.ExitError
	err := child.Run(cmd)
	switch {
	case ctx.Err() != nil:
		return finding{}, ctx.Err()
	case limited.Err() != nil:
		return fail(capsule.RegressionFailed, "the command took longer than %s: %s", t.LocalTestsLimit, output)
	case errors.As(err, &exited):
		return fail(capsule.RegressionFailed, "the command ended with %v: %s", err, output)
	case err != nil:
		return finding{}, err
	}
	return pass("the command passed")
}
