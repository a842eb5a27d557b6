package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

func (a *app) snapshot() *cobra.Command {
	return group("snapshot", "Take, compare, restore and copy snapshots of agents' state",
		a.createSnapshot(), a.listSnapshots(), a.showSnapshot(), a.diffSnapshots(), a.lastGood(), a.restoreSnapshot(),
		a.verifySnapshots(), a.pushSnapshots(), a.rebuild())
}

func (a *app) failSafe() *cobra.Command {
	return group("fail-safe", "List and release the agents that a critical rule has stopped", a.listFailSafes(), a.releaseFailSafe())
}

// shortID is enough of a snapshot's id for any command to take.
func shortID(id string) string { return id[:min(len(id), 12)] }

func (a *app) createSnapshot() *cobra.Command {
	var n control.NewSnapshot
	cmd := &cobra.Command{Use: "create", Short: "Take a snapshot now, while writes go on"}
	cmd.Flags().StringVarP(&n.Namespace, "ns", "n", statecore.DefaultNamespace, "the `namespace`")
	cmd.Flags().StringVar(&n.Agent, "agent", "", "take only the objects of the agent with this `name`")
	return a.command(cmd, func([]string) error {
		return show(a, control.TakeSnapshot, control.Fail, n, func(t snapshot.Taken) {
			a.out.Line("Took snapshot %s: %s of namespace %s, at entry %d.", shortID(t.ID), term.Count(t.Objects, "object"), t.Namespace, t.Position)
		})
	})
}

func (a *app) listSnapshots() *cobra.Command {
	var f control.SnapshotFilter
	cmd := &cobra.Command{Use: "list", Short: "List snapshots, newest first"}
	cmd.Flags().StringVarP(&f.Namespace, "ns", "n", "", "list those of this `namespace` alone")
	cmd.Flags().StringVar(&f.Agent, "agent", "", "list those taken by or for the agent with this `name`")
	cmd.Flags().IntVar(&f.Limit, "limit", 0, "list at most `N` (default all)")
	return a.command(cmd, func([]string) error {
		if f.Limit < 0 {
			return errors.New("--limit must not be negative")
		}
		return show(a, control.ListSnapshots, control.ReadAsEmpty, f, a.printSnapshots)
	})
}

func (a *app) printSnapshots(list []snapshot.Info) {
	if len(list) == 0 {
		a.out.Line("There are no snapshots. Take one with: %s", a.next("snapshot", "create"))
		return
	}
	rows := [][]any{{"ID", "TIME", "NAMESPACE", "AGENT", "SCOPE", "TRIGGER", "ENTRY", "OBJECTS", ""}}
	for _, s := range list {
		var note string
		if s.LastGood {
			note = "last good"
		}
		rows = append(rows, []any{shortID(s.ID), localTime(s.Time), s.Namespace, term.Clip(cmp.Or(s.Agent, "-"), 40), s.Scope, s.Trigger, s.Position, s.Objects, note})
	}
	a.out.Table("", rows)
}

func (a *app) lastGood() *cobra.Command {
	return a.command(&cobra.Command{
		Use:   "last-good VIOLATION",
		Short: "Find the latest snapshot before a violation",
		Long:  "Give a violation's id, or a rule's name for its latest. A snapshot that was taken\nas evidence of another violation does not count.",
		Args:  cobra.ExactArgs(1),
	}, func(args []string) error {
		return show(a, control.LastGood, control.Fail, control.ViolationRef{Violation: args[0]}, func(s snapshot.Info) { a.printSnapshots([]snapshot.Info{s}) })
	})
}

func (a *app) showSnapshot() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Check a snapshot, and show what it holds", Args: cobra.ExactArgs(1)}
	lent := lending(cmd)
	return a.command(cmd, func(args []string) error {
		return show(a, control.ShowSnapshot, control.Fail, control.SnapshotRef{ID: args[0], MirrorAccess: lent()}, a.printContents)
	})
}

// Long lists are for --json.
const shownObjects, shownValue = 50, 100

func (a *app) printContents(c snapshot.Contents) {
	var rows [][]any
	for _, row := range [][]any{
		{"id", c.ID}, {"time", localTime(c.Time)}, {"trigger", c.Trigger}, {"namespace", c.Namespace}, {"agent", c.Agent}, {"scope", c.Scope},
		{"position", c.Position}, {"seal", fmt.Sprintf("entry %d of %s", c.Entry, statecore.NodeNamespace)}, {"parents", strings.Join(c.Parents, " ")},
		{"code", c.Version.Code}, {"model", c.Version.Model}, {"prompt", c.Version.Prompt}, {"objects", fmt.Sprintf("%d, of which %d erased", c.Objects, c.Erased)},
	} {
		if row[1] != "" {
			rows = append(rows, row)
		}
	}
	if c.Handed != nil {
		handed, _ := jsonv.Marshal(c.Handed) // it came as JSON
		rows = append(rows, []any{"hand-over", shownJSON(handed)})
	}
	a.out.Table("", rows)
	rows = nil
	for _, o := range c.Held[:min(len(c.Held), shownObjects)] {
		rows = append(rows, []any{term.Clip(fmt.Sprint(o["id"]), 60), term.Clip(fmt.Sprint(o["type"]), 40), shownJSON(jsonv.Encode(o["body"]))})
	}
	a.out.Table("  ", rows)
	if more := len(c.Held) - shownObjects; more > 0 {
		a.out.Line("  and %d more, which --json shows", more)
	}
}

func shownJSON(data []byte) string { return term.Clip(cmp.Or(string(data), "absent"), shownValue) }

func (a *app) diffSnapshots() *cobra.Command {
	cmd := &cobra.Command{Use: "diff ID [ID]", Short: "Show what has changed since a snapshot, or between two", Args: cobra.RangeArgs(1, 2)}
	lent := lending(cmd)
	return a.command(cmd, func(args []string) error {
		return show(a, control.DiffSnapshots, control.Fail, control.SnapshotRef{ID: args[0], To: strings.Join(args[1:], ""), MirrorAccess: lent()}, a.printDifference)
	})
}

func (a *app) printDifference(d snapshot.Difference) {
	for _, c := range d.Objects[:min(len(d.Objects), shownObjects)] {
		a.out.Line("%-7s %s", c.Change, c.ID)
		for _, f := range c.Fields {
			a.out.Line("          %s: %s → %s", f.Path, shownJSON(f.From), shownJSON(f.To))
		}
	}
	for _, agent := range d.Handovers {
		a.out.Line("changed the hand-over of %s", agent)
	}
	if d.None() {
		a.out.Line("Nothing differs.")
	} else {
		a.out.Line("In all: %d added, %d changed, %d removed.", d.Added, d.Changed, d.Removed)
	}
	if d.Erased+d.Expired > 0 {
		a.out.Line("Left out of the snapshot: %d erased, %d expired.", d.Erased, d.Expired)
	}
}

func (a *app) restoreSnapshot() *cobra.Command {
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
	lent := lending(cmd)
	return a.command(cmd, func(args []string) error {
		ref.ID, ref.MirrorAccess = args[0], lent()
		return show(a, control.RestoreSnapshot, control.Fail, ref, func(r snapshot.Restored) {
			a.printDifference(r.Difference)
			switch {
			case r.None():
			case r.DryRun:
				a.out.Line("That was a dry run, and changed nothing.")
			case r.Undo != "":
				a.out.Line("Restored %s. To undo that: %s", shortID(r.Snapshot), a.next("snapshot", "restore", shortID(r.Undo)))
			default:
				a.out.Line("Restored %s.", shortID(r.Snapshot))
			}
		})
	})
}

func (a *app) listFailSafes() *cobra.Command {
	return a.command(&cobra.Command{Use: "list", Short: "List the agents in fail-safe"}, func([]string) error {
		return list(a, control.FailSafes, "No agent is in fail-safe.", []any{"VIOLATION", "SINCE", "NAMESPACE", "WHO", "RULE"},
			func(f statecore.FailSafe) []any {
				return []any{f.Violation, localTime(f.Since), f.Namespace, f.Who(), f.Rule}
			})
	})
}

func (a *app) releaseFailSafe() *cobra.Command {
	var ref control.FailSafeRef
	cmd := &cobra.Command{Use: "release (AGENT | VIOLATION)", Short: "Let an agent in fail-safe act again", Args: cobra.ExactArgs(1)}
	cmd.Flags().StringVarP(&ref.Namespace, "ns", "n", "", "release it in this `namespace` alone")
	return a.command(cmd, func(args []string) error {
		ref.Name = args[0]
		err := show(a, control.ReleaseFailSafe, control.Fail, ref, func(released []statecore.FailSafe) {
			for _, f := range released {
				a.out.Line("Released %s in namespace %s.", f.Who(), f.Namespace)
			}
		})
		if errors.Is(err, statecore.ErrNotFound) {
			return fmt.Errorf("%w; see: %s", err, a.next("fail-safe", "list"))
		}
		return err
	})
}
