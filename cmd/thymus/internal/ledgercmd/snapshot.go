package ledgercmd

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

func Snapshot(a *cli.App) *cobra.Command {
	return cli.Group("snapshot", "Take, compare, restore and copy snapshots of agents' state",
		createSnapshot(a), listSnapshots(a), showSnapshot(a), diffSnapshots(a), lastGood(a), restoreSnapshot(a),
		verifySnapshots(a), pushSnapshots(a), rebuild(a))
}

func FailSafe(a *cli.App) *cobra.Command {
	return cli.Group("fail-safe", "List and release the agents that a critical rule has stopped", listFailSafes(a), releaseFailSafe(a))
}

// shortID is enough of a snapshot's id for any command to take.
func shortID(id string) string { return id[:min(len(id), 12)] }

func createSnapshot(a *cli.App) *cobra.Command {
	var n control.NewSnapshot
	cmd := &cobra.Command{Use: "create", Short: "Take a snapshot now, while writes go on"}
	cli.NamespaceFlag(cmd, &n.Namespace, "the `namespace`")
	cmd.Flags().StringVar(&n.Agent, "agent", "", "take only the objects of the agent with this `name`")
	return a.Command(cmd, func([]string) error {
		return cli.Show(a, control.TakeSnapshot, control.Fail, n, func(t snapshot.Taken) {
			a.Out.Line("Took snapshot %s: %s of namespace %s, at entry %d.",
				shortID(t.ID), term.Count(t.Objects, "object"), t.Namespace, t.Position)
		})
	})
}

func listSnapshots(a *cli.App) *cobra.Command {
	var f control.SnapshotFilter
	cmd := &cobra.Command{Use: "list", Short: "List snapshots, newest first"}
	cmd.Flags().StringVarP(&f.Namespace, "ns", "n", "", "list those of this `namespace` alone")
	cmd.Flags().StringVar(&f.Agent, "agent", "", "list those taken by or for the agent with this `name`")
	cmd.Flags().IntVar(&f.Limit, "limit", 0, "list at most `N` (default all)")
	return a.Command(cmd, func([]string) error {
		if f.Limit < 0 {
			return errors.New("--limit must not be negative")
		}
		return cli.Show(a, control.ListSnapshots, control.ReadAsEmpty, f, func(all []snapshot.Info) { printSnapshots(a, all) })
	})
}

func printSnapshots(a *cli.App, all []snapshot.Info) {
	empty := "There are no snapshots. Take one with: " + a.Next("snapshot", "create")
	header := []any{"ID", "TIME", "NAMESPACE", "AGENT", "SCOPE", "TRIGGER", "ENTRY", "OBJECTS", ""}
	cli.PrintList(a, all, empty, header, func(s snapshot.Info) []any {
		agent := term.Clip(cmp.Or(s.Agent, "-"), 40)
		note := cli.Either(s.LastGood, "last good", "")
		return []any{shortID(s.ID), cli.LocalTime(s.Time), s.Namespace, agent, s.Scope, s.Trigger, s.Position, s.Objects, note}
	})
}

func lastGood(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "last-good VIOLATION",
		Short: "Find the latest snapshot before a violation",
		Long: `Give a violation's id, or a rule's name for its latest. A snapshot that was taken
as evidence of another violation does not count.`,
		Args: cobra.ExactArgs(1),
	}, func(args []string) error {
		return cli.Show(a, control.LastGood, control.Fail, control.ViolationRef{Violation: args[0]}, func(s snapshot.Info) {
			printSnapshots(a, []snapshot.Info{s})
		})
	})
}

func showSnapshot(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Check a snapshot, and show what it holds", Args: cobra.ExactArgs(1)}
	access := mirrorFlag(cmd)
	return a.Command(cmd, func(args []string) error {
		ref := control.SnapshotRef{ID: args[0], MirrorAccess: access()}
		return cli.Show(a, control.ShowSnapshot, control.Fail, ref, func(c snapshot.Contents) { printContents(a, c) })
	})
}

// Long lists are for --json.
const shownObjects, shownValue = 50, 100

func printContents(a *cli.App, c snapshot.Contents) {
	var rows [][]any
	for _, row := range [][]any{
		{"id", c.ID}, {"time", cli.LocalTime(c.Time)}, {"trigger", c.Trigger},
		{"namespace", c.Namespace}, {"agent", c.Agent}, {"scope", c.Scope}, {"position", c.Position},
		{"seal", fmt.Sprintf("entry %d of %s", c.Entry, statecore.NodeNamespace)}, {"parents", strings.Join(c.Parents, " ")},
		{"code", c.Version.Code}, {"model", c.Version.Model}, {"prompt", c.Version.Prompt},
		{"objects", fmt.Sprintf("%d, of which %d erased", c.Objects, c.Erased)},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	if c.Handed != nil {
		handed, _ := jsonv.Marshal(c.Handed) // it came as JSON
		rows = append(rows, []any{"hand-over", shownJSON(handed)})
	}
	a.Out.Table("", rows)
	rows = nil
	for _, o := range c.Held[:min(len(c.Held), shownObjects)] {
		body := shownJSON(jsonv.Encode(o["body"]))
		rows = append(rows, []any{term.Clip(fmt.Sprint(o["id"]), 60), term.Clip(fmt.Sprint(o["type"]), 40), body})
	}
	a.Out.Table("  ", rows)
	if more := len(c.Held) - shownObjects; more > 0 {
		a.Out.Line("  and %d more, which --json shows", more)
	}
}

func shownJSON(data []byte) string { return term.Clip(cmp.Or(string(data), "absent"), shownValue) }

func diffSnapshots(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{Use: "diff ID [ID]", Short: "Show what has changed since a snapshot, or between two", Args: cobra.RangeArgs(1, 2)}
	access := mirrorFlag(cmd)
	return a.Command(cmd, func(args []string) error {
		ref := control.SnapshotRef{ID: args[0], To: strings.Join(args[1:], ""), MirrorAccess: access()}
		return cli.Show(a, control.DiffSnapshots, control.Fail, ref, func(d snapshot.Difference) { printDifference(a, d) })
	})
}

func printDifference(a *cli.App, d snapshot.Difference) {
	for _, c := range d.Objects[:min(len(d.Objects), shownObjects)] {
		a.Out.Line("%-7s %s", c.Change, c.ID)
		for _, f := range c.Fields {
			a.Out.Line("          %s: %s → %s", f.Path, shownJSON(f.From), shownJSON(f.To))
		}
	}
	for _, agent := range d.Handovers {
		a.Out.Line("changed the hand-over of %s", agent)
	}
	if d.None() {
		a.Out.Line("Nothing differs.")
	} else {
		a.Out.Line("In all: %d added, %d changed, %d removed.", d.Added, d.Changed, d.Removed)
	}
	if d.Erased+d.Expired > 0 {
		a.Out.Line("Left out of the snapshot: %d erased, %d expired.", d.Erased, d.Expired)
	}
}

func restoreSnapshot(a *cli.App) *cobra.Command {
	var ref control.SnapshotRef
	cmd := &cobra.Command{
		Use:   "restore ID",
		Short: "Take a namespace, or an agent's objects, back to a snapshot",
		Long: `Hashes the snapshot again, and exits with 1 if it is damaged. Then it writes what
differs in one atomic step, as new entries. What has been erased does not come
back. The state that it replaces gets a snapshot of its own.`,
		Example: "  thymus snapshot restore 5be1c0 --dry-run",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&ref.DryRun, "dry-run", false, "only show what would change")
	access := mirrorFlag(cmd)
	return a.Command(cmd, func(args []string) error {
		ref.ID = args[0]
		ref.MirrorAccess = access()
		return cli.Show(a, control.RestoreSnapshot, control.Fail, ref, func(r snapshot.Restored) {
			printDifference(a, r.Difference)
			switch {
			case r.None():
			case r.DryRun:
				a.Out.Line("That was a dry run, and changed nothing.")
			case r.Undo != "":
				a.Out.Line("Restored %s. To undo that: %s", shortID(r.Snapshot), a.Next("snapshot", "restore", shortID(r.Undo)))
			default:
				a.Out.Line("Restored %s.", shortID(r.Snapshot))
			}
		})
	})
}

func listFailSafes(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "list", Short: "List the agents in fail-safe"}, func([]string) error {
		return cli.List(a, control.FailSafes, control.None{}, "No agent is in fail-safe.",
			[]any{"VIOLATION", "SINCE", "NAMESPACE", "WHO", "RULE"},
			func(f statecore.FailSafe) []any {
				return []any{f.Violation, cli.LocalTime(f.Since), f.Namespace, f.Who(), f.Rule}
			})
	})
}

func releaseFailSafe(a *cli.App) *cobra.Command {
	var ref control.FailSafeRef
	cmd := &cobra.Command{Use: "release (AGENT | VIOLATION)", Short: "Let an agent in fail-safe act again", Args: cobra.ExactArgs(1)}
	cmd.Flags().StringVarP(&ref.Namespace, "ns", "n", "", "release it in this `namespace` alone")
	return a.Command(cmd, func(args []string) error {
		ref.Name = args[0]
		err := cli.Show(a, control.ReleaseFailSafe, control.Fail, ref, func(released []statecore.FailSafe) {
			for _, f := range released {
				a.Out.Line("Released %s in namespace %s.", f.Who(), f.Namespace)
			}
		})
		if errors.Is(err, statecore.ErrNotFound) {
			return fmt.Errorf("%w; see: %s", err, a.Next("fail-safe", "list"))
		}
		return err
	})
}
