package ledgercmd

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/replica"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
)

// mirrorAddress spells a directory so that a node which runs elsewhere finds it.
func mirrorAddress(typed string) string {
	if path, err := filepath.Abs(typed); err == nil && typed != "" && !mirror.IsBucket(typed) {
		return path
	}
	return typed
}

// mirrorFlag gives a command a --mirror flag, and returns how the node is then to reach that mirror.
func mirrorFlag(cmd *cobra.Command) func() control.MirrorAccess {
	address := cmd.Flags().String("mirror", "", "also look for parts at this `address`: a directory, or s3://BUCKET/PREFIX")
	return func() control.MirrorAccess {
		return control.MirrorAccess{Mirror: mirrorAddress(*address), Read: mirror.ReadCredential()}
	}
}

func verifySnapshots(a *cli.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "verify", Aliases: []string{"scrub"},
		Short: "Hash every snapshot again now, and heal from the mirrors",
		Long: `It exits with 1, and raises a critical alert, if something could not be healed.
A bucket is read with THYMUS_S3_READ_KEY and THYMUS_S3_READ_SECRET.`,
	}
	access := mirrorFlag(cmd)
	return a.Command(cmd, func([]string) error {
		c, err := cli.Call(a, control.CheckSnapshots, control.Fail, access())
		if err != nil {
			return err
		}
		a.Print(c, func() { printCheckup(a, c) })
		return cli.FindingUnless(c.OK)
	})
}

func printCheckup(a *cli.App, c snapshot.Checkup) {
	for _, d := range c.Damaged[:min(len(c.Damaged), shownObjects)] {
		a.Out.Line("Snapshot %s is damaged. %s: %s.", shortID(d.Snapshot), d.Part, d.Reason)
	}
	a.Out.Line("Checked %s in %s: %d healed, %d damaged.",
		term.Count(c.Snapshots, "snapshot"), term.Count(c.Parts, "part"), len(c.Healed), len(c.Damaged))
}

func pushSnapshots(a *cli.App) *cobra.Command {
	var order control.PushOrder
	cmd := &cobra.Command{
		Use:   "push",
		Short: "Send the mirrors what is new of the ledger and the snapshots",
		Long: `A running node does this by itself. A bucket is written with THYMUS_S3_PUSH_KEY and
THYMUS_S3_PUSH_SECRET: the node's, if one is running.`,
	}
	cmd.Flags().StringVar(&order.Mirror, "mirror", "", "push to this `address` alone: a directory, or s3://BUCKET/PREFIX")
	cmd.Flags().BoolVar(&order.All, "all", false, "send everything again")
	return a.Command(cmd, func([]string) error {
		order.Mirror = mirrorAddress(order.Mirror)
		return cli.Show(a, control.PushSnapshots, control.Fail, order, func(all []replica.Pushed) {
			for _, p := range all {
				a.Out.Line("Sent %s and %d of the ledger's entries to %s.", term.Count(p.Parts, "part"), p.Entries, p.Mirror)
			}
		})
	})
}

func rebuild(a *cli.App) *cobra.Command {
	var key, before string
	cmd := &cobra.Command{
		Use:   "rebuild MIRROR --signed-by ID",
		Short: "Make a whole node again from a mirror",
		Long: `Makes the ledger and the snapshots in a data directory that has no ledger, and
verifies them. Keys and config.yaml are never in a mirror; put back your own copies.
A bucket is read with THYMUS_S3_READ_KEY and THYMUS_S3_READ_SECRET.

It exits with 1 if something is damaged, or if the mirror has two histories.`,
		Example: `  thymus snapshot rebuild 's3://backups/node-1?region=eu-west-1' --signed-by did:key:z6Mk… --data new`,
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&key, "signed-by", "", "the `ID` that the node last had, from your own records")
	_ = cmd.MarkFlagRequired("signed-by") // fails only for a flag that is not there
	cmd.Flags().StringVar(&before, "before", "", "pass over what the mirror got at or after this `time`")
	return a.Command(cmd, func(args []string) error {
		dir, err := a.Dir()
		if err != nil {
			return err
		}
		var from replica.Source
		if from.Key, err = capsule.ParseID(key); err != nil {
			return err
		}
		if from.Mirror, err = mirror.Open(mirrorAddress(args[0])); err != nil {
			return err
		}
		if before != "" {
			if from.Before, err = parseTime(before); err != nil {
				return err
			}
		}
		progress := a.Progress("rebuilding")
		r, err := replica.Rebuild(a.Ctx, string(dir), from)
		progress.Done()
		if err != nil && r.Ledger.OK {
			return fmt.Errorf("%w; if the ledger is in place, thymus snapshot verify --mirror fetches the rest", err)
		}
		if err != nil {
			return err
		}
		a.Print(r, func() { printRebuilt(a, r) })
		return cli.FindingUnless(r.OK)
	})
}

func printRebuilt(a *cli.App, r replica.Rebuilt) {
	pushed := cli.LocalTime(r.Time)
	if !r.Ledger.OK {
		for _, b := range r.Ledger.Breaks {
			a.Out.Line("Entry %d of namespace %s: %s.", b.Seq, b.Namespace, b.Reason)
		}
		a.Out.Line("The ledger that was pushed at %s does not verify, so nothing was made. Try an earlier one with --before.", pushed)
		return
	}
	a.Out.Line("Rebuilt the ledger as it was pushed at %s. It verifies, up to entry %d in all.", pushed, r.Ledger.Entries)
	printCheckup(a, r.Snapshots)
	if !r.Contradicted.IsZero() {
		a.Out.Line("The same key pushed another history, last at %s. Unless that was you, the key was stolen: "+
			"rebuild that one elsewhere, with --before.", cli.LocalTime(r.Contradicted))
	}
}

// parseTime reads a time as it was shown, or in any spelling that a trace may have.
func parseTime(text string) (time.Time, error) {
	if shown, err := time.ParseInLocation(time.DateTime, text, time.Local); err == nil {
		return shown, nil
	}
	t, _, err := timetext.Parse(text)
	return t, err
}
