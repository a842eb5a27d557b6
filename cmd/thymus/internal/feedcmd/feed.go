// Package feedcmd has the commands that publish a feed, and that follow one.
package feedcmd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/feed"
	"github.com/thymus-network/thymus/registry"
)

func Feed(a *cli.App) *cobra.Command {
	return cli.Group("feed", "Share capsules as static files, with no peer and no open port",
		publish(a), add(a), update(a), list(a), remove(a))
}

// updater lets go of the store between its steps, as a server may be slow.
func updater(a *cli.App, missing control.IfMissing) (control.FeedUpdater, error) {
	kept, err := a.FilesFor(missing)
	dir, _ := a.Dir() // looking for the files has found it
	visit := func(use func(*control.Client) error) error {
		if err := a.Connect(missing); err != nil {
			return err
		}
		return errors.Join(use(a.Client), a.Release())
	}
	return control.FeedUpdater{Files: feed.Files{Kept: kept, Dir: dir}, Visit: visit}, err
}

func add(a *cli.App) *cobra.Command {
	var terms feed.Terms
	var signer string
	cmd := &cobra.Command{
		Use:   "add (URL | DIR) --signed-by ID",
		Short: "Subscribe to a feed, and retest its capsules",
		Long: `Fetches the feed now, and keeps it up to date from then on. Its capsules are retested
like a peer's, and reach only shadow unless you trust their publisher. Get the ID
from someone you know, not from the server that has the feed.`,
		Example: "  thymus feed add https://acme.github.io/agent-rules --signed-by did:key:z6Mk… --trust",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&signer, "signed-by", "", "the `ID` of the key that must have signed the feed")
	cmd.Flags().BoolVar(&terms.Trust, "trust", false, "also trust that key, so that its capsules are enforced once they pass")
	cmd.Flags().BoolVar(&terms.StartOver, "start-over", false, "accept the feed though it lacks what this node has seen in it")
	_ = cmd.MarkFlagRequired("signed-by") // it exists
	return a.Command(cmd, func(args []string) error {
		source, err := feed.ParseSource(args[0])
		if err != nil {
			return err
		}
		if terms.SignedBy, err = capsule.ParseID(signer); err != nil {
			return err
		}
		u, err := updater(a, control.Create)
		if err != nil {
			return err
		}
		progress := a.Progress("fetching and retesting")
		added, err := u.Add(a.Ctx, source, terms)
		progress.Done()
		if err != nil {
			return err
		}
		a.Print(added, func() { printAdded(a, added.Status) })
		return cli.FindingUnless(added.State == feed.OK)
	})
}

func printAdded(a *cli.App, s feed.Status) {
	a.Out.Line("Subscribed to %s.\nIts capsules: %s.", s.Address, s.Summary())
	if s.Problem != "" {
		a.Out.Line("It is %s: %s.", s.State, s.Problem)
	}
	switch waiting := s.Capsules[registry.Shadow] + s.Capsules[registry.Held] + s.Capsules[registry.Rejected]; {
	case !s.Trusted:
		a.Out.Line("Its key is not trusted. To have its capsules enforced: %s", a.Next("trust", "add", string(s.SignedBy)))
	case waiting > 0:
		a.Out.Line("To see why some are not enforced: %s", a.Next("capsule", "list"))
	}
}

func update(a *cli.App) *cobra.Command {
	var conditional bool
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Fetch what is new in every feed, and retest it",
		Long: `A running node does this by itself, and with none a hook starts it. Exits with 1 if
a feed is older than before, forked or altered, and with 2 if one cannot be reached.
Such a feed changes nothing, and the others are still updated.`,
	}
	cmd.Flags().BoolVar(&conditional, "conditional", false, "take a server's word that an index has not changed, as automatic updates do")
	return a.Command(cmd, func([]string) error {
		u, err := updater(a, control.ReadAsEmpty)
		if err != nil {
			return err
		}
		u.Conditional = conditional
		progress := a.Progress("fetching and retesting")
		all, err := u.Update(a.Ctx)
		progress.Done()
		if err != nil {
			return err
		}
		a.Print(all, func() { printUpdated(a, all) })
		return outcomeOf(all)
	})
}

const noFeeds = "This node follows no feed. To subscribe: thymus feed add URL --signed-by ID"

func printUpdated(a *cli.App, all []control.UpdatedFeed) {
	if len(all) == 0 {
		a.Out.Line(noFeeds)
	}
	for _, f := range all {
		if f.State == feed.OK {
			a.Out.Line("%s: %s; its capsules: %s.", f.Address, term.Count(f.New, "new document"), f.Summary())
		} else {
			a.Out.Line("%s is %s: %s.", f.Address, f.State, f.Problem)
		}
	}
}

func outcomeOf(all []control.UpdatedFeed) error {
	inState := func(states ...feed.State) bool {
		return slices.ContainsFunc(all, func(f control.UpdatedFeed) bool { return slices.Contains(states, f.State) })
	}
	switch {
	case inState(feed.Refused, feed.Incomplete):
		return cli.ErrFinding
	case inState(feed.Unreachable):
		return errors.New("a feed is unreachable; what it has brought so far stays in force")
	}
	return nil
}

func list(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{Use: "list", Short: "List the feeds, and how each stands"}, func([]string) error {
		header := []any{"FEED", "SIGNED BY", "SEQUENCE", "CAPSULES", "STATE"}
		return cli.List(a, control.Feeds, control.None{}, noFeeds, header, func(s feed.Status) []any {
			return []any{s.Address, s.SignedBy.Short() + cli.Either(s.Trusted, "", ", not trusted"), s.Sequence, s.Summary(), standing(s)}
		})
	})
}

// Describe says in a line how a feed stands.
func Describe(s feed.Status) string {
	return fmt.Sprintf("%s: %s; %s", s.Address, s.Summary(), standing(s))
}

func standing(s feed.Status) string {
	switch {
	case s.State == feed.OK:
		return "up to date at " + cli.LocalTime(s.Current)
	case s.State == feed.Unchecked:
		return "not checked yet; run thymus feed update"
	case s.Current.IsZero():
		return fmt.Sprintf("%s: %s", s.State, s.Problem)
	}
	return fmt.Sprintf("%s, last up to date at %s: %s", s.State, cli.LocalTime(s.Current), s.Problem)
}

func remove(a *cli.App) *cobra.Command {
	return a.Command(&cobra.Command{
		Use:   "remove (URL | DIR)",
		Short: "Stop following a feed",
		Long:  "Its capsules stay as they are, and so does your trust in its key. You no longer hear of its retractions.",
		Args:  cobra.ExactArgs(1),
	}, func(args []string) error {
		source, err := feed.ParseSource(args[0])
		if err != nil {
			return err
		}
		return cli.Show(a, control.RemoveFeed, control.Fail, feed.Subscription{Address: source.String()}, func(s feed.Status) {
			a.Out.Line("No longer following %s. Its capsules stay: %s.", s.Address, s.Summary())
			if s.Trusted {
				a.Out.Line("To stop enforcing them: %s", a.Next("trust", "remove", string(s.SignedBy)))
			}
		})
	})
}
