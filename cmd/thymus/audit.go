package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/control"
	"github.com/thymus-network/thymus/internal/datadir"
	"github.com/thymus-network/thymus/internal/disk"
	"github.com/thymus-network/thymus/internal/term"
	"github.com/thymus-network/thymus/internal/textfile"
	"github.com/thymus-network/thymus/internal/timetext"
	"github.com/thymus-network/thymus/internal/userfile"
	"github.com/thymus-network/thymus/statecore"
)

func (a *app) audit() *cobra.Command {
	return group("audit", "Sign, export, verify and erase from the ledger", a.checkpoint(), a.export(), a.verifyExport(), a.erase(), a.retain(), a.auditReads())
}

func (a *app) checkpoint() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "checkpoint",
		Short: "Sign where every chain ends now",
		Long:  "Keep it where this machine cannot change it. 'thymus verify --checkpoint' then\nshows that the ledger has only grown since.",
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "write it to this `file` (default standard output)")
	return a.command(cmd, func([]string) error {
		envelope, err := call(a, control.Checkpoint, control.Fail, control.None{})
		if err != nil {
			return err
		}
		return a.writeOut(out, func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "%s\n", envelope)
			return err
		})
	})
}

func (a *app) export() *cobra.Command {
	var ns, format, out string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write the ledger out, as it stands at one moment",
		Long:  "JSON Lines is signed, and 'thymus audit verify' checks it anywhere. CSV is for\nreading in a spreadsheet. Both hold all that agents sent, unsanitized.",
		Example: `  thymus audit export --out ledger.jsonl
  thymus audit export --ns shop --out shop.csv`,
	}
	cmd.Flags().StringVarP(&ns, "ns", "n", "", "export this `namespace` alone")
	cmd.Flags().StringVar(&format, "format", "jsonl", "jsonl or csv")
	cmd.Flags().StringVarP(&out, "out", "o", "", "write it to this `file` (default standard output)")
	return a.command(cmd, func([]string) error {
		if !cmd.Flags().Changed("format") && strings.EqualFold(filepath.Ext(out), ".csv") {
			format = "csv"
		}
		if err := a.connect(control.Fail); err != nil {
			return err
		}
		return a.writeOut(out, func(w io.Writer) error { return a.client.Export(a.ctx, w, ns, format) })
	})
}

// writeOut writes to a file, or to standard output if there is none.
func (a *app) writeOut(path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(a.out.Exact())
	}
	if err := userfile.Write(path, disk.Private, write); err != nil {
		return err
	}
	a.print(writtenFile{path}, func() { a.out.Line("Wrote %s.", path) })
	return nil
}

func (a *app) erase() *cobra.Command {
	var e statecore.Erasure
	var containing bool
	cmd := &cobra.Command{
		Use:   "erase (SEQ… | --run RUN | --object ID | --containing) --reason TEXT",
		Short: "Remove payloads for good, and leave the chain whole",
		Long: `Removes what entries say from the database, its indexes and its log. Their
hashes stay, and the erasure is an entry too. It cannot be undone, so try
--dry-run first. Writes wait while the file is rewritten.

It exits with 1 if some matching entry could not be erased.`,
		Example: `  thymus audit erase --ns shop 41 42 --reason "card number in a tool result"
  thymus audit erase --containing --reason "leaked key" < key.txt`,
		Args: cobra.ArbitraryArgs,
	}
	cmd.Flags().StringVarP(&e.Namespace, "ns", "n", "", "the `namespace` (default: default; for --run, the one that has it; for --containing, all)")
	cmd.Flags().StringVar(&e.Run, "run", "", "erase all of this `run`")
	cmd.Flags().StringVar(&e.Object, "object", "", "erase every write to this `id`, refused ones too")
	cmd.Flags().BoolVar(&containing, "containing", false, "erase every entry that has the text on standard input")
	cmd.Flags().StringVar(&e.Reason, "reason", "", "why; this `text` is kept for good")
	cmd.Flags().BoolVar(&e.DryRun, "dry-run", false, "only say what would be erased")
	return a.command(cmd, func(args []string) error {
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
			text, err := io.ReadAll(io.LimitReader(textfile.NewReader(os.Stdin), statecore.MaxErasedText+3))
			if e.Containing = strings.TrimRight(string(text), "\r\n"); err != nil || e.Containing == "" {
				return cmp.Or(err, errors.New("there is no text on standard input"))
			}
		}
		erased, err := call(a, control.Erase, control.Fail, e)
		if err != nil {
			return err
		}
		a.print(erased, func() { a.printErased(erased) })
		dir, _ := a.dir() // connecting has found it
		if dumps, _ := os.ReadDir(dir.Path(datadir.Snapshots)); len(dumps) > 0 && erased.Count > 0 {
			a.notes.Line("Erasure does not reach the dump in %s. Remove it, or take a new snapshot.", dir.Path(datadir.Snapshots))
		}
		return findingUnless(len(erased.Kept) == 0)
	})
}

func (a *app) printErased(erased statecore.Erased) {
	verb := "Erased"
	if erased.DryRun {
		verb = "Would erase"
	}
	a.out.Line("%s %s.", verb, term.Count(erased.Count, "payload"))
	for _, in := range erased.Namespaces {
		var spans []string
		for _, span := range in.Spans {
			if span[0] == span[1] {
				spans = append(spans, fmt.Sprint(span[0]))
			} else {
				spans = append(spans, fmt.Sprint(span[0], "-", span[1]))
			}
		}
		a.out.Line("  %s: %s", in.Namespace, term.Clip(strings.Join(spans, " "), 200))
	}
	if erased.Objects > 0 {
		a.out.Line("That takes the latest version of %s.", term.Count(erased.Objects, "object"))
	}
	for _, kept := range erased.Kept {
		a.out.Line("Kept entry %d of namespace %s: %s.", kept.Seq, kept.Namespace, kept.Reason)
	}
}

func (a *app) retain() *cobra.Command {
	var r statecore.Retention
	cmd := &cobra.Command{
		Use:   "retain [--ns NS DURATION|forever]",
		Short: "Limit how long a namespace keeps payloads, or list the limits",
		Long: `Erases the payloads that are older, now and then in the background of a running
node. What is still in force stays, such as an object's current version.`,
		Example: "  thymus audit retain --ns shop 90d",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().StringVarP(&r.Namespace, "ns", "n", "", "the `namespace` to limit")
	return a.command(cmd, func(args []string) error {
		if len(args) == 0 {
			return list(a, control.Retentions, "Every namespace keeps its payloads forever.", []any{"NAMESPACE", "KEEPS"},
				func(r statecore.Retention) []any { return []any{r.Namespace, new(duration(r.Keep()))} })
		} else if r.Namespace == "" {
			return errors.New("say which namespace, with --ns")
		}
		if args[0] != "forever" {
			keep, err := timetext.Duration(args[0])
			if r.Seconds = int64(keep / time.Second); err != nil || r.Seconds < 1 {
				return fmt.Errorf("%.40q is neither forever nor a duration of a second or more, such as 12h or 90d", args[0])
			}
		}
		return show(a, control.Retain, control.Fail, r, func(erased statecore.Erased) {
			a.out.Line("Namespace %s keeps its payloads: %s.", r.Namespace, args[0])
			a.printErased(erased)
		})
	})
}
