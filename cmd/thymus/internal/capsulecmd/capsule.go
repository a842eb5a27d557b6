// Package capsulecmd has the commands that build, publish, retest and adopt capsules.
package capsulecmd

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
)

func Capsule(a *cli.App) *cobra.Command {
	return cli.Group("capsule", "Build, read, list and carry capsules",
		capsuleBuild(a), capsuleShow(a), capsuleList(a), capsuleStatus(a),
		capsuleAdd(a), capsuleFetch(a), capsuleExport(a), capsuleImport(a))
}

func capsuleList(a *cli.App) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the capsules that this node knows",
		Long:  "Capsules with the same failure, repair and status are one line, with how many\npublishers have seen it.",
	}
	cmd.Flags().BoolVar(&all, "all", false, "list each capsule by itself")
	row := func(e registry.Entry, more ...any) []any {
		first := []any{cli.ShortCID(e.CID), e.Status, cmp.Or(e.Verdict, "-"), e.By()}
		return slices.Concat(first, more, []any{term.Clip(e.Title, 60)})
	}
	return a.Command(cmd, func([]string) error {
		const empty = "No capsules yet."
		if err := warnIfSuspended(a, control.ReadAsEmpty); err != nil {
			return err
		}
		if all {
			return cli.List(a, control.Capsules, control.None{}, empty, []any{"CID", "STATUS", "VERDICT", "PUBLISHER", "TITLE"},
				func(e registry.Entry) []any { return row(e) })
		}
		return cli.List(a, control.Failures, control.None{}, empty, []any{"CID", "STATUS", "VERDICT", "PUBLISHER", "SEEN BY", "TITLE"},
			func(f registry.Failure) []any { return row(f.Entry, f.Sightings) })
	})
}

// warnIfSuspended goes with a capsule's status, which stays enforced while its rules are off the gate.
func warnIfSuspended(a *cli.App, missing control.IfMissing) error {
	suspended, err := cli.Call(a, control.IsSuspended, missing, control.None{})
	if suspended {
		a.Notes.Line("warning: all adopted rules are suspended, so no capsule stops anything until: %s", a.Next("resume"))
	}
	return err
}

func capsuleAdd(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "add FILE",
		Short: "Take in a capsule from a file, as if a peer had sent it",
		Long:  "Verifies, stores and retests the capsule, and adopts it as the verdict and your trust say. It is not passed on.",
		Args:  cobra.ExactArgs(1),
	}, func(args []string) error {
		envelope, err := envelope(a, args[0])
		if err != nil {
			return err
		}
		return cli.Show(a, control.AddCapsule, control.Create, control.Addition{Envelope: envelope}, entryPrinter(a))
	})
}

func entryPrinter(a *cli.App) func(registry.Entry) {
	return func(e registry.Entry) { printEntry(a, e) }
}

func printEntry(a *cli.App, e registry.Entry) {
	a.Out.Line("%s (%s) is %s: %s.", cli.ShortCID(e.CID), term.Clip(e.Title, 60), e.Status, e.Reason)
}

func capsuleStatus(a *cli.App) *cobra.Command {
	return onCapsule(a, &cobra.Command{
		Use:   "status (FILE | CID)",
		Short: "Show who has enforced, held or rejected a capsule, and who else has seen its failure",
	}, func(cid string) error {
		if err := warnIfSuspended(a, control.Fail); err != nil {
			return err
		}
		return cli.Show(a, control.Standing, control.Fail, control.Ref{CID: cid}, func(s registry.Standing) { printStanding(a, s) })
	})
}

var vouchers = map[registry.Basis]string{
	registry.ByOperator: "you", registry.ByAdmin: "its network's admin",
	registry.ByTrust: "a key that you trust", registry.ByQuorum: "a quorum",
}

// shownRows is how many attestations or sightings fit a screen. --json has more.
const shownRows = 20

func printStanding(a *cli.App, s registry.Standing) {
	printEntry(a, s.Entry)
	rows := [][]any{
		{"publisher", strings.TrimSpace(string(s.Publisher) + " " + s.Member)},
		{"vouched for by", cmp.Or(vouchers[s.Basis], "nobody")},
		{"networks", cmp.Or(strings.Join(s.Networks, ", "), "none")},
	}
	if s.Quorum > 0 {
		rows = append(rows, []any{"quorum", fmt.Sprintf("%d of the %d trusted keys that it takes", s.Votes, s.Quorum)})
	}
	a.Out.Table("  ", rows)

	rows = nil
	for _, t := range s.Attestations {
		who := "a stranger"
		if t.Trusted || t.Member {
			who = cmp.Or(t.Name, "trusted")
		}
		rows = append(rows, []any{t.By.Short(), who, t.Status, t.Verdict, atLeast(t.Events), atLeast(t.Exposed), atLeast(t.Conflicts)})
	}
	printSome(a, "No node has attested it.", []any{"ATTESTED BY", "WHO", "STATUS", "VERDICT", "EVENTS", "EXPOSED", "CONFLICTS"}, rows)

	rows = nil
	for _, e := range s.Sightings {
		rows = append(rows, []any{cli.ShortCID(e.CID), e.By(), e.Status, term.Clip(e.Title, 60)})
	}
	printSome(a, "No other capsule reports this failure.", []any{"ALSO SEEN IN", "PUBLISHER", "STATUS", "TITLE"}, rows)
}

func atLeast(n int) string {
	if n == 0 {
		return "0"
	}
	return fmt.Sprint(n, "+")
}

func printSome(a *cli.App, none string, header []any, rows [][]any) {
	a.Out.Line("")
	if len(rows) == 0 {
		a.Out.Line("%s", none)
		return
	}
	a.Out.Table("", append([][]any{header}, rows[:min(len(rows), shownRows)]...))
	if len(rows) > shownRows {
		a.Out.Line("and more; see --json")
	}
}

func capsuleFetch(a *cli.App) *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "fetch CID",
		Short: "Ask the running node's peers for one capsule",
		Long:  "Takes the capsule in even if strangers have used up their quotas. The peers that are asked learn its CID.",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&from, "from", "", "ask only the members of this `network`")
	return a.Command(cmd, func(args []string) error {
		return cli.Show(a, control.Fetch, control.Fail, control.FetchRequest{CID: args[0], From: from}, entryPrinter(a))
	})
}

// capsuleRef reads an argument that is a capsule's file or its CID.
func capsuleRef(arg string) (control.Ref, error) {
	f, err := os.Open(arg)
	if errors.Is(err, fs.ErrNotExist) && strings.HasPrefix(strings.ToLower(arg), "baf") && !strings.ContainsAny(arg, `./\`) {
		return control.Ref{CID: arg}, nil
	}
	if err != nil {
		return control.Ref{}, fmt.Errorf("%w; give a capsule's file or its CID", err)
	}
	defer f.Close()
	envelope, err := textfile.Take(f, capsule.MaxSize)
	return control.Ref{Envelope: envelope}, err
}

// envelope returns the bytes of the capsule that an argument names.
func envelope(a *cli.App, arg string) ([]byte, error) {
	ref, err := capsuleRef(arg)
	if err != nil || ref.CID == "" {
		return ref.Envelope, err
	}
	stored, err := cli.Call(a, control.ShowCapsule, control.Fail, ref)
	return stored.Envelope, err
}

// onCapsule completes a command whose one argument is a stored capsule's CID, or its file.
func onCapsule(a *cli.App, cmd *cobra.Command, do func(cid string) error) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	return a.Command(cmd, func(args []string) error {
		cid, err := cidOf(args[0])
		if err != nil {
			return err
		}
		return do(cid)
	})
}

func cidOf(arg string) (string, error) {
	ref, err := capsuleRef(arg)
	if err != nil || ref.CID != "" {
		return ref.CID, err
	}
	sealed, err := capsule.Open(ref.Envelope)
	if sealed == nil {
		return "", err
	}
	return sealed.CID, nil
}

// missingFor asks for an existing store if the capsule is to be found in it.
func missingFor(ref control.Ref, forFile control.IfMissing) control.IfMissing {
	if ref.CID != "" {
		return control.Fail
	}
	return forFile
}
