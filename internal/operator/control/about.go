package control

import (
	"cmp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// About is what a person knows a run by. Each part is empty if the run's start does not say.
type About struct {
	Agent string `json:"agent,omitempty"`
	// Project is the checkout, or else the folder, of its first call.
	Project string `json:"project,omitempty"`
	// Prompt is the start of the user's first words, on one line.
	Prompt string `json:"prompt,omitempty"`
}

// promptLength is in characters.
const promptLength = 300

func AboutRun(v statecore.View, ns, run string) (about About, _ error) {
	for stored, err := range v.Ledger().Opening(ns, run) {
		if err != nil {
			return about, err
		}
		e := &stored.Sent
		about.Agent = cmp.Or(about.Agent, e.Agent)
		if facts := e.Context.Facts; facts != nil {
			about.Project = cmp.Or(about.Project, facts.Root)
		}
		about.Project = cmp.Or(about.Project, e.Context.Cwd)
		if about.Prompt == "" {
			about.Prompt = term.Clip(strings.Join(strings.Fields(effect.UserWords(e)), " "), promptLength)
		}
		if about.Prompt != "" && about.Project != "" {
			break
		}
	}
	return about, nil
}

// Folder is the last part of the project's path, which may be another system's.
func (a About) Folder() string {
	path := strings.TrimRight(a.Project, `/\`)
	return cmp.Or(path[strings.LastIndexAny(path, `/\`)+1:], a.Project)
}

// Host is the agent without a subagent's id.
func (a About) Host() string {
	host, _, _ := strings.Cut(a.Agent, "/")
	return host
}

type ListedRun struct {
	ledger.RunInfo
	About
}

func listRuns(v statecore.View) ([]ListedRun, error) {
	runs, err := v.Ledger().Runs()
	if err != nil {
		return nil, err
	}
	listed := make([]ListedRun, len(runs))
	for i, run := range runs {
		about, err := AboutRun(v, run.Namespace, run.Name)
		if err != nil {
			return nil, err
		}
		listed[i] = ListedRun{run, about}
	}
	return listed, nil
}
