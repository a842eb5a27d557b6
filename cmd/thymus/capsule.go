package main

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func (a *app) capsule() *cobra.Command {
	return group("capsule", "Build, read, list and carry capsules",
		a.capsuleBuild(), a.capsuleShow(), a.capsuleList(), a.capsuleStatus(), a.capsuleAdd(), a.capsuleFetch(), a.capsuleExport(), a.capsuleImport())
}

func (a *app) capsuleList() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the capsules that this node knows",
		Long:  "Capsules with the same failure, repair and status are one line, with how many\npublishers have seen it.",
	}
	cmd.Flags().BoolVar(&all, "all", false, "list each capsule by itself")
	row := func(e registry.Entry, more ...any) []any {
		return slices.Concat([]any{shortCID(e.CID), e.Status, cmp.Or(e.Verdict, "-"), e.Publisher.Short()}, more, []any{term.Clip(e.Title, 60)})
	}
	return a.command(cmd, func([]string) error {
		const empty = "No capsules yet."
		if err := a.warnIfSuspended(control.ReadAsEmpty); err != nil {
			return err
		}
		if all {
			return list(a, control.Capsules, empty, []any{"CID", "STATUS", "VERDICT", "PUBLISHER", "TITLE"}, func(e registry.Entry) []any { return row(e) })
		}
		return list(a, control.Failures, empty, []any{"CID", "STATUS", "VERDICT", "PUBLISHER", "SEEN BY", "TITLE"},
			func(f registry.Failure) []any { return row(f.Entry, f.Sightings) })
	})
}

// warnIfSuspended goes with a capsule's status, which stays enforced while its rules are off the gate.
func (a *app) warnIfSuspended(missing control.IfMissing) error {
	suspended, err := call(a, control.IsSuspended, missing, control.None{})
	if suspended {
		a.notes.Line("warning: all adopted rules are suspended, so no capsule stops anything until: %s", a.next("resume"))
	}
	return err
}

func (a *app) capsuleAdd() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "add FILE",
		Short: "Take in a capsule from a file, as if a peer had sent it",
		Long:  "Verifies, stores and retests the capsule, and adopts it as the verdict and your trust say. It is not passed on.",
		Args:  cobra.ExactArgs(1),
	}, func(args []string) error {
		envelope, err := a.envelope(args[0])
		if err != nil {
			return err
		}
		return show(a, control.AddCapsule, control.Create, control.Addition{Envelope: envelope}, a.printEntry)
	})
}

func (a *app) printEntry(e registry.Entry) {
	a.out.Line("%s (%s) is %s: %s.", shortCID(e.CID), term.Clip(e.Title, 60), e.Status, e.Reason)
}

// A shownCapsule is a capsule's payload, with what can be worked out from its envelope.
type shownCapsule struct {
	CID string `json:"cid"`
	capsule.Capsule
	Signers  []capsule.ID       `json:"signers"`
	Size     int                `json:"bytes"`
	Literals []sanitize.Literal `json:"literals"`
	// Unconfirmed are the values from this node's runs that one of its own capsules spells out.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
}

func (a *app) capsuleShow() *cobra.Command {
	var raw bool
	cmd := &cobra.Command{
		Use:   "show (FILE | CID)",
		Short: "Show exactly what would leave the node",
		Long:  "Verifies a capsule and prints all of it, then each literal in its runs and why it is there.",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&raw, "envelope", false, "print the signed bytes themselves, to save as a file")
	return a.command(cmd, func(args []string) error {
		envelope, err := a.envelope(args[0])
		if err != nil {
			return err
		}
		s, err := capsule.Open(envelope)
		if raw && !errors.Is(err, capsule.ErrInvalid) {
			_, err = a.out.Exact().Write(s.Bytes)
		}
		if raw || err != nil {
			return err
		}
		c := s.Capsule
		sanitizer := sanitize.New(s.Programs.All()...)
		shown := shownCapsule{CID: s.CID, Capsule: c, Signers: s.Signers, Size: len(s.Bytes)}
		shown.Literals = sanitizer.Literals(append([][]event.Event{c.Reproduction}, c.Regressions...)...)
		if shown.Unconfirmed, err = a.unconfirmedIn(s); err != nil {
			a.notes.Line("It could not be compared with this node's runs: %v", err)
		}
		a.print(shown, func() { a.printCapsule(shown) })
		return nil
	})
}

// unconfirmedIn looks at the node's own capsules alone, so that anyone can show a file with no data directory.
func (a *app) unconfirmedIn(s *capsule.Sealed) ([]string, error) {
	dir, err := a.dir()
	if hasStore := err == nil && statecore.Exists(string(dir)); !hasStore {
		return nil, nil
	}
	key, err := a.key()
	if err != nil || key.ID() != s.Capsule.Publisher {
		return nil, err
	}
	return call(a, control.Unconfirmed, control.Fail, control.Ref{Envelope: s.Bytes, To: []string{registry.Public}})
}

func (a *app) printCapsule(c shownCapsule) {
	rows := [][]any{{"title", c.Title}, {"cid", c.CID}, {"publisher", c.Publisher}}
	for _, signer := range c.Signers {
		if signer != c.Publisher {
			rows = append(rows, []any{"also signed", signer})
		}
	}
	if c.Supersedes != "" {
		rows = append(rows, []any{"supersedes", c.Supersedes})
	}
	a.out.Table("", append(rows, []any{"fingerprint", c.Fingerprint}, []any{"format", fmt.Sprintf("%d, dialect %d, %d bytes", c.Version, c.Dialect, c.Size)}))

	a.out.Line("\nFailure")
	a.printRule(c.Failure.Rule)
	a.out.Line("\nRepair")
	if c.Detector {
		a.out.Line("  None: this is a detector. It raises an alert, and prevents nothing.")
	}
	for _, r := range c.Repair {
		if reflect.DeepEqual(r, c.Failure.Rule.With(r.Action)) {
			a.out.Line("  the same rule, as %s", describeAction(r))
		} else {
			a.printRule(r)
		}
	}
	a.printScenario("Reproduction", c.Reproduction)
	for i, scenario := range c.Regressions {
		a.printScenario(fmt.Sprint("Healthy look-alike ", i), scenario)
	}

	a.out.Line("\nThe title and the rules are published as written. Literals in the runs:")
	rows = nil
	for _, literal := range c.Literals {
		why := literal.Why
		if slices.ContainsFunc(c.Unconfirmed, func(value string) bool { return strings.EqualFold(value, literal.Text) }) {
			why = "A VALUE FROM YOUR RUNS"
		}
		rows = append(rows, []any{term.Clip(string(jsonv.Encode(literal.Text)), 60), why})
	}
	a.out.Table("  ", rows)
	if len(c.Unconfirmed) > 0 {
		a.out.Line("\nThe title or the rules spell out %s from your runs. Publishing asks you to confirm that.", term.Quoted(c.Unconfirmed))
	}
}

func (a *app) printRule(r rules.Rule) {
	a.out.Line("  %s: %s, on %s", r.Name, describeAction(r), describeMatch(r.Match))
	if len(r.Params) > 0 {
		a.out.Line("    params %s", describeParams(r.Params))
	}
	for _, name := range jsonv.Keys(r.Let) {
		a.out.Line("    let %s", name)
		a.out.Block("      ", r.Let[name])
	}
	if r.Invariant != nil {
		described, _ := jsonv.From(r.Invariant) // it was decoded from JSON
		a.out.Line("    invariant %s", string(jsonv.Encode(described)))
	} else if p := r.Property; p != nil {
		a.out.Line("    for each %s", strings.TrimSuffix(fmt.Sprint(p.Each, ", by ", p.By), ", by "))
		a.out.Line("      %s", string(jsonv.Encode(p.Formula)))
	} else {
		a.out.Line("    when")
		a.out.Block("      ", cmp.Or(r.When, "always"))
	}
	for _, mend := range r.Patch {
		described, _ := jsonv.From(mend) // it was decoded from JSON
		a.out.Line("    patch %s", string(jsonv.Encode(described)))
	}
	if r.Message != "" {
		a.out.Line("    message %s", r.Message)
	}
}

func (a *app) printScenario(heading string, events []event.Event) {
	a.out.Line("\n%s", heading)
	for i, e := range events {
		a.out.Line("  %d  %s", i, e.Describe())
	}
}
