package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
)

func (a *app) capsuleStatus() *cobra.Command {
	return a.onCapsule(&cobra.Command{
		Use:   "status (FILE | CID)",
		Short: "Show who has enforced, held or rejected a capsule, and who else has seen its failure",
	}, func(cid string) error {
		if err := a.warnIfSuspended(control.Fail); err != nil {
			return err
		}
		return show(a, control.Standing, control.Fail, control.Ref{CID: cid}, a.printStanding)
	})
}

var vouchers = map[registry.Basis]string{
	registry.ByOperator: "you", registry.ByAdmin: "its network's admin",
	registry.ByTrust: "a key that you trust", registry.ByQuorum: "a quorum",
}

// shownRows is how many attestations or sightings fit a screen. --json has more.
const shownRows = 20

func (a *app) printStanding(s registry.Standing) {
	a.printEntry(s.Entry)
	rows := [][]any{{"publisher", s.Publisher}, {"vouched for by", cmp.Or(vouchers[s.Basis], "nobody")}, {"networks", cmp.Or(strings.Join(s.Networks, ", "), "none")}}
	if s.Quorum > 0 {
		rows = append(rows, []any{"quorum", fmt.Sprintf("%d of the %d trusted keys that it takes", s.Votes, s.Quorum)})
	}
	a.out.Table("  ", rows)

	rows = nil
	for _, each := range s.Attestations {
		who := "a stranger"
		if each.Trusted {
			who = cmp.Or(each.Name, "trusted")
		}
		rows = append(rows, []any{each.By.Short(), who, each.Status, each.Verdict, atLeast(each.Events), atLeast(each.Exposed), atLeast(each.Conflicts)})
	}
	a.printSome("No node has attested it.", []any{"ATTESTED BY", "WHO", "STATUS", "VERDICT", "EVENTS", "EXPOSED", "CONFLICTS"}, rows)

	rows = nil
	for _, e := range s.Sightings {
		rows = append(rows, []any{shortCID(e.CID), e.Publisher.Short(), e.Status, term.Clip(e.Title, 60)})
	}
	a.printSome("No other capsule reports this failure.", []any{"ALSO SEEN IN", "PUBLISHER", "STATUS", "TITLE"}, rows)
}

func atLeast(n int) string {
	if n == 0 {
		return "0"
	}
	return fmt.Sprint(n, "+")
}

func (a *app) printSome(none string, header []any, rows [][]any) {
	a.out.Line("")
	if len(rows) == 0 {
		a.out.Line("%s", none)
		return
	}
	a.out.Table("", append([][]any{header}, rows[:min(len(rows), shownRows)]...))
	if len(rows) > shownRows {
		a.out.Line("and more; see --json")
	}
}

func (a *app) capsuleFetch() *cobra.Command {
	var from string
	cmd := &cobra.Command{
		Use:   "fetch CID",
		Short: "Ask the running node's peers for one capsule",
		Long:  "Takes the capsule in even if strangers have used up their quotas. The peers that are asked learn its CID.",
		Args:  cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&from, "from", "", "ask only the members of this `network`")
	return a.command(cmd, func(args []string) error {
		return show(a, control.Fetch, control.Fail, control.FetchRequest{CID: args[0], From: from}, a.printEntry)
	})
}
