package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/archive/backup"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
)

func (a *app) backup() *cobra.Command {
	return group("backup", "Copy all of a node into one file, and bring it back", a.backupCreate(), a.backupRestore())
}

func (a *app) backupCreate() *cobra.Command {
	var out userfile.Output
	cmd := &cobra.Command{
		Use:   "create --out FILE",
		Short: "Write the ledger, snapshots, keys and settings to a file",
		Long:  "A running node goes on working meanwhile. The file is a gzipped tar. It holds the\nnode's private keys and all that agents sent, unencrypted.",
		Example: `  thymus backup create --out thymus.tar.gz
  thymus backup create --out - | gpg --symmetric > thymus.tar.gz.gpg`,
	}
	outFlag(cmd, &out, "write it to this `file`, or with - to standard output")
	return a.command(cmd, func([]string) error {
		if out.Path == "" {
			return errors.New("give --out FILE, or --out - for standard output")
		}
		if !isStandardOutput(out) {
			if err := out.CheckUnused(); err != nil {
				return err
			}
		}
		if err := a.connect(control.Fail); err != nil {
			return err
		}
		dir, _ := a.dir() // connecting has found it
		file := settings.Path(string(dir))
		// A node within another program has no file, and says so with an error.
		if running, _ := call(a, control.Settings, control.Fail, control.None{}); running != nil {
			file = cmp.Or(running.File, file)
		}
		return a.writeOut(out, func(w io.Writer) error {
			return backup.Write(a.ctx, w, dir, file, func() error {
				_, err := call(a, control.StageBackup, control.Fail, control.None{})
				return cmp.Or(err, a.release())
			})
		})
	})
}

func (a *app) backupRestore() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "restore (FILE | -)",
		Short: "Make a data directory again from a backup",
		Long: `The directory must have no node's data yet. Nothing appears in it unless the backup
is whole and its ledger verifies. Never run the old node beside the restored one:
they have one identity.`,
		Example: "  thymus backup restore thymus.tar.gz --data restored",
		Args:    cobra.ExactArgs(1),
	}, func(args []string) error {
		dir, err := a.dir()
		from := os.Stdin
		if err == nil && args[0] != "-" {
			from, err = os.Open(args[0])
		}
		if err != nil {
			return err
		}
		defer from.Close()
		progress := term.StartProgress(a.notes.W, "restoring")
		r, err := backup.Restore(a.ctx, from, dir)
		progress.Done()
		if err != nil {
			return fmt.Errorf("cannot restore %s: %w", from.Name(), err)
		}
		a.print(r, func() {
			a.out.Table("", [][]any{
				{"restored", dir}, {"id", r.ID}, {"made", localTime(r.Made) + ", by release " + r.Release},
				{"ledger", fmt.Sprint("verified; entries: ", r.Entries)}, {"settings", cmp.Or(r.Settings, "none")},
			})
		})
		return nil
	})
}
