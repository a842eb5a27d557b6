package capsulecmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/rulecmd"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/mapping"
)

// A MappedRetest is a retest, with any aliases that were proposed for it. If they were accepted, it is the one with them.
type MappedRetest struct {
	control.Retested
	Mapping  *mapping.Proposal `json:"mapping,omitempty"`
	Accepted bool              `json:"accepted,omitempty"`
}

// A mapper proposes aliases for a capsule that names what has never occurred here.
type mapper struct {
	*cli.Dialogue
	author string
	accept bool
}

func newMapper(a *cli.App, cmd *cobra.Command) *mapper {
	m := &mapper{Dialogue: cli.NewDialogue(a, cmd)}
	cmd.Flags().StringVar(&m.author, "author", "",
		"who proposes aliases: "+cli.AuthorPresets()+", a `command`, or none for the built-in search (default the setting author)")
	cmd.Flags().BoolVar(&m.accept, "accept-aliases", false, "add the aliases that the search proposes, without asking")
	return m
}

// offer shows a retest and what is proposed for it, and returns how things then stand.
func (m *mapper) offer(arg string, r control.Retested) (MappedRetest, error) {
	shown := MappedRetest{Retested: r}
	if !m.JSON {
		printReport(m.App, r)
	}
	if r.Tolerance == nil || r.Verdict == capsule.Autoimmune || m.Client.Fresh {
		return shown, nil
	}
	ref, err := capsuleRef(arg)
	if err != nil {
		return shown, err
	}
	p, err := m.propose(ref, r.Verdict)
	if err != nil || len(p.Aliases) == 0 {
		return shown, err
	}
	shown.Mapping, shown.Accepted = &p, m.accept
	if !m.JSON {
		printProposal(m.App, p)
	}
	if !m.accept && m.Possible() {
		if shown.Accepted, err = m.Agrees("Add these aliases?"); err != nil {
			return shown, err
		}
	}
	if !shown.Accepted {
		m.Tell(
			"Nothing is added. To add them: %s",
			m.Next("retest", arg, cli.Either(p.By == "search", "--accept-aliases", "--interactive")),
		)
		return shown, nil
	}
	if shown.Retested, err = cli.Call(
		m.App,
		control.AcceptAliases,
		control.Fail,
		control.Acceptance{Ref: ref, Aliases: p.Aliases},
	); err != nil {
		return shown, err
	}
	m.Tell("Added them. %s", verdictLine(shown.Retested))
	return shown, nil
}

// propose asks the author, if there is one, only for a capsule that needs aliases. What a model has written is never added unseen.
func (m *mapper) propose(ref control.Ref, verdict capsule.Verdict) (mapping.Proposal, error) {
	searched, err := cli.Call(m.App, control.ProposeAliases, control.Fail, control.MappingRequest{Ref: ref})
	needed := len(searched.Aliases) > 0 || len(searched.Unseen) > 0 && verdict != capsule.Passed
	if err != nil || m.accept || !needed {
		return searched, err
	}
	by, err := rulecmd.NamedAuthor(m.App, m.author, author.DefaultPatience)
	if by == nil || err != nil {
		return searched, err
	}
	written, err := m.ask(by, ref)
	if err != nil && m.Ctx.Err() == nil {
		m.Notes.Line("warning: %v", err)
		return searched, nil
	}
	return written, err
}

func (m *mapper) ask(by *author.Author, ref control.Ref) (none mapping.Proposal, _ error) {
	brief, err := cli.Call(m.App, control.BriefOnAliases, control.Fail, ref)
	// Agents must not wait for the store while a model thinks.
	if err := errors.Join(err, m.Release()); err != nil {
		return none, err
	}
	m.Notes.Line("Asking %s, with the names of this node's tools and fields and none of their values.", by)
	answer, err := by.Ask(m.Ctx, brief.Prompt)
	if err != nil {
		return none, err
	}
	return cli.Call(m.App, control.ProposeAliases, control.Fail, control.MappingRequest{Ref: ref, Answer: answer + "\n"})
}

func printProposal(a *cli.App, p mapping.Proposal) {
	a.Out.Line("\nIt names tools or fields that have other names here. The %s proposes:", p.By)
	rows := [][]any{{"KIND", "IN THE RULE", "HERE", "OF TOOL"}}
	for _, x := range p.Aliases {
		rows = append(rows, []any{x.Kind, x.Name, x.Local, x.Tool})
	}
	a.Out.Table("  ", rows)
	a.Out.Line("With these, its verdict would be %s: %s.", p.Verdict, p.Reason)
	cli.PrintHits(a, p.Backtest, 5)
	cli.WarnOfUnseen(a, p.Unseen)
}
