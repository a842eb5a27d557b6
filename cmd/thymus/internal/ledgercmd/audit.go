// Package ledgercmd has the commands that verify, export and restore the ledger, and those for claims, snapshots and bundles.
package ledgercmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/upkeep"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
)

func Audit(a *cli.App) *cobra.Command {
	return cli.Group("audit", "Sign, export, verify and erase from the ledger",
		checkpoint(a), export(a), verifyExport(a), erase(a), retain(a), auditReads(a))
}

func checkpoint(a *cli.App) *cobra.Command {
	var out userfile.Output
	cmd := &cobra.Command{
		Use:   "checkpoint",
		Short: "Sign where every chain ends now",
		Long: `Keep it where this machine cannot change it. 'thymus verify --checkpoint' then
shows that the ledger has only grown since.`,
	}
	cli.OutFlag(cmd, &out, "write it to this `file` (default standard output)")
	return a.Command(cmd, func([]string) error {
		envelope, err := cli.Call(a, control.Checkpoint, control.Fail, control.None{})
		if err != nil {
			return err
		}
		return a.WriteOut(out, disk.Bytes(append(envelope, '\n')))
	})
}

func export(a *cli.App) *cobra.Command {
	var ns, format string
	var out userfile.Output
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the ledger out, as it stands at one moment",
		Long: `JSON Lines is signed, and 'thymus audit verify' checks it anywhere. CSV is for
reading in a spreadsheet. Both hold all that agents sent, unsanitized.`,
		Example: `  thymus audit export --out ledger.jsonl
  thymus audit export --ns shop --out shop.csv`,
	}
	cmd.Flags().StringVarP(&ns, "ns", "n", "", "export this `namespace` alone")
	cmd.Flags().StringVar(&format, "format", "jsonl", "jsonl or csv")
	cli.OutFlag(cmd, &out, "write it to this `file` (default standard output)")
	return a.Command(cmd, func([]string) error {
		if !cmd.Flags().Changed("format") && strings.EqualFold(filepath.Ext(out.Path), ".csv") {
			format = "csv"
		}
		if err := a.Connect(control.Fail); err != nil {
			return err
		}
		return a.WriteOut(out, func(w io.Writer) error { return a.Client.Export(a.Ctx, w, ns, format) })
	})
}

func erase(a *cli.App) *cobra.Command {
	var e statecore.Erasure
	var containing bool
	cmd := &cobra.Command{
		Use:   "erase (SEQ… | --run RUN | --object ID | --containing) --reason TEXT",
		Short: "Remove payloads for good, and leave the chain whole",
		Long: `Removes what entries say from the database, its indexes and its log, from the
snapshots and the dump, and from mirrors that are directories. Their hashes stay,
and the erasure is an entry too. It cannot be undone, so try --dry-run first.
Writes wait while the file is rewritten.

It names each locked mirror that keeps a copy. It exits with 1 if some matching
entry could not be erased, or a directory could not be reached.`,
		Example: `  thymus audit erase --ns shop 41 42 --reason "card number in a tool result"
  thymus audit erase --containing --reason "leaked key" < key.txt`,
		Args: cobra.ArbitraryArgs,
	}
	cmd.Flags().StringVarP(&e.Namespace, "ns", "n", "",
		"the `namespace` (default: default; for --run, the one that has it; for --containing, all)")
	cmd.Flags().StringVar(&e.Run, "run", "", "erase all of this `run`")
	cmd.Flags().StringVar(&e.Object, "object", "", "erase every write to this `id`, refused ones too")
	cmd.Flags().BoolVar(&containing, "containing", false, "erase every entry that has the text on standard input")
	cmd.Flags().StringVar(&e.Reason, "reason", "", "why; this `text` is kept for good")
	cmd.Flags().BoolVar(&e.DryRun, "dry-run", false, "only say what would be erased")
	return a.Command(cmd, func(args []string) error {
		if containing && len(args) > 0 {
			return errors.New("--containing reads its text from standard input, which keeps it out of the shell's history")
		}
		for _, arg := range args {
			seq, err := strconv.ParseInt(arg, 10, 64)
			if err != nil {
				return fmt.Errorf("%.40q is not an entry's number", arg)
			}
			e.Seqs = append(e.Seqs, seq)
		}
		if containing {
			// Enough to see that a text is too long, even without its line end.
			text, err := textfile.Take(os.Stdin, statecore.MaxErasedText+2)
			if err != nil {
				return err
			}
			e.Containing = strings.TrimRight(string(text), "\r\n")
			if e.Containing == "" {
				return errors.New("there is no text on standard input")
			}
		}
		erased, err := cli.Call(a, control.Erase, control.Fail, e)
		if err != nil {
			return err
		}
		a.Print(erased, func() { printErased(a.Out, erased) })
		return cli.FindingUnless(reachedAll(erased))
	})
}

// reachedAll reports whether nothing is left but in locked mirrors, where that is meant to be.
func reachedAll(erased upkeep.Erased) bool {
	return len(erased.Kept) == 0 && !slices.ContainsFunc(erased.Copies, func(c upkeep.MissedCopy) bool { return c.Error != "" })
}

func printErased(out *term.Printer, erased upkeep.Erased) {
	verb := "Erased"
	if erased.DryRun {
		verb = "Would erase"
	}
	out.Line("%s %s.", verb, term.Count(erased.Count, "payload"))
	for _, in := range erased.Namespaces {
		var spans []string
		for _, span := range in.Spans {
			if span[0] == span[1] {
				spans = append(spans, fmt.Sprint(span[0]))
			} else {
				spans = append(spans, fmt.Sprint(span[0], "-", span[1]))
			}
		}
		out.Line("  %s: %s", in.Namespace, term.Clip(strings.Join(spans, " "), 200))
	}
	if erased.Objects > 0 {
		out.Line("That takes the latest version of %s.", term.Count(erased.Objects, "object"))
	}
	for _, kept := range erased.Kept {
		out.Line("Kept entry %d of namespace %s: %s.", kept.Seq, kept.Namespace, kept.Reason)
	}
	if erased.OnServer && erased.Count > 0 {
		out.Line("PostgreSQL's write-ahead log, archives and backups keep their copies until they expire.")
	}
	for _, c := range erased.Copies {
		if c.Error == "" {
			out.Line("The locked mirror %s keeps its copy. You can delete that from %s.", c.Where, cli.LocalTime(c.LockedUntil))
		} else {
			out.Line("It may still be in %s: %s. Mend that, and erase again.", c.Where, c.Error)
		}
	}
}

func auditReads(a *cli.App) *cobra.Command {
	var sw control.Switch
	cmd := &cobra.Command{
		Use: "reads on|off", Short: "Record a namespace's reads and queries in its chain too",
		Args: cobra.ExactArgs(1), ValidArgs: []string{"on", "off"},
	}
	cli.NamespaceFlag(cmd, &sw.Namespace, "the `namespace`")
	return a.Command(cmd, func(args []string) error {
		sw.On = strings.EqualFold(args[0], "on")
		if !sw.On && !strings.EqualFold(args[0], "off") {
			return fmt.Errorf("%.40q is not on or off", args[0])
		}
		return cli.Show(a, control.AuditReads, control.Create, sw, func(control.Switch) {
			a.Out.Line("Auditing of reads in %s is %s.", sw.Namespace, args[0])
		})
	})
}
