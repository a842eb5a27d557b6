package incident

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// maxWhy is the longest reason, in characters.
const maxWhy = 4000

// A Complaint is an event, and why it was wrong.
type Complaint struct {
	Ref
	Why string `json:"why,omitempty"`
}

// reason returns a complaint's, fit to be shown to a model and stored.
func (w *Workflow) reason(c Complaint) (string, error) {
	if utf8.RuneCountInString(c.Why) > maxWhy {
		return "", invalid("the reason is longer than the limit of %d characters", maxWhy)
	}
	return w.Masker.Text(c.Why), nil
}

func beganIn(run event.Run) string {
	for _, e := range run.Events {
		if e.Context.Cwd != "" {
			return e.Context.Cwd
		}
	}
	return ""
}

// A Brief is what an author is first asked about an event.
type Brief struct {
	Place
	Prompt string `json:"prompt"`
}

// Brief writes the prompt for an incident. Of other runs it has only the shapes of the same tools.
func (w *Workflow) Brief(ctx context.Context, c Complaint) (Brief, error) {
	why, err := w.reason(c)
	if err != nil {
		return Brief{}, err
	}
	return statecore.Read(ctx, w.Store, func(v statecore.View) (Brief, error) {
		in, err := locate(v, c.Ref)
		if err != nil {
			return Brief{}, err
		}
		others, err := recentAlike(v, in)
		if err != nil {
			return Brief{}, err
		}
		masked := w.Masker.Run(in.Run)
		used := map[string]bool{}
		for _, e := range masked.Events {
			used[e.Subject()] = true
		}
		// A field may be named after something private, so other projects' runs stay out.
		others = slices.DeleteFunc(others, func(run event.Run) bool { return beganIn(run) != beganIn(in.Run) })
		shapes := new(inquiry.Shapes)
		for _, run := range append([]event.Run{masked}, others...) {
			shapes.Add(run, func(subject string) bool { return used[subject] })
		}
		return Brief{Place: placeOf(in), Prompt: author.IncidentPrompt(masked, in.Index, why, shapes)}, nil
	})
}

// An Answer is what a model has written about an incident.
type Answer struct {
	Complaint
	// Author says who wrote it, for the person who decides.
	Author string `json:"author"`
	Text   string `json:"answer"`
}

// Proved is what has come of an answer. It is done if some rule has passed.
type Proved struct {
	author.Review
	// Passed are the rules that now wait for a person, under the names that they wait by.
	Passed   []Candidate `json:"passed"`
	Rejected []Rejection `json:"rejected"`
}

// A Rejection is a model's rule that has failed its tests.
type Rejection struct {
	Rule   rules.Rule `json:"rule"`
	Faults []string   `json:"faults"`
}

// Prove tests the rules in an answer. Each that compiles, stops the event, spares
// healthy work, holds no private value and makes a capsule becomes a proposal.
func (w *Workflow) Prove(ctx context.Context, a Answer) (Proved, error) {
	return w.prove(ctx, a, false, func(v statecore.View) (*proof, error) {
		in, err := locate(v, a.Ref)
		return &proof{Incident: in, evidence: v, asked: a.Why}, err
	})
}

// ProveUnasked is [Workflow.Prove] for an agent, which learns nothing of runs outside its scope.
func (w *Workflow) ProveUnasked(ctx context.Context, scope inquiry.Scope, a Answer) (Proved, error) {
	return w.prove(ctx, a, true, func(v statecore.View) (*proof, error) {
		archive, err := inquiry.Open(v, scope, w.Masker)
		if err != nil {
			return nil, err
		}
		run, index, err := archive.Event(a.Run)
		if err != nil {
			return nil, err
		}
		in, err := valid(run, index)
		return &proof{Incident: in, evidence: archived{archive}}, err
	})
}

func (w *Workflow) prove(ctx context.Context, a Answer, unasked bool, begin func(statecore.View) (*proof, error)) (Proved, error) {
	why, err := w.reason(a.Complaint)
	if err != nil {
		return Proved{}, err
	}
	var proved Proved
	var passed []Proposal
	err = w.Store.View(ctx, func(v statecore.View) error {
		p, err := begin(v)
		if err != nil {
			return err
		}
		p.masker = w.Masker
		if p.aliases, err = v.Aliases(); err != nil {
			return err
		}
		if proved, err = p.answer(ctx, a.Text); err != nil {
			return err
		}
		for _, c := range proved.Passed {
			if unasked {
				// The agent has seen only its project. The person is told of the whole history.
				if c.Trial, err = trial(ctx, v, p.Incident, c.Rule); err != nil {
					return err
				}
			}
			passed = append(passed, Proposal{
				Place: placeOf(p.Incident), Candidate: c, Why: why, Author: w.Masker.Text(a.Author), Unasked: unasked,
			})
		}
		return nil
	})
	if err != nil || len(passed) == 0 {
		return proved, err
	}
	return proved, w.Store.Update(ctx, func(tx *statecore.Tx) (err error) {
		for i, p := range passed {
			if proved.Passed[i].Rule.Name, err = propose(tx, p); err != nil {
				return err
			}
		}
		return nil
	})
}

// archived makes evidence of an archive, which has only one namespace.
type archived struct{ *inquiry.Archive }

func (a archived) Run(_, name string) (event.Run, error) { return a.Archive.Run(name) }

// maxTried is how many rules of one answer are tested. One is asked for.
const maxTried = 3

func (p *proof) answer(ctx context.Context, text string) (Proved, error) {
	var proved Proved
	drafts, err := author.Read(text)
	if err == nil && len(drafts) > maxTried {
		err = fmt.Errorf("the answer has %d rules; give one", len(drafts))
	}
	if err != nil {
		proved.Unreadable = errors.Is(err, author.ErrNoRule)
		proved.Notes = []string{err.Error()}
		return proved, nil
	}
	for _, draft := range drafts {
		c, faults, err := p.try(ctx, draft)
		if err != nil {
			return proved, err
		}
		if len(faults) == 0 {
			proved.Passed = append(proved.Passed, c)
			proved.Done = true
			continue
		}
		proved.Rejected = append(proved.Rejected, Rejection{Rule: draft.Rule, Faults: faults})
		for _, fault := range faults {
			proved.Notes = append(proved.Notes, draft.Name+": "+strings.TrimSpace(fault))
		}
	}
	return proved, nil
}
