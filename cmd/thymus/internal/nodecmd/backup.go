package nodecmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/backup"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
)

func Backup(a *cli.App) *cobra.Command {
	return cli.Group("backup", "Copy all of a node into one file, and bring it back", backupCreate(a), backupRestore(a))
}

func backupCreate(a *cli.App) *cobra.Command {
	var out userfile.Output
	cmd := &cobra.Command{
		Use:   "create --out FILE",
		Short: "Write the ledger, snapshots, keys and settings to a file",
		Long: `A running node goes on working meanwhile. The file is a gzipped tar. It holds the
node's private keys and all that agents sent, unencrypted.`,
		Example: `  thymus backup create --out thymus.tar.gz
  thymus backup create --out - | gpg --symmetric > thymus.tar.gz.gpg`,
	}
	cli.OutFlag(cmd, &out, "write it to this `file`, or with - to standard output")
	return a.Command(cmd, func([]string) error {
		if out.Path == "" {
			return errors.New("give --out FILE, or --out - for standard output")
		}
		if !cli.IsStandardOutput(out) {
			if err := out.CheckUnused(); err != nil {
				return err
			}
		}
		dir, err := a.Dir()
		if err != nil {
			return err
		}
		server, err := a.Server(control.Fail)
		if err != nil {
			return err
		}
		file, stage := settings.Path(string(dir)), func() error { return stageFrom(a, dir, server) }
		if server == nil {
			if file, err = runningSettings(a, file); err != nil {
				return err
			}
			stage = func() error { return stageHere(a) }
		}
		return a.WriteOut(out, func(w io.Writer) error { return backup.Write(a.Ctx, w, dir, file, stage) })
	})
}

// runningSettings returns the file that the running node has read, or else the usual one.
func runningSettings(a *cli.App, usual string) (string, error) {
	if err := a.Connect(control.Fail); err != nil {
		return "", err
	}
	// A node within another program has no file, and says so with an error.
	if running, _ := cli.Call(a, control.Settings, control.Fail, control.None{}); running != nil {
		return cmp.Or(running.File, usual), nil
	}
	return usual, nil
}

func stageHere(a *cli.App) error {
	if _, err := cli.Call(a, control.StageBackup, control.Fail, control.None{}); err != nil {
		return err
	}
	return a.Release()
}

// stageFrom reads the server itself, as the writer may be on another machine.
func stageFrom(a *cli.App, dir datadir.Dir, server *ledger.Server) error {
	store, err := statecore.OpenToRead(a.Ctx, string(dir), server)
	if err != nil {
		return err
	}
	return errors.Join(backup.Stage(a.Ctx, store), store.Close())
}

func backupRestore(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "restore (FILE | -)",
		Short: "Make a data directory again from a backup",
		Long: `The directory must have no node's data yet. Nothing appears in it unless the backup
is whole and its ledger verifies. Never run the old node beside the restored one:
they have one identity.`,
		Example: "  thymus backup restore thymus.tar.gz --data restored",
		Args:    cobra.ExactArgs(1),
	}, func(args []string) error {
		dir, err := a.Dir()
		if err != nil {
			return err
		}
		from, err := cli.Open(args[0])
		if err != nil {
			return err
		}
		defer from.Close()
		progress := a.Progress("restoring")
		r, err := backup.Restore(a.Ctx, from, dir)
		progress.Done()
		if err != nil {
			return fmt.Errorf("cannot restore %s: %w", from.Name(), err)
		}
		a.Print(r, func() {
			a.Out.Table("", [][]any{
				{"restored", dir}, {"id", r.ID}, {"made", cli.LocalTime(r.Made) + ", by release " + r.Release},
				{"ledger", fmt.Sprint("verified; entries: ", r.Entries)}, {"settings", cmp.Or(r.Settings, "none")},
			})
		})
		return nil
	})
}
