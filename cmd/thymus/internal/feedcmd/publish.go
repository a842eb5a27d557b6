package feedcmd

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/download"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/feed"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A PublishedFeed is what a directory serves now.
type PublishedFeed struct {
	Directory string     `json:"directory"`
	SignedBy  capsule.ID `json:"signed_by"`
	Sequence  int        `json:"sequence"`
	Documents int        `json:"documents"`
	// Changed is set if any file was written or removed.
	Changed bool                `json:"changed"`
	Rules   []immune.RuleChange `json:"rules"`
}

func publish(a *cli.App) *cobra.Command {
	var ruleFiles []string
	var p feed.Publication
	cmd := &cobra.Command{
		Use:   "publish DIR [--rules PATH]",
		Short: "Write or update a signed feed of what this node has published to public",
		Long: `Any web server or git host can serve DIR. Drafts and private networks' documents stay here.

With --rules, each rule is first tested on the examples beside it, and published as a
capsule. A changed rule supersedes its capsule, and one that is gone is retracted.
That needs nothing from earlier runs but the key and DIR, so CI can do it.`,
		Example: "  thymus feed publish site --rules rules",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringArrayVar(&ruleFiles, "rules", nil, "rule `file` or directory; may be repeated, and together they are the whole set")
	cmd.Flags().StringArrayVar(&p.Confirm, "confirm", nil, "a `value` from this node's runs that a rule may spell out; may be repeated")
	return a.Command(cmd, func(args []string) (err error) {
		dir := args[0]
		if err := checkTarget(a, dir); err != nil {
			return err
		}
		if p.Previous, err = feed.Read(a.Ctx, dir); err != nil {
			return fmt.Errorf("%s: %w; restore the feed there, or choose another directory", dir, err)
		}
		if len(ruleFiles) > 0 {
			if p.Rules, err = buildCapsules(a, ruleFiles); err != nil {
				return err
			}
		}
		next, err := cli.Call(a, control.PublishFeed, control.Create, p)
		if err != nil {
			return err
		}
		index, err := capsule.OpenFeed(next.Index)
		if err != nil {
			return err
		}
		changed, err := feed.Write(a.Ctx, dir, next.Edition)
		if err != nil {
			return err
		}
		published := PublishedFeed{dir, index.Publisher, index.Sequence, len(next.Envelopes), changed, next.Rules}
		a.Print(published, func() { printPublished(a, published) })
		return nil
	})
}

// checkTarget keeps the node's keys out of a directory that is about to be served.
func checkTarget(a *cli.App, dir string) error {
	if dir == "" || download.IsAddress(dir) {
		return errors.New("a feed is written to a directory; upload or push that afterwards")
	}
	data, err := a.Dir()
	if err != nil {
		return err
	}
	at, err := filepath.Abs(userfile.Resolve(string(data)))
	if err != nil {
		return err
	}
	for ; at != filepath.Dir(at); at = filepath.Dir(at) {
		if userfile.Same(at, dir) {
			return fmt.Errorf("%s holds the data directory, whose keys must not be served; choose another", dir)
		}
	}
	if data.Keeps(dir) {
		return fmt.Errorf("%s is one of a data directory's own folders; choose another", dir)
	}
	return nil
}

// buildCapsules returns one for each rule, or none if any rule is unfit.
func buildCapsules(a *cli.App, paths []string) (envelopes [][]byte, _ error) {
	all, err := ruletest.Load(paths...)
	if err != nil {
		return nil, err
	}
	programs := make([]*rules.Program, len(all))
	for i, r := range all {
		programs[i] = r.Program
	}
	if err := cli.CheckNames(programs); err != nil {
		return nil, err
	}
	failed := slices.DeleteFunc(ruletest.Test(all), func(r ruletest.Result) bool { return r.OK })
	for _, r := range failed {
		a.Notes.Line("%s: %s", placeOf(r), r.Problem)
	}
	if len(failed) > 0 {
		return nil, fault.New(fault.ErrFinding, "%s failed, so nothing is published", term.Count(len(failed), "test"))
	}
	key, err := a.Key()
	if err != nil {
		return nil, err
	}
	progress := a.Progress("building")
	defer progress.Done()
	for _, r := range all {
		progress.Set("building %s", r.Name)
		// Its capsule would deny on every node what its author only meant to count.
		if r.Action == rules.Watch && r.Property == nil {
			return nil, fault.New(fault.ErrFinding,
				"rule %q only watches, and a capsule must prevent its failure; make it deny or ask, or move it out of these rules", r.Name)
		}
		built, err := immune.BuildFromExamples(a.Ctx, immune.Recipe{Failure: r.Program}, r.Examples, key)
		if err != nil {
			return nil, err
		}
		envelopes = append(envelopes, built.Bytes)
	}
	return envelopes, nil
}

func placeOf(r ruletest.Result) string {
	if r.Line == 0 {
		return fmt.Sprintf("%s: %s", r.File, r.Rule)
	}
	return fmt.Sprintf("%s:%d: %s, %s", r.File, r.Line, r.Rule, r.Example)
}

func printPublished(a *cli.App, p PublishedFeed) {
	var rows [][]any
	for _, r := range p.Rules {
		rows = append(rows, []any{r.Change, r.Rule, cli.ShortCID(r.CID)})
	}
	a.Out.Table("", rows)
	documents := term.Count(p.Documents, "document")
	if p.Changed {
		a.Out.Line("Wrote the feed in %s: %s, sequence %d.", p.Directory, documents, p.Sequence)
	} else {
		a.Out.Line("The feed in %s is up to date: %s, sequence %d.", p.Directory, documents, p.Sequence)
	}
	if p.Sequence == 0 {
		a.Out.Line("It is empty, as this node has published nothing to public. Publish a capsule first, or give --rules.")
	}
	a.Out.Line("Once it is served, others subscribe with:\n  thymus feed add URL --signed-by %s --trust", p.SignedBy)
}
