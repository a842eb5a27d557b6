// Package fleetcmd has the commands for a fleet's members, and for rollouts.
package fleetcmd

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/node/immune"
)

func networkFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "network", "", "the `network`, if the node is in several that have a hub")
}

func Fleet(a *cli.App) *cobra.Command {
	var ref fleet.Ref
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Show the members, what they enforce and stop, and what they have submitted",
		Long: `At a hub, this shows each member's last report, which comes about every 15 seconds.
On a member, it shows how that stands with its hub.`,
	}
	networkFlag(cmd, &ref.Network)
	cmd.AddCommand(show(a), promote(a), remove(a), report(a))
	return a.Command(cmd, func([]string) error {
		return cli.Show(a, control.Fleet, control.Fail, ref, func(v fleet.View) {
			if v.Self.State != fleet.IsHub {
				a.Out.Line("%s", Describe(v.Network, v.Self))
				return
			}
			printMembers(a, v)
			printRules(a, v.Rules)
			printWaiting(a, v)
		})
	})
}

// Describe says how a node stands in a network that has a hub.
func Describe(network string, s fleet.Standing) string {
	switch s.State {
	case fleet.IsHub:
		return network + ", as its hub"
	case fleet.IsJoining:
		return network + ", not yet admitted: " + cmp.Or(s.Problem, "the running node asks the hub")
	case fleet.IsRefused:
		return network + ", refused: " + s.Refusal
	case fleet.IsRemoved:
		return network + ", from which this node has been removed; it gets no more of its rules"
	}
	text := network + ", as " + s.Member + cli.Either(s.Reports, ", with reports", ", with no reports")
	if s.Problem != "" {
		text += "; " + s.Problem
	}
	if !s.Reached.IsZero() {
		text += "; the hub last answered at " + cli.LocalTime(s.Reached)
	}
	return text
}

func printMembers(a *cli.App, v fleet.View) {
	if len(v.Members) == 0 {
		a.Out.Line("%s has no members yet. To invite one: %s", v.Network, a.Next("invite", v.Network, "--name", "NAME"))
		return
	}
	rows := [][]any{{"MEMBER", "STATE", "LAST SEEN", "RELEASE", "GUARDED", "ENFORCED", "STOPPED"}}
	for _, m := range v.Members {
		row := []any{m.Name, m.State(), seen(m.LastSeen), "-", "-", "-", "-"}
		if m.Reports {
			row = append(row[:3], m.Release, m.Guarded(), fmt.Sprint(m.Enforced, " of ", len(v.Rules)), m.Stopped)
		}
		rows = append(rows, row)
	}
	a.Out.Table("", rows)
}

func seen(t time.Time) string { return cli.Either(t.IsZero(), "never", cli.LocalTime(t)) }

func printRules(a *cli.App, all []fleet.SharedRule) {
	if len(all) == 0 {
		return
	}
	rows := [][]any{{"SHARED RULE", "CID", "ENFORCED ON", "STOPPED", "IN SHADOW"}}
	for _, r := range all {
		title := term.Clip(r.Title, 60) + cli.Either(r.Superseded, " (earlier)", "")
		rows = append(rows, []any{title, cli.ShortCID(r.CID), r.Enforcing, r.Stopped, r.WouldStop})
	}
	a.Out.Line("")
	a.Out.Table("", rows)
}

func printWaiting(a *cli.App, v fleet.View) {
	if len(v.Submissions) > 0 {
		rows := [][]any{{"SUBMISSION", "CID", "FROM", "VERDICT HERE"}}
		for _, e := range v.Submissions {
			rows = append(rows, []any{term.Clip(e.Title, 60), cli.ShortCID(e.CID), e.By(), cmp.Or(e.Verdict, "-")})
		}
		a.Out.Line("")
		a.Out.Table("", rows)
		first := cli.ShortCID(v.Submissions[0].CID)
		a.Out.Line("To read the first: %s\nTo enforce it on all: %s", a.Next("capsule", "show", first), a.Next("fleet", "promote", first))
	}
	if len(v.Invitations) > 0 {
		rows := [][]any{{"INVITED", "ADMITS", "UNTIL"}}
		for _, i := range v.Invitations {
			rows = append(rows, []any{cmp.Or(i.Name, "-"), cli.Either(i.Reusable, "any number", "one"), cli.LocalTime(i.Expires)})
		}
		a.Out.Line("")
		a.Out.Table("", rows)
	}
	if v.SecretOpen {
		a.Out.Line("\nWhoever has the network's earlier secret is still a member. To end that: %s",
			a.Next("network", "upgrade", v.Network, "--close"))
	}
}

func show(a *cli.App) *cobra.Command {
	var ref fleet.MemberRef
	cmd := &cobra.Command{Use: "show NAME", Short: "Show one member, and each shared rule there", Args: cobra.ExactArgs(1)}
	networkFlag(cmd, &ref.Network)
	return a.Command(cmd, func(args []string) error {
		ref.Name = args[0]
		return cli.Show(a, control.FleetMember, control.Fail, ref, func(d fleet.Detail) { printDetail(a, d) })
	})
}

func printDetail(a *cli.App, d fleet.Detail) {
	rows := [][]any{
		{"member", d.Name}, {"state", d.State()}, {"id", cmp.Or(d.ID, "-")}, {"peer", d.Peer},
		{"joined", cli.LocalTime(d.Joined)}, {"last seen", seen(d.LastSeen)},
	}
	if d.Reports {
		rows = append(rows, []any{"release", d.Release}, []any{"guarded", d.Guarded()},
			[]any{"rules", fmt.Sprintf("%d enforced, of which %d are shared", d.AllRules, d.Enforced)}, []any{"stopped", d.Stopped})
	}
	a.Out.Table("", rows)
	if len(d.Rules) == 0 {
		return
	}
	rows = [][]any{{"SHARED RULE", "CID", "STATE", "STOPPED", "IN SHADOW"}}
	for _, r := range d.Rules {
		rows = append(rows, []any{term.Clip(r.Title, 60), cli.ShortCID(r.CID), r.State, r.Stopped, r.WouldStop})
	}
	a.Out.Line("")
	a.Out.Table("", rows)
}

func promote(a *cli.App) *cobra.Command {
	var p fleet.Promotion
	cmd := &cobra.Command{
		Use:   "promote (CID | TITLE)",
		Short: "Enforce a member's submission on every member, and here",
		Long: `Retests the capsule here, and publishes it as this node's own. Read it first, with
'thymus capsule show'. To turn one down, 'thymus reject' it.`,
		Args: cobra.ExactArgs(1),
	}
	networkFlag(cmd, &p.Network)
	cmd.Flags().BoolVar(&p.Staged, "staged", false, "start in shadow, and go on with 'thymus rollout'")
	cmd.Flags().
		StringArrayVar(&p.Confirm, "confirm", nil, "a `value` from this node's runs that the capsule may spell out; may be repeated")
	return a.Command(cmd, func(args []string) error {
		p.Submission = args[0]
		return cli.Show(a, control.Promote, control.Fail, p, func(s fleet.Sent) { PrintSent(a, s) })
	})
}

// PrintSent says what has become of rules that were to be published.
func PrintSent(a *cli.App, s fleet.Sent) {
	var rows [][]any
	fresh := 0
	for _, r := range s.Rules {
		rows = append(rows, []any{r.Change, term.Clip(r.Rule, 80), cli.ShortCID(r.CID)})
		if r.Change != immune.Unchanged {
			fresh++
		}
	}
	a.Out.Table("", rows)
	networks := strings.Join(s.To, " and ")
	if fresh == 0 {
		a.Out.Line("Nothing is new to %s.", networks)
		return
	}
	a.Out.Line("Publishing %s to %s.", term.Count(fresh, "capsule"), networks)
	if s.Rollout != "" {
		SuggestNextStep(a)
	}
	for _, warning := range s.Warnings {
		a.Notes.Line("warning: %s", warning)
	}
}

func remove(a *cli.App) *cobra.Command {
	var ref fleet.MemberRef
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Shut a member out of all that is published from now on",
		Long: `The other members need do nothing. Every reusable invitation is voided too, as the
member may have kept one. For a name that has not joined yet, this voids its invitation.`,
		Args: cobra.ExactArgs(1),
	}
	networkFlag(cmd, &ref.Network)
	return a.Command(cmd, func(args []string) error {
		ref.Name = args[0]
		return cli.Show(a, control.RemoveMember, control.Fail, ref, func(r fleet.Removal) { printRemoval(a, r) })
	})
}

func printRemoval(a *cli.App, r fleet.Removal) {
	if r.Member {
		a.Out.Line("Removed %s from %s. It keeps what it has, and gets nothing that is published from now on.", r.Name, r.Network)
	}
	if r.Voided > 0 {
		a.Out.Line("Voided %s.", term.Count(r.Voided, "invitation"))
	}
	if r.Member && len(r.Open) > 0 {
		a.Out.Line("Invitations are still open for %s. If %s may have seen one, make it afresh.", strings.Join(r.Open, ", "), r.Name)
	}
	if len(r.CutOff) > 0 {
		a.Out.Line("The network's earlier secret is closed, so %s get nothing until they run this release.", strings.Join(r.CutOff, ", "))
	}
	for _, id := range r.Trusted {
		a.Out.Line("This node still trusts its key. To end that: %s", a.Next("trust", "remove", string(id)))
	}
}

func report(a *cli.App) *cobra.Command {
	var ref fleet.Ref
	cmd := &cobra.Command{Use: "report", Short: "Print the last report that this node has sent to its hub, exactly"}
	networkFlag(cmd, &ref.Network)
	return a.Command(cmd, func([]string) error {
		return cli.Show(a, control.SentReport, control.Fail, ref, func(r fleet.Report) {
			text, _ := json.MarshalIndent(r, "", "  ") // it came as JSON
			a.Out.Block("", string(text))
		})
	})
}
