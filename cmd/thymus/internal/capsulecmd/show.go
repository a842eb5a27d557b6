package capsulecmd

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A ShownCapsule is a capsule's payload, with what can be worked out from its envelope.
type ShownCapsule struct {
	CID string `json:"cid"`
	capsule.Capsule
	Signers  []capsule.ID       `json:"signers"`
	Size     int                `json:"bytes"`
	Literals []sanitize.Literal `json:"literals"`
	// Unconfirmed are the values from this node's runs that one of its own capsules spells out.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
}

func capsuleShow(a *cli.App) *cobra.Command {
	var raw bool
	cmd := &cobra.Command{
		Use:   "show (FILE | CID)",
		Short: "Show exactly what would leave the node",
		Long:  "Verifies a capsule and prints all of it, then each literal in its runs and why it is there.",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&raw, "envelope", false, "print the signed bytes themselves, to save as a file")
	return a.Command(cmd, func(args []string) error {
		envelope, err := envelope(a, args[0])
		if err != nil {
			return err
		}
		s, err := capsule.Open(envelope)
		if raw && !errors.Is(err, capsule.ErrInvalid) {
			_, err = a.Out.Exact().Write(s.Bytes)
		}
		if raw || err != nil {
			return err
		}
		c := s.Capsule
		sanitizer := sanitize.New(s.Programs.All()...)
		shown := ShownCapsule{CID: s.CID, Capsule: c, Signers: s.Signers, Size: len(s.Bytes)}
		shown.Literals = sanitizer.Literals(append([][]event.Event{c.Reproduction}, c.Regressions...)...)
		if shown.Unconfirmed, err = unconfirmedIn(a, s); err != nil {
			a.Notes.Line("It could not be compared with this node's runs: %v", err)
		}
		a.Print(shown, func() { printCapsule(a, shown) })
		return nil
	})
}

// unconfirmedIn looks at the node's own capsules alone, so that anyone can show a file with no data directory.
func unconfirmedIn(a *cli.App, s *capsule.Sealed) ([]string, error) {
	if !a.HasStore() {
		return nil, nil
	}
	key, err := a.Key()
	if err != nil || key.ID() != s.Capsule.Publisher {
		return nil, err
	}
	return cli.Call(a, control.Unconfirmed, control.Fail, control.Ref{Envelope: s.Bytes, To: []string{registry.Public}})
}

func printCapsule(a *cli.App, c ShownCapsule) {
	rows := [][]any{{"title", c.Title}, {"cid", c.CID}, {"publisher", c.Publisher}}
	for _, signer := range c.Signers {
		if signer != c.Publisher {
			rows = append(rows, []any{"also signed", signer})
		}
	}
	if c.Supersedes != "" {
		rows = append(rows, []any{"supersedes", c.Supersedes})
	}
	format := fmt.Sprintf("%d, dialect %d, %d bytes", c.Version, c.Dialect, c.Size)
	a.Out.Table("", append(rows, []any{"fingerprint", c.Fingerprint}, []any{"format", format}))

	a.Out.Line("\nFailure")
	printRule(a, c.Failure.Rule)
	a.Out.Line("\nRepair")
	if c.Detector {
		a.Out.Line("  None: this is a detector. It raises an alert, and prevents nothing.")
	}
	for _, r := range c.Repair {
		if reflect.DeepEqual(r, c.Failure.Rule.With(r.Action)) {
			a.Out.Line("  the same rule, as %s", cli.DescribeAction(r))
		} else {
			printRule(a, r)
		}
	}
	printScenario(a, "Reproduction", c.Reproduction)
	for i, scenario := range c.Regressions {
		printScenario(a, fmt.Sprint("Healthy look-alike ", i), scenario)
	}

	a.Out.Line("\nThe title and the rules are published as written. Literals in the runs:")
	rows = nil
	for _, literal := range c.Literals {
		why := literal.Why
		if slices.ContainsFunc(c.Unconfirmed, func(value string) bool { return strings.EqualFold(value, literal.Text) }) {
			why = "A VALUE FROM YOUR RUNS"
		}
		rows = append(rows, []any{term.Clip(string(jsonv.Encode(literal.Text)), 60), why})
	}
	a.Out.Table("  ", rows)
	if len(c.Unconfirmed) > 0 {
		a.Out.Line("\nThe title or the rules spell out %s from your runs. Publishing asks you to confirm that.", term.Quoted(c.Unconfirmed))
	}
}

func printRule(a *cli.App, r rules.Rule) {
	a.Out.Line("  %s: %s, on %s", r.Name, cli.DescribeAction(r), cli.DescribeMatch(r.Match))
	if len(r.Params) > 0 {
		a.Out.Line("    params %s", cli.DescribeParams(r.Params))
	}
	for _, name := range jsonv.Keys(r.Let) {
		a.Out.Line("    let %s", name)
		a.Out.Block("      ", r.Let[name])
	}
	if r.Invariant != nil {
		described, _ := jsonv.From(r.Invariant) // it was decoded from JSON
		a.Out.Line("    invariant %s", string(jsonv.Encode(described)))
	} else if p := r.Property; p != nil {
		a.Out.Line("    for each %s", strings.TrimSuffix(fmt.Sprint(p.Each, ", by ", p.By), ", by "))
		a.Out.Line("      %s", string(jsonv.Encode(p.Formula)))
	} else {
		a.Out.Line("    when")
		a.Out.Block("      ", cmp.Or(r.When, "always"))
	}
	for _, mend := range r.Patch {
		described, _ := jsonv.From(mend) // it was decoded from JSON
		a.Out.Line("    patch %s", string(jsonv.Encode(described)))
	}
	if r.Message != "" {
		a.Out.Line("    message %s", r.Message)
	}
}

func printScenario(a *cli.App, heading string, events []event.Event) {
	a.Out.Line("\n%s", heading)
	for i, e := range events {
		a.Out.Line("  %d  %s", i, e.Describe())
	}
}
