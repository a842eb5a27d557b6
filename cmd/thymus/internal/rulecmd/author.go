package rulecmd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/rules"
)

// authorFlags are those of the commands that can have a model write rules.
type authorFlags struct {
	name     string
	patience time.Duration
	dryRun   bool
}

func addAuthorFlags(cmd *cobra.Command) *authorFlags {
	f := new(authorFlags)
	cmd.Flags().StringVar(&f.name, "author", "",
		"who writes the rules: "+cli.AuthorPresets()+", a `command` that reads a prompt and prints an answer, "+
			"or none (default the setting author)")
	cli.DurationFlag(cmd, &f.patience, "timeout", author.DefaultPatience, "how long each of the author's answers may take")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "print what the author would be sent, and send and change nothing")
	return f
}

// chosenAuthor returns the operator's author, or nil if they have chosen none.
func chosenAuthor(a *cli.App, f *authorFlags) (*author.Author, error) {
	if f.patience <= 0 {
		return nil, errors.New("--timeout must be more than zero")
	}
	return NamedAuthor(a, f.name, f.patience)
}

// NamedAuthor returns the author of a name or else of the settings, or nil if there is none.
func NamedAuthor(a *cli.App, name string, patience time.Duration) (*author.Author, error) {
	dir, _ := a.Dir() // learning from files needs none
	config, err := settings.Load(string(dir), nil)
	if err != nil {
		return nil, err
	}
	name = strings.TrimSpace(cmp.Or(name, config.Author))
	if name == "" || strings.EqualFold(name, author.None) {
		return nil, nil
	}
	return &author.Author{Name: name, Preset: hooks.Preset(name), Patience: patience}, nil
}

// consult has an author answer a prompt, and tells the operator how each round goes.
func consult(a *cli.App, by *author.Author, prompt string, review func(answer string) (author.Review, error)) error {
	stopProgress := func() {}
	defer func() { stopProgress() }()
	asking := func(round int) error {
		a.Notes.Line("Asking %s for answer %d of at most %d.", by, round, author.Rounds)
		stopProgress = a.Progress("waiting for the author").Done
		// Agents must not wait for the store while a model thinks.
		return a.Release()
	}
	return by.Consult(a.Ctx, prompt, asking, func(answer string) (author.Review, error) {
		stopProgress()
		r, err := review(answer)
		if !r.Done {
			for _, note := range r.Notes {
				a.Notes.Line("  %s", term.Clip(note, 160))
			}
		}
		return r, err
	})
}

// printPrompt shows what --dry-run would have sent.
func printPrompt(a *cli.App, prompt string) {
	a.Print(incident.Prompt{Prompt: prompt}, func() { a.Out.Block("", prompt) })
}

// printProposal shows all that a rule does, since a model's summary of it is only a claim.
func printProposal(a *cli.App, label string, p learn.Proposal) {
	a.Out.Line("%s%s", label, p.Summary)
	a.Out.Line("     name: %s (written by the %s)", p.Rule.Name, p.By)
	if p.By == learn.ByAuthor {
		a.Out.Line("     match: %s", cli.DescribeMatch(p.Rule.Match))
	}
	cli.PrintCondition(a, "     ", p.Rule)
	if p.By == learn.ByAuthor {
		printEffect(a, "     ", p.Rule)
	}
	if p.Caution != "" {
		a.Out.Line("   %s", p.Caution)
	}
}

func printEffect(a *cli.App, indent string, r rules.Rule) {
	a.Out.Line(indent+"action: %s", r.Action)
	if len(r.Patch) > 0 {
		a.Out.Line(indent+"patch: %s", cli.CompactJSON(r.Patch))
	}
	if r.Message != "" {
		a.Out.Line(indent+"message: %s", r.Message)
	}
}

func saveRules(out userfile.Output, proposals []learn.Proposal) error {
	text, err := learn.File(proposals...)
	if out.Path == "" || err != nil {
		return err
	}
	out.Superseded = hasNoRules
	return out.Write(disk.Shared, disk.Bytes(text))
}

// hasNoRules reports whether a file is what is written when nothing was found.
func hasNoRules(file []byte) bool {
	none, err := learn.File()
	return err == nil && bytes.Equal(file, none)
}

// checkRulesOut fails early where the rules could not be written later. An author costs
// money and never answers the same twice, while the search may well repeat itself.
func checkRulesOut(out userfile.Output, by *author.Author) error {
	old, _ := textfile.Read(out.Path, rules.MaxFileSize) // if it cannot be read, it has no rules
	if hasNoRules(old) {
		return nil
	}
	if _, err := rules.Parse(out.Path, old); err == nil && by == nil {
		return nil
	}
	return out.CheckUnused()
}

// writeCandidates writes a rule file, and beside it the tests of those that have some on both sides.
func writeCandidates(out userfile.Output, candidates []incident.Candidate) error {
	var proposals []learn.Proposal
	var tests strings.Builder
	for _, c := range candidates {
		proposals = append(proposals, c.Proposal)
		tests.WriteString(ruletest.Document(c.Rule.Name, c.Tests))
	}
	if err := saveRules(out, proposals); err != nil || out.Path == "" || tests.Len() == 0 {
		return err
	}
	beside := userfile.Output{Path: strings.TrimSuffix(out.Path, filepath.Ext(out.Path)) + ".test.yaml", Force: out.Force}
	if err := beside.Write(disk.Shared, disk.Bytes([]byte(tests.String()))); err != nil {
		return fmt.Errorf("the rules are in %s, but their tests are not: %w", out.Path, err)
	}
	return nil
}
