package ledgercmd

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/migrate"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// maxListed is how many flaws or refusals are printed for people. --json has all.
const maxListed = 20

type Migration struct {
	migrate.Migrated
	migrate.Report
}

func Migrate(a *cli.App) *cobra.Command {
	var skipDamaged bool
	cmd := &cobra.Command{
		Use:   "migrate PATH",
		Short: "Bring in an AgentState data directory or dump",
		Long: `Brings in every version, delete and invariant spec from AgentState's DATA_DIR,
or the objects of a dump. Stop AgentState first; its files are only read. Twice
is the same as once. Exits with 1 if something was damaged or refused.`,
		Example: "  thymus migrate /var/lib/agentstate",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&skipDamaged, "skip-damaged", false, "bring in what can be read, even if some of it cannot")
	return a.Command(cmd, func(args []string) error {
		progress := a.Progress("reading")
		defer progress.Done()
		source, err := migrate.Read(a.Ctx, args[0])
		if err != nil {
			return err
		}
		if n := len(source.Damaged); n > 0 && !skipDamaged {
			progress.Done()
			listSome(a.Notes, "damaged", source.Damaged)
			return fmt.Errorf("%s is damaged in %s, so nothing was brought in; use a sound copy, or --skip-damaged for the rest",
				args[0], term.Count(n, "place"))
		}
		if err := a.Connect(control.Create); err != nil {
			return err
		}
		total, err := a.Client.Migrate(a.Ctx, source, func(done int) { progress.Set("migrated %d of %d", done, len(source.Changes)) })
		progress.Done()
		if err != nil {
			return fmt.Errorf("%w\nmigrating again will add only what is missing", err)
		}
		m := Migration{total, source.Report}
		a.Print(m, func() {
			m.describe(a.Out)
			dir, _ := a.Dir() // connecting has found it
			a.Out.Line("The data is now in %s.", cmp.Or(a.Node, string(dir)))
		})
		return cli.FindingUnless(len(m.Damaged)+len(m.Refused) == 0)
	})
}

func (m Migration) describe(out *term.Printer) {
	out.Line("Migrated %s, %s and %s.",
		term.Count(m.Versions, "version"), term.Count(m.Deletes, "delete"), term.Count(m.Invariants, "invariant spec"))
	for _, note := range []struct {
		n             int
		thing, format string
	}{
		{m.Known, "record", "Already there: %s."},
		{m.Retimed, "version", "Given a later time, to follow the version before: %s."},
		{m.Outdated, "record", "Not brought: %s of objects that have a later version here."},
		{m.Unneeded, "delete", "Not brought: %s of objects that have no version to remove."},
		{m.Erased, "record", "Not brought: %s of objects that have been erased here."},
		{m.Left.Leases, "lease record", "Not brought: %s."},
		{m.Left.IdempotencyKeys, "idempotency key", "Not brought: %s."},
		{m.Left.Claims, "claim record", "Not brought: %s."},
		{m.Left.Superseded, "object", "Not brought: %s that only an older snapshot has. To have them, migrate that file."},
		{len(m.Refused), "record", "Not brought: %s refused here."},
		{len(m.Damaged), "damaged place", "Not brought: %s."},
	} {
		if note.n > 0 {
			out.Line(note.format, term.Count(note.n, note.thing))
		}
	}
	listSome(out, "refused", m.Refused)
	listSome(out, "damaged", m.Damaged)
	listSome(out, "torn tail", m.Torn)
}

func listSome[T fmt.Stringer](out *term.Printer, label string, items []T) {
	for _, item := range items[:min(len(items), maxListed)] {
		out.Line("%s: %s", label, item.String())
	}
	if len(items) > maxListed {
		out.Line("%s: and %d more", label, len(items)-maxListed)
	}
}
