package capsulecmd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/rules"
)

type buildFlags struct {
	rules, traces, repair []string
	starter               bool
	rule, title           string
	out                   userfile.Output
	supersedes            string
}

func capsuleBuild(a *cli.App) *cobra.Command {
	var f buildFlags
	cmd := &cobra.Command{
		Use:   "build (VIOLATION | --rules FILE [--trace FILE…]) [--out FILE]",
		Short: "Minimise a failure, sanitize it and sign it",
		Long: `Builds a capsule from a violation at this node's gate, named by its ID or its
rule, or from a rule and recorded runs. Healthy runs supply the look-alikes.
With no --trace, the rule's examples in NAME.test.yaml stand in for the runs.
The capsule is kept as a draft: nothing leaves until you publish it.`,
		Example: `  thymus capsule build refund-once --out refund.capsule
  thymus capsule build --rules refund-once.yaml --trace runs/ --out refund.capsule
  thymus capsule build --rules refund-once.yaml --out refund.capsule`,
		Args: func(_ *cobra.Command, args []string) error {
			hasRules, hasTraces := len(f.rules) > 0 || f.starter, len(f.traces) > 0
			fromViolation := !hasRules && !hasTraces && len(args) == 1
			fromExamples := hasRules && !hasTraces && !f.starter && len(args) == 0
			fromRuns := hasRules && hasTraces
			if !fromViolation && !fromExamples && !fromRuns {
				return errors.New("give one violation, or --rules alone, or both --rules and --trace")
			}
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&f.rules, "rules", nil, "rule `file` that says what the failure is")
	cmd.Flags().BoolVar(&f.starter, "starter", false, "use the built-in starter rules in place of --rules")
	cmd.Flags().StringArrayVar(&f.traces, "trace", nil, "`file` or directory of failing and healthy runs; more may follow it")
	cmd.Flags().StringVar(&f.rule, "rule", "", "the rule's `name`, if there are several (default the first that finds a violation)")
	cmd.Flags().StringArrayVar(&f.repair, "repair", nil,
		"rule `file` that prevents it (default the failure's rule; as deny if it only watches)")
	cmd.Flags().StringVar(&f.title, "title", "", "`text` for people; it is published as it is (default the rule's name)")
	cmd.Flags().StringVar(&f.supersedes, "supersedes", "", "the `CID` of your own capsule that this one corrects")
	cli.OutFlag(cmd, &f.out, "also write the capsule to this `file`")
	return a.Command(cmd, func(args []string) error {
		repair, err := cli.LoadRules(f.repair, false)
		if err != nil {
			return err
		}
		if f.supersedes, err = ownCapsule(a, f.supersedes); err != nil {
			return err
		}
		var built incident.Built
		recipe := immune.Recipe{Title: f.title, Repair: repair, Supersedes: f.supersedes}
		switch {
		case len(f.traces) > 0:
			f.traces = append(f.traces, args...)
			built, err = buildFromFiles(a, f, recipe)
		case len(f.rules) > 0:
			built, err = buildFromExamples(a, f, recipe)
		default:
			draft := incident.DraftRequest{Violation: args[0], Title: f.title, Repair: cli.RulesOf(repair), Supersedes: f.supersedes}
			built, err = cli.Call(a, control.Build, control.Fail, draft)
		}
		if err != nil {
			return err
		}
		return deliver(a, built, f.out)
	})
}

// ownCapsule completes the CID of a capsule that this node's key can supersede.
func ownCapsule(a *cli.App, cid string) (string, error) {
	if cid == "" {
		return "", nil
	}
	old, err := cli.Call(a, control.ShowCapsule, control.Fail, control.Ref{CID: cid})
	if err != nil {
		return "", err
	}
	self, err := cli.Call(a, control.Identify, control.Fail, control.None{})
	if err == nil && old.Publisher != self.ID {
		err = fmt.Errorf("%w: only the key that signed a capsule can supersede it; if that key was yours, revoke the capsule instead",
			immune.ErrRefused)
	}
	return old.CID, err
}

func buildFromFiles(a *cli.App, f buildFlags, recipe immune.Recipe) (none incident.Built, _ error) {
	programs, err := cli.LoadRules(f.rules, f.starter)
	if err != nil {
		return none, err
	}
	runs, err := a.ReadRuns(f.traces)
	if err != nil {
		return none, err
	}
	a.TellRead(cli.CountOf(runs))
	if recipe.Aliases, err = a.LocalAliases(); err != nil {
		return none, err
	}
	if recipe.Failure, err = chooseRule(a, programs, f.rule, recipe.Aliases, runs); err != nil {
		return none, err
	}
	cli.WarnOfPatience(a, []*rules.Program{recipe.Failure})
	recipe.History = harness.Runs(runs)
	key, err := a.Key()
	if err != nil {
		return none, err
	}
	progress := a.Progress("minimising and sanitizing")
	built, err := immune.Build(a.Ctx, recipe, key)
	progress.Done()
	if err != nil {
		return none, err
	}
	traced, err := learn.Disclosed(built.Capsule.Title, built.Programs.All(), harness.Runs(runs).History(nil))
	if err != nil {
		return none, err
	}
	return keepDraft(a, built, traced)
}

func buildFromExamples(a *cli.App, f buildFlags, recipe immune.Recipe) (none incident.Built, _ error) {
	all, err := ruletest.Load(f.rules...)
	if err != nil {
		return none, err
	}
	i := slices.IndexFunc(all, func(r ruletest.Entry) bool { return r.Name == f.rule || f.rule == "" && len(all) == 1 })
	switch {
	case i < 0 && f.rule == "":
		return none, fmt.Errorf("a capsule is of one rule, and there are %d; choose one with --rule", len(all))
	case i < 0:
		return none, fmt.Errorf("none of these rules is named %q", f.rule)
	case len(all[i].Examples) == 0:
		return none, fmt.Errorf("rule %q has no examples; write some beside it in NAME.test.yaml, or give --trace", all[i].Name)
	}
	recipe.Failure = all[i].Program
	cli.WarnOfPatience(a, []*rules.Program{recipe.Failure})
	key, err := a.Key()
	if err != nil {
		return none, err
	}
	built, err := immune.BuildFromExamples(a.Ctx, recipe, all[i].Examples, key)
	if err != nil {
		return none, err
	}
	return keepDraft(a, built, nil)
}

// keepDraft stores a capsule, with the values that it spells out of the runs that it was built from.
func keepDraft(a *cli.App, built *immune.Built, traced []string) (incident.Built, error) {
	_, err := cli.Call(a, control.AddCapsule, control.Create, control.Addition{Envelope: built.Bytes, Draft: true, Traced: traced})
	return incident.Built{CID: built.CID, Provenance: built.Provenance, Envelope: built.Bytes}, err
}

// chooseRule picks the one failure that a capsule can hold.
func chooseRule(a *cli.App, programs []*rules.Program, name string, aliases []rules.Alias, runs harness.Runs) (*rules.Program, error) {
	if name != "" {
		if i := slices.IndexFunc(programs, func(p *rules.Program) bool { return p.Name == name }); i >= 0 {
			return programs[i], nil
		}
		return nil, fmt.Errorf("none of these rules is named %q", name)
	}
	if len(programs) == 1 {
		return programs[0], nil
	}
	for _, p := range programs {
		checked, err := harness.Check(a.Ctx, rules.NewSet(aliases, p), runs)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(checked.Violations, func(v harness.Violation) bool { return v.Error == "" }) {
			a.Notes.Line("Building from the rule %s; --rule chooses another.", p.Name)
			return p, nil
		}
	}
	return nil, fmt.Errorf("%w: none of these rules matches an event of these runs", immune.ErrRefused)
}

// isKeptHere reports whether a file is a capsule that nobody has cosigned, and that the
// node has byte for byte. 'thymus capsule show --envelope' gives it back.
func isKeptHere(a *cli.App, file []byte) bool {
	old, err := capsule.Open(file)
	if err != nil || len(old.Signers) > 1 {
		return false
	}
	stored, err := cli.Call(a, control.ShowCapsule, control.Fail, control.Ref{CID: old.CID})
	return err == nil && bytes.Equal(stored.Envelope, old.Bytes)
}

type BuiltCapsule struct {
	incident.Built
	Size int `json:"bytes"`
}

func deliver(a *cli.App, built incident.Built, out userfile.Output) error {
	envelope := built.Envelope
	if out.Path != "" {
		out.Superseded = func(old []byte) bool { return isKeptHere(a, old) }
		if err := out.Write(disk.Shared, disk.Bytes(envelope)); err != nil {
			return fmt.Errorf("%w; the capsule is kept as %s", err, built.CID)
		}
	}
	built.Envelope = nil
	a.Print(BuiltCapsule{built, len(envelope)}, func() {
		a.Out.Line("Built %s", built.CID)
		events := term.Count(built.EventsBefore, "event")
		if built.EventsAfter != built.EventsBefore {
			events += fmt.Sprint(" cut to ", built.EventsAfter)
		}
		a.Out.Line("  From run %s: %s, in %d bytes.", built.Run, events, len(envelope))
		if built.NearMiss {
			a.Out.Line("  No healthy run was at hand, so its regression is a made-up near miss.")
		}
		if built.Detector {
			a.Out.Line("  It is a detector: a peer gets an alert, and nothing is stopped. If a rule can prevent it, give --repair.")
		}
		a.Out.Line("Nothing has left this node. Read it, then send it:")
		cli.SuggestPublishing(a, cmp.Or(out.Path, cli.ShortCID(built.CID)))
	})
	return nil
}
