package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/agent/hooks"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/author"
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
		"who writes the rules: "+presetNames()+", a `command` that reads a prompt and prints an answer, or none (default the setting author)")
	durationFlag(cmd, &f.patience, "timeout", author.DefaultPatience, "how long each of the author's answers may take")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "print what the author would be sent, and send and change nothing")
	return f
}

func presetNames() string { return strings.Join(hooks.Names(hooks.Authors()), ", ") }

// chosenAuthor returns the operator's author, or nil if they have chosen none.
func (a *app) chosenAuthor(f *authorFlags) (*author.Author, error) {
	if f.patience <= 0 {
		return nil, errors.New("--timeout must be more than zero")
	}
	dir, _ := a.dir() // learning from files needs none
	config, err := settings.Load(string(dir), nil)
	if err != nil {
		return nil, err
	}
	name := strings.TrimSpace(cmp.Or(f.name, config.Author))
	if name == "" || strings.EqualFold(name, author.None) {
		return nil, nil
	}
	return &author.Author{Name: name, Preset: hooks.Preset(name), Patience: f.patience}, nil
}

// consult has an author answer a prompt, and tells the operator how each round goes.
func (a *app) consult(by *author.Author, prompt string, review func(answer string) (author.Review, error)) error {
	stopProgress := func() {}
	defer func() { stopProgress() }()
	asking := func(round int) error {
		a.notes.Line("Asking %s for answer %d of at most %d.", by, round, author.Rounds)
		stopProgress = term.StartProgress(a.notes.W, "waiting for the author").Done
		// Agents must not wait for the store while a model thinks.
		return a.release()
	}
	return by.Consult(a.ctx, prompt, asking, func(answer string) (author.Review, error) {
		stopProgress()
		r, err := review(answer)
		if !r.Done {
			for _, note := range r.Notes {
				a.notes.Line("  %s", term.Clip(note, 160))
			}
		}
		return r, err
	})
}

// printPrompt shows what --dry-run would have sent.
func (a *app) printPrompt(prompt string) {
	a.print(incident.Prompt{Prompt: prompt}, func() { a.out.Block("", prompt) })
}
