package nodecmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/move"
	"github.com/thymus-network/thymus/internal/operator/control"
)

func Move(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "move (postgres | sqlite)",
		Short: "Move the ledger to PostgreSQL, or back",
		Long: `Moves the ledger and the snapshots between the data directory and the database that
the setting database names. The chain's hashes stay the same. The old place is emptied
once the copy has been verified. Stop the node, and all of its processes, first.`,
		Example:   "  THYMUS_DATABASE=postgres://thymus@db.example.com/thymus thymus move postgres",
		ValidArgs: []string{"postgres", "sqlite"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
	}, func(args []string) error {
		dir, err := a.Dir()
		if err != nil {
			return err
		}
		s, err := loadSettings(a, dir, nil)
		if err != nil {
			return err
		}
		if s.Database == "" {
			return errors.New("name the database first: set database, or THYMUS_DATABASE, to its URL")
		}
		do, next := move.ToServer, "Keep database set, and give each further process this directory's *.key and *.token files."
		if args[0] == "sqlite" {
			do, next = move.ToDirectory, "Unset database before you start the node."
		}
		if running, _ := dir.Running(); running.OnDemand() {
			defer control.Dismiss(a.Ctx, dir).Close()
		}
		progress := a.Progress("moving")
		moved, err := do(a.Ctx, dir, s.Database)
		progress.Done()
		if err != nil {
			return err
		}
		a.Print(moved, func() {
			a.Out.Line("The ledger is in %s, and verified; entries: %d.\n%s", moved.To, moved.Entries, next)
		})
		return nil
	})
}
