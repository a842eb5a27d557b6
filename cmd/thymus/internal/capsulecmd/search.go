package capsulecmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry/search"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

func Search(a *cli.App) *cobra.Command {
	var q search.Query
	var example string
	cmd := &cobra.Command{
		Use:   "search [WORDS…]",
		Short: "Find known failures by text, tool, error message or an example event",
		Long: "Searches this node's capsules and then the built-in catalogue, and lists the best first.\n" +
			"Words need not all occur, and none is an operator.",
		Example: `  thymus search refunded twice
  thymus search --tool Bash --error 'permission denied'
  thymus search --event '{"op":"call","tool":"Bash","args":{"command":"rm -rf ~"}}'`,
		Args: cobra.ArbitraryArgs,
	}
	cmd.Flags().StringVar(&q.Tool, "tool", "", "only capsules whose rule looks at the tool of this `name`, or an alias")
	cmd.Flags().StringVar(&q.Error, "error", "", "an error `message`; ids and times in it are passed over")
	cmd.Flags().StringVar(&example, "event", "", "an example event, as `JSON` or a file")
	cmd.Flags().BoolVar(&q.Vouched, "vouched", false, "only what a model would be shown: own, trusted or adopted capsules")
	cmd.Flags().IntVar(&q.Limit, "limit", search.DefaultLimit, "list at most `N`")
	return a.Command(cmd, func(words []string) (err error) {
		q.Text = strings.Join(words, " ")
		if q.Event, err = exampleEvent(example); err != nil {
			return fmt.Errorf("--event: %w", err)
		}
		if err := q.Check(); err != nil {
			return err
		}
		if dir, err := a.Dir(); err == nil && !statecore.Exists(string(dir)) {
			a.Notes.Line("There is no Thymus data in %s yet.", dir)
			hits, err := search.Catalogue(a.Ctx, q, nil)
			if err == nil {
				printFound(a, hits)
			}
			return err
		}
		if err := a.Connect(control.Fail); err != nil {
			return err
		}
		progress := a.Progress("indexing")
		hits, err := control.Search(a.Ctx, a.Client.Link(), q)
		progress.Done()
		if err == nil {
			printFound(a, hits)
		}
		return err
	})
}

func exampleEvent(arg string) (_ *event.Event, err error) {
	data := []byte(strings.TrimSpace(arg))
	if len(data) == 0 {
		return nil, nil
	}
	if data[0] != '{' {
		if data, err = textfile.Read(arg, event.MaxSize); err != nil {
			return nil, err
		}
	}
	e, err := event.Parse(data)
	return &e, err
}

func printFound(a *cli.App, hits []search.Hit) {
	a.Print(hits, func() {
		if len(hits) == 0 {
			a.Out.Line("Nothing matches.")
		}
		for _, h := range hits {
			title := h.Title
			if h.Matches {
				title = "[matches] " + title
			}
			if h.Pack == "" {
				a.Out.Line("%s  %-10s  %s", cli.ShortCID(h.CID), h.Status, title)
			} else {
				a.Out.Line("%-16s  %-10s  %s: %s", "pack "+h.Pack, h.Status, h.Rule, title)
			}
			if h.Message != "" && h.Message != h.Title {
				a.Out.Line("%30s%s", "", h.Message)
			}
		}
	})
}
